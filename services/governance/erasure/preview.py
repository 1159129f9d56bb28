"""What `forget` would erase."""

from afterlog.api.erasure import ForgetPreview, Place, PreviewForget
from afterlog.api.times import from_micros
from afterlog.errors import InvalidInputError, UnavailableError
from afterlog.projections.rows import Episode, NoteRow, Source
from afterlog.services.core.dispatch import Caller
from afterlog.services.governance.erasure.erase import Eraser
from afterlog.services.governance.erasure.forget_value import text_of
from afterlog.services.views.api_results import describe_fact, is_staff_only
from afterlog.services.views.lines import Line, Said
from afterlog.services.views.reads import Reads
from afterlog.streams.events.facts import FeedbackGiven
from afterlog.streams.events.sessions import StaffNoteAdded

_MOST_CHARACTERS = 2000
_OF_STAFF = (StaffNoteAdded.type, FeedbackGiven.type)


async def preview_forget(
    reads: Reads, eraser: Eraser, call: PreviewForget, caller: Caller
) -> ForgetPreview:
    """It is worked out on the whole history, and shows what the key may see of that."""
    if call.known_at:
        raise InvalidInputError("known_at does not apply, since forget acts on the present")
    reading = await reads.begin(call, caller)
    if reading.stale:
        raise UnavailableError("The projections are behind the log. Try again shortly.")
    rest = await eraser.left_by(call, caller, reading.link_group)
    left = {_key(row) for rows in (rest.episodes, rest.statements, rest.notes) for row in rows}
    view, held = reading.view, reading.facts
    facts = [
        fact
        for fact in view.facts
        if left.isdisjoint(map(_key, fact.statements)) and not is_staff_only(fact, caller)
    ]
    notes = [note for note in view.notes if not (caller.subject and note.type in _OF_STAFF)]
    rows: list[Episode | NoteRow] = [*view.episodes, *notes]
    rows = sorted((row for row in rows if _key(row) not in left), key=lambda row: row.at_us)
    places = list(map(_place, rows))
    lines = [Line([Said(p.text, [row])], p.id, p.kind) for p, row in zip(places, rows, strict=True)]
    lines += [Line([Said(*held.worded(fact))], fact.id, "fact") for fact in facts]
    return ForgetPreview(
        places=places,
        facts=[describe_fact(fact, view, held.moment_us) for fact in facts],
        **await reads.finish(reading, lines),
    )


def _key(row: Source) -> tuple[object, ...]:
    """The same in a subject's own view, a joined one and a screened one."""
    return row.subject, row.offset, row.n, isinstance(row, Episode)


def _place(row: Episode | NoteRow) -> Place:
    return Place(
        id=row.id,
        kind=row.kind if isinstance(row, Episode) else row.type,
        role=row.role if isinstance(row, Episode) and row.kind == "message" else None,
        session=row.session or None,
        at=from_micros(row.at_us),
        text=text_of(row)[:_MOST_CHARACTERS],
    )
