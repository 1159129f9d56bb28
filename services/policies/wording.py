"""How a policy reads to an agent, and to a caller."""

from collections.abc import Sequence
from datetime import datetime

from afterlog.projections.policies import Version
from afterlog.projections.rows import Source
from afterlog.services.api.policies import PolicyVersion
from afterlog.services.retrieval.lines import Part, Said, on_one_line
from afterlog.streams.events import Actor
from afterlog.streams.times import from_micros, utc_offset_of


def policy_parts(version: Version) -> list[Part]:
    """Each step has a line of its own. No stored text does."""
    event, end = version.event, version.end
    until = f" until {_time(version, end.at_us).date()}" if end else ""
    when = f"{event.kind} v{event.number}, from {event.effective_from.date()}{until}"
    head = on_one_line(f"{event.title or event.name} ({when}): {event.text}".rstrip())
    steps = (f"\n  {n}. {on_one_line(step)}" for n, step in enumerate(event.steps, 1))
    return [Said(head + "".join(steps), [version.row])]


def predates_mark(versions: Sequence[Version], answer: Source) -> list[Part]:
    """It is sealed with the answer, since all of a line's parts come from one subject."""
    if not versions:
        return []
    names = (
        f"{v.event.title or v.event.name} v{v.event.number}, from {_time(v, v.worded_us).date()}"
        for v in versions
    )
    return [" [predates the policy in force: ", Said(on_one_line("; ".join(names)), [answer]), "]"]


def describe_version(version: Version, now_us: int) -> PolicyVersion:
    event, row = version.event, version.row
    return PolicyVersion(
        **event.model_dump(include={"id", "subject", "name", "title", "text", "steps", "priority"}),
        version=event.number,
        kind=event.kind,
        triggers=event.triggers,
        status=version.status(now_us),
        effective_from=event.effective_from,
        effective_to=_time(version, max(version.end.at_us, version.start_us))
        if version.end
        else None,
        recorded_at=from_micros(row.recorded_us),
        author=Actor.model_validate_json(row.actor),
    )


def _time(version: Version, micros: int) -> datetime:
    return from_micros(micros, utc_offset_of(version.event.effective_from))
