"""Measures the facts that are read from conversations, through the public interface.

python -m benchmarks.reader DATA_FOLDER [conversations] [turns] [teaching] [cost]

docs/reader.md gives the method. With AFTERLOG_READER=none it measures the rules alone.
"""

import argparse
import gzip
import hashlib
import os
import re
import tempfile
import time
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from afterlog import Memory
from afterlog.projections.embedding.embedder import recent_passes
from afterlog.projections.embedding.hub import READER_MODEL
from afterlog.projections.embedding.loading import load_embedder
from afterlog.projections.extraction.labels import IDS
from afterlog.projections.extraction.marked_values import value_of
from afterlog.projections.extraction.model import Turn
from afterlog.projections.reader.pool import load_marker
from afterlog.projections.rulebook.reading import read
from afterlog.projections.rulebook.rulebook import Rulebooks
from afterlog.streams.events.messages import LoggedMessage
from training.markup import EXAMPLES
from training.public import is_held_out, labelled_turns

Json = dict[str, Any]
LABELS = Path(__file__).with_name("labels")
_TASKS = ("request", "commitment", "authorisation")
_EXACT = re.compile(r".*_id|email|username|postcode|status")
_WANTED = {
    "name": ("name",),
    "address": ("address",),
    "ids": IDS,
    "no": ("name", "phone", "email", "address"),
}


class Fact(NamedTuple):
    attribute: str
    value: str
    about: str = "user"


def plain(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


def same(found: Fact, true: Fact) -> bool:
    """The attribute must agree. An id must be exact, and other words may differ at their edges."""
    if (found.attribute, found.about) != (true.attribute, true.about):
        return False
    one, other = plain(found.value), plain(true.value)
    if found.attribute in _TASKS:
        return found.value.split()[0] == true.value
    if found.attribute == "phone":
        return one.endswith(other.lstrip("0")) or other.endswith(one.lstrip("0"))
    if found.attribute == "problem":
        pairs = [other[n : n + 2] for n in range(len(other) - 1)]
        return 2 * sum(pair in one for pair in pairs) > len(pairs)
    if found.attribute in ("birthday", "budget", "age") and found.value == value_of(
        true.attribute, true.value, datetime.now(UTC), ""
    ):
        return True  # The label is as it was said, and the fact in its usual form.
    if found.attribute == "birthday" and re.fullmatch(r"[\d-]+", found.value):
        day = int(found.value[-2:])
        return day in map(int, re.findall(r"\d+", true.value))
    if found.attribute == "budget":
        return re.sub(r"\D", "", one) == re.sub(r"\D", "", other)
    if _EXACT.fullmatch(found.attribute):
        return one == other
    shorter, longer = sorted((one, other), key=len)
    # An address may go on with a town and a postcode that the label lists apart.
    least = {"name": 0.85, "address": 0.85 if one == shorter else 0.4}.get(found.attribute, 0.5)
    return shorter in longer and len(shorter) >= least * len(longer)


def holds(found: Fact, true: Fact) -> bool:
    """A postcode or a town is captured in an address too."""
    is_part = found.attribute == "address" and true.attribute in ("postcode", "home")
    return same(found, true) or (is_part and plain(true.value) in plain(found.value))


def messages_of(conversation: Json) -> list[Json]:
    roles = {"U": "user", "A": "assistant"}
    return [{"role": roles[t[0]], "content": t[2:].strip()} for t in conversation["turns"]]


def active_facts(memory: Memory, user: str) -> list[Fact]:
    """A status counts whichever order it is of, and a named relative goes by their role.

    A request that was taken back or refused is left out, as it is of the labels.
    """
    facts = memory.facts(user=user)
    roles = {fact.value: fact.attribute for fact in facts if fact.kind == "relation"}
    return [
        Fact(
            f.attribute, str(f.value), "user" if f.kind == "state" else roles.get(f.about, f.about)
        )
        for f in facts
        if f.state not in ("revoked", "refused")
    ]


def score(results: Iterable[tuple[Json, list[Fact]]], show: bool) -> None:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for number, (conversation, found) in enumerate(results):
        due, also = ([Fact(*each) for each in conversation[key]] for key in ("facts", "also"))
        missed = [true for true in due if not any(holds(fact, true) for fact in found)]
        unlisted = [fact for fact in found if not any(same(fact, true) for true in due + also)]
        tally = {
            "due": len(due),
            "missed": len(missed),
            "found": len(found),
            "unlisted": len(unlisted),
        }
        counts[conversation["language"]].update(tally)
        if show and (missed or unlisted):
            print(f"{number} missed {[*map(tuple, missed)]} unlisted {[*map(tuple, unlisted)]}")
    counts["all"] = sum(counts.values(), Counter())
    for language, n in counts.items():
        captured, right = n["due"] - n["missed"], n["found"] - n["unlisted"]
        print(
            f"{language:4} captured {captured}/{n['due']} = {captured / n['due']:.2f}   "
            f"right {right}/{n['found']} = {right / max(n['found'], 1):.3f}"
        )


def lines(file: Path) -> list[Json]:
    return list(map(orjson.loads, file.read_bytes().splitlines()))


def conversations(memory: Memory, name: str) -> Iterator[tuple[Json, list[Fact]]]:
    for number, conversation in enumerate(lines(LABELS / f"conversations-{name}.jsonl")):
        for message in messages_of(conversation):
            memory.add(message, user=f"c{number}", session="s")
        yield conversation, active_facts(memory, f"c{number}")


def turns(memory: Memory, folder: Path, held_out: bool, show: bool) -> None:
    """Each turn goes to a new customer. At most 500 of each sort are drawn, by a hash."""
    sorts: dict[str, list[tuple[list[Json], str]]] = defaultdict(list)
    for turn in labelled_turns(folder, held_out):
        for sort, due in _measures_of(turn):
            asked = [{"role": "assistant", "content": "What name is it under?"}]
            said = [{"role": "user", "content": turn["text"]}]
            sorts[sort].append((asked * (sort == "name asked") + said, due))
    for sort, cases in sorted(sorts.items()):
        distinct = {messages[-1]["content"]: (messages, due) for messages, due in cases}
        drawn = sorted(distinct, key=lambda text: hashlib.sha256(text.encode()).digest())[:500]
        right = 0
        for number, text in enumerate(drawn):
            messages, due = distinct[text]
            memory.add(messages, user=f"{sort}{number}")
            found = active_facts(memory, f"{sort}{number}")
            values = [plain(f.value) for f in found if f.attribute in _WANTED[sort.split()[0]]]
            is_right = plain(due) in values if due else not values
            right += is_right
            if show and not is_right:
                print(f"{sort}: {text!r} gave {[*map(tuple, found)]}")
        print(f"{sort:22} {right}/{len(drawn)} = {right / len(drawn):.3f}")


def _measures_of(turn: Json) -> Iterator[tuple[str, str]]:
    text, source = turn["text"], turn["source"].partition("/")[0]

    def spans(*labels: str) -> list[str]:
        return [
            text[start:end]
            for label, start, end in sorted(turn["spans"], key=lambda s: s[1])
            if label in labels
        ]

    names = spans("first_name", "last_name")
    if source == "restaurant8k" and names and {"first_name", "last_name"} & {*turn["asked"]}:
        yield "name asked", " ".join(names)
    if source == "banking77":
        yield "no invented identity", ""
    if source == "multidogo":
        ids = spans("booking_confirmation_number", "account_number", "policyid", "claimid")
        for sort, found, word in [
            ("name offered", spans("name"), "name"),
            ("address", spans("address"), "address"),
            ("ids", ids, "confirmation|account|policy|claim"),
        ]:
            if len(found) == 1 and re.search(rf"\b(?:{word})\b", text):
                yield sort, found[0]


def teaching(memory: Memory, sets: list[Json], show: bool) -> None:
    """Each attribute is taught to a tenant of its own."""
    total: Counter[str] = Counter()
    for each in sets:
        name, counts = each["attribute"], Counter[str]()
        tenant = memory.using(tenant=name)
        for number, text in enumerate([*each["turns"], *each["negatives"]]):
            tenant.add(re.sub(r"[\[\]]", "", text), user=str(number))
            found = [fact for fact in active_facts(tenant, str(number)) if fact.attribute == name]
            due = [Fact(name, value) for value in re.findall(r"\[(.+?)\]", text)]
            right = [fact for fact in found if any(same(fact, true) for true in due)]
            counts.update(due=len(due), right=len(right), wrong=len(found) - len(right))
            counts.update(negatives=not due, false=bool(found) and not due)
            if show and (len(right) < max(len(due), len(found))):
                print(f"{name}: {text!r} gave {[fact.value for fact in found]}")
        total += counts
        print(f"{name:22} {_taught(counts)}")
    print(f"{'all':22} {_taught(total)}")


def _taught(n: Counter[str]) -> str:
    return (
        f"recall {n['right']}/{n['due']}, negatives with a fact {n['false']}/{n['negatives']}, "
        f"wrong facts {n['wrong']}/{n['wrong'] + n['right']}"
    )


def cost(folder: Path) -> None:
    """CPU for a support message: the rules and the English model, and then the defaults."""
    chats = gzip.decompress((folder / "support-chats.jsonl.gz").read_bytes()).splitlines()
    embedder, marker = load_embedder(), load_marker()
    rulebook, seconds = Rulebooks({})[""], Counter[str]()
    drawn = [line for line in map(orjson.loads, chats) if is_held_out(line["user"])][::4]
    # Patterns are compiled, and libraries loaded, when first needed.
    for number, line in enumerate([*drawn[::8], *drawn], -len(drawn[::8])):
        if not number:
            seconds.clear()
        at, role, text = datetime.fromisoformat(line["at"]), line["role"], line["content"]
        logged = LoggedMessage(id="m", at=at, message={"role": role, "content": text})
        recent_passes.forget()
        times = [time.process_time()]
        embedder.english.embed_all([text])
        recent_passes.forget()
        times.append(time.process_time())
        embedder.embed_all([text])
        times.append(time.process_time())
        read(Turn(role, text, at), {}, rulebook)
        times.append(time.process_time())
        read(Turn(role, text, at, marker.read(logged, rulebook)), {}, rulebook)
        times.append(time.process_time())
        for name, (start, end) in zip(
            ("english", "embedder", "rules", "reader"), pairwise(times), strict=True
        ):
            seconds[name] += end - start
            seconds[f"{name} {line['user'].partition('-')[0]}"] += end - start
    print(
        {
            name: f"{1000 * seconds[name] / len(drawn):.2f} ms"
            for name in ("embedder", "rules", "reader")
        }
    )
    for part in ("", " abcd", " crosswoz"):
        released = seconds[f"english{part}"] + seconds[f"rules{part}"]
        ratio = (seconds[f"embedder{part}"] + seconds[f"reader{part}"]) / released
        alone = seconds[f"embedder{part}"] / released
        print(f"against the rules and the English model{part}: {ratio:.2f} (embedder {alone:.2f})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=["conversations", "turns", "teaching", "cost"])
    parser.add_argument("--set", default="held-out", choices=["held-out", "tuning"])
    parser.add_argument("--show", action="store_true", help="print what was missed or not listed")
    options = parser.parse_args()
    is_tuning = options.set == "tuning"
    taught = lines(EXAMPLES / "lessons.jsonl" if is_tuning else LABELS / "teaching-held-out.jsonl")
    tenants = {
        t["attribute"]: {"attributes": {t["attribute"]: {"examples": t["examples"]}}}
        for t in taught
    }
    settings = {"embedder": "none", "rules": {"tenants": tenants}}
    settings["reader"] = os.environ.get("AFTERLOG_READER", READER_MODEL)
    with tempfile.TemporaryDirectory() as folder, Memory(folder, **settings) as memory:
        if "conversations" in options.parts:
            score(conversations(memory, options.set), options.show)
        if "turns" in options.parts:
            turns(memory, options.data, not is_tuning, options.show)
        if "teaching" in options.parts:
            teaching(memory, taught, options.show)
    if "cost" in options.parts:
        cost(options.data)


if __name__ == "__main__":
    main()
