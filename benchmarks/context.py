"""What a context keeps, and how much it cuts.

    python -m benchmarks.context DATA_FOLDER [key-facts] [evidence]

It goes through the public interface, with default settings. docs/benchmarks.md has the method.
"""

import gzip
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

import orjson

from afterlog import Memory
from afterlog.api.chat_formats import text_of
from afterlog.projections.text.tokens import token_counter
from benchmarks.datasets import Json, locomo

BUDGET = 1000
LONG_HISTORY = 2000


class Step(NamedTuple):
    """The moment before a tool call that needs something from a long history."""

    held_out: bool
    history_tokens: int
    context_tokens: int
    key_facts: int
    kept: int
    kept_by_window: int


def tau_steps(memory: Memory, folder: Path) -> Iterator[Step]:
    """Runs of every second task are held out. The query is what the user said last."""
    count = token_counter()
    runs = orjson.loads(gzip.decompress((folder / "tau-airline.json.gz").read_bytes()))
    tasks = sorted({run["task_id"] for run in runs})
    for index, run in enumerate(runs):
        turns = [message for message in run["traj"] if message["role"] != "system"]
        texts, added = [text_of(message) for message in turns], 0
        for place, message in enumerate(turns):
            size = sum(map(count, texts[:place])) if message.get("tool_calls") else 0
            facts = _key_facts(message, "\n".join(texts[:place])) if size > LONG_HISTORY else set()
            if not facts:
                continue
            memory.add(turns[added:place], user=f"tau-{index}", session="run")
            added = place
            query = next(turn["content"] for turn in turns[place::-1] if turn["role"] == "user")
            context = memory.context(query, user=f"tau-{index}", session="run", budget=BUDGET)
            found = (sum(f in t for f in facts) for t in (context.text, _window(texts[:place])))
            yield Step(
                tasks.index(run["task_id"]) % 2 == 1, size, context.tokens, len(facts), *found
            )


def key_facts_kept(memory: Memory, folder: Path) -> tuple[float, float]:
    """By a context, and by a sliding window of the same size."""
    return _kept(list(tau_steps(memory, folder)))


def report_key_facts(memory: Memory, folder: Path) -> None:
    steps = list(tau_steps(memory, folder))
    for name, wanted in (("development half", [0]), ("held-out half", [1]), ("all", [0, 1])):
        some = [step for step in steps if step.held_out in wanted]
        ours, window = _kept(some)
        cut = 1 - sum(s.context_tokens for s in some) / sum(s.history_tokens for s in some)
        print(
            f"tau-airline, {name}: {ours:.3f} of {sum(s.key_facts for s in some)} key facts kept "
            f"(sliding window {window:.3f}); prompt cut by {cut:.0%} over {len(some)} calls"
        )


def report_evidence(memory: Memory, folder: Path) -> None:
    count = token_counter()
    rows: dict[bool, list[tuple[float, int, int]]] = {False: [], True: []}
    for history in locomo(folder):
        memory.add(history.messages, user=history.name)
        memory.sync()
        size = sum(count(message["content"]) for message in history.messages)
        texts = {message["id"]: message["content"] for message in history.messages}
        for question in history.questions:
            context = memory.context(
                question.text, user=history.name, budget=BUDGET, now=question.now
            )
            shown = {
                i.id for i in context.items if i.id in texts and _is_whole(texts[i.id], i.text)
            }
            held = len(question.evidence & shown) / len(question.evidence)
            rows[history.held_out].append((held, context.tokens, size))
    for name, found in (("even", rows[False]), ("odd (held out)", rows[True])):
        held, tokens, size = map(mean, zip(*found, strict=True))
        print(
            f"LoCoMo, {name}: {held:.3f} of the evidence, in {tokens:.0f} tokens on average "
            f"({1 - tokens / size:.0%} less than the conversation), over {len(found)} questions"
        )


def _kept(steps: list[Step]) -> tuple[float, float]:
    total = sum(step.key_facts for step in steps)
    return sum(s.kept for s in steps) / total, sum(s.kept_by_window for s in steps) / total


def _key_facts(message: Json, history: str) -> set[str]:
    arguments = [orjson.loads(call["function"]["arguments"]) for call in message["tool_calls"]]
    return {
        value
        for value in _strings(arguments)
        if len(value) >= 4 and " " not in value and any(map(str.isdigit, value))
        if value in history
    }


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)


def _window(texts: list[str]) -> str:
    count, kept, room = token_counter(), [], BUDGET
    for text in reversed(texts):
        if (room := room - count(text)) < 0:
            break
        kept.append(text)
    return "\n".join(kept)


def _is_whole(text: str, line: str) -> bool:
    return all(part in line for part in text.splitlines())


REPORTS = {"key-facts": report_key_facts, "evidence": report_evidence}


def main() -> None:
    if len(sys.argv) < 2 or not REPORTS.keys() >= set(sys.argv[2:]):
        raise SystemExit(__doc__)
    with tempfile.TemporaryDirectory() as scratch, Memory(scratch) as memory:
        for name in sys.argv[2:] or REPORTS:
            REPORTS[name](memory, Path(sys.argv[1]))


if __name__ == "__main__":
    main()
