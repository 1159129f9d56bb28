"""Finds numbers that could be quantities, with or without a currency."""

import re
from decimal import Decimal

from afterlog.projections.extraction.money.model import Amount
from afterlog.projections.extraction.money.numbers import (
    LINK,
    NUMBER,
    NUMERALS,
    ends_of,
    parse_range,
    prepare,
)
from afterlog.projections.extraction.money.sums import find_money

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


def parse_number(text: str) -> Decimal | None:
    """The value of a text that is one number, or one sum such as 三百块五, and nothing else."""
    text = text.strip()
    if ends := parse_range(text):
        return ends[0] if ends[0] == ends[1] else None
    whole = (money for money in find_money(text) if money.span == (0, len(text)))
    return next((money.amount for money in whole if money.up_to is None), None)
