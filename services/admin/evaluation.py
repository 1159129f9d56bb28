"""Scores a store against questions that its user has labelled, through the public calls."""

import re
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from statistics import fmean
from typing import Annotated, Any

import numpy as np
import orjson
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from afterlog.api.base import Backend, Call, R, Result
from afterlog.api.chat_formats import text_of
from afterlog.api.facts import Facts
from afterlog.api.feedback import Feedback, ListFeedback
from afterlog.api.messages import History, Message
from afterlog.api.recall import BuildContext, Context, Hit, Item, Query, Search
from afterlog.api.times import Time
from afterlog.api.validation import describe
from afterlog.errors import InvalidInputError
from afterlog.projections.text.terms import normalise
from afterlog.projections.text.tokens import token_counter
from afterlog.services.ingest.importing.entries import BadLine, Entry
from afterlog.services.ingest.importing.json_lines import read_json_lines
from afterlog.services.ingest.importing.unpacking import open_source
from afterlog.services.retrieval.context.brief import RECALLED

_MOST_SHOWN = 10


def _as_list(given: Any) -> Any:
    return [] if given is None else given if isinstance(given, list) else [given]


Label = Annotated[str, Field(pattern=r"\S")]
Labels = Annotated[list[Label], BeforeValidator(_as_list)]


class Question(BaseModel):
    # A misspelt label would silently measure nothing, so unknown fields are refused.
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    id: str | None = None
    user: str | None = None
    subject: str | None = None
    session: str | None = None
    now: Time | None = None
    query: Query
    evidence: Labels = []
    """Ids of the messages that hold the answer."""
    facts: Labels = []
    """Words or values that the context must hold."""
    stale: Labels = []
    """Ids or values that are out of date, and so must be left out or marked."""
    junk: Labels = []
    """Ids or words that must not be served."""
    answerable: bool = True
    """If not, whatever is recalled is junk."""
    metadata: Any = None
    """The author's own. It is not read."""

    def context_call(self, budget: int) -> BuildContext:
        fields = self.model_dump(include={"user", "subject", "session", "now", "query"})
        return BuildContext.of(**fields, budget=budget, record=False)


def read_questions(file: str, encoding: str | None = None) -> dict[int, Question]:
    """By line number. One bad line refuses the file, since a part would give other figures."""
    with open_source(file) as source:
        entries = [entry for piece in read_json_lines(source, encoding) for entry in piece]
    parsed = dict(_parse(entries))
    if problems := [f"line {n}: {one}" for n, one in parsed.items() if isinstance(one, str)]:
        more = [f"and {len(problems) - _MOST_SHOWN} more"] if len(problems) > _MOST_SHOWN else []
        fields = f"A question's fields are {', '.join(Question.model_fields)}."
        lines = [f"Bad questions in {source.name}:", *problems[:_MOST_SHOWN], *more, fields]
        raise InvalidInputError("\n".join(lines))
    if not parsed:
        raise InvalidInputError(f"There are no questions in {source.name}.")
    return {line: one for line, one in parsed.items() if isinstance(one, Question)}


def _parse(entries: list[Entry | BadLine]) -> Iterator[tuple[int, Question | str]]:
    for entry in entries:
        try:
            yield entry.line, entry.reason if isinstance(entry, BadLine) else _question(entry)
        except ValidationError as error:
            yield entry.line, describe(error)
        except InvalidInputError as error:
            yield entry.line, str(error)


def _question(entry: Entry) -> Question:
    question = Question.model_validate(entry.message)
    question.context_call(budget=1)  # The call knows what makes a user or a session valid.
    if not question.query.strip():
        raise InvalidInputError("query is empty")
    if not question.answerable and (question.evidence or question.facts):
        raise InvalidInputError("a question that is not answerable has no evidence or facts")
    return question


class Marks(Result):
    """For one question. A share is None where there was no label to judge it by."""

    line: int
    id: str | None
    recall: float | None
    context_recall: float | None
    missed: list[str]
    """Evidence that the search did not find."""
    facts_kept: list[str]
    facts_lost: list[str]
    stale: list[str]
    """The ids of the items served, as are those under `junk`."""
    junk: list[str]
    unknown: list[str]
    """Evidence and facts that the history does not hold. They count towards nothing."""
    items: int
    tokens: int
    history_tokens: int
    search_ms: float
    context_ms: float


class Spread(Result):
    median: float
    p95: float

    @classmethod
    def of(cls, values: Sequence[float]) -> "Spread":
        median, p95 = np.percentile(values, [50, 95]).round(1).tolist()
        return cls(median=median, p95=p95)


class Report(Result):
    limit: int
    budget: int
    recall: float | None
    """The mean share of a question's evidence among the first `limit` messages found."""
    context_recall: float | None
    facts_kept: int
    facts_lost: int
    items: int
    stale: int
    junk: int
    tokens: Spread
    history_tokens: Spread
    search_ms: Spread
    context_ms: Spread
    outcomes: dict[str, int]
    """How many tasks ended how, by the feedback on the subjects asked about."""
    verdicts: dict[str, int]
    warnings: list[str]
    questions: list[Marks]


def summarise(
    marks: list[Marks], feedback: list[Feedback], warnings: list[str], limit: int, budget: int
) -> Report:
    # Later feedback on the same read corrects the earlier.
    outcomes = {one.receipt: one.outcome for one in feedback if one.outcome}
    return Report(
        limit=limit,
        budget=budget,
        recall=_mean(one.recall for one in marks),
        context_recall=_mean(one.context_recall for one in marks),
        facts_kept=sum(len(one.facts_kept) for one in marks),
        facts_lost=sum(len(one.facts_lost) for one in marks),
        items=sum(one.items for one in marks),
        stale=sum(len(one.stale) for one in marks),
        junk=sum(len(one.junk) for one in marks),
        tokens=Spread.of([one.tokens for one in marks]),
        history_tokens=Spread.of([one.history_tokens for one in marks]),
        search_ms=Spread.of([one.search_ms for one in marks]),
        context_ms=Spread.of([one.context_ms for one in marks]),
        outcomes=dict(Counter(outcomes.values())),
        verdicts=dict(Counter(one.verdict for one in feedback if one.verdict)),
        warnings=warnings,
        questions=marks,
    )


def _mean(shares: Iterable[float | None]) -> float | None:
    known = [share for share in shares if share is not None]
    return fmean(known) if known else None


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


# Asks a store each question. It writes nothing, not even receipts.


async def evaluate(
    backend: Backend,
    questions: Mapping[int, Question],
    limit: int,
    budget: int,
    on_progress: Callable[[int], None],
) -> Report:
    """`questions` are by line. A subject's are asked together, so its history is read once."""
    marks: list[Marks] = []
    feedback: list[Feedback] = []
    warnings: list[str] = []
    subjects = {line: question.context_call(budget).whose for line, question in questions.items()}
    for subject, lines in groupby(sorted(subjects, key=subjects.__getitem__), subjects.__getitem__):
        known = await _known(backend, subject)
        if not known.text:
            warnings.append(f"Nothing is remembered of {subject}.")
        feedback += (await backend.call(ListFeedback.of(subject=subject))).items
        for place, line in enumerate(lines):
            question = questions[line]
            search = _search_call(question, subject, limit)
            if place == 0:
                await backend.call(search)  # Loading the subject and the model is not timed.
            hits, search_ms = await _timed(backend, search)
            context, context_ms = await _timed(backend, question.context_call(budget))
            marks.append(mark(line, question, known, hits.items, context, (search_ms, context_ms)))
            warnings += hits.warnings
            on_progress(len(marks))
    marks.sort(key=lambda one: one.line)
    if unknown := sum(len(one.unknown) for one in marks):
        warnings.append(f"Labels that the history does not hold were not counted: {unknown:,}.")
    return summarise(marks, feedback, list(dict.fromkeys(warnings)), limit, budget)


async def _known(backend: Backend, subject: str) -> Known:
    messages = await backend.call(History.of(subject=subject, record=False))
    facts = await backend.call(Facts.of(subject=subject, history=True, record=False))
    return Known(messages.items, (str(fact.value) for fact in facts.items))


def _search_call(question: Question, subject: str, limit: int) -> Search:
    return Search.of(
        query=question.query,
        subject=subject,
        current_session=question.session,
        now=question.now,
        kinds=["message"],
        limit=limit,
        record=False,
    )


async def _timed(backend: Backend, call: Call[R]) -> tuple[R, float]:
    started = time.perf_counter()
    result = await backend.call(call)
    return result, round((time.perf_counter() - started) * 1000, 2)
