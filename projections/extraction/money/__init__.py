"""Sums of money and bare numbers, as people write them in English and Chinese."""

from afterlog.projections.extraction.money.model import Amount, Money
from afterlog.projections.extraction.money.numbers import parse_range
from afterlog.projections.extraction.money.sums import find_amounts, find_money

__all__ = ["Amount", "Money", "find_amounts", "find_money", "parse_range"]
