"""How well the public chats are read, and how fast by the rules. docs/reader.md has the method.

python -m benchmarks.extraction DATA_FOLDER
python -m benchmarks.extraction DATA_FOLDER --sample     # prints the facts to label
python -m benchmarks.extraction DATA_FOLDER --grammars   # what each grammar adds to the reader
"""

import asyncio
import gzip
import hashlib
import re
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

import orjson

from afterlog.api.messages import Import
from afterlog.api.operations import Sync
from afterlog.projections.extraction.model import Claim, Reading, Turn
from afterlog.projections.extraction.reader import read_turn
from afterlog.projections.reader.pool import load_marker
from afterlog.projections.rulebook.rulebook import Rulebooks
from afterlog.services.app.connect import open_backend
from afterlog.services.core.settings import load_settings
from afterlog.streams.events.messages import LoggedMessage
from benchmarks import datasets
from benchmarks.datasets import support_lines
from benchmarks.speed.ingest import import_until_searchable
from training.public import is_held_out

LABELS = Path(__file__).parent / "labels"
ANY_TIME = datetime(2026, 3, 2, tzinfo=UTC)
ROLES = {"agent": "assistant", "customer": "user", "action": "system"}
POLARITY = {"likes": "+", "requires": "+", "diet": "+"} | dict.fromkeys(
    ("dislikes", "avoids", "allergy", "condition"), "-"
)
SAMPLE_SIZE = 200
SAMPLE_SALT = "3"
READINGS = Path(__file__).parents[1] / "tests/extraction/readings"
GRAMMARS = {
    "statements": ("reader.read_statements", lambda _, dialogue: Reading(dialogue)),
    "actions": ("actions.moves._moves", lambda *_: ()),
    "statuses": ("order_status._claims", lambda *_: ()),
}
"""What to replace, and by what, to switch each off."""


def read_session(turns: Iterable[Turn]) -> Iterator[tuple[Claim, ...]]:
    dialogue = {}
    for turn in turns:
        reading = read_turn(turn, dialogue)
        dialogue = reading.dialogue
        yield reading.claims


def marked(turns: Iterable[Turn]) -> Iterator[Turn]:
    marker, rulebook = load_marker(), Rulebooks({})[""]
    for turn in turns:
        logged = LoggedMessage(
            id="m", at=turn.at, message={"role": turn.role, "content": turn.text}
        )
        yield Turn(turn.role, turn.text, turn.at, marker.read(logged, rulebook))


def plain(attribute: str, value: str) -> str:
    return re.sub(r"\D", "", value)[-10:] if attribute == "phone" else value.lower()


def identifier_counts(folder: Path) -> dict[str, Counter[str]]:
    """A true value is due only if the customer typed it. Any other value reported is wrong."""
    chats = orjson.loads(gzip.decompress((folder / "abcd-labelled.json.gz").read_bytes()))["train"]
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for chat in chats:
        turns = [Turn(ROLES[role], text, ANY_TIME) for role, text in chat["original"]]
        claims = [claim for each in read_session(marked(turns)) for claim in each]
        labels = chat["scenario"]["personal"] | chat["scenario"]["order"]
        labels["name"] = labels["customer_name"]
        for attribute in ("email", "phone", "order_id", "name"):
            true = plain(attribute, labels.get(attribute, ""))
            found = {plain(attribute, c.value) for c in claims if c.attribute == attribute}
            typed = [turn.text.lower() for turn in turns if turn.role == "user"]
            if attribute == "phone":
                typed = [re.sub(r"\D", "", text) for text in typed]
            due = bool(true) and any(true in text for text in typed)
            counts[attribute].update(found=len(found), right=int(true in found), due=int(due))
    return counts


def preference_counts(folder: Path) -> dict[str, Counter[str]]:
    """A statement is right if it yields something, and its first claim has the label's polarity."""
    labels = orjson.loads((LABELS / "prefeval-polarity.json").read_bytes())["polarity"]
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for person in datasets.prefeval(folder):
        turns = marked(Turn("user", message["content"], ANY_TIME) for message in person.messages)
        for turn, label in zip(turns, labels[person.name], strict=True):
            claims = read_turn(turn, {}).claims
            signs = [
                POLARITY[c.attribute] for c in claims if c.attribute in POLARITY and not c.ends
            ]
            half = "held-out" if person.held_out else "development"
            counts[half].update(all=1, found=int(bool(signs)), right=int(signs[:1] == [label]))
    return counts


def support_sessions(folder: Path) -> list[list[tuple[str, Turn]]]:
    sessions = defaultdict(list)
    for line in support_lines(folder):
        turn = Turn(line["role"], line["content"], datetime.fromisoformat(line["at"]))
        sessions[line["user"], line["session"]].append((line["id"], turn))
    return list(sessions.values())


def support_facts(sessions: list[list[tuple[str, Turn]]]) -> Iterator[tuple[str, Claim, str]]:
    """Each fact's id, its claim, and the text around it. Moves and endings make no fact."""
    for session in sessions:
        seen = set()
        turns = [turn for _, turn in session]
        for n, claims in enumerate(read_session(marked(turns))):
            for claim in claims:
                fact = (claim.about, claim.attribute, claim.value.lower())
                if claim.ends or claim.rule.endswith(".moved") or fact in seen:
                    continue
                seen.add(fact)
                digest = hashlib.sha256(repr(fact).encode()).hexdigest()[:8]
                around = " || ".join(turn.text for turn in turns[max(0, n - 1) : n + 1])
                yield f"{session[n][0]}/{claim.attribute}/{digest}", claim, around


def sample(sessions: list[list[tuple[str, Turn]]]) -> dict[str, list[tuple[str, Claim, str]]]:
    """Of every second chat that training holds out. The others served to set thresholds.

    Ordering by a hash draws at random, and keeps most of the draw when the rules change.
    """
    facts = sorted(
        support_facts([s for s in sessions if is_held_out(s[0][0].rpartition("-")[0])][1::2]),
        key=lambda fact: hashlib.sha256((SAMPLE_SALT + fact[0]).encode()).digest(),
    )
    chinese = [fact for fact in facts if fact[0].startswith("crosswoz")][: SAMPLE_SIZE // 2]
    english = [fact for fact in facts if fact[0].startswith("abcd")]
    # The Chinese chats hold fewer facts than half of the sample.
    return {"English": english[: SAMPLE_SIZE - len(chinese)], "Chinese": chinese}


def print_grammars(folder: Path) -> None:
    def turn(line: str) -> Turn:
        return Turn("assistant" if line[:1] == ">" else "user", line.removeprefix(">"), ANY_TIME)

    def found(sessions: list[list[Turn]]) -> set[tuple[object, ...]]:
        return {
            (n, claim.about, claim.attribute, claim.value.lower(), claim.state, claim.ends)
            for n, turns in enumerate(sessions)
            for claims in read_session(turns)
            for claim in claims
            if not claim.rule.endswith((".moved", ".implied")) or claim.kind == "commitment"
        }

    lines = (line for file in READINGS.glob("*.txt") for line in file.read_text().splitlines())
    cases = (line.partition("=>")[0].split("||") for line in lines if "=>" in line)
    chats = (s for s in support_sessions(folder) if is_held_out(s[0][0].rpartition("-")[0]))
    for name, sessions in {
        "support chats": [list(marked(turn for _, turn in each)) for each in chats],
        "test cases": [list(marked(turn(line.strip()) for line in each)) for each in cases],
    }.items():
        due = found(sessions)
        for grammar, (target, stand_in) in GRAMMARS.items():
            with patch(f"afterlog.projections.extraction.{target}", stand_in):
                lost = Counter(each[2] for each in due - found(sessions))
            print(
                f"{name} without {grammar}: {lost.total()} of {len(due)} lost", lost.most_common(4)
            )


def microseconds_a_turn(sessions: list[list[tuple[str, Turn]]]) -> float:
    started = time.process_time()
    for session in sessions:
        for _ in read_session(turn for _, turn in session):
            pass
    return (time.process_time() - started) * 1e6 / sum(map(len, sessions))


async def import_seconds(folder: Path) -> float:
    """Of CPU, on all threads, until the chats are searchable by keyword."""
    with gzip.open(folder / "support-chats.jsonl.gz") as file:
        lines = file.readlines()
    with tempfile.TemporaryDirectory() as store:
        backend = await open_backend(load_settings(data=store, embedder="none", reader="none"))
        try:
            await backend.call(Import(lines=[{"user": "warm-up", "role": "user", "content": "Hi"}]))
            await backend.call(Sync())
            started = time.process_time()
            await import_until_searchable(backend, lines)
            return time.process_time() - started
        finally:
            await backend.close()


def import_ratio(folder: Path) -> float:
    with_rules = asyncio.run(import_seconds(folder))
    with patch("afterlog.projections.fold.episodes.read", lambda *_: Reading({})):
        return with_rules / asyncio.run(import_seconds(folder))


def report(folder: Path) -> None:
    for attribute, n in identifier_counts(folder).items():
        precision, recall = n["right"] / n["found"], n["right"] / n["due"]
        print(
            f"ABCD {attribute}: precision {precision:.3f} ({n['right']}/{n['found']}),"
            f" recall {recall:.3f} ({n['right']}/{n['due']})"
        )
    for half, n in preference_counts(folder).items():
        print(
            f"PrefEval, {half} half: right polarity {n['right'] / n['all']:.3f}"
            f" ({n['right']}/{n['all']}), any claim {n['found']}"
        )
    sessions = support_sessions(folder)
    verdicts = orjson.loads((LABELS / "support-facts.json").read_bytes())["right"]
    for language, facts in sample(sessions).items():
        n = Counter(verdicts.get(id_) for id_, _, _ in facts)
        print(f"Support facts, {language}: {n[True]} right, {n[False]} wrong, {n[None]} unlabelled")
    print(f"read_turn: {microseconds_a_turn(sessions):.0f} µs of CPU a message")
    print(f"An import takes {import_ratio(folder):.2f} times as long as one without the rules")


def print_sample(folder: Path) -> None:
    for facts in sample(support_sessions(folder)).values():
        for id_, claim, around in facts:
            print(id_, f"{claim.about}: {claim.value}", around, sep="\t")


if __name__ == "__main__":
    parts = {"--sample": print_sample, "--grammars": print_grammars}
    parts.get(sys.argv[-1], report)(Path(sys.argv[1]))
