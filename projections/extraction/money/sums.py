"""Finds sums of money: a number with a currency before or after it."""

import re
from collections.abc import Callable
from decimal import Decimal

from afterlog.projections.extraction.money import chinese, english
from afterlog.projections.extraction.money.language import Currencies, any_of
from afterlog.projections.extraction.money.model import Money
from afterlog.projections.extraction.money.numbers import NUMBER, ends_of, prepare
from afterlog.projections.extraction.money.ranges import with_ranges
from afterlog.projections.extraction.money.spotting import Spotter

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
