"""Widens sums into ranges: "$10-20", "between $10 and $20", 100到150元."""

import re
from dataclasses import replace
from decimal import Decimal

from afterlog.projections.extraction.money.model import Money
from afterlog.projections.extraction.money.numbers import CHANGED, LINK, NUMBER, ends_of

_REACH = 40
_MOST_TIMES = 100
"""A top that is more than this many times its bottom is some other number."""
_NUMBER = re.compile(NUMBER, re.ASCII)
_LINK = re.compile(rf"(?! or ){LINK}")
_LINK_BEFORE = re.compile(rf"(?:{LINK}| and )$")
_BOTTOM = re.compile(rf"(?<![\w.,:/#-])({NUMBER})$", re.ASCII)
_TOP = re.compile(rf"(?:(?! or ){LINK}| and )({NUMBER})(?![\w%]|[-.,:/]\d)", re.ASCII)
_COUNTED = re.compile(r" (?!(?:is|as|range|for|or|and|per|each|a|on|in|would|if|but|max)\b)[a-z]")
_BETWEEN = re.compile(r"between (?:about |around )?$")
_CHANGED = re.compile(CHANGED)


def with_ranges(sums: list[Money], folded: str) -> list[Money]:
    """The same sums, each joined to the sum or the number at the other end of its range."""
    joined: list[Money] = []
    for money in sums:
        if joined and _is_top_of(joined[-1], money, folded):
            bottom = joined.pop()
            money = replace(
                money, span=(bottom.span[0], money.span[1]), amount=bottom.amount,
                up_to=money.amount,
            )  # fmt: skip
        joined.append(money)
    widened: list[Money] = []
    for index, money in enumerate(joined):
        floor = widened[-1].span[1] if widened else 0
        ceiling = joined[index + 1].span[0] if index + 1 < len(joined) else len(folded)
        wider = _with_bottom(money, folded, floor) or _with_top(money, folded, ceiling)
        widened.append(money if money.up_to or not wider else wider)
    return widened


def _is_top_of(bottom: Money, top: Money, folded: str) -> bool:
    return (
        bottom.unit == top.unit
        and bottom.up_to is None
        and bottom.amount < top.amount
        and _is_range(folded, bottom.span[0], folded[bottom.span[1] : top.span[0]])
    )


def _with_bottom(money: Money, folded: str, floor: int) -> Money | None:
    start, end = money.span
    link = _LINK_BEFORE.search(folded, max(floor, start - 5), start)
    bottom = link and _BOTTOM.search(folded, max(floor, link.start() - _REACH), link.start())
    top = _NUMBER.match(folded, start) if bottom else None
    if not (link and bottom and top and _is_range(folded, bottom.start(), link[0])):
        return None
    ends = ends_of(bottom[1], top[0])
    if ends is None or not _is_likely(*ends):
        return None
    low = ends[0] * money.amount / ends[1]  # In the unit of the sum, which may be cents.
    return replace(money, span=(bottom.start(), end), amount=low, up_to=money.amount)


def _with_top(money: Money, folded: str, ceiling: int) -> Money | None:
    start, end = money.span
    top = _TOP.match(folded, end) if folded[end - 1] in "0123456789k" else None
    if top is None or top.end() > ceiling:
        return None
    link = folded[end : top.start(1)]
    if (" " in link and _COUNTED.match(folded, top.end())) or not _is_range(folded, start, link):
        return None
    ends = ends_of(f"{money.amount:f}", top[1])
    if ends is None or not _is_likely(*ends):
        return None
    return replace(money, span=(start, top.end()), amount=ends[0], up_to=ends[1])


def _is_range(folded: str, start: int, link: str) -> bool:
    before = folded[max(0, start - _REACH) : start]
    if link == " and ":
        return bool(_BETWEEN.search(before))
    return bool(_LINK.fullmatch(link)) and not _CHANGED.search(before)


def _is_likely(low: Decimal, high: Decimal) -> bool:
    return low == 0 or high <= low * _MOST_TIMES
