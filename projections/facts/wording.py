"""How a fact reads to an agent. Receipts keep the words, so they are free to change."""

from typing import NamedTuple

from afterlog.projections.facts.interval import Interval
from afterlog.projections.facts.values import mentions, value_key
from afterlog.projections.rows import Statement
from afterlog.streams.times import from_micros

_WORD_OF = {
    "user": "customer's word",
    "assistant": "agent's word",
    "application": "verified by the application",
    "event": "verified by the application",
    "tool": "verified by a tool",
    "llm": "inferred",
}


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
    body = _task(fact, moment_us) if fact.is_task else _value(fact, moment_us)
    latest, renaming = fact.latest, fact.renaming(moment_us)
    own = [s for s in fact.statements if s.details or s.reference or s is latest or s is renaming]
    return Worded(f"{body} ({'; '.join(notes)})", [*own, *rivals, *([claim] if claim else [])])


def _value(fact: Interval, moment_us: int) -> str:
    return ", ".join([fact.latest.text, *_particulars(fact, moment_us)])


def _task(fact: Interval, moment_us: int) -> str:
    first, due = fact.latest, fact.due_us(moment_us)
    what = first.value if first.attribute == first.kind else f"{first.attribute} {first.value}"
    owner = "" if first.about == "user" else f"{first.about}: "
    parts = [f"{owner}{first.kind}: {what}", *_particulars(fact, moment_us)]
    if due is not None:
        parts.append(f"due {from_micros(due, first.utc_offset).date()}")
    return f"{', '.join(parts)}: {fact.state(moment_us)}"


def _particulars(fact: Interval, moment_us: int) -> list[str]:
    shown = value_key(fact.latest.value)
    details = fact.details(moment_us) | ({"see": fact.reference} if fact.reference else {})
    if "amount" in details:
        details["amount"] = f"{details['amount']} {details.pop('currency', '')}".strip()
    return [
        f"{name.replace('_', ' ')} {value}"
        for name, value in details.items()
        if not mentions(shown, value_key(value))
    ]


def _standing(fact: Interval, moment_us: int) -> str:
    deciding = fact.deciding(moment_us)
    if fact.confirmation and not deciding.verified and fact.confirmation.at_us >= deciding.at_us:
        return f"confirmed, {_date(fact.confirmation)}"
    source = "llm" if fact.basis(moment_us) == "inferred" else deciding.source
    return f"{_WORD_OF[source]}, {_date(deciding)}"


def _date(statement: Statement) -> str:
    return from_micros(statement.at_us, statement.utc_offset).date().isoformat()
