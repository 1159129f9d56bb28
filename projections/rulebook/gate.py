"""The write gate: which of the things said in a conversation may last."""

from dataclasses import replace

from afterlog.projections.extraction.labels import ISSUED
from afterlog.projections.extraction.model import Claim
from afterlog.projections.facts.values import value_key
from afterlog.projections.rulebook.rulebook import Rulebook
from afterlog.projections.rulebook.schema import OwnDetails

STRICT_CONFIDENCE = 0.85


def admit(role: str, claim: Claim, rulebook: Rulebook) -> Claim | None:
    """The claim in the tenant's own terms, or None if it is not to be kept."""
    attribute = rulebook.attribute(claim.attribute)
    if not (_may_say(role, claim) and passes(attribute, claim.confidence, rulebook)):
        return None
    if _is_the_companys(claim, rulebook.schema.own):
        return None
    ends = claim.ends or (claim.kind == "authorisation" and claim.state in ("revoked", "refused"))
    return replace(claim, attribute=attribute, ends=ends)


def _is_the_companys(claim: Claim, own: OwnDetails) -> bool:
    if claim.attribute == "email":
        domain = f".{claim.value.rpartition('@')[2]}"
        return any(domain.endswith(f".{each.lower().lstrip('@.')}") for each in own.domains)
    if claim.attribute == "phone":
        # Either may have a country's code in place of the leading zero.
        pairs = ([_letters(n).lstrip("0") for n in (claim.value, each)] for each in own.phones)
        return any(max(p, key=len).endswith(min(reversed(p), key=len)) for p in pairs if all(p))
    if claim.attribute == "address":
        # Either may leave out the town.
        pairs = ([_letters(a) for a in (claim.value, each)] for each in own.addresses)
        return any(max(p, key=len).startswith(min(reversed(p), key=len)) for p in pairs if all(p))
    return False


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, value_key(text.replace("(0)", ""))))


def passes(attribute: str, confidence: float, rulebook: Rulebook) -> bool:
    too_doubtful = rulebook.schema.strict and confidence < STRICT_CONFIDENCE
    return rulebook.rule(attribute).extract and not too_doubtful


def must_be_confirmed(kind: str, is_explicit: bool, rulebook: Rulebook) -> bool:
    """`is_explicit` is whether it takes an authorisation back, or gives one that was asked for."""
    return rulebook.schema.confirmed_only or (kind == "authorisation" and not is_explicit)


def _may_say(role: str, claim: Claim) -> bool:
    if role == "assistant":
        is_a_move = claim.kind == "request" and claim.state != "open"
        return is_a_move or claim.kind == "commitment" or claim.attribute in ISSUED
    return role == "user" and (claim.kind != "commitment" or claim.state != "open")
