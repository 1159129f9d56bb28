"""The `history` call."""

from bisect import bisect_left, bisect_right

from afterlog.api.base import Listing
from afterlog.api.chat_formats import STAFF_NOTE
from afterlog.api.messages import History, Message
from afterlog.api.times import from_micros
from afterlog.api.validation import bad_cursor
from afterlog.errors import ForbiddenError, NotFoundError
from afterlog.projections.rows import Episode, NoteRow
from afterlog.services.core.dispatch import Caller
from afterlog.services.views.api_results import describe_message
from afterlog.services.views.lines import Line, Quote
from afterlog.services.views.reads import Reads
from afterlog.streams.events.sessions import StaffNoteAdded

Logged = Episode | NoteRow
"""A message, or a staff note."""


class HistoryService:
    def __init__(self, reads: Reads) -> None:
        self._reads = reads

    async def history(self, call: History, caller: Caller) -> Listing[Message]:
        if call.staff_notes and caller.subject:
            raise ForbiddenError("A key that is bound to a subject may not read staff notes.")
        after = _read_cursor(call.cursor) if call.cursor else None
        reading = await self._reads.begin(call, caller)
        view = reading.view
        episodes = view.sessions.get(call.session, []) if call.session else view.episodes
        messages: list[Logged] = [episode for episode in episodes if episode.kind == "message"]
        if call.staff_notes:
            notes = (row for row in view.notes if row.type == StaffNoteAdded.type)
            messages += [row for row in notes if call.session in (None, row.session)]
        if call.ids is not None:
            wanted = set(call.ids)
            messages = [message for message in messages if message.id in wanted]
        rest = _remaining(sorted(messages, key=_order), call, after)
        page = rest[: call.limit]
        lines = [Line([Quote(row, quoted=False)], row.id, _kind(row)) for row in page]
        return Listing[Message](
            items=[_describe(row) for row in page],
            cursor=_cursor(page[-1]) if len(page) < len(rest) else None,
            **await self._reads.finish(reading, lines, session=call.session),
        )


def _remaining(
    messages: list[Logged], call: History, after: tuple[int, ...] | None
) -> list[Logged]:
    """From where the page starts to the far end, in the order asked for."""
    if after and call.newest_first:
        return messages[: bisect_left(messages, after, key=_order)][::-1]
    if after:
        return messages[bisect_right(messages, after, key=_order) :]
    ordered = messages[::-1] if call.newest_first else messages
    if call.start is None:
        return ordered
    for n, episode in enumerate(ordered):
        if episode.id == call.start:
            return ordered[n:]
    raise NotFoundError(f"{call.whose} has no message with the id {call.start}.")


def _order(row: Logged) -> tuple[int, ...]:
    return row.at_us, row.seq, row.n


def _kind(row: Logged) -> str:
    return row.type if isinstance(row, NoteRow) else row.kind


def _cursor(last: Logged) -> str:
    """Names a place in the order, so messages that arrive between pages shift nothing."""
    return "c" + "_".join(f"{number:x}" for number in _order(last))


def _read_cursor(cursor: str) -> tuple[int, ...]:
    try:
        at_us, seq, n = (int(number, 16) for number in cursor.removeprefix("c").split("_"))
    except ValueError:
        raise bad_cursor() from None
    return at_us, seq, n


def _describe(row: Logged) -> Message:
    if isinstance(row, Episode):
        return describe_message(row)
    note = row.event
    assert isinstance(note, StaffNoteAdded)
    return Message(
        id=row.id,
        role=STAFF_NOTE,
        content=note.text,
        at=note.at,
        session=row.session,
        subject=row.subject,
        recorded_at=from_micros(row.recorded_us),
        message=note.fields | {"content": note.text},
    )
