"""Conditions on single rows, by which a question across a tenant is narrowed down.

A filter may take too much, but never too little. What holds is then decided in Python.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from afterlog.api.corrections import Selection
from afterlog.api.times import to_micros
from afterlog.projections.facts.corrections import APPLIED, LIFTED
from afterlog.projections.facts.supersession import SURE
from afterlog.projections.kinds import KINDS
from afterlog.projections.links import LINK_NOTES
from afterlog.projections.rows import VERIFYING_SOURCES, Episode, NoteRow, Statement
from afterlog.projections.stores.clickhouse.identifier_index import KEYS, keys_of
from afterlog.projections.stores.clickhouse.tables import TABLE_OF, Tables
from afterlog.streams.events.facts import FeedbackGiven, FeedbackHandled
from afterlog.streams.events.governance import FactShared

LATEST = 10**18 - 1
"""A time in microseconds that is later than any."""
MINE = "tenant = {tenant:String} AND recorded_us <= {known:Int64}"
"""Every query of `TenantRows` starts its WHERE with this, and gives both parameters."""

_VERIFIED = f"source IN {tuple(sorted(VERIFYING_SOURCES))}"


class RowFilter(NamedTuple):
    sql: str
    parameters: Mapping[str, object]


ANY_ROW = RowFilter("1", {})
LINKS = RowFilter(f"type IN {tuple(sorted(LINK_NOTES))}", {})
SHARING_TRAILS = RowFilter(f"type = '{FactShared.type}'", {})
HANDLED_MARKS = RowFilter(f"type = '{FeedbackHandled.type}'", {})


class WantedFacts(NamedTuple):
    """What is empty or None does not narrow it. `about` and `value` are value keys."""

    status: str | None
    kind: str | None
    about: str | None
    attribute: str | None
    value: str | None
    state: str | None
    due: range | None
    now_us: int


def with_ids(ids: Iterable[str]) -> RowFilter:
    return RowFilter("id IN {ids:Array(String)}", {"ids": list(ids)})


def naming(row: type[Episode | Statement], spellings: Iterable[str]) -> RowFilter:
    """Rows that may hold an identifier, in any of its spellings. The index answers it."""
    keys = sorted({tuple(keys_of(each)) for each in spellings} - {()})
    # Keys are letters and digits, so safe to write in.
    tests = (f"hasAll({KEYS[TABLE_OF[row]]}, {list(each)})" for each in keys)
    return RowFilter(f"({' OR '.join(tests) or 0})", {})


def business_events(
    name: str | None, outcome: str | None, entities: Mapping[str, Sequence[str]]
) -> RowFilter:
    """`entities` gives, for each name, its value and then the other spellings of that."""
    conditions = {
        "kind = 'event'": True,
        "name = {type:String}": name,
        "JSONExtractString(body, 'outcome') = {outcome:String}": outcome,
        "hasAll(JSONExtractKeys(body, 'entities'), {names:Array(String)})": entities,
        **{naming(Episode, v).sql: v[0].isascii() and keys_of(v[0]) for v in entities.values()},
    }
    return _all_given(conditions, type=name, outcome=outcome, names=list(entities))


def feedback(
    tables: Tables, verdicts: Sequence[str] | None, outcome: str | None, handled: bool | None
) -> RowFilter:
    dealt_with = f"""(SELECT JSONExtractString(body, 'feedback') AS feedback
        FROM {tables.table_of(NoteRow)} WHERE {MINE} AND {HANDLED_MARKS.sql}
        GROUP BY feedback HAVING argMax(JSONExtractRaw(body, 'handled'), seq) != 'false')"""
    conditions = {
        f"type = '{FeedbackGiven.type}'": True,
        f"id {'' if handled else 'NOT '}IN {dealt_with}": handled is not None,
        "JSONExtractString(body, 'verdict') IN {verdicts:Array(String)}": verdicts,
        "JSONExtractString(body, 'outcome') = {outcome:String}": outcome,
    }
    return _all_given(conditions, verdicts=verdicts, outcome=outcome)


def facts(tables: Tables, wanted: WantedFacts) -> RowFilter:
    """What one statement meets, wherever there is a wanted fact.

    It is on a single row, because a fact's statements may lie with several linked subjects.
    """
    due = range(-LATEST, LATEST) if wanted.due is None else wanted.due
    parameters = {
        "kind": wanted.kind or "",
        "attribute": wanted.attribute or "",
        "about": _longest_word(wanted.about),
        "value": _longest_word(wanted.value),
        "state": wanted.state or "",
        "due_from": due.start,
        "due_to": due.stop,
        "now": wanted.now_us,
    }
    return RowFilter(_fact_condition(tables.table_of(Statement), wanted), parameters)


def selected_by(selection: Selection, started_us: int) -> RowFilter:
    """The rows that a bulk correction takes, of those recorded until it started."""
    time = "at_us" if selection.by == "at" else "recorded_us"
    conditions = {
        f"{time} >= {{since:Int64}} AND {time} < {{until:Int64}}": True,
        "recorded_us <= {started:Int64}": True,
        "JSONExtractString(actor, 'agent') = {agent:String}": selection.agent,
        "JSONExtractString(actor, 'version') = {version:String}": selection.version,
        "startsWith(rule, {rule:String})": selection.rule,
    }
    return _all_given(
        conditions,
        since=to_micros(selection.since) if selection.since else -LATEST,
        until=to_micros(selection.until) if selection.until else LATEST,
        started=started_us,
        **selection.model_dump(include={"agent", "version", "rule"}),
    )


def missed_by(selection: Selection, started_us: int, now_us: int) -> RowFilter:
    """The statements that it would take now, and that came after it started."""
    sql, parameters = selected_by(selection, now_us)
    return RowFilter(f"{sql} AND recorded_us > {started_us:d} AND verdict = ''", parameters)


def marked_by(correction: str, *, or_lifted: bool = False) -> RowFilter:
    verdict = f"IN ('{APPLIED}', '{LIFTED}')" if or_lifted else f"= '{APPLIED}'"
    return RowFilter(f"verdict {verdict} AND reference = {{id:String}}", {"id": correction})


def or_held_by(rows: RowFilter, subjects: Collection[str]) -> RowFilter:
    sql = f"({rows.sql}) OR subject_hash IN {{holders:Array(String)}}"
    return RowFilter(sql, {**rows.parameters, "holders": sorted(subjects)})


def _all_given(conditions: Mapping[str, object], **parameters: object) -> RowFilter:
    """A condition whose value is empty is left out."""
    sql = " AND ".join(sql for sql, given in conditions.items() if given)
    return RowFilter(sql, {name: value for name, value in parameters.items() if value is not None})


def _fact_condition(table: str, wanted: WantedFacts) -> str:
    if not (wanted.value or wanted.about):
        if wanted.due is not None or wanted.state == "overdue":
            return "due_us >= {due_from:Int64} AND due_us < {due_to:Int64}"
        if wanted.state:
            return "state = {state:String}"
        if wanted.status == "retracted":
            return f"verdict IN ('retraction', '{APPLIED}')"
        if wanted.status == "pending" and not wanted.attribute:
            return _may_wait(table)
    conditions = {
        "1": True,
        "kind = {kind:String}": wanted.kind,
        "attribute = {attribute:String}": wanted.attribute,
        _may_hold("about", "about"): wanted.about,
        _may_hold("concat(value, ' ', attribute, ' ', details)", "value"): wanted.value,
    }
    # No row has the new name of a fact that has passed to one, but the renaming stands near.
    renames = "covers != ''" if wanted.value or wanted.about else "0"
    return f"verdict = '' AND ({_all_given(conditions).sql} OR {renames})"


def _may_wait(table: str) -> str:
    """Each way in which a fact comes to be pending. See `Supersession` and `Tasks`."""
    critical = [name for name, kind in KINDS.items() if kind.is_critical]
    contested = f"""attribute IN (SELECT arrayJoin(arrayPushBack(opposes, attribute)) FROM {table}
        WHERE {MINE} AND NOT {_VERIFIED})"""
    return f"""held OR implied OR ends OR verdict = 'doubt' OR source = 'llm'
        OR confidence < {SURE} OR valid_from_us > {{now:Int64}}
        OR (({_VERIFIED} OR kind IN {critical}) AND (notEmpty(opposes) OR {contested}))"""


def _may_hold(column: str, parameter: str) -> str:
    """ClickHouse folds case otherwise than Python, so rows in a cased alphabet but ASCII pass."""
    text = f"normalizeUTF8NFKC({column})"
    cased = r"[\\x{80}-\\x{2DFF}\\x{A640}-\\x{ABBF}]"
    return f"(position(lower({text}), {{{parameter}:String}}) > 0 OR match({text}, '{cased}'))"


def _longest_word(key: str | None) -> str:
    return max((key or "").split(), key=len, default="")
