"""How a fact reads to an agent. Receipts keep the words, so they are free to change."""

from collections import defaultdict
from typing import NamedTuple

from afterlog.api.times import from_micros
from afterlog.projections.extraction.labels import ACTIONS
from afterlog.projections.facts.fact import Interval
from afterlog.projections.facts.values import mentions, value_key
from afterlog.projections.rows import Statement

_WORD_OF = {
    "user": "customer's word",
    "assistant": "agent's word",
    "application": "verified by the application",
    "event": "verified by the application",
    "tool": "verified by a tool",
    "llm": "inferred",
}
_PROGRESS = {
    "open": "not done yet",
    "approved": "approved, not done yet",
    "overdue": "overdue",
    "fulfilled": "done",
    "refused": "refused",
    "revoked": "withdrawn",
}
_NOUNS = {"send_email": "email"}


class Worded(NamedTuple):
    text: str
    """It holds stored text as it is, line breaks and all."""
    sources: list[Statement]
    """Every statement whose text may be in it."""


def word_fact(fact: Interval, moment_us: int) -> Worded:
    """What it says, on whose word and since when, and what speaks against it."""
    claim, question = fact.claim(moment_us), fact.is_question(moment_us)
    rivals = [rival.latest for rival in fact.contested(moment_us)]
    notes = [_standing(fact, moment_us)]
    if claim:
        who = "the agent" if claim.source == "assistant" else "the customer"
        notes.append(f"{who} says {claim.state or claim.value}, {_date(claim)}, unverified")
    if rivals:
        notes.append(f"contradicts {' and '.join(rival.text for rival in rivals)}; ask which holds")
    elif question:
        notes.append("unconfirmed; ask before relying on it")
    elif (status := fact.status(moment_us)) != "active":
        notes.append("not yet in effect" if status == "pending" else status)
    parts = fact.parts(moment_us)
    told = _particulars(fact, parts, moment_us)
    body = ", ".join(
        [word_matter(fact) if fact.kind.is_action else fact.latest.text, *told.pop("", [])]
    )
    if fact.is_task:
        body += f" — {word_progress(fact, moment_us)}"
    notes[1:1] = (f"{whose}: {', '.join(particulars)}" for whose, particulars in told.items())
    said = [*parts.values(), fact.latest]
    own = [s for s in fact.statements if s.details or any(s is each for each in said)]
    return Worded(f"{body} ({'; '.join(notes)})", [*own, *rivals, *([claim] if claim else [])])


def word_matter(fact: Interval) -> str:
    """A request, a promise or a consent, as in "The customer was promised a replacement"."""
    said, kind = fact.latest, fact.kind
    verb = "was promised" if kind.is_promise else "agreed to" if kind.is_consent else "asked for"
    what = said.value if said.attribute == said.kind else f"{said.attribute} {said.value}"
    owner = "" if said.about == "user" else f"{said.about}: "
    if what not in ACTIONS:
        return f"{owner}The customer {verb}: {what}"
    noun = _NOUNS.get(what, what.replace("_", " "))
    return f"{owner}The customer {verb} {'an' if noun[0] in 'aeiou' else 'a'} {noun}"


def word_progress(fact: Interval, moment_us: int) -> str:
    return _PROGRESS.get(state := fact.state(moment_us), state)


def _particulars(
    fact: Interval, parts: dict[str, Statement], moment_us: int
) -> dict[str, list[str]]:
    """By whose word they are. Those that stand as the fact itself does are under ""."""
    latest, due = fact.latest, fact.due_us(moment_us)
    whose = {part: _other_word(by, fact, moment_us) for part, by in parts.items()}
    details = fact.details(moment_us)
    if "amount" in details and whose.get("details.currency") == whose["details.amount"]:
        details["amount"] += f" {details.pop('currency')}"
    said = [(f"details.{name}", name.replace("_", " "), value) for name, value in details.items()]
    said += [("reference", "see", fact.reference)] if fact.reference else []
    told: dict[str, list[str]] = defaultdict(list)
    if whose["value"] and fact.deciding(moment_us).verified:
        told[whose["value"]].append(f'the wording "{latest.value}"')
    for part, name, value in said:
        if not mentions(value_key(latest.value), value_key(value)):
            told[whose[part]].append(f"{name} {value}")
    if due is not None:
        told[whose["due"]].append(f"due {from_micros(due, latest.utc_offset).date()}")
    return told


def _other_word(by: Statement, fact: Interval, moment_us: int) -> str:
    """Empty unless the fact's own standing would say too much, or name another speaker."""
    deciding, confirmation = fact.deciding(moment_us), fact.confirmation
    if by.verified or by.source == deciding.source:
        return ""
    if deciding.verified:
        return f"not verified, {_WORD_OF[by.source]}"
    return "" if confirmation and confirmation.at_us >= deciding.at_us else _WORD_OF[by.source]


def _standing(fact: Interval, moment_us: int) -> str:
    deciding = fact.deciding(moment_us)
    if fact.confirmation and not deciding.verified and fact.confirmation.at_us >= deciding.at_us:
        return f"confirmed, {_date(fact.confirmation)}"
    source = "llm" if fact.basis(moment_us) == "inferred" else deciding.source
    return f"{_WORD_OF[source]}, {_date(deciding)}"


def _date(statement: Statement) -> str:
    return from_micros(statement.at_us, statement.utc_offset).date().isoformat()
