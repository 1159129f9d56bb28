"""Retractions, confirmations and doubts: their events, what they cover, and expected versions."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from afterlog.api.ids import RESERVED_PREFIX, derived_id
from afterlog.projections.facts.values import value_key
from afterlog.projections.rows import Statement
from afterlog.streams.events import Actor
from afterlog.streams.events.facts import Covered, FactJudged, Verdict

Topic = tuple[str, str]
Place = tuple[int, int]

READING = "reading"
"""The verdict that a turn has been read again. Its `opposes` are the rules that it leaves alone."""
MARKED_RULE = "teaching.marked"
"""Of a statement whose words a person has marked as that attribute."""
LIKE_RULE = "teaching.like"
"""Of one whose words are like such an example."""
_COVERED_PER_EVENT = 8  # A value may take 64 KiB, and a record 900.
_WRITES = ("", "retraction", "confirmation", "withdrawal")


def topic_of(statement: Statement) -> Topic:
    return value_key(statement.about), statement.attribute


def place_of(statement: Statement) -> Place:
    return statement.seq, statement.n


def named_value(statement: Statement) -> str:
    """How a verdict names a value.

    One that was made from several sources must go when any of them does, so it is not copied.
    """
    if not statement.sources:
        return statement.value
    return derived_id(RESERVED_PREFIX, statement.evidence_id, value_key(statement.value))


def accepted(statements: Iterable[Statement]) -> tuple[list[Statement], dict[Topic, int]]:
    """Leaves out each write that another got in before, and each reading that a later one has
    replaced, and gives each attribute's version.

    Nothing that is read from a message counts, so new rules cannot void a write that succeeded.
    Nor can an erasure, since a version that is lower than expected passes.
    """
    kept: list[Statement] = []
    versions: dict[Topic, int] = {}
    counted: set[str] = set()
    for statement in as_last_read(sorted(statements, key=place_of)):
        is_write = statement.source == "application" and statement.verdict in _WRITES
        is_write |= (statement.source, statement.rule) == ("user", "remember")
        if is_write and statement.id not in counted:
            topic, expected = topic_of(statement), statement.expected_version
            version = versions.get(topic, 0)
            if expected is not None and version > expected:
                continue
            versions[topic] = max(version, expected or 0) + 1
            counted.add(statement.id)
        kept.append(statement)
    return kept, versions


def without_withdrawn(statements: list[Statement]) -> list[Statement]:
    """As if a verdict that was taken back had never been passed."""
    withdrawals = [s for s in statements if s.verdict == "withdrawal"]
    void = {each for s in withdrawals for each in (s.id, s.reference)}
    return [s for s in statements if not (s.verdict and s.id in void)] if void else statements


def as_last_read(statements: Sequence[Statement]) -> Sequence[Statement]:
    """Leaves out what was read from a turn before a later reading of it. They are in log order.

    A reader keeps a taught fact that a person has confirmed. So does this, for one that could not
    know of the confirmation.
    """
    readings: dict[str, list[Statement]] = defaultdict(list)
    for reading in (s for s in statements if s.verdict == READING):
        readings[reading.covers].append(reading)
    if not readings:
        return statements

    def is_replaced(s: Statement) -> bool:
        return s.source in ("user", "assistant") and any(
            later.seq > s.seq and not s.rule.startswith(tuple(later.opposes))
            for later in readings.get(s.message_id, ())
        )

    taught = [s for s in statements if s.rule in (MARKED_RULE, LIKE_RULE) and not s.verdict]
    unseen = [
        s
        for s in (statements if taught else ())
        if s.verdict == "confirmation"
        and any(s.id not in last.reference for last in readings.get(s.covers, [])[-1:])
    ]
    standing = {s.id for s in taught if not is_replaced(s)}
    vouched = {s.id: place_of(s) for on in covered(unseen, taught).values() for s in on}
    spared = {place for each, place in vouched.items() if each not in standing}
    # What both readings found has been known since the first.
    since = {s.id: s.recorded_us for s in reversed(statements) if is_replaced(s) and not s.held}
    return [
        replace(s, recorded_us=since[s.id]) if s.id in since and not s.verdict else s
        for s in statements
        if s.verdict != READING and (not is_replaced(s) or place_of(s) in spared)
    ]


def covered(
    verdicts: Sequence[Statement], said: Sequence[Statement]
) -> dict[Place, list[Statement]]:
    """For each verdict, the statements that it is on."""
    if not verdicts:
        return {}
    by_evidence: dict[str, list[Statement]] = defaultdict(list)
    for statement in said:
        by_evidence[statement.evidence_id].append(statement)
    return {place_of(v): _meant(v, by_evidence[v.covers]) for v in verdicts}


def _meant(verdict: Statement, candidates: Sequence[Statement]) -> list[Statement]:
    """Newer rules may name the attribute or spell the value differently."""
    key = value_key(verdict.value)
    # Whoever marks the words as another attribute does not mean the verdict to follow them there.
    candidates = [
        s for s in candidates if s.rule != MARKED_RULE or s.attribute == verdict.attribute
    ]
    same_value = [s for s in candidates if key in (value_key(s.value), named_value(s))]
    if exact := [s for s in same_value if topic_of(s) == topic_of(verdict)]:
        return exact
    return [s for s in same_value if _overlap(s, verdict)] or [
        s for s in candidates if _overlap(s, verdict) and _respelt(s, verdict)
    ]


def _overlap(one: Statement, other: Statement) -> bool:
    spans = (one.span_start, one.span_end), (other.span_start, other.span_end)
    return spans[0] == spans[1] or max(s[0] for s in spans) < min(s[1] for s in spans)


def _respelt(statement: Statement, verdict: Statement) -> bool:
    new, old = value_key(statement.value), value_key(verdict.value)
    same_words = (statement.span_start, statement.span_end) == (
        verdict.span_start,
        verdict.span_end,
    )
    return (
        (same_words and statement.kind == verdict.kind)
        or (topic_of(statement) == topic_of(verdict) and not statement.many)
        or (bool(new) and (new in old or old in new))
    )


def judge(
    statements: Iterable[Statement],
    verdict: Verdict,
    write_id: str,
    at: datetime,
    actor: Actor,
    expected_version: int | None = None,
) -> list[FactJudged]:
    """Append them together. Each is sealed under the session of the evidence that it repeats."""
    sessions: dict[str, list[Statement]] = defaultdict(list)
    for statement in statements:
        sessions[statement.session].append(statement)
    runs = [
        said[start : start + _COVERED_PER_EVENT]
        for said in sessions.values()
        for start in range(0, len(said), _COVERED_PER_EVENT)
    ]
    return [
        FactJudged(
            tenant=run[0].tenant,
            subject=run[0].subject,
            session=run[0].session or None,
            actor=actor,
            id=write_id,
            part=part,
            at=at,
            verdict=verdict,
            covers=[_covered(statement) for statement in run],
            expected_version=expected_version,
        )
        for part, run in enumerate(runs)
    ]


def _covered(statement: Statement) -> Covered:
    return Covered(
        evidence=statement.evidence_id,
        about=statement.about,
        attribute=statement.attribute,
        value=named_value(statement),
        kind=statement.kind,
        start=statement.span_start,
        end=statement.span_end,
    )
