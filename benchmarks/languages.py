"""Recall in Spanish, German, French, Portuguese and Japanese: `python -m benchmarks.languages`.

In each language, ten turns are buried among 60 others and asked for in other words.
"""

from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import orjson

from afterlog import Memory
from afterlog.services.ranking.relevance import RELEVANT
from benchmarks.datasets import Json

_SET = Path(__file__).parent / "labels" / "buried-turns.json"
_START = datetime(2026, 3, 2, tzinfo=UTC)
_BUDGET = 400
_MOST_OTHERS = 5
"""A context with no more other turns than this is clean."""


def history(written: Json) -> list[Json]:
    """Six sessions, in each of which the customer asks about one thing."""
    turns = [
        (f"s{number}", ("user", "assistant")[place % 2], frame.format(thing))
        for number, thing in enumerate(written["things"])
        for place, frame in enumerate(written["frames"])
    ]
    for number, buried in reversed(list(enumerate(written["buried"]))):
        place = 6 * number + 2
        turns.insert(place, (turns[place][0], "user", buried["turn"]))
    return [
        {"session": session, "role": role, "content": text, "at": _START + timedelta(minutes=n)}
        for n, (session, role, text) in enumerate(turns)
    ]


def measure(memory: Memory, user: str, written: Json) -> Counter[str]:
    messages = history(written)
    for one in messages:
        message = {"role": one["role"], "content": one["content"], "at": one["at"].isoformat()}
        memory.add(message, user=user, session=one["session"])
    memory.sync()
    counts: Counter[str] = Counter()
    for buried in written["buried"]:
        text = memory.context(buried["query"], user=user, session="new", budget=_BUDGET).text
        shown = sum(one["content"] in text for one in messages)
        counts["asked"] += 1
        counts["reached"] += buried["turn"] in text
        counts["cleanly"] += buried["turn"] in text and shown <= _MOST_OTHERS + 1
    for query in written["unrelated"]:
        context = memory.context(query, user=user, session="new", budget=_BUDGET)
        counts["unrelated"] += 1
        counts["passed as relevant"] += (context.confidence or 0) >= RELEVANT
    return counts


def main() -> None:
    total: Counter[str] = Counter()
    with TemporaryDirectory() as folder, Memory(folder) as memory:
        for language, written in orjson.loads(_SET.read_bytes())["languages"].items():
            counts = measure(memory, language, written)
            total.update(counts)
            print(language, dict(counts))
    print("all", dict(total))


if __name__ == "__main__":
    main()
