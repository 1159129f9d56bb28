"""Histories that are put together from model-written turns, or by perturbing others. All seeded."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

import orjson

from benchmarks.datasets import History, Json, Question
from training.recall.examples import Remark, remarks, service_turns

NOW = datetime(2026, 6, 1, tzinfo=UTC)

_LABELS = Path(__file__).with_name("labels")
_SESSION = 10
_SIZES = (10, 60, 300)
_ROLES = {"U": "user", "A": "assistant"}
_CLAUSE_END = re.compile(r"(?<=[.!?,])\s+")
_SLANG = dict(
    pair.split("=")
    for pair in [
        "you=u",
        "your=ur",
        "are=r",
        "because=cuz",
        "people=ppl",
        "really=rly",
        "thanks=thx",
        "please=pls",
        "tomorrow=tmrw",
        "birthday=bday",
        "picture=pic",
        "pictures=pics",
        "favorite=fave",
        "family=fam",
        "something=smth",
        "weekend=wknd",
        "vacation=vacay",
        "definitely=def",
        "probably=prob",
        "about=abt",
        "with=w/",
        "though=tho",
        "brother=bro",
        "sister=sis",
        "husband=hubby",
        "girlfriend=gf",
        "boyfriend=bf",
        "awesome=sick",
    ]
)
_TYPOS = 0.12
"""Of words of five letters or more."""

Turns = Sequence[tuple[str, str]]


def labelled(half: str) -> list[Json]:
    """For each language: filler, turns to bury with their questions, and other kinds of query."""
    return list(map(orjson.loads, (_LABELS / f"recall-{half}.jsonl").read_bytes().splitlines()))


def filler_of(written: Json) -> Turns:
    return [(_ROLES[line[0]], line[3:]) for line in written["filler"]]


def remarks_of(written: Json) -> list[Remark]:
    return [
        Remark(written["language"], [("user", each["turn"])], [each["query"], each["english"]])
        for each in written["buried"]
    ]


def buried(name: str, filler: Turns, hidden: Sequence[Remark], held_out: bool = False) -> History:
    """Sessions are a day apart, and over three months old, so only search can bring a turn."""
    blocks: list[tuple[Turns, Remark | None]] = [
        (filler[start : start + 2], None) for start in range(0, len(filler), 2)
    ]
    chance = random.Random(name)
    for remark in hidden:
        blocks.insert(chance.randrange(1, len(blocks) + 1), (remark.turns, remark))
    messages, questions, ids = [], [], count()
    for place, (turns, remark) in enumerate(blocks):
        day = 2 * place // _SESSION
        at = NOW - timedelta(days=200 - day % 100, minutes=600 - 6 * place % 600)
        own = [
            {"id": f"m{next(ids)}", "session": f"s{day}", "role": role, "content": text}
            | {"at": at.isoformat()}
            for role, text in turns
        ]
        messages += own
        evidence = frozenset(message["id"] for message in own if message["role"] == "user")
        questions += [Question(text, NOW, evidence) for text in remark.questions] if remark else []
    return History(name, messages, questions, held_out)


def tuning(_: Path) -> Iterator[History]:
    for number, written in enumerate(labelled("tuning")):
        name = f"tuning-{number}-{written['language']}"
        yield buried(name, filler_of(written), remarks_of(written))


def written(_: Path, only: str | None = None) -> Iterator[History]:
    """The training examples, among service turns of their language. Named for that language."""
    chance = random.Random(0)
    for language, turns in service_turns().items():
        own = [r for name in ("asides", "matters") for r in remarks(name) if r.language == language]
        chance.shuffle(own)
        for number in count():
            size = _SIZES[number % len(_SIZES)]
            taken = min(3 + size // 10, 15)
            hidden, own = own[:taken], own[taken:]
            if not hidden:
                break
            filler = [(each.role, each.text) for each in chance.sample(turns, size)]
            if only in (None, language):
                yield buried(f"written-{number}-{language}", filler, hidden)


def answered() -> Iterator[History]:
    """Each holds the answer to a general question, such as when the shop is open."""
    chance = random.Random(0)
    for number, remark in enumerate(remarks("answered")):
        filler = [(t.role, t.text) for t in chance.sample(service_turns()[remark.language], 60)]
        yield buried(f"answered-{number}", filler, [remark])


def apart(history: History) -> History:
    """Only the evidence, with each turn in a session of its own, as an application's notes are."""
    evidence = frozenset().union(*(question.evidence for question in history.questions))
    messages = [m | {"session": m["id"]} for m in history.messages if m["id"] in evidence]
    return replace(history, messages=messages)


def in_dialogue(history: History) -> History:
    """Only the questions whose evidence answers a question, or runs over several turns."""
    own = {q for r in remarks("asides") if len(r.turns) > 1 for q in r.questions}
    return replace(history, questions=[q for q in history.questions if q.text in own])


def as_people_type(history: History) -> History:
    """Each clause is sent by itself, in lower case, with abbreviations and typing mistakes.

    The pieces of a turn keep its id, followed by `#` and their number.
    """
    chance = random.Random(history.name)
    messages = [
        message | {"id": f"{message['id']}#{n}", "content": _mistyped(piece, chance)}
        for message in history.messages
        for n, piece in enumerate(_CLAUSE_END.split(message["content"].strip()))
    ]
    return replace(history, name=f"typed-{history.name}", messages=messages)


def whole_turn(message: Json) -> str:
    """The id of the turn that it is a piece of."""
    return message["id"].partition("#")[0]


def _mistyped(text: str, chance: random.Random) -> str:
    def typed(match: re.Match[str]) -> str:
        word = match[0]
        if word in _SLANG or len(word) < 5 or chance.random() > _TYPOS:
            return _SLANG.get(word, word)
        n = chance.randrange(1, len(word) - 1)
        middles = (word[n + 1] + word[n], word[n + 1], word[n] + word[n : n + 2])
        return (
            word[:n]
            + chance.choice([*middles, chance.choice("aeiou") + word[n + 1]])
            + word[n + 2 :]
        )

    return re.sub("[a-z]+", typed, text.lower()).rstrip(".,") or text
