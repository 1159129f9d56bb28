"""Finds numbers that could be quantities, with or without a currency."""

import re

from afterlog.projections.extraction.money.model import Amount
from afterlog.projections.extraction.money.numbers import (
    LINK,
    NUMBER,
    NUMERALS,
    ends_of,
    prepare,
)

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
