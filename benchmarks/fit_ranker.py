"""Fits the ranker's weights, and prints the table for scoring.py.

    python -m benchmarks.fit_ranker DATA_FOLDER

It reads model-written histories, and those at even indexes of LongMemEval (MIT) and LifeBench
(Apache-2.0). LoCoMo and PrefEval are not for commercial use, so they only measure. It minimises the
softmax loss of each piece of evidence against the messages that are not evidence. The weights in
the source choose the rivals and the best hits, so after a large change, fit twice.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from afterlog.services.ranking.scoring import CHOSEN, FITTED, WEIGHTS
from benchmarks import made_histories as made
from benchmarks.samples import lifebench_sample, longmemeval_sample
from benchmarks.trials import Corpus, Trial, corpus_from_arguments

SOURCES = (  # With how much each counts in the loss, with vectors and without.
    (longmemeval_sample, 2.0, 0.5),
    (lifebench_sample, 1.0, 0.5),
    (made.written, 0.3, 0.2),
    (made.tuning, 1.5, 0.0),
    (lambda folder: map(made.in_dialogue, made.written(folder)), 0.4, 0.3),
    (lambda folder: map(made.apart, made.written(folder)), 0.2, 0.0),
    (lambda folder: map(made.as_people_type, made.written(folder, "en")), 0.2, 0.0),
)
RIDGE = 5e-3
NEWTON_STEPS = 12
HARD_ROWS, SAMPLED_ROWS = 200, 50


@dataclass(frozen=True)
class Example:
    """The first row is a piece of evidence, and the others are its rivals."""

    features: np.ndarray
    offsets: np.ndarray
    """The part of each score that is not being fitted."""
    share: float


def examples_of(trial: Trial, random: np.random.Generator) -> Iterator[Example]:
    """Keeps the likeliest rivals. A sample stands for all the others."""
    found = trial.index.features(trial.query)
    zero = np.zeros(len(trial.messages))
    table = np.stack([found.get(name, zero) for name in FITTED], axis=1)
    offsets = sum(weight * found.get(name, zero) for name, weight in CHOSEN.items())
    wanted = np.array(
        [made.whole_turn(message) in trial.question.evidence for message in trial.messages]
    )
    # Where a set names whole sessions, their other turns are not wrong answers.
    neutral = np.array([one["session"] in trial.question.sessions for one in trial.messages])
    order = np.argsort(-sum(WEIGHTS[name] * values for name, values in found.items()))
    rivals = order[~(wanted | neutral)[order]]
    sampled = random.permutation(rivals[HARD_ROWS:])[:SAMPLED_ROWS]
    if len(sampled):
        offsets[sampled] += np.log(len(rivals[HARD_ROWS:]) / len(sampled))
    for row in np.flatnonzero(wanted):
        rows = np.concatenate([[row], rivals[:HARD_ROWS], sampled])
        yield Example(table[rows], offsets[rows], 1 / wanted.sum())


def examples(corpus: Corpus) -> Iterator[Example]:
    random = np.random.default_rng(0)
    for load, *shares in SOURCES:
        histories = [history for history in load(corpus.folder) if not history.held_out]
        for with_vectors, share in zip((True, False), shares, strict=True):
            trials = (one for history in histories for one in corpus.trials(history, with_vectors))
            some = [one for trial in trials for one in examples_of(trial, random)] if share else []
            total = sum(one.share for one in some)
            yield from (replace(one, share=one.share * share / total) for one in some)


def fit(examples: list[Example]) -> np.ndarray:
    """The loss is convex. Newton's steps are capped, since a full one overshoots at first."""
    weights = np.zeros(len(FITTED))
    for _ in range(NEWTON_STEPS):
        gradient, hessian = RIDGE * weights, RIDGE * np.eye(len(weights))
        for one in examples:
            scores = one.features @ weights + one.offsets
            chances = np.exp(scores - scores.max())
            chances /= chances.sum()
            centred = one.features - chances @ one.features
            gradient -= one.share * centred[0]
            hessian += one.share * (centred.T * chances) @ centred
        step = np.linalg.solve(hessian, gradient)
        weights -= step / max(1, np.abs(step).max() / 2)
    return weights


def main() -> None:
    corpus = corpus_from_arguments("Fit the ranker's weights.")
    for name, weight in zip(FITTED, fit(list(examples(corpus))), strict=True):
        print(f'    "{name}": {weight:.2f},')


if __name__ == "__main__":
    main()
