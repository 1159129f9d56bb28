"""The write gate: which of the things said in a conversation may last."""

from dataclasses import replace

from afterlog.projections.extraction.model import Claim
from afterlog.projections.rulebook.rulebook import Rulebook

STRICT_CONFIDENCE = 0.85


def admit(role: str, claim: Claim, rulebook: Rulebook) -> Claim | None:
    """The claim in the tenant's own terms, or None if it is not to be kept."""
    attribute = rulebook.attribute(claim.attribute)
    if not (_may_say(role, claim) and passes(attribute, claim.confidence, rulebook)):
        return None
    ends = claim.ends or (claim.kind == "authorisation" and claim.state in ("revoked", "refused"))
    return replace(claim, attribute=attribute, ends=ends)


def passes(attribute: str, confidence: float, rulebook: Rulebook) -> bool:
    too_doubtful = rulebook.schema.strict and confidence < STRICT_CONFIDENCE
    return rulebook.rule(attribute).extract and not too_doubtful


def must_be_confirmed(kind: str, is_explicit: bool, rulebook: Rulebook) -> bool:
    """`is_explicit` is whether it takes an authorisation back, or gives one that was asked for."""
    return rulebook.schema.confirmed_only or (kind == "authorisation" and not is_explicit)


def _may_say(role: str, claim: Claim) -> bool:
    if role == "assistant":
        return claim.kind == "commitment" or (claim.kind == "request" and claim.state != "open")
    return role == "user" and (claim.kind != "commitment" or claim.state != "open")
