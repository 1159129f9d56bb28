"""What a link, 1,000 shared policies and withheld classes add to the time of a warm context.

python -m benchmarks.policies DATA_FOLDER
"""

import asyncio
import random
import statistics
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from afterlog.api.admin import BUILT_IN, SetDefaultIncludes, WithholdClass
from afterlog.api.base import Call
from afterlog.api.links import LinkVisitor
from afterlog.api.messages import Add
from afterlog.api.operations import Sync
from afterlog.api.policies import POLICIES, PutPolicy
from afterlog.api.recall import BuildContext
from afterlog.projections.extraction.reader import INTENTS
from afterlog.services.app.service import Service
from afterlog.services.app.wiring import open_service
from afterlog.services.core.dispatch import Caller
from afterlog.services.core.settings import load_settings
from benchmarks.datasets import support_lines

POLICY_COUNT = 1000
HISTORIES = (40, 600)
QUERIES = 40
ROUNDS = 5
PLAIN, TRIGGERED, BY_TEXT, SCREENED = TENANTS = (
    "no link, no policies",
    "one link, policies with triggers",
    "one link, policies without triggers",
    "no link, three classes withheld",
)

Json = dict[str, Any]


async def measure(service: Service, lines: list[Json]) -> None:
    for tenant in (TRIGGERED, BY_TEXT):
        await _call(service, tenant, SetDefaultIncludes(subjects=[POLICIES]))
        puts = _policies(lines, with_triggers=tenant == TRIGGERED)
        for start in range(0, len(puts), 50):
            await asyncio.gather(*(_call(service, tenant, put) for put in puts[start : start + 50]))
    for name in BUILT_IN:
        await _call(service, SCREENED, WithholdClass(data_class=name))
    for turns in HISTORIES:
        for tenant in TENANTS:
            await _add_history(service, tenant, lines[:turns])
    await _call(service, PLAIN, Sync())
    asked = [line["content"] for line in lines if line["role"] == "user"]
    queries = random.Random(1).sample([text for text in asked if len(text) > 25], QUERIES)
    for turns in HISTORIES:
        await _report(service, queries, turns, lines[turns - 1]["session"])


async def _report(service: Service, queries: list[str], turns: int, session: str) -> None:
    """The tenants take turns, so that the machine's load weighs on all alike."""
    seconds: dict[str, list[float]] = {tenant: [] for tenant in TENANTS}
    processor = dict.fromkeys(TENANTS, 0.0)
    served = dict.fromkeys(TENANTS, 0)
    for lap in range(ROUNDS + 1):
        for query in queries:
            for tenant in TENANTS:
                call = BuildContext(query=query, user=f"{turns} turns", session=session)
                start, used = time.perf_counter(), time.process_time()
                context = await service.call(call, Caller(tenant, "a key", "agent"))
                if lap:  # The first warms the caches.
                    seconds[tenant].append(time.perf_counter() - start)
                    processor[tenant] += time.process_time() - used
                    served[tenant] += sum(item.kind == "policy" for item in context.items)
    print(f"{turns} turns")
    for tenant, taken in seconds.items():
        median = statistics.median(taken)
        ratio, count = median / statistics.median(seconds[PLAIN]), served[tenant] / len(taken)
        print(
            f"  {tenant:38} median {median * 1000:5.1f} ms, {ratio:.2f}x; processor time "
            f"{processor[tenant] / processor[PLAIN]:.2f}x; {count:.1f} policies a context"
        )


def _policies(lines: list[Json], with_triggers: bool) -> list[PutPolicy]:
    """Real agents' sentences stand in for the text. All are newer than every answer."""
    chance = random.Random(0)
    said = {line["content"] for line in lines if line["role"] == "assistant"}
    texts = chance.sample(sorted(text for text in said if 80 < len(text) < 400), POLICY_COUNT)
    puts = []
    for n, text in enumerate(texts):
        words = sorted({word for word in text.split() if word.isalpha() and len(word) > 6})
        triggers = [
            {"intents": chance.choice(INTENTS)},
            {"entities": f"product:item-{n}"},
            {"words": chance.sample(words, min(2, len(words))) or text[:4].strip() + "x"},
            {"intents": chance.choice(INTENTS), "entities": "order_id", "match": "all"},
        ][n % 4]
        puts.append(PutPolicy.of(policy=f"p{n}", text=text, **(triggers if with_triggers else {})))
    return puts


async def _add_history(service: Service, tenant: str, lines: list[Json]) -> None:
    """With a link, the first quarter was said as a visitor."""
    user, visitor = f"{len(lines)} turns", f"visitor of {len(lines)}"
    start = datetime.now(UTC) - timedelta(minutes=len(lines) + 60)
    messages = [
        {key: line[key] for key in ("role", "content", "session")}
        | {"at": (start + timedelta(minutes=n)).isoformat()}
        for n, line in enumerate(lines)
    ]
    anonymous = len(lines) // 4 if tenant in (TRIGGERED, BY_TEXT) else 0
    if anonymous:
        await _call(service, tenant, Add.of(messages=messages[:anonymous], user=visitor))
        await _call(service, tenant, LinkVisitor.of(visitor=visitor, user=user))
    await _call(service, tenant, Add.of(messages=messages[anonymous:], user=user))


async def _call(service: Service, tenant: str, call: Call[Any]) -> None:
    await service.call(call, Caller(tenant))


async def _run(folder: Path) -> None:
    lines = list(support_lines(folder))
    with tempfile.TemporaryDirectory() as scratch:
        service = await open_service(load_settings(data=scratch))
        try:
            await measure(service, lines)
        finally:
            await service.close()


def main() -> None:
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    asyncio.run(_run(Path(sys.argv[1])))


if __name__ == "__main__":
    main()
