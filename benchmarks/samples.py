"""Fixed samples of the two large sets, which take minutes to embed where the whole takes hours.

Each keeps all of the evidence and its hardest rivals by keywords. They are easier than the whole
sets, so a figure on one compares only with another on the same.
"""

import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.bm25 import Bm25
from benchmarks.datasets import DATA_SETS, History, lifebench, longmemeval
from benchmarks.trials import keyword_ranking

_HISTORIES = {False: 45, True: 60}
"""Of LongMemEval, by whether they are held out."""
_RIVAL_SESSIONS, _RIVAL_RECORDS = 10, 30
_LONGEST_REPLY, _LONGEST_TURN = 300, 2000
_SHARES_OF_THE_REST = {1: 1, 2: 0.08, 3: 0.08, 4: 0.03}
"""Of LifeBench, by the index of the history."""


def longmemeval_sample(folder: Path) -> Iterator[History]:
    taken = Counter[bool]()
    for history in longmemeval(folder):
        taken[history.held_out] += 1
        if taken[history.held_out] <= _HISTORIES[history.held_out]:
            (question,) = history.questions
            ranked = dict.fromkeys(m["session"] for m in keyword_ranking(history, question))
            rivals = [session for session in ranked if session not in question.sessions]
            kept = question.sessions.union(rivals[:_RIVAL_SESSIONS])
            messages = []
            for message in (each for each in history.messages if each["session"] in kept):
                is_whole = message["role"] == "user" or message["id"] in question.evidence
                text = message["content"][: _LONGEST_TURN if is_whole else _LONGEST_REPLY]
                messages.append(message | {"content": text})
            yield replace(history, messages=messages)


def lifebench_sample(folder: Path) -> Iterator[History]:
    for index, history in enumerate(lifebench(folder)):
        if share := _SHARES_OF_THE_REST.get(index):
            bm25, chance, kept = Bm25(history.messages), random.Random(0), set()
            for question in history.questions:
                kept |= question.evidence
                kept.update(each["id"] for each in bm25.search(question.text, _RIVAL_RECORDS))
            messages = [m for m in history.messages if m["id"] in kept or chance.random() < share]
            yield replace(history, messages=messages)


_SAMPLES = {"LongMemEval": longmemeval_sample, "LifeBench": lifebench_sample}
SAMPLED_SETS = tuple(replace(each, load=_SAMPLES.get(each.name, each.load)) for each in DATA_SETS)
