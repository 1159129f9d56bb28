"""The value of a number or a range, in digits, words or both."""

import re
from collections.abc import Sequence
from decimal import Decimal

from afterlog.projections.extraction.money import chinese, english
from afterlog.projections.extraction.money.model import any_of
from afterlog.projections.extraction.patterns import fold

NUMERALS = (chinese.NUMERALS, english.NUMERALS)
NUMBER = "(?:" + "|".join([*(table.number for table in NUMERALS), english.DIGITS]) + ")"
LINK = "(?:" + "|".join(table.link for table in NUMERALS) + ")"
CHANGED = "|".join(table.changed for table in NUMERALS)

_VALUES = {word: Decimal(value) for table in NUMERALS for word, value in table.values.items()}
_SCALES = {word: scale for table in NUMERALS for word, scale in table.scales.items()}
_CLIPPING = {word for table in NUMERALS if table.clipped for word in table.scales}
_POINTS = {table.point for table in NUMERALS}
_TOKEN = re.compile(rf"{english.DIGITS}|{any_of([*_VALUES, *_SCALES, *_POINTS])}", re.ASCII)
_RANGE = re.compile(rf"({NUMBER})(?:{LINK}({NUMBER}))?", re.ASCII)
_CONTINENTAL = re.compile(r"[\d.]+,\d\d")
_GROUPED = re.compile(r"\d+(?:(?:\.\d{3}){2,}|(?:\s\d{3})+(?:,\d\d)?)")
_NEIGHBOURS = re.compile("一两|两三|二三|三四|三五|四五|五六|六七|七八|八九")

Range = tuple[Decimal, Decimal]


def prepare(text: str) -> str:
    """Folded, but a Chinese comma never comes to look like a thousands separator."""
    return fold(text.replace("，", ";"))


def parse_range(text: str) -> Range | None:
    """The ends of "3-5", "two or three" or 两三百. Both ends of a single number are the same."""
    match = _RANGE.fullmatch(prepare(text).strip())
    return ends_of(match[1], match[2]) if match else None


def ends_of(first: str, last: str | None = None) -> Range | None:
    """As `parse_range`, for what `NUMBER` has matched. None if the range does not rise."""
    if last is None:
        pair = _NEIGHBOURS.search(first)
        if pair is None or not _is_estimate(first):
            value = _value(first)
            return value, value
        first, last = (first.replace(pair[0], digit) for digit in pair[0])
    low, high = _value(first), _value(last)
    # "2-3k" and 一到两万 name their scale once.
    scale = _SCALES.get(_TOKEN.findall(last)[-1], 1)
    if scale > 10 and low * scale < high and low * scale * 20 >= high:
        low *= scale
    return (low, high) if low < high else None


def count_of(numeral: str) -> int:
    """The value of a whole number that a pattern has already matched."""
    return int(numeral) if numeral.isdecimal() else int(_value(numeral))


def _is_estimate(numeral: str) -> bool:
    """三四 and 三四百 are ranges, while 二〇二三 is read digit by digit."""
    return len(numeral) == 2 or any(word in _SCALES for word in numeral)


def _value(numeral: str) -> Decimal:
    if numeral.isdecimal():
        return Decimal(numeral)
    if _GROUPED.fullmatch(numeral):
        return Decimal(re.sub(r"[.\s]", "", numeral).replace(",", "."))
    tokens = _TOKEN.findall(numeral)
    parts: list[Decimal] = []
    run: list[str] = []
    for token in tokens:
        if token not in _SCALES:
            run.append(token)
            continue
        scale = _SCALES[token]
        lesser = [part for part in parts if part < scale]
        count = sum(lesser, _plain(run)) if run or lesser else Decimal(1)
        parts = [part for part in parts if part >= scale] + [count * scale]
        run = []
    rest = _plain(run)
    if len(run) == 1 and len(tokens) > 1 and tokens[-2] in _CLIPPING and rest < 10:
        rest *= _SCALES[tokens[-2]] // 10
    total = sum(parts, rest)
    return Decimal(int(total)) if parts and total == int(total) else total


def _plain(tokens: Sequence[str]) -> Decimal:
    """The value of a run with no scale in it."""
    for index, token in enumerate(tokens):
        if token in _POINTS:
            decimals = "".join(str(_token_value(digit)) for digit in tokens[index + 1 :])
            return _plain(tokens[:index]) + Decimal(f"0.{decimals}")
    total = Decimal(0)
    for token in tokens:
        # Chinese digits stand by place; English words add up.
        total = (total if token.isascii() else total * 10) + _token_value(token)
    return total


def _token_value(token: str) -> Decimal:
    if token in _VALUES:
        return _VALUES[token]
    if _CONTINENTAL.fullmatch(token):
        return Decimal(token.replace(".", "").replace(",", "."))
    return Decimal(token.replace(",", ""))
