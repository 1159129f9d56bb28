"""Finds sums of money: a number with a currency before or after it."""

import re
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal

from afterlog.projections.extraction.money import chinese, english
from afterlog.projections.extraction.money.model import Amount, Currencies, Money, any_of
from afterlog.projections.extraction.money.numbers import (
    CHANGED,
    LINK,
    NUMBER,
    NUMERALS,
    ends_of,
    prepare,
)
from afterlog.projections.extraction.patterns import Spotter

# Widens sums into ranges: "$10-20", "between $10 and $20", 100到150元.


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


_TABLES = (chinese.CURRENCIES, english.CURRENCIES)
_BEFORE = {word: unit for table in _TABLES for word, unit in table.before.items()}
_FRACTIONS = {word: part for table in _TABLES for word, part in table.fractions.items()}
_AFTER = {word: unit for table in _TABLES for word, unit in table.after.items()} | {
    word: unit for word, (unit, _) in _FRACTIONS.items()
}
_CUE_REACH = 30
_DOTTED = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_DOTTING = ("EUR", "BRL", "peso")
"""1.250 € and $3.000 are thousands. A price of fuel, such as $3.459, has three decimals."""


def _either(entry: Callable[[Currencies], str]) -> str:
    return "(?:" + "|".join(map(entry, _TABLES)) + ")"


def _mark(name: str) -> str:
    return [letter for letter in name if not letter.isascii()][-1]


_SUM = (
    r"(?![ ,])(?!(?<=[a-z])[a-z\d])"
    rf"(?:(?P<sign>{any_of(_BEFORE)}) ?(?:[$¥￥] ?)?|(?<![\d#])(?<!\d[.,]))(?P<number>{NUMBER})"
    rf"(?:{_either(lambda table: table.filler)}(?P<name>{any_of(_AFTER)})"
    r"(?!(?<=[a-z])[a-z]|(?<=[$€£¥￥])\d)"
    rf"(?P<change>{_either(lambda table: table.change)})?"
    r"|(?(sign)(?![a-z]|[.,]?\d)|(?!)))"
)
_NAMES = [name.rstrip(".") for name in (*_BEFORE, *_AFTER)]
_SPOTTER = Spotter(
    _SUM,
    words={name.split()[-1] for name in _NAMES if name.isascii()},
    marks="[$" + "".join(sorted({_mark(name) for name in _NAMES if not name.isascii()})) + "]",
    lead=64,
)
_COINS = re.compile(rf"({NUMBER})美?([毛角分]?)", re.ASCII)
_DOUBTFUL = re.compile(_either(lambda table: table.doubtful))
_MISTAKEN = re.compile(_either(lambda table: table.mistaken))
_CUE = re.compile(_either(lambda table: table.cue), re.ASCII)


def find_money(text: str) -> list[Money]:
    """Every sum of money in the text, in order."""
    folded = prepare(text)
    sums = [money for match in _SPOTTER.matches(folded) if (money := _money(match))]
    return with_ranges(sums, folded) if sums else sums


def _money(match: re.Match[str]) -> Money | None:
    ends = ends_of(match["number"])
    if ends is None or not _is_money(match):
        return None
    low, high = ends
    if match["name"] in _FRACTIONS:
        low, high = (end / _FRACTIONS[match["name"]][1] for end in ends)
    units = [unit for unit in (_BEFORE.get(match["sign"]), _AFTER.get(match["name"])) if unit]
    code = next((unit for unit in reversed(units) if len(unit) == 3), None)
    if _DOTTED.fullmatch(match["number"]) and (units[0] in _DOTTING or low * 10 % 1 == 0):
        low = high = Decimal(match["number"].replace(".", ""))
    amount = low + _change(match["change"]) if match["change"] else low
    return Money(match.span(1), amount, code, code or units[0], high if high > low else None)


def _is_money(match: re.Match[str]) -> bool:
    text, (start, end) = match.string, match.span(1)
    if match["sign"]:
        return True
    if _MISTAKEN.match(text, start):
        return False
    if match["change"] or not _DOUBTFUL.fullmatch(match[1]):
        return True
    return bool(_CUE.search(text, max(0, start - _CUE_REACH), end + _CUE_REACH // 2))


def _change(words: str) -> Decimal:
    """Hundredths, but for a Chinese digit that stands right after the sum, which is tenths."""
    total = Decimal(0)
    for index, (number, coin) in enumerate(_COINS.findall(words)):
        count, _ = ends_of(number) or (Decimal(0), None)
        cents = index or coin == "分" or count >= 10 or words[0] in ", "
        total += count / (100 if cents else 10)
    return total


# Neither end may touch the rest of a code, a date, a time of day or a phone number.
_AMOUNT = re.compile(
    rf"(?<![\w#@/])(?<!\w-)(?<!\d[.,:])(?>({NUMBER})(?:{LINK}({NUMBER}))?)(?![\w@%]|[-.,:/]\d)",
    re.ASCII,
)
_IDIOM = re.compile("|".join(table.idiom for table in NUMERALS))
_CODE = re.compile(r"0\d+|\d{9,}|\d{3}-\d{3}[1-9]")


def find_amounts(text: str) -> list[Amount]:
    """Every number and range in the text, in order, but for those that look like codes."""
    amounts = []
    for match in _AMOUNT.finditer(prepare(text)):
        if _IDIOM.fullmatch(match[0]) or _CODE.fullmatch(match[0]):
            continue
        if ends := ends_of(match[1], match[2]):
            low, high = ends
            amounts.append(Amount(match.span(), low, high if high > low else None))
    return amounts
