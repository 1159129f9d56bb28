"""Compares what was served with a question's labels."""

import re
from collections.abc import Iterable, Sequence

import orjson

from afterlog.projections.message_text import text_of
from afterlog.projections.text.terms import normalise
from afterlog.projections.text.tokens import token_counter
from afterlog.services.api.messages import Message
from afterlog.services.api.recall import Context, Hit, Item
from afterlog.services.evaluation.questions import Question
from afterlog.services.evaluation.report import Marks
from afterlog.services.retrieval.context.sections import RECALLED

_OUTDATED_MARK = " [outdated"


class Known:
    """What a subject's memory holds, to check the labels against."""

    def __init__(self, messages: Sequence[Message], facts: Iterable[str]) -> None:
        texts = [text_of(one.message) for one in messages]
        self.ids = {one.id for one in messages}
        self.tokens = sum(map(token_counter(), texts))
        self.text = _folded("\n".join([*texts, *facts]))


def mark(
    line: int,
    question: Question,
    known: Known,
    hits: Sequence[Hit],
    context: Context,
    milliseconds: tuple[float, float],
) -> Marks:
    evidence = [id_ for id_ in dict.fromkeys(question.evidence) if id_ in known.ids]
    facts = [fact for fact in dict.fromkeys(question.facts) if _holds(known.text, fact)]
    found = {hit.id for hit in hits}
    cited = {id_ for item in context.items for id_ in (item.id, *item.sources)}
    served = _folded("\n".join(item.text for item in context.items))
    kept = [fact for fact in facts if _holds(served, fact)]
    return Marks(
        line=line,
        id=question.id,
        recall=_share(evidence, found),
        context_recall=_share(evidence, cited),
        missed=[id_ for id_ in evidence if id_ not in found],
        facts_kept=kept,
        facts_lost=[fact for fact in facts if fact not in kept],
        stale=[item.id for item in context.items if _is_stale(item, question)],
        junk=[item.id for item in context.items if _is_junk(item, question)],
        unknown=[one for one in question.evidence + question.facts if one not in evidence + facts],
        items=len(context.items),
        tokens=context.tokens,
        history_tokens=known.tokens,
        search_ms=milliseconds[0],
        context_ms=milliseconds[1],
    )


def _is_stale(item: Item, question: Question) -> bool:
    """An item that also holds a wanted fact tells of the change: "from 300 to 500"."""
    tells_change = any(_holds(_folded(item.text), fact) for fact in question.facts)
    return _is_named(item, question.stale) and not (_OUTDATED_MARK in item.text or tells_change)


def _is_junk(item: Item, question: Question) -> bool:
    return _is_named(item, question.junk) or (not question.answerable and item.section == RECALLED)


def _is_named(item: Item, labels: Sequence[str]) -> bool:
    return any(label == item.id or _holds(_folded(item.text), label) for label in labels)


def _holds(folded: str, label: str) -> bool:
    """Whole words and numbers only: 20 is in neither 2026 nor 20.5. Chinese has no such edges."""
    start = r"(?<![a-z0-9])(?<!\d\.)"
    end = r"(?![a-z0-9])(?!\.\d*[1-9])"
    # A context shows a message as a JSON string, so quotes and backslashes are escaped there.
    for form in {_folded(label), _folded(orjson.dumps(label).decode()[1:-1])}:
        opening, closing = (edge.isascii() and edge.isalnum() for edge in (form[:1], form[-1:]))
        if form in folded and re.search(start * opening + re.escape(form) + end * closing, folded):
            return True
    return False


def _folded(text: str) -> str:
    return " ".join(normalise(text).split())


def _share(wanted: list[str], found: set[str]) -> float | None:
    return len(found.intersection(wanted)) / len(wanted) if wanted else None
