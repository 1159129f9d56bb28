"""The attributes that the rules report, whichever language they were read in."""

from dataclasses import replace
from typing import NamedTuple

from afterlog.projections.extraction.model import Claim
from afterlog.projections.extraction.patterns import word_set


class Attribute(NamedTuple):
    kind: str
    importance: int
    many: bool = False
    opposes: str = ""


def _each(names: str, attribute: Attribute) -> dict[str, Attribute]:
    return dict.fromkeys(names.split(), attribute)


WOMEN = word_set("wife girlfriend mother sister daughter grandmother granddaughter aunt niece")
MEN = word_set("husband boyfriend father brother son grandfather grandson uncle nephew")
_PETS = "dog cat rabbit bird horse hamster"
_ONE_OF_A_KIND = "wife husband spouse partner girlfriend boyfriend fiance mother father boss"
_ONE_OF_SEVERAL = (
    "parents sister brother son daughter child "
    "grandmother grandfather grandson granddaughter aunt uncle "
    "cousin niece nephew mother_in_law father_in_law friend colleague roommate neighbour doctor "
    "teacher assistant landlord"
)

ATTRIBUTES: dict[str, Attribute] = {
    **_each(
        "order_id ticket_id tracking_id booking_id loyalty_id",
        Attribute("identifier", 7, many=True),
    ),
    **_each("email phone account_id username", Attribute("identifier", 7)),
    "name": Attribute("profile", 8),
    "address": Attribute("profile", 7),
    **_each("home employer job membership", Attribute("profile", 6)),
    **_each("hometown school age birthday language postcode", Attribute("profile", 5)),
    **_each("size shoe_size", Attribute("profile", 5)),
    **_each("owns pet hobby speaks", Attribute("profile", 4, many=True)),
    "likes": Attribute("preference", 5, many=True, opposes="dislikes"),
    "dislikes": Attribute("preference", 5, many=True, opposes="likes"),
    **_each("budget budget_per_person", Attribute("preference", 6)),
    **_each("seat meal", Attribute("preference", 6)),
    "contact_channel": Attribute("preference", 7, opposes="refused_channel"),
    "refused_channel": Attribute("preference", 7, many=True, opposes="contact_channel"),
    "allergy": Attribute("constraint", 10, many=True),
    **_each("condition diet", Attribute("constraint", 9, many=True)),
    **_each("avoids requires", Attribute("constraint", 8, many=True)),
    **_each(_ONE_OF_A_KIND, Attribute("relation", 6)),
    **_each(f"{_ONE_OF_SEVERAL} {_PETS}", Attribute("relation", 6, many=True)),
    "status": Attribute("state", 6),
    "problem": Attribute("state", 6, many=True),
    "warranty": Attribute("state", 5),
    "request": Attribute("request", 7, many=True),
    "commitment": Attribute("commitment", 8, many=True),
    "authorisation": Attribute("authorisation", 8, many=True),
}


SINCE = dict.fromkeys(
    ("booking_id", "loyalty_id", "seat", "meal", "contact_channel", "refused_channel", "problem"), 3
)
"""The version of the rules that added each. What an application stored under such a name keeps
its kind and lifetime in an earlier generation."""


def described(claim: Claim) -> Claim:
    """The claim with all that follows from its attribute."""
    kind, importance, many, opposes = ATTRIBUTES[claim.attribute]
    return replace(claim, kind=kind, importance=importance, many=many, opposes=opposes)
