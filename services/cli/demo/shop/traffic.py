"""A trickle of real calls, so that the live charts have something to draw."""

import asyncio
import math
import random
from datetime import timedelta

from afterlog.services.api.base import Backend
from afterlog.services.api.messages import Add
from afterlog.services.api.recall import BuildContext
from afterlog.services.cli.demo.shop.acting import BOT, LateClock
from afterlog.services.monitoring.meter import BEATS, SECONDS

_KIOSK = "device:showroom-kiosk"
_ASKERS = ("nora", "wei", "amara", "tomas", "priya", "fang")
_QUESTIONS = (
    "Where are the lamps?",
    "When do you close today?",
    "Is the oak table in stock?",
    "有没有儿童家具？",
    "Can the sofa be delivered?",
)


async def catch_up(backend: Backend, clock: LateClock) -> None:
    """Plays the last five minutes as fast as it can, and leaves the clock right."""
    for beat in range(BEATS, 0, -1):
        clock.behind = timedelta(seconds=beat * SECONDS)
        await _beat(backend, clock)
    clock.behind = timedelta()


async def keep_going(backend: Backend, clock: LateClock) -> None:
    while True:
        await _beat(backend, clock)
        await asyncio.sleep(SECONDS - clock.now().timestamp() % SECONDS)


async def _beat(backend: Backend, clock: LateClock) -> None:
    busyness = 1 + math.sin(clock.now().timestamp() / 25) + random.random()
    said = [{"role": "user", "content": text} for text in random.sample(_QUESTIONS, int(busyness))]
    if said:
        await backend.call(Add.of(messages=said, subject=_KIOSK, actor=BOT))
    for _ in range(2 + round(busyness)):
        # With no receipts, which would soon bury those of the stories.
        asked = {"query": random.choice(_QUESTIONS), "user": random.choice(_ASKERS)}
        await backend.call(BuildContext.of(record=False, actor=BOT, **asked))
