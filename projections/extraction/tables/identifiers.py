"""The form of the tables that the identifier rules read."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Grammar:
    """The wording around a value."""

    request: str
    """Makes a sentence ask for something, with or without a question mark."""
    copula: str
    """Stands between a thing's name and its value."""
    filler: str
    """May stand there too, and says nothing."""
    conjunction: str
    negation: str
    """Denies the value that comes right after it."""
    supposition: str
    """Makes the rest of its clause an example or a guess."""
    unit: str
    """Makes the number before it a quantity."""
    third_party: str
    """Someone other than the speaker."""


@dataclass(frozen=True, slots=True)
class IdentifierWords:
    """How identifiers are spoken of."""

    names: Mapping[str, str]
    """By type, what can only be its name: "order number".

    The type `other` is never reported. It is here so that its values are not taken for anything
    else.
    """
    hint: str
    """Short literals, one of which is in every name. A turn with none asks for no identifier."""
    mentions: Mapping[str, str]
    """By type, what names it only right beside a likely value: "order"."""
    numbered: str
    """Introduces a value that belongs to something mentioned earlier: "…, number 12"."""
    offer: str
    """Says that the speaker has the thing named next, and may be about to send it."""
    named_after: str
    """Stands between a value and a name that follows it."""
    own: str
    """Says that the contact details that follow are the speaker's."""
    heading: str
    """May open a clause before a name without saying whose it is."""
    outdated_before: str
    outdated_after: str
    phone_region: str
    phone_shape: str
    """How that region's numbers are written without a country code."""
