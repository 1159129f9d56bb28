"""Finds what a caller has marked as required."""

from itertools import islice

from afterlog.projections.facts import Interval, value_key
from afterlog.projections.rows import Episode
from afterlog.services.policies.relevant import Relevant
from afterlog.services.policies.shelf import Shelf
from afterlog.services.retrieval.context import wording
from afterlog.services.retrieval.context.brief import Brief
from afterlog.services.retrieval.context.knowledge import state_groups
from afterlog.services.retrieval.context.packer import Group
from afterlog.services.retrieval.context.policies import policy_group
from afterlog.services.retrieval.context.sections import REQUIRED
from afterlog.services.retrieval.context.turns import TurnWriter
from afterlog.services.retrieval.reads import Reading
from afterlog.services.retrieval.references import latest_referents


def find_required(brief: Brief) -> tuple[list[Group], list[str]]:
    """With the names that stand for nothing remembered."""
    names = list(dict.fromkeys(brief.call.required))
    variables = {name: brief.state[name] for name in names if name in brief.state}
    groups, unknown = state_groups(variables, brief.reading, REQUIRED, REQUIRED), []
    for name in names:
        found = [group for reading in brief.reading.all for group in _named(name, brief, reading)]
        if not found and name not in variables:
            found = _spoken_of(name, brief)
            unknown += [] if found else [name]
        groups += found
    return groups, unknown


def _named(name: str, brief: Brief, reading: Reading) -> list[Group]:
    working, key = reading.view.working, value_key(name)
    tasks = [t for t in working.tasks_of(brief.session.id) if name == "task" and t.status == "open"]
    tasks += [working.tasks[name]] if name in working.tasks else []
    facts = [fact for fact in reading.facts.active if key in _names_of(fact, reading)]
    turn = reading.view.episode_by_id.get(name)
    versions = Shelf.of(reading.view).versions.get(name, ())
    policies = [version for version in versions if version.status(reading.now_us) == "in force"]
    return [
        *(policy_group(Relevant(version, REQUIRED), REQUIRED) for version in policies),
        *(wording.task_group(task, reading, brief, REQUIRED, REQUIRED) for task in tasks),
        *(wording.fact_group(fact, reading, brief, REQUIRED, section=REQUIRED) for fact in facts),
        *([_turn_group(turn, brief, reading)] if turn else []),
    ]


def _names_of(fact: Interval, reading: Reading) -> set[str]:
    latest = fact.latest
    action = fact.details(reading.moment_us).get("action", "") if fact.is_task else ""
    ids = (statement.id for statement in fact.statements)
    return set(map(value_key, (*ids, latest.attribute, latest.kind, latest.value, action)))


def _spoken_of(name: str, brief: Brief) -> list[Group]:
    """The latest entity of that type, or else the latest turn that holds those words."""
    reading = brief.reading
    if latest := list(islice(latest_referents(reading, brief.session.id, name.__eq__), 1)):
        return [wording.entity_group(latest[0], REQUIRED, REQUIRED)]
    holding = (turn for turn in reading.view.episodes if name in turn.text)
    turn = max(holding, key=lambda each: each.order, default=None)
    return [_turn_group(turn, brief, reading)] if turn else []


def _turn_group(turn: Episode, brief: Brief, reading: Reading) -> Group:
    writer = TurnWriter(brief, reading)
    return writer.group(writer.exchange_of(turn), REQUIRED, REQUIRED)
