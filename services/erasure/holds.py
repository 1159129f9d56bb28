"""Finds the legal hold that covers a subject, its own or its customer's."""

import math

from afterlog.services.links.family import Families
from afterlog.streams.control.erasures import Erasures
from afterlog.streams.control.events.erasure import HoldPlaced
from afterlog.streams.times import to_micros


async def covering_hold(
    erasures: Erasures, families: Families, tenant: str, subject_hash: str
) -> HoldPlaced | None:
    """A hold on a customer covers each visitor linked since it was placed, unlinked or not."""
    holds = [hold for hold in erasures.holds.values() if hold.tenant == tenant]
    if (own := erasures.hold_on(tenant, subject_hash)) or not holds:
        return own
    waiting: list[tuple[str, float]] = [(subject_hash, math.inf)]
    followed: set[str] = set()
    while waiting:
        whose, until_us = waiting.pop()
        for hold in holds:
            if hold.subject_hash == whose and to_micros(hold.at) <= until_us:
                return hold
        links = (await families.own(whose)).links
        for link in (*links.ended, *links.in_force.values()):
            if link.id not in followed:
                followed.add(link.id)
                ended_us = link.ended.recorded_us if link.ended else math.inf
                waiting.append((link.customer_hash, min(until_us, ended_us)))
    return None
