"""Fits the odds that a history knows a topic, and measures the odds that are in the source.

    python -m benchmarks.fit_relevance DATA_FOLDER

A history knows its own questions. It is taken not to know another's, though now and then it does.
The fit reads what fit_ranker.py does. The table reads the public histories at odd indexes.
"""

import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import fmean

import numpy as np

from afterlog.services.ranking import DOUBTFUL, RELEVANT
from afterlog.services.ranking.relevance import encoder_signs, scope_signs, signs
from benchmarks import made_histories as made
from benchmarks.datasets import History, lifebench, support_chats
from benchmarks.samples import SAMPLED_SETS
from benchmarks.trials import Corpus, Trial, corpus_from_arguments
from training.recall.examples import messages, remarks, service_turns

MOST_QUESTIONS, MOST_CHATS = 150, 40
RIDGE, NEWTON_STEPS = 1e-4, 20
MORE_FILLER = 350

Loader = Callable[[Path], Iterable[History]]
SAMPLES: dict[str, Loader] = {each.name: each.load for each in SAMPLED_SETS}
FITTED_ON = {name: SAMPLES[name] for name in ("LongMemEval", "LifeBench")} | {
    "LifeBench, whole": lambda folder: islice(lifebench(folder), 2, 3)
}
MEASURED_ON = SAMPLES | {"LifeBench": lifebench}

RELEVANT_SHARES = {
    **dict.fromkeys(("tuning", "tiny", "long"), 0.05),
    **dict.fromkeys(("matters", "answered", "chats"), 0.5),
    "another's": 0.3,
    **{f"{name}'s, of a support chat": 1.5 for name in ("LifeBench", "LifeBench, whole")},
    "Support requests, of LifeBench": 1.5,
    "Support requests, of LifeBench, whole": 2,
}
"""Groups count 1 unless named. Few questions in other words resemble their answer."""
DOUBTFUL_SHARES = {
    **{"tuning": 5, "long": 2.5, "tiny": 1.5, "matters": 1.5, "answered": 2},
    **{"unrelated": 4, "unrelated, tiny": 2.5, "unrelated, long": 1.5, "another's": 0},
    **{f"Support requests, of {name}": 0.3 for name in ("LifeBench", "LifeBench, whole")},
    "Support requests, of LongMemEval": 1.5,
}
"""Nothing tells another's personal question, or a request for advice, from one in other words."""

Groups = dict[str, list[Trial]]


class Asker:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus, self._chance = corpus, random.Random(0)

    def own(self, histories: Iterable[History], most: int = MOST_QUESTIONS) -> list[Trial]:
        trials = [trial for history in histories for trial in self._corpus.trials(history)]
        return self._chance.sample(trials, min(len(trials), most))

    def other(self, trials: list[Trial], texts: list[str], count: int) -> list[Trial]:
        """Histories from among these trials, with queries from among these texts."""
        found = []
        for trial in self._chance.choices(trials, k=count):
            query = self._corpus.query(self._chance.choice(texts), trial.query.now, True)
            found.append(replace(trial, query=query))
        return found

    def requests(self, chinese: bool, held_out: bool) -> list[History]:
        chats = support_chats(self._corpus.folder, chinese=chinese)
        return list(islice((c for c in chats if c.held_out == held_out), MOST_CHATS))


def public_groups(
    corpus: Corpus, sets: Mapping[str, Loader], held_out: bool
) -> tuple[Groups, Groups]:
    """Questions that their histories know, and questions that they do not."""
    asker, known, unknown = Asker(corpus), {}, {}
    for name, load in sets.items():
        own = known[name] = asker.own(h for h in load(corpus.folder) if h.held_out == held_out)
        chinese = name.startswith("LifeBench")
        chats = asker.requests(chinese, held_out)
        requests = [question.text for chat in chats for question in chat.questions]
        general = messages()["general zh" if chinese else "general en"]
        unknown[f"Support requests, of {name}"] = asker.other(own, requests, 100)
        unknown[f"General questions, of {name}"] = asker.other(own, general, 100)
        texts = [trial.query.text for trial in own]
        unknown[f"{name}'s, of a support chat"] = asker.other(asker.own(chats), texts, 100)
    return known, unknown


def _asked_again(chat: History) -> History:
    """A chat's request, put to the rest of that chat."""
    asked = {question.text for question in chat.questions}
    return replace(chat, messages=[each for each in chat.messages if each["content"] not in asked])


def written_groups(corpus: Corpus) -> tuple[Groups, Groups]:
    asker, written = Asker(corpus), list(made.written(corpus.folder))
    raised = {question for each in remarks("matters") for question in each.questions}
    matters = (replace(h, questions=[q for q in h.questions if q.text in raised]) for h in written)
    chats = (chat for chinese in (True, False) for chat in asker.requests(chinese, False))
    known = {
        "matters": asker.own(matters),
        "answered": asker.own(made.answered()),
        "chats": asker.own(map(_asked_again, chats)),
    }
    unknown = {"another's": []}
    for labelled in made.labelled("tuning"):
        language, filler = labelled["language"], made.filler_of(labelled)
        hidden = made.remarks_of(labelled)
        more = [(turn.role, turn.text) for turn in service_turns()[language][:MORE_FILLER]]
        sizes = {
            "tuning": (filler, hidden),
            "tiny": (filler[:6], hidden[:3]),
            "long": ([*more, *filler], hidden),
        }
        for size, parts in sizes.items():
            known.setdefault(size, []).extend(own := asker.own([made.buried(size, *parts)]))
            name = "unrelated" if size == "tuning" else f"unrelated, {size}"
            unknown.setdefault(name, []).extend(asker.other(own, labelled["unrelated"], 16))
        never_said = [each.questions[0] for each in hidden[1::2]]
        own = asker.own([made.buried(language, filler, hidden[::2])])
        unknown["another's"] += asker.other(own, never_said, 8)
    return known, unknown


def _without_vector(trial: Trial) -> Trial:
    return replace(trial, query=replace(trial.query, vector=None, scope=None))


def fit(
    sides: tuple[Groups, Groups],
    signs_of: Callable[[Trial], Sequence[float]],
    shares_by_name: Mapping[str, float],
    prior: float,
) -> tuple[float, ...]:
    """Logistic regression, in which the sides count alike. `prior` is then put on the odds."""
    rows = []
    for label, side in zip((1, 0), sides, strict=True):
        total = sum(shares_by_name.get(name, 1) for name in side)
        for name, trials in side.items():
            share = shares_by_name.get(name, 1) / total / len(trials)
            rows += [(*signs_of(trial), label, share) for trial in trials]
    table, labels, shares = np.array(rows)[:, :-2], *np.array(rows)[:, -2:].T
    weights = np.zeros(table.shape[1])
    for _ in range(NEWTON_STEPS):
        chances = 1 / (1 + np.exp(-table @ weights))
        hessian = (table.T * shares * chances * (1 - chances)) @ table
        gradient = (shares * (chances - labels)) @ table + RIDGE * weights
        weights -= np.linalg.solve(hessian + RIDGE * np.eye(len(weights)), gradient)
    weights[-1] += np.log(prior)
    return tuple(weights.round(2).tolist())


def _by_cosine(trial: Trial) -> Sequence[float]:
    evidence = trial.index.evidence(trial.query)
    return signs(evidence.cosines, evidence, np.ones(len(trial.messages), np.bool_))


def _by_keywords(trial: Trial) -> Sequence[float]:
    evidence = trial.index.evidence(_without_vector(trial).query)
    return signs(evidence.keywords, evidence, np.ones(len(trial.messages), np.bool_))


def _shares_a_term(trial: Trial) -> bool:
    """With its evidence. Keywords can know no other question."""
    held = zip(trial.messages, trial.index.evidence(trial.query).coverage, strict=True)
    return any(share and message["id"] in trial.question.evidence for message, share in held)


def _by_encoder(trial: Trial) -> Sequence[float]:
    return encoder_signs(trial.index.evidence(trial.query), np.ones(len(trial.messages), np.bool_))


def _by_scope(trial: Trial) -> Sequence[float]:
    return scope_signs(trial.index.evidence(trial.query), np.ones(len(trial.messages), np.bool_))


def _only(keep: Callable[[Trial], object], side: Groups) -> Groups:
    return {name: kept for name, trials in side.items() if (kept := list(filter(keep, trials)))}


def print_weights(corpus: Corpus) -> None:
    both = zip(written_groups(corpus), public_groups(corpus, FITTED_ON, False), strict=True)
    sides = tuple(_only(lambda t: t.query.scope, written | public) for written, public in both)
    print(f"BY_COSINE = Signs{fit(sides, _by_cosine, RELEVANT_SHARES, 0.45)}")
    literal = _only(_shares_a_term, sides[0]), sides[1]
    print(f"BY_KEYWORDS = Signs{fit(literal, _by_keywords, {}, 0.45)}")
    others = tuple(_only(lambda t: not t.query.scope.english, side) for side in sides)
    # A group with a few stray queries of this kind would count as much as a whole one.
    others = tuple({name: some for name, some in side.items() if len(some) > 20} for side in others)
    print(f"BY_ENCODER = EncoderSigns{fit(others, _by_encoder, RELEVANT_SHARES, 0.25)}")
    print(f"BY_SCOPE = ScopeSigns{fit(sides, _by_scope, DOUBTFUL_SHARES, 2)}")


def _rates(trials: Iterable[Trial]) -> str:
    best = [max((hit.relevance for hit in t.index.rank(t.query, 10)), default=0) for t in trials]
    return " | ".join(f"{fmean(x >= least for x in best):.2f}" for least in (RELEVANT, DOUBTFUL))


def print_rates(corpus: Corpus, held_out: bool = True) -> None:
    print(
        "| Questions | Relevant | Or doubtful | The same with no model | |\n|---|---|---|---|---|"
    )
    for side in public_groups(corpus, MEASURED_ON, held_out):
        for name, trials in side.items():
            print(f"| {name} | {_rates(trials)} | {_rates(map(_without_vector, trials))} |")


def main() -> None:
    corpus = corpus_from_arguments("Fit and measure relevance.")
    print_weights(corpus)
    print_rates(corpus)


if __name__ == "__main__":
    main()
