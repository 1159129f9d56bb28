"""Loaders for the public retrieval sets. Each takes the folder that holds the files.

Messages come out in Afterlog's import format, with no trace of the labels in them.
docs/ranking.md says where the originals are.
"""

import gzip
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import orjson

Json = dict[str, Any]

_HAN = re.compile("[\u4e00-\u9fff]")


@dataclass(frozen=True)
class Question:
    text: str
    now: datetime
    evidence: frozenset[str]
    """Ids of the messages that hold the answer."""
    sessions: frozenset[str] = frozenset()
    """The sessions that hold the answer, where the set names them."""


@dataclass(frozen=True)
class History:
    """One subject's messages, and the questions asked about them."""

    name: str
    messages: list[Json]
    questions: list[Question]
    held_out: bool
    """True at odd indexes of the file. Nothing may be fitted or chosen on these."""


def locomo(folder: Path) -> Iterator[History]:
    """Categories 1 to 4. Evidence ids that name no turn are dropped."""
    samples = orjson.loads(gzip.decompress((folder / "locomo10.json.gz").read_bytes()))
    for index, sample in enumerate(samples):
        messages = list(_locomo_messages(sample["conversation"]))
        known = frozenset(message["id"] for message in messages)
        now = max(datetime.fromisoformat(message["at"]) for message in messages)
        questions = [
            Question(entry["question"], now, evidence)
            for entry in sample["qa"]
            if entry["category"] <= 4
            and (evidence := known.intersection(re.findall(r"D\d+:\d+", str(entry["evidence"]))))
        ]
        yield History(f"locomo-{index}", messages, questions, held_out=index % 2 == 1)


def _locomo_messages(conversation: Json) -> Iterator[Json]:
    for session in filter(re.compile(r"session_\d+").fullmatch, conversation):
        at = _utc(conversation[f"{session}_date_time"], "%I:%M %p on %d %B, %Y")
        for turn in conversation[session]:
            image = f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            yield {
                "id": turn["dia_id"],
                "session": session,
                "role": "user",
                "name": turn["speaker"],
                "content": turn["text"] + image,
                "at": at.isoformat(),
            }


def longmemeval(folder: Path) -> Iterator[History]:
    """Without the unanswerable questions. Sessions are renamed, as their ids give away the gold."""
    for index, entry in enumerate(_lines(folder / "longmemeval-s-half.jsonl.gz")):
        if not entry["question_id"].endswith("_abs"):
            yield _longmemeval_history(index, entry)


def _longmemeval_history(index: int, entry: Json) -> History:
    date_format = "%Y/%m/%d (%a) %H:%M"
    originals = entry["haystack_session_ids"]
    names = {original: f"s{number}" for number, original in enumerate(originals)}
    messages: list[Json] = []
    evidence = set()
    sessions = zip(originals, entry["haystack_dates"], entry["haystack_sessions"], strict=True)
    for original, date, turns in sessions:
        shared = {"session": names[original], "at": _utc(date, date_format).isoformat()}
        for turn in turns:
            id_ = f"m{len(messages)}"
            messages.append({"id": id_, "role": turn["role"], "content": turn["content"], **shared})
            if turn.get("has_answer"):
                evidence.add(id_)
    gold = frozenset(names[original] for original in entry["answer_session_ids"])
    now = _utc(entry["question_date"], date_format)
    question = Question(entry["question"], now, frozenset(evidence), gold)
    return History(f"longmemeval-{index}", messages, [question], held_out=index % 2 == 1)


def lifebench(folder: Path) -> Iterator[History]:
    return _prepared(folder / "lifebench-zh.jsonl.gz", "lifebench")


def prefeval(folder: Path) -> Iterator[History]:
    return _prepared(folder / "prefeval.jsonl.gz", "prefeval")


def _prepared(file: Path, name: str) -> Iterator[History]:
    for index, entry in enumerate(_lines(file)):
        questions = [
            Question(one["query"], datetime.fromisoformat(one["now"]), frozenset(one["evidence"]))
            for one in entry["questions"]
        ]
        yield History(f"{name}-{index}", entry["messages"], questions, held_out=index % 2 == 1)


def _lines(file: Path) -> Iterator[Json]:
    with gzip.open(file) as lines:
        yield from map(orjson.loads, lines)


def _utc(text: str, pattern: str) -> datetime:
    return datetime.strptime(text, pattern).replace(tzinfo=UTC)


def recall_at_10(question: Question, found: Sequence[Json]) -> float:
    return len(question.evidence & {message["id"] for message in found[:10]}) / len(
        question.evidence
    )


def all_sessions_in_5(question: Question, found: Sequence[Json]) -> float:
    sessions = list(dict.fromkeys(message["session"] for message in found[:100]))
    return float(question.sessions.issubset(sessions[:5]))


def hit_at_10(question: Question, found: Sequence[Json]) -> float:
    return float(any(message["id"] in question.evidence for message in found[:10]))


def hit_at_3(question: Question, found: Sequence[Json]) -> float:
    return hit_at_10(question, found[:3])


@dataclass(frozen=True)
class DataSet:
    name: str
    measured: str
    load: Callable[[Path], Iterator[History]]
    measure: Callable[[Question, Sequence[Json]], float]
    """Scores the messages that a search found, best first."""


DATA_SETS = (
    DataSet("LoCoMo", "recall@10", locomo, recall_at_10),
    DataSet("LongMemEval", "all sessions in 5", longmemeval, all_sessions_in_5),
    DataSet("LifeBench", "hit@10", lifebench, hit_at_10),
    DataSet("PrefEval", "hit@3", prefeval, hit_at_3),
)


def support_lines(folder: Path) -> Iterator[Json]:
    """Every message of the support chats, as `afterlog import` takes it."""
    return _lines(folder / "support-chats.jsonl.gz")


def support_chats(folder: Path, *, chinese: bool) -> Iterator[History]:
    """Each chat is a history. Its one question is the customer's opening request, unlabelled."""
    chats: dict[tuple[str, str], list[Json]] = {}
    for message in support_lines(folder):
        chats.setdefault((message["user"], message["session"]), []).append(message)
    ours = (chat for chat in chats.values() if bool(_HAN.search(chat[0]["content"])) == chinese)
    for index, chat in enumerate(ours):
        now = datetime.fromisoformat(chat[-1]["at"])
        said = (message["content"] for message in chat if message["role"] == "user")
        requests = [Question(text, now, frozenset()) for text in said if len(text.encode()) > 30]
        yield History(f"chat-{index}", chat, requests[:1], held_out=index % 2 == 1)
