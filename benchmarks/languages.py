"""Recall, relevance and follow-ups in seven languages, through `add` and `context`.

    python -m benchmarks.languages [tuning] [--long]

In each language, 16 turns are buried among 60 others and asked for in other words. `--long` adds
350 more. The sets are model-written. The held-out one is scored unless the other is named.
"""

import argparse
from collections import Counter
from datetime import timedelta
from tempfile import TemporaryDirectory

from afterlog import Memory
from afterlog.api.recall import Context
from afterlog.services.ranking import RELEVANT
from benchmarks import made_histories as made
from benchmarks.datasets import Json
from training.recall.examples import service_turns

BUDGET, MORE_FILLER = 400, 350
ORDER = "ORD-55120"
NOTICES = ("Nothing relevant is remembered", "nothing is remembered")


class Tally:
    def __init__(self) -> None:
        self._sums, self._counts = Counter[str](), Counter[str]()

    def add(self, name: str, value: int) -> None:
        self._sums[name] += value
        self._counts[name] += 1

    def __str__(self) -> str:
        return "\n".join(
            f"{name}: {self._sums[name]}/{count} = {self._sums[name] / count:.2f}"
            for name, count in self._counts.items()
        )


def recall(memory: Memory, user: str, written: Json, is_long: bool, tally: Tally) -> None:
    """Half of the turns are buried for a second user too, who is asked about the other half."""
    language, remarks = written["language"], made.remarks_of(written)
    filler = made.filler_of(written)
    if is_long:
        filler = [*((t.role, t.text) for t in service_turns()[language][:MORE_FILLER]), *filler]
    memory.add(made.buried(language, filler, remarks).messages, user=user)
    halved = made.buried(language, made.filler_of(written), remarks[::2])
    memory.add(halved.messages, user=f"{user}-2")
    memory.sync()

    def unanswerable(name: str, context: Context) -> None:
        tally.add(f"{name} passes as relevant", (context.confidence or 0) >= RELEVANT)
        tally.add(f"{name} gets the notice", _has_notice(context))

    for buried in written["buried"]:
        for field, name in (("query", "in its language"), ("english", "in English")):
            context = _context(memory, buried[field], user)
            tally.add(f"reached, asked {name}", buried["turn"] in context.text)
            tally.add(f"reached in {language}", buried["turn"] in context.text)
            tally.add("answerable passes as relevant", (context.confidence or 0) >= RELEVANT)
            tally.add("answerable gets the notice", _has_notice(context))
            tally.add("turns recalled", sum(item.section == "recalled" for item in context.items))
    for query in written["unrelated"]:
        unanswerable("unrelated", _context(memory, query, user))
    for buried in written["buried"][1::2]:
        unanswerable("personal but never said", _context(memory, buried["query"], f"{user}-2"))


def pointing(memory: Memory, user: str, written: Json, tally: Tally) -> None:
    at = made.NOW - timedelta(days=2)
    said = {"role": "user", "content": f"Order {ORDER}: the desk lamp", "at": at.isoformat()}
    memory.add(said, user=user, session="earlier")
    for kind in ("follow_ups", "references", "standalone"):
        for query in written[kind]:
            items = _context(memory, query, user).items
            tally.add(f"{kind} taken to point back", any(i.kind == "reference" for i in items))


def _context(memory: Memory, query: str, user: str) -> Context:
    return memory.context(query, user=user, session="new", budget=BUDGET, now=made.NOW)


def _has_notice(context: Context) -> bool:
    return any(notice in context.text for notice in NOTICES)


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure recall in seven languages.")
    parser.add_argument("half", nargs="?", default="held-out", choices=["held-out", "tuning"])
    parser.add_argument("--long", action="store_true")
    options, tally = parser.parse_args(), Tally()
    with TemporaryDirectory() as folder, Memory(folder) as memory:
        for number, written in enumerate(made.labelled(options.half)):
            recall(memory, f"user-{number}", written, options.long, tally)
            if not options.long:
                pointing(memory, f"buyer-{number}", written, tally)
    print(tally)


if __name__ == "__main__":
    main()
