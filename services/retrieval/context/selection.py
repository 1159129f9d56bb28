"""The order in which things have a claim on the budget. `sections` has the order of reading."""

from itertools import islice

from afterlog.errors import BudgetTooSmallError
from afterlog.projections.facts import Interval, value_key
from afterlog.projections.rows import Episode
from afterlog.projections.text.tokens import countable_parts
from afterlog.services.retrieval.context import wording
from afterlog.services.retrieval.context.brief import (
    CAUTION,
    LINE_DAYS,
    NOTHING_ELSE,
    NOTHING_REMEMBERED,
    NOTICE,
    REQUIRED,
    WITHHELD,
    Brief,
)
from afterlog.services.retrieval.context.conversation import Conversation
from afterlog.services.retrieval.context.knowledge import (
    Knowledge,
    Policies,
    policy_group,
    state_groups,
)
from afterlog.services.retrieval.context.packer import Count, Group, Packed, Packer
from afterlog.services.retrieval.context.past import Past
from afterlog.services.retrieval.context.recalled import Recalled
from afterlog.services.retrieval.context.turns import TurnWriter
from afterlog.services.retrieval.policies import Relevant
from afterlog.services.views.compression import Detail
from afterlog.services.views.lines import Line
from afterlog.services.views.policies import PolicyCatalogue
from afterlog.services.views.reads import Reading
from afterlog.services.views.references import latest_referents
from afterlog.services.views.withholding.screens import withholding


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
    versions = PolicyCatalogue.of(reading.view).versions.get(name, ())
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


def build_context(brief: Brief, tokenizer: str, count: Count) -> tuple[Packed, float | None]:
    """With the confidence that something is remembered about the query."""
    packer = Packer(brief.call.limit, _remembering(brief, tokenizer, count))
    _require(brief, packer)
    known, talk = Knowledge(brief, packer), Conversation(brief, packer)
    recalled, past = Recalled(brief, packer), Past(brief, packer)
    policies = Policies(brief, packer)
    sessions = brief.asked.time.sessions if brief.asked and brief.asked.time else []
    confidence = _confidence(brief, recalled) if brief.asked else None

    def offer_notice() -> None:
        if confidence is not None and (notice := _notice(brief, confidence)):
            packer.offer(Group(("", NOTICE), [Line([notice], section=NOTICE)], (), ""))

    def offer_withheld() -> None:
        if names := withholding(each.view for each in brief.reading.all)["withheld"]:
            line = Line([WITHHELD.format(", ".join(names))], section=NOTICE)
            packer.offer(Group(("", "withheld"), [line], (), ""))

    unasked = 0.3 if brief.asked else 1.0
    claims = (  # Each may spend up to this share of the budget, if that much is left.
        (known.offer_constraints, 1.0),
        (recalled.offer_current_values, 1.0),
        (lambda: policies.offer(most=1), 0.6),
        (known.offer_tasks, 0.6),
        (known.offer_reference, 1.0),
        (offer_notice, 1.0),
        (offer_withheld, 0.2),
        (known.offer_state, 0.3),
        (lambda: talk.offer_recent(most=1), 0.25),
        (talk.offer_requests, 0.12),
        (lambda: known.offer_open_matters(LINE_DAYS), 0.15),
        (policies.offer, 0.25),
        (recalled.offer_facts, 0.15),
        (talk.offer_summary, 0.1),
        (recalled.offer_best, 0.3),
        (talk.offer_tool_results, 0.75),
        (lambda: talk.offer_recent(most=2), 0.3),
        (lambda: talk.offer_detail(Detail.KEYS), 0.2),
        (lambda: past.offer_asked_about(sessions), 0.3),
        (lambda: talk.offer_recent(most=6), 0.15),
        (talk.offer_key_turns, 0.2),
        (lambda: talk.offer_detail(Detail.MAIN), 0.15),
        (known.offer_core_facts, 0.1),
        (talk.offer_recent, 0.25),
        (policies.offer, 0.15),
        (recalled.offer_all, 1.0),
        (talk.offer_recent, 1.0),
        (talk.offer_summary, 0.0),
        (talk.offer_recent, 1.0),
        (talk.offer_tool_results, 1.0),
        (known.offer_state, 1.0),
        (known.offer_tasks, 1.0),
        (known.offer_open_matters, 1.0),
        (policies.offer, 1.0),
        (talk.offer_detail, 1.0),
        (recalled.offer_detail, 1.0),
        (past.offer_finished_tasks, 0.2),
        (known.offer_other_facts, unasked / 2),
        (past.offer_by_age, unasked),
        (known.offer_other_facts, unasked),
        (talk.offer_summary, 0.0),
    )
    for offer, share in claims:
        packer.allow(share)
        offer()
    talk.report_the_rest()
    return packer.finish(after_a_drop=talk.offer_summary), confidence


def _require(brief: Brief, packer: Packer) -> None:
    groups, unknown = find_required(brief)
    if (needed := packer.require(groups)) > packer.budget:
        raise BudgetTooSmallError(
            f"What is required needs a budget of {needed}, and the budget is {packer.budget}.",
            needed,
        )
    for name in unknown:
        packer.omit(("", name), "required", "not remembered")
        brief.reading.warnings.append(f"{name!r} is required, and nothing of it is remembered.")


def _confidence(brief: Brief, recalled: Recalled) -> float:
    """A query that only points at a thing or a time is answered by there being one."""
    asked = brief.asked
    assert asked is not None
    points = (asked.reference and asked.reference.leans) or (asked.time and asked.time.leans)
    # One of the turns may be the query itself.
    follows_up = len(brief.session.turns) > 1 and asked.goes_on
    return 1.0 if points or follows_up else float(recalled.confidence)


def _notice(brief: Brief, confidence: float) -> str | None:
    if confidence and confidence >= brief.doubtful:
        return None if confidence >= brief.threshold else CAUTION
    constrained = any(each.facts.critical for each in brief.reading.all)
    return NOTHING_ELSE if constrained else NOTHING_REMEMBERED


def _remembering(brief: Brief, tokenizer: str, count: Count) -> Count:
    """A whole context will not come again, but its lines will, and have been counted already."""
    memo = brief.reading.view.memo

    def of_part(part: str) -> int:
        # By its hash, since it may be an included subject's, whose erasure drops another view.
        return memo.get((tokenizer, len(part), hash(part)), lambda: count(part), 100)

    def counted(text: str) -> int:
        return sum(map(of_part, countable_parts(text))) if "\n" in text[:-1] else of_part(text)

    return count if count is len else counted
