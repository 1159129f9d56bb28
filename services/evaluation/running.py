"""Asks a store each question. It writes nothing, not even receipts."""

import time
from collections.abc import Callable, Mapping
from itertools import groupby

from afterlog.services.api.base import Backend, Call, R
from afterlog.services.api.facts import Facts
from afterlog.services.api.feedback import Feedback, ListFeedback
from afterlog.services.api.messages import History
from afterlog.services.api.recall import Search
from afterlog.services.evaluation.marking import Known, mark
from afterlog.services.evaluation.questions import Question
from afterlog.services.evaluation.report import Marks, Report, summarise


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
