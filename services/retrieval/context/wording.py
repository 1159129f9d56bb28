"""How facts, tasks and summaries read in a context. Receipts keep the words, so they may change."""

from collections.abc import Iterable
from datetime import date

import orjson

from afterlog.projections.facts import Interval, Outdated
from afterlog.projections.rows import NoteRow, Source
from afterlog.projections.sessions import Session, Task, Variable
from afterlog.services.policies.wording import predates_mark
from afterlog.services.retrieval.compression import MAX_TASK_TOKENS, summary_id, word_task
from afterlog.services.retrieval.compression.summaries import Summary
from afterlog.services.retrieval.context import sections
from afterlog.services.retrieval.context.brief import Brief
from afterlog.services.retrieval.context.packer import Group, Key
from afterlog.services.retrieval.lines import Line, Part, Said, on_one_line
from afterlog.services.retrieval.reads import Reading
from afterlog.services.retrieval.references import Reference, Referent

_EPOCH_DAY = date(1970, 1, 1).toordinal()
_SECTIONS = {"constraint": sections.CONSTRAINTS, "lesson": sections.LESSONS}


def key_of(row: Source, item_id: str | None = None) -> Key:
    return row.subject_hash, item_id or row.id


def outdated_mark(spans: Iterable[Outdated], turn: Source) -> list[Part]:
    changes = (f"{s.fact.latest.attribute.replace('_', ' ')} since {s.reason}" for s in spans)
    return [" [outdated: ", Said(on_one_line(", ".join(dict.fromkeys(changes))), [turn]), "]"]


def date_of(row: Source) -> str:
    offset = 0 if isinstance(row, NoteRow) else row.utc_offset
    return date.fromordinal(_EPOCH_DAY + (row.at_us // 10**6 + offset) // 86_400).isoformat()


def bullet(row: Source, reading: Reading) -> list[Part]:
    """What comes from another subject says so, or it would pass for the customer's."""
    if reading.is_own(row):
        return ["- "]
    return ["- [", Said(on_one_line(row.subject), [row]), "] "]


def fact_group(
    fact: Interval,
    reading: Reading,
    brief: Brief,
    reason: str,
    score: float | None = None,
    section: str = "",
) -> Group:
    latest, (text, sources) = fact.latest, reading.facts.worded(fact)
    section = section or _SECTIONS.get(latest.kind, sections.FACTS)
    kind = "lesson" if latest.kind == "lesson" else "fact"
    parts = [*bullet(latest, reading), Said(on_one_line(text), sources)]
    if latest.source == "assistant":
        parts += predates_mark(brief.predating.of(latest), latest)
    line = Line(parts, fact.id, kind, section, score)
    return Group(key_of(latest, line.id), [line], _place(fact.statements[0]), reason)


def task_group(
    task: Task, reading: Reading, reason: str, section: str, most_tokens: int = MAX_TASK_TOKENS
) -> Group:
    row = task.updated
    parts = [*bullet(row, reading), word_task(task, most_tokens), f" (as of {date_of(row)})"]
    return Group(key_of(row, task.id), [Line(parts, task.id, "task", section)], _place(row), reason)


def state_group(variables: dict[str, Variable], reason: str, section: str) -> Group:
    """Of variables that one write, or one tool's result, has set."""
    row = next(iter(variables.values())).source
    values = (f"{name}={orjson.dumps(v.value).decode()}" for name, v in variables.items())
    whose = "set by the application" if isinstance(row, NoteRow) else "from a tool"
    parts: list[Part] = ["- ", Said(on_one_line(", ".join(values)), [row]), f" ({whose})"]
    line = Line(parts, f"{section}:{row.id}", "state", section)
    return Group(key_of(row, line.id), [line], _place(row), reason)


def entity_group(entity: Referent, reason: str, section: str) -> Group:
    row = entity.source
    line = Line(["- ", *_entity(entity)], f"entity:{row.id}", "entity", section)
    return Group((row.subject_hash, f"{line.id}:{entity.key}"), [line], _place(row), reason)


def reference_group(reference: Reference, covers: list[str]) -> Group:
    word = reference.word
    parts: list[Part] = [f'- "{word}" may mean ' if word else "- The question may be about "]
    for index, candidate in enumerate(reference.candidates):
        parts += [" or " if index else "", *_entity(candidate)]
    if len(reference.candidates) > 1:
        parts.append(". Ask if unsure")
    row = reference.candidates[0].source
    line = Line([p for p in parts if p], f"reference:{row.id}", "reference", sections.REFERENCES)
    return Group(key_of(row, line.id), [line], (), "reference", covers)


def summary_group(session: Session, summary: Summary, reason: str) -> Group:
    first, turns = session.first, len(session.turns)
    opening = f"- {date_of(first)}, {turns} turn{'' if turns == 1 else 's'}. "
    line = Line([opening, summary.said], summary_id(session), "summary", sections.SUMMARIES)
    return Group(key_of(first, line.id), [line], _place(first), reason, summary.covers)


def _entity(entity: Referent) -> list[Part]:
    row = entity.source
    said = Said(on_one_line(f"{entity.type.replace('_', ' ')} {entity.value}"), [row])
    return [said, f" ({getattr(row, 'role', 'application')}, {date_of(row)})"]


def _place(row: Source) -> tuple[int, ...]:
    """Oldest first, so that what is new is added at the end and the start stays cached."""
    return row.at_us, row.seq, row.n
