"""Turns the times and sums in a text into entities, amounts, due dates and starting dates."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from decimal import Decimal

from afterlog.projections.extraction.model import Entity
from afterlog.projections.extraction.money import Amount, Money, find_amounts, find_money
from afterlog.projections.extraction.passage import Clause, Passage
from afterlog.projections.extraction.times import TimeMention, find_times

Spelled = tuple[str, int, int]
"""A value, and the span that spells it."""

_READ = 20_000
"""Resolving every date of a long table would hold up the fold, and nobody refers to them."""
_REACH = 40
_DEADLINE_REACH = 300
_MIL = re.compile(r"\b(\d{1,3}(?:[.,]\d)?) mil\b")
_IBERIAN = re.compile(r"R\$| mil (?:euros|reais|pesos|d[óo]lares)")


def find_quantities(text: str, at: datetime, language: str = "") -> Iterator[Entity]:
    text = text[:_READ]
    for money in find_money(with_thousands(text, language)):
        yield Entity("money", _sum(money), *money.span, 0.95)
    for time in find_times(text, at):
        yield Entity("date", _iso(time), *time.span, 0.6 if time.ambiguous else 0.9)


def with_thousands(text: str, language: str) -> str:
    """A "mil" is a million only in English. Leading zeros keep each character in its place."""
    if " mil" not in text or not (language in ("es", "pt") or _IBERIAN.search(text)):
        return text
    return _MIL.sub(lambda m: f"{Decimal(m[1].replace(',', '.')) * 1000:0{len(m[0])}.0f}", text)


def _plain(number: Decimal) -> str:
    return str(int(number)) if number == number.to_integral_value() else f"{number:f}"


def _sum(found: Money | Amount) -> str:
    amount = _plain(found.amount) + (f"-{_plain(found.up_to)}" if found.up_to else "")
    return f"{amount} {found.unit}" if isinstance(found, Money) else amount


def _iso(time: TimeMention) -> str:
    if time.grain in ("minute", "hour"):
        return time.start.isoformat(timespec="minutes")
    first, last = time.start.date(), (time.end - timedelta(microseconds=1)).date()
    return first.isoformat() if first >= last else f"{first}/{last}"


def amount_at(text: str, start: int, end: int) -> Spelled | None:
    """The sum or bare number that the stretch opens with."""
    stretch = text[start : min(end, start + _REACH)]
    candidates: list[Money | Amount] = [*find_money(stretch), *find_amounts(stretch)]
    for found in candidates:
        if found.span[0] == 0:
            return _sum(found), start, start + found.span[1]
    return None


def birthday_at(text: str, start: int, end: int, at: datetime) -> Spelled | None:
    """Without a year, it is written as ISO 8601 once did: --03-14."""
    stretch = text[start : min(end, start + _REACH)]
    for time in find_times(stretch, at, prefer="past")[:1]:
        if time.span[0] == 0 and time.grain == "day":
            day = time.start.date().isoformat()
            has_year = not time.yearless and time.start.year < at.year - 1
            said = stretch[slice(*time.span)]
            # Which of 03/04 is the month is not ours to guess.
            value = said if time.ambiguous else day if has_year else f"-{day[4:]}"
            return value, start + time.span[0], start + time.span[1]
    return None


def past_time(passage: Passage, clause: Clause) -> datetime | None:
    """The start of the one time that the clause names, if it is not still to come."""
    if len(passage.entities_in(("date",), clause.opening, clause.end)) != 1:
        return None
    times = find_times(passage.text[clause.opening : clause.end], passage.at, prefer="past")
    if len(times) != 1 or times[0].bound not in (None, "since") or times[0].start > passage.at:
        return None
    return times[0].start


def deadlines(passage: Passage, start: int) -> Iterator[tuple[int, datetime]]:
    """The times to come that the text names from `start` on: where each stands, and its end."""
    stretch = passage.text[start : start + _DEADLINE_REACH]
    for time in find_times(stretch, passage.at, prefer="future"):
        if time.end > passage.at:
            yield start + time.span[0], _last_moment(time)


def _last_moment(time: TimeMention) -> datetime:
    """Due "by Friday" is due on Friday, and not in Saturday's first instant."""
    return time.end - timedelta(microseconds=1)
