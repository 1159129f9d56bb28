"""Turns that people wrote, from public data whose licences let the weights ship.

Their labels cover only some of what the reader marks, so each says which labels may stand unmarked
in it. A fifth of each set is held out, and plays no part in training or tuning.
"""

import gzip
import random
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson

from afterlog.projections.extraction.labels import ACTIONS, IDS, PEOPLE, STATUSES
from training.markup import EXAMPLES, Example, Span

Json = dict[str, Any]

LABELS = {
    **dict.fromkeys(("name", "first_name", "last_name"), "name"),
    **dict.fromkeys(("phone_number", "phonenumber"), "phone"),
    **dict.fromkeys(("account_number", "account_id", "policyid"), "account_id"),
    **dict.fromkeys(("current_zipcode", "new_zipcode"), "postcode"),
    "address": "address",
    "email_address": "email",
    "booking_confirmation_number": "booking_id",
    "claimid": "ticket_id",
    "current_city": "home",
}
_CUES = {
    "name": r"\bname\b|\bi am\b|\bi'?m\b|\bthis is\b|call me",
    "phone": "phone|contact|mobile",
    "account_id": "account|policy",
    "postcode": "zip|postal",
    "address": "address",
    "email": r"\be ?mail (?:id|is|address)",
    "booking_id": "confirmation|booking",
    "ticket_id": "claim",
    "home": "city|live",
}
_UNMARKED = frozenset(
    (*ACTIONS, *STATUSES, *PEOPLE, "problem", "detail", "amount", "due", "consent", "budget")
)
_IN_SIGHTSEEING = frozenset((*PEOPLE, "taxi", "booking", "detail", "consent", "budget"))
_LOOSELY_LABELLED = {"username", "person_name", "company_name", "new_city", "seat_type"}
_SAYS_MORE = re.compile("name|language|translate|travel|whisper|accent|income|tire|oil|seat|mpg")
"""Intents whose turns often hold a fact that has no label."""
_MAY_NAME = re.compile(r"\d|@|name|(?<=[a-z,] )[A-Z][a-z]|member|gold|silver|bronze|guest|size")


def is_held_out(key: str) -> bool:
    return zlib.crc32(key.encode()) % 5 == 0


def labelled_turns(folder: Path, held_out: bool) -> list[Json]:
    """A text that stands on both sides is left out of training."""
    turns = _lines(folder / "labelled-turns.jsonl.gz")
    apart = [turn for turn in turns if is_held_out(turn.get("conversation") or turn["text"])]
    texts = {turn["text"] for turn in apart}
    return apart if held_out else [turn for turn in turns if turn["text"] not in texts]


def public_examples(folder: Path) -> dict[str, list[Example]]:
    """By the sort of turn, each shuffled."""
    sorts: dict[str, dict[str, Example]] = {}
    for sort, example in (*_labelled(folder), *_chats(folder)):
        sorts.setdefault(sort, {})[example.text] = example
    return {
        sort: random.Random(0).sample(list(found.values()), len(found))
        for sort, found in sorts.items()
    }


def _labelled(folder: Path) -> Iterator[tuple[str, Example]]:
    for turn in labelled_turns(folder, held_out=False):
        source, text = turn["source"].partition("/")[0], turn["text"]
        if _LOOSELY_LABELLED & {label for label, _, _ in turn["spans"]}:
            continue
        if not text.strip() or any(map(_SAYS_MORE.search, turn["intents"])):
            continue
        spans = tuple(_spans(turn))
        if not spans and source == "multidogo" and not turn["spans"] and len(text.split()) < 4:
            continue  # Many are answers that the labellers passed over.
        if any(
            span.label == "address" and " " not in text[span.start : span.end] for span in spans
        ):
            continue
        said = any("bare" not in span.flags for span in spans)
        sort = "said" if said else "answers" if spans else source
        sort = "names" if spans and source == "restaurant8k" else sort
        unmarked = _UNMARKED | ({"diet", "requires", "seat"} if source != "banking77" else set())
        yield sort, Example("user", text, spans, None, frozenset(unmarked))


def _spans(turn: Json) -> Iterator[Span]:
    text, joined = turn["text"], list[Span]()
    for label, start, end in sorted(turn["spans"], key=lambda span: span[1]):
        if label not in LABELS:
            continue
        if joined and joined[-1].label == LABELS[label] == "name" and start == joined[-1].end + 1:
            start = joined.pop().start
        if not joined or start >= joined[-1].end:
            joined.append(Span(start, end, LABELS[label]))
    for span in joined:
        rest = text[: span.start] + text[span.end :]
        if re.search(_CUES[span.label], rest, re.IGNORECASE):
            yield span._replace(unknown=frozenset({"fix"}))
        elif turn["intents"] == ["contentonly"] or len(rest) < 12:
            # Which id a bare number is, only its question could tell.
            unknown = {"label"} if span.label in IDS else set()
            yield span._replace(flags=frozenset({"bare"}), unknown=frozenset(unknown))
        else:
            yield span._replace(unknown=frozenset({"bare", "other", "fix"}))


def _chats(folder: Path) -> Iterator[tuple[str, Example]]:
    """These have no labels, so only turns that cannot hold a customer's details are taken."""
    for turn in _lines(folder / "support-chats.jsonl.gz"):
        source, role, text = turn["user"].partition("-")[0], turn["role"], turn["content"]
        if is_held_out(turn["user"]) or role == "system" or "name" in text.lower():
            continue
        if source == "crosswoz" and not re.search("喜欢|爱吃|我住|我家", text):
            yield f"crosswoz-{role}", Example(role, text, (), None, _IN_SIGHTSEEING, "zh")
        elif (source, role) == ("abcd", "user") and text.split()[3:] and not _MAY_NAME.search(text):
            unmarked = _UNMARKED | {"channel", "likes", "dislikes"}
            yield "abcd", Example(role, text, (), None, unmarked)


def training_chats(folder: Path) -> list[Example]:
    """The distinct turns of the support chats that are not held out, without labels."""
    turns = (t for t in _lines(folder / "support-chats.jsonl.gz") if not is_held_out(t["user"]))
    examples = (
        Example(t["role"], t["content"], (), language="zh" if "crosswoz" in t["id"] else "en")
        for t in turns
        if t["role"] != "system"
    )
    return list(dict.fromkeys(examples))


def labelled_chats(folder: Path) -> list[Example]:
    """Turns of the support chats that a model has labelled in full. Only the labels are ours."""
    turns = {turn["id"]: turn for turn in _lines(folder / "support-chats.jsonl.gz")}
    examples = []
    for line in (EXAMPLES / "support-chat-labels.jsonl").read_bytes().splitlines():
        turn_id, marks, intent = orjson.loads(line)
        role, text = turns[turn_id]["role"], turns[turn_id]["content"]
        spans = tuple(Span(a, b, label, frozenset(flags)) for a, b, label, *flags in marks)
        language = "zh" if turn_id.startswith("crosswoz") else "en"
        examples.append(Example(role, text, spans, intent, language=language))
    return examples


def _lines(file: Path) -> list[Json]:
    return list(map(orjson.loads, gzip.decompress(file.read_bytes()).splitlines()))
