"""What the parsers of numbers and money return."""

from dataclasses import dataclass
from decimal import Decimal


@dataclass(frozen=True, slots=True)
class Amount:
    span: tuple[int, int]
    amount: Decimal
    up_to: Decimal | None = None
    """The top of a range, whose bottom is `amount`."""


@dataclass(frozen=True, slots=True)
class Money:
    span: tuple[int, int]
    amount: Decimal
    currency: str | None
    """The ISO 4217 code, or None where several currencies share the sign or the name."""
    unit: str
    """What to show with the amount: the code, or else the shared sign, such as "$" or "¥"."""
    up_to: Decimal | None = None
    """The top of a range, whose bottom is `amount`."""
