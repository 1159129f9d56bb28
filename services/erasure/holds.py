"""Finds the legal holds that cover a subject: its own, and its customer's."""

import math

from afterlog.services.links.family import Families
from afterlog.streams.control.erasures import Erasures
from afterlog.streams.control.events.erasure import HoldPlaced
from afterlog.streams.times import to_micros


async def covering_holds(
    erasures: Erasures, families: Families, tenant: str, subject_hash: str
) -> list[HoldPlaced]:
    """A hold on a customer covers each visitor linked since it was placed, unlinked or not."""
    holds = [hold for hold in erasures.holds.values() if hold.tenant == tenant]
    covering = {hold.id for hold in holds if hold.subject_hash in (None, subject_hash)}
    waiting: list[tuple[str, float]] = [(subject_hash, math.inf)]
    followed: set[str] = set()
    while waiting and len(covering) < len(holds):
        whose, until_us = waiting.pop()
        covering |= {h.id for h in holds if h.subject_hash == whose and to_micros(h.at) <= until_us}
        links = (await families.own(whose)).links
        for link in (*links.ended, *links.in_force.values()):
            if link.id not in followed:
                followed.add(link.id)
                ended_us = link.ended.recorded_us if link.ended else math.inf
                waiting.append((link.customer_hash, min(until_us, ended_us)))
    return [hold for hold in holds if hold.id in covering]
