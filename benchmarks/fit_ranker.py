"""Fits the ranker's weights, or scores those in the source.

    python -m benchmarks.fit_ranker fit DATA_FOLDER
    python -m benchmarks.fit_ranker score DATA_FOLDER [--held-out]

`fit` reads only the histories at even indexes of each set. It minimises the softmax loss of the
evidence among a history's messages, with vectors and without, and prints the table for weights.py.
"""

import argparse
import hashlib
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice
from pathlib import Path
from statistics import fmean

import numpy as np

from afterlog.projections.embedding.loading import load_embedder
from afterlog.projections.embedding.port import Embedder, Vectors
from afterlog.services.retrieval.ranking import RELEVANT, Document, Query, SearchIndex
from afterlog.services.retrieval.ranking.weights import CHOSEN, FITTED
from benchmarks.datasets import DATA_SETS, DataSet, History, Json, Question

# How much each set counts in the loss, with vectors and without: roughly by how much it can teach.
SHARES = {
    "LoCoMo": (2.0, 1.0),
    "LongMemEval": (0.5, 0.5),
    "LifeBench": (0.0, 1.0),
    "PrefEval": (1.0, 0.1),
}
RIDGE = 1e-3
NEWTON_STEPS = 25
HARD_ROWS, SAMPLED_ROWS = 250, 100


class CachedVectors:
    """Embedding is most of the cost of a run, so vectors are kept, keyed by their text."""

    def __init__(self, embedder: Embedder, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.embedder = embedder
        self._db = sqlite3.connect(folder / f"{embedder.name}.sqlite", isolation_level=None)
        self._db.executescript(
            "pragma journal_mode=wal; pragma synchronous=off;"
            "create table if not exists vectors (key blob primary key, value blob)"
        )

    def embed(self, text: str) -> Vectors:
        key = hashlib.sha256(text.encode()).digest()
        row = self._db.execute("select value from vectors where key = ?", (key,)).fetchone()
        if row is None:
            row = (self.embedder.embed(text).tobytes(),)
            self._db.execute("insert or ignore into vectors values (?, ?)", (key, *row))
        return np.frombuffer(row[0], np.int8).reshape(-1, self.embedder.dimensions)


@dataclass(frozen=True)
class Trial:
    """One question, ready to be asked of its history."""

    messages: list[Json]
    index: SearchIndex
    question: Question
    query: Query


@dataclass(frozen=True)
class Corpus:
    folder: Path
    vectors: CachedVectors
    most_embedded: int

    def trials(self, data_set: DataSet, *, held_out: bool, with_vectors: bool) -> Iterator[Trial]:
        histories = (one for one in data_set.load(self.folder) if one.held_out == held_out)
        for history in islice(histories, self.most_embedded if with_vectors else None):
            index = self._index(history, with_vectors)
            for question in history.questions:
                vector = self.vectors.embedder.embed_query(question.text) if with_vectors else None
                query = Query(question.text, vector, question.now)
                yield Trial(history.messages, index, question, query)

    def _index(self, history: History, with_vectors: bool) -> SearchIndex:
        index = SearchIndex()
        index.extend([document(message) for message in history.messages])
        for row, message in enumerate(history.messages if with_vectors else []):
            index.set_vectors(row, self.vectors.embed(message["content"]))
        return index


def document(message: Json) -> Document:
    at = round(datetime.fromisoformat(message["at"]).timestamp() * 1e6)
    text, role, session = message["content"], message["role"], message["session"]
    return Document("message", text, role, message.get("name"), session, at)


@dataclass(frozen=True)
class Example:
    features: np.ndarray
    offsets: np.ndarray
    """The part of each score that is not being fitted."""
    targets: np.ndarray
    share: float = 1.0


def example(trial: Trial, random: np.random.Generator) -> Example:
    """Keeps the evidence and the likeliest rivals. A sample stands for all the other rows."""
    found = trial.index.features(trial.query)
    zero = np.zeros(len(trial.messages))
    table = np.stack([found.get(name, zero) for name in FITTED], axis=1)
    offsets = sum(weight * found.get(name, zero) for name, weight in CHOSEN.items())
    wanted = np.array([message["id"] in trial.question.evidence for message in trial.messages])
    # Independent of the weights in the source, so that a fit repeats whatever they are.
    rough = sum(found.get(name, zero) for name in ("keywords", "session_keywords", "turns_before"))
    order = np.argsort(-(rough + 3 * found.get("meaning", zero) + 100 * wanted), kind="stable")
    sampled = random.permutation(order[HARD_ROWS:])[:SAMPLED_ROWS]
    if len(sampled):
        offsets[sampled] += np.log(len(order[HARD_ROWS:]) / len(sampled))
    rows = np.concatenate([order[:HARD_ROWS], sampled])
    return Example(table[rows], offsets[rows], wanted[rows] / wanted.sum())


def examples(corpus: Corpus) -> Iterator[Example]:
    random = np.random.default_rng(0)
    for data_set in DATA_SETS:
        for with_vectors, share in zip((True, False), SHARES[data_set.name], strict=True):
            trials = corpus.trials(data_set, held_out=False, with_vectors=with_vectors)
            some = [example(one, random) for one in trials if share and one.question.evidence]
            yield from (replace(one, share=share / len(some)) for one in some)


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
            gradient -= one.share * (one.targets @ centred)
            hessian += one.share * (centred.T * chances) @ centred
        step = np.linalg.solve(hessian, gradient)
        weights -= step / max(1, np.abs(step).max())
    return weights


def print_scores(corpus: Corpus, *, held_out: bool) -> None:
    print("| Set | Vectors | Questions | Measure | Evidence found that is relevant |")
    print("|---|---|---|---|---|")
    for data_set in DATA_SETS:
        for with_vectors in (True, False):
            measures, relevant = [], []
            for trial in corpus.trials(data_set, held_out=held_out, with_vectors=with_vectors):
                hits = trial.index.rank(trial.query, 100)
                found = [trial.messages[hit.row] for hit in hits]
                measures.append(data_set.measure(trial.question, found))
                relevant += [
                    hit.relevance >= RELEVANT
                    for hit in hits[:10]
                    if trial.messages[hit.row]["id"] in trial.question.evidence
                ]
            figures = f"{len(measures)} | {fmean(measures):.3f} | {fmean(relevant):.2f}"
            print(f"| {data_set.name} | {'yes' if with_vectors else 'no'} | {figures} |")


def main() -> None:
    parser = argparse.ArgumentParser(description="Fit or score the ranker's weights.")
    parser.add_argument("action", choices=["fit", "score"])
    parser.add_argument("folder", type=Path, help="the folder of the public data sets")
    parser.add_argument("--held-out", action="store_true", help="score the odd histories")
    parser.add_argument("--embed", type=int, default=35, help="most histories of a set to embed")
    parser.add_argument("--cache", type=Path, default=Path("/tmp/afterlog-bench"))
    arguments = parser.parse_args()
    embedder = load_embedder()
    if embedder is None:
        parser.error("the embedding model is needed")
    corpus = Corpus(arguments.folder, CachedVectors(embedder, arguments.cache), arguments.embed)
    if arguments.action == "score":
        print_scores(corpus, held_out=arguments.held_out)
    else:
        for name, weight in zip(FITTED, fit(list(examples(corpus))), strict=True):
            print(f'    "{name}": {weight:.2f},')


if __name__ == "__main__":
    main()
