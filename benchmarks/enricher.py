"""Runs the enricher over a few support chats against a real endpoint, and shows what it kept.

python -m benchmarks.enricher DATA_FOLDER --url http://localhost:8080/v1 --model NAME
"""

import argparse
import random
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from afterlog import Memory
from benchmarks.datasets import support_lines


def sample_chats(folder: Path, count: int) -> dict[str, list[dict]]:
    chats = defaultdict(list)
    for message in support_lines(folder):
        chats[message.pop("user")].append(message)
    return {user: chats[user] for user in random.Random(0).sample(sorted(chats), count)}


def show_findings(memory: Memory, user: str, query: str) -> None:
    for fact in memory.facts(user=user, history=True):
        if fact.source == "llm":
            print(f"{user}: {fact.attribute} = {fact.value!r}, from {fact.evidence[0].quote!r}")
    for hit in memory.search(query, user=user, kinds=["summary"]):
        print(f"{user}: summary: {hit.text!r}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--url", required=True)
    parser.add_argument("--model", required=True)
    parser.add_argument("--chats", type=int, default=4)
    given = parser.parse_args()
    llm = {
        "url": given.url,
        "model": given.model,
        "timeout_seconds": 300,
        "poll_seconds": 86_400,
        "options": {"temperature": 0, "max_tokens": 300},
    }
    totals: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as data, Memory(data, embedder="none", llm=llm) as memory:
        for user, messages in sample_chats(given.folder, given.chats).items():
            memory.add(messages, user=user)
            account = memory.enrich(user=user)
            totals.update(account.model_dump(exclude={"last_problem"}))
            if account.last_problem:
                print(f"{user}: {account.last_problem}")
            show_findings(memory, user, " ".join(message["content"] for message in messages))
    print(", ".join(f"{name}: {count:,}" for name, count in totals.items()))


if __name__ == "__main__":
    main()
