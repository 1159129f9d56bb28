"""Moves what a customer has just said of a mistyped order id to the id that they put right."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from afterlog.projections.extraction.model import Claim, Dialogue, carrying, described
from afterlog.projections.extraction.order_status import PREFIXES

_BOUND = "bound"
"""The id last spoken of, its statuses, the actions asked for, and for how many turns this holds."""
_PATIENCE = 3


def rebound(claims: Sequence[Claim], dialogue: Dialogue) -> Iterator[Claim]:
    wrong, statuses, actions, _ = dialogue.get(_BOUND, ("", (), (), 0))
    ended = [c for c in claims if c.ends and c.value == wrong and c.attribute in PREFIXES]
    right = [c for c in claims if ended and c.attribute == ended[0].attribute and not c.ends]
    if len(right) != 1:
        return
    said, sort = replace(right[0], rule="corrected_id"), PREFIXES[right[0].attribute]
    if not any(claim.attribute == "status" for claim in claims):
        for status in statuses:
            own = described(replace(said, attribute="status", value=status))
            yield replace(own, about=f"{sort}:{wrong}", ends=True)
            yield replace(own, about=f"{sort}:{said.value}")
    for action in actions:
        for reference, state, rule in ((wrong, "revoked", ".moved"), (said.value, "open", "")):
            request = replace(said, attribute="request", value=f"{action} {reference}")
            details = ("action", action), ("reference", reference)
            yield described(replace(request, state=state, details=details, rule=said.rule + rule))


def note_bound(claims: Sequence[Claim], dialogue: Dialogue) -> Dialogue:
    """After the user's turn."""
    ids = [c.value for c in claims if c.attribute in PREFIXES and not c.ends]
    last, statuses, actions, left = dialogue.get(_BOUND, ("", [], [], 0))
    if ids and ids[-1] != last:
        last, statuses, actions, left = ids[-1], [], [], _PATIENCE + 1
    for claim in (each for each in claims if last and not each.ends):
        details = dict(claim.details)
        if claim.attribute == "status" and claim.about.endswith(f":{last}"):
            statuses = [claim.value]
        elif (claim.attribute, claim.state, details.get("reference")) == ("request", "open", last):
            actions = list(dict.fromkeys([*actions, details["action"]]))
    is_bound = left > 1 and (statuses or actions)
    return carrying(dialogue, _BOUND, is_bound and [last, statuses, actions, left - 1])


def note_answered(claims: Sequence[Claim], dialogue: Dialogue) -> Dialogue:
    """After the agent's turn. A request that has been acted on is not made again."""
    if _BOUND not in dialogue or not any(claim.state for claim in claims):
        return dialogue
    last, statuses, _, left = dialogue[_BOUND]
    return carrying(dialogue, _BOUND, statuses and [last, statuses, [], left])
