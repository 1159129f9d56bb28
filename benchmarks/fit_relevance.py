"""Fits the odds that a history knows a topic, and measures the odds that are in the source.

    python -m benchmarks.fit_relevance DATA_FOLDER

A history knows its own questions. It is taken not to know another set's, though now and then it
does. The fit reads the histories at even indexes, and the table those at odd ones.
"""

import random
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from statistics import fmean

import numpy as np

from afterlog.services.ranking import RELEVANT
from afterlog.services.ranking.relevance import signs
from benchmarks.datasets import DATA_SETS, History, support_chats
from benchmarks.trials import Corpus, Trial, corpus_from_arguments

SOURCES = {data_set.name: data_set.load for data_set in DATA_SETS} | {
    "English chat": partial(support_chats, chinese=False),
    "Chinese chat": partial(support_chats, chinese=True),
}
UNRELATED = (  # Whose questions, and whose histories.
    ("English chat", "LoCoMo"),
    ("LongMemEval", "LoCoMo"),
    ("PrefEval", "LoCoMo"),
    ("English chat", "LongMemEval"),
    ("English chat", "PrefEval"),
    ("LoCoMo", "PrefEval"),
    ("LoCoMo", "English chat"),
    ("PrefEval", "English chat"),
    ("Chinese chat", "LifeBench"),
    ("LifeBench", "Chinese chat"),
)
EXCERPTED = ("LoCoMo", "LifeBench")
MOST_HISTORIES, MOST_QUESTIONS, EXCERPT = 40, 150, 20
RIDGE, NEWTON_STEPS = 2e-4, 20

Groups = dict[str, list[Trial]]


def groups(corpus: Corpus, *, held_out: bool) -> tuple[Groups, Groups]:
    """Questions that their histories know, and questions that they do not."""
    chance = random.Random(0)
    own: Groups = {}
    for name, load in SOURCES.items():
        half = (history for history in load(corpus.folder) if history.held_out == held_out)
        trials = [one for history in islice(half, MOST_HISTORIES) for one in _ask(corpus, history)]
        own[name] = chance.sample(trials, min(len(trials), MOST_QUESTIONS))
    known = {data_set.name: own[data_set.name] for data_set in DATA_SETS}
    known |= {f"{name}, {EXCERPT} turns": _excerpts(corpus, own[name]) for name in EXCERPTED}
    unknown = {
        f"{asker} of {asked}": [
            replace(chance.choice(own[asked]), query=chance.choice(own[asker]).query)
            for _ in range(MOST_QUESTIONS)
        ]
        for asker, asked in UNRELATED
    }
    return known, unknown


def _ask(corpus: Corpus, history: History) -> Iterator[Trial]:
    index = corpus.index(history.messages, with_vectors=True)
    for question in history.questions:
        query = corpus.query(question.text, question.now, with_vectors=True)
        yield Trial(history.messages, index, question, query)


def _excerpts(corpus: Corpus, trials: list[Trial]) -> list[Trial]:
    """Short histories that hold some of the evidence."""
    short = []
    for trial in trials:
        rows = (row for row, m in enumerate(trial.messages) if m["id"] in trial.question.evidence)
        messages = trial.messages[max(next(rows) - EXCERPT // 2, 0) :][:EXCERPT]
        short.append(replace(trial, messages=messages, index=corpus.index(messages, True)))
    return short


def _without_vector(trial: Trial) -> Trial:
    return replace(trial, query=replace(trial.query, vector=None))


def fit(known: Groups, unknown: Groups, *, by_cosine: bool) -> np.ndarray:
    """Logistic regression, in which the two sides count alike, and so do the groups of a side."""
    if by_cosine:
        known, unknown = (
            {name: some for name, some in side.items() if some[0].query.vector is not None}
            for side in (known, unknown)
        )
    else:  # Few of its questions share a word with their answers.
        known = {name: some for name, some in known.items() if name != "PrefEval"}
    rows = [
        (*_signs(trial, by_cosine), label, 1 / len(side) / len(trials))
        for label, side in ((1, known), (0, unknown))
        for trials in side.values()
        for trial in trials
    ]
    table, labels, shares = np.array(rows)[:, :-2], *np.array(rows)[:, -2:].T
    weights = np.zeros(table.shape[1])
    for _ in range(NEWTON_STEPS):
        chances = 1 / (1 + np.exp(-table @ weights))
        hessian = (table.T * shares * chances * (1 - chances)) @ table
        gradient = (shares * (chances - labels)) @ table + RIDGE * weights
        weights -= np.linalg.solve(hessian + RIDGE * np.eye(len(weights)), gradient)
    return weights


def _signs(trial: Trial, by_cosine: bool) -> tuple[float, ...]:
    evidence = trial.index.evidence(trial.query)
    match = evidence.cosines if by_cosine else evidence.keywords
    return signs(match, evidence, np.ones(len(match), np.bool_))


def _passing(trials: list[Trial], has_evidence: bool) -> str:
    some, evidence = [], []
    for trial in trials:
        passes = {
            trial.messages[hit.row]["id"]: hit.relevance >= RELEVANT
            for hit in trial.index.rank(trial.query, 10)
        }
        some.append(any(passes.values()))
        evidence += [passes[id_] for id_ in trial.question.evidence & passes.keys()]
    return f"{fmean(some):.2f}" + (f" ({fmean(evidence):.2f})" if has_evidence else "")


def main() -> None:
    corpus = corpus_from_arguments("Fit and measure relevance.")
    fitting = groups(corpus, held_out=False)
    for name, by_cosine in (("BY_COSINE", True), ("BY_KEYWORDS", False)):
        print(f"{name} = Signs{tuple(fit(*fitting, by_cosine=by_cosine).round(2).tolist())}")
    print("\nSome hit is relevant (and the share of evidence in the top 10 that is):\n")
    print("| Questions | Default model | No model |\n|---|---|---|")
    for side, has_evidence in zip(groups(corpus, held_out=True), (True, False), strict=True):
        for name, trials in side.items():
            cells = (_passing(t, has_evidence) for t in (trials, [*map(_without_vector, trials)]))
            print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
