"""What a context says of its session: the channel, the case, and who has handed it over."""

from collections.abc import Iterator

from afterlog.projections.rows import NoteRow
from afterlog.projections.sessions import Session
from afterlog.services.retrieval.lines import Line, Part, Said, on_one_line
from afterlog.streams.events import Actor
from afterlog.streams.events.sessions import HandedOver

_LONGEST_REASON = 400


def session_lines(session: Session, section: str) -> Iterator[Line]:
    if session.labels:
        rows = [label.source for label in session.labels.values()]
        text = ", ".join(f"{name} {label.value}" for name, label in session.labels.items())
        yield Line(["- ", Said(on_one_line(text), rows)], rows[-1].id, "session", section)
    if session.handovers:
        row = session.handovers[-1]
        yield Line(["- ", *word_handover(row)], row.id, "handover", section)


def word_handover(row: NoteRow) -> list[Part]:
    note = row.event
    assert isinstance(note, HandedOver)
    text = f'by {word_actor(note.actor)} to {note.to}: "{clipped(note.reason, _LONGEST_REASON)}"'
    return [f"Handed over on {note.at.date()} ", Said(on_one_line(text), [row])]


def word_actor(actor: Actor, name: str = "") -> str:
    """`name` is the speaker's, where the actor's message has one."""
    known = " ".join(filter(None, [actor.agent, actor.version]))
    kind = "human" if actor.human else "bot"
    if name and name != actor.agent:
        return f"{name} ({kind} {known})" if known else f"{name} (human)" if actor.human else name
    return f"{known} ({kind})" if known else "a human agent" if actor.human else "an agent"


def clipped(text: str, most_bytes: int) -> str:
    start = text[:most_bytes].encode()[:most_bytes].decode(errors="ignore")
    if start == text:
        return text
    # Half of a number would pass for the whole.
    return (start.rpartition(" ")[0] if " " in start[-40:] else start.rstrip("0123456789")) + "…"
