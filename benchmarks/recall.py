"""Measures recall on the public sets beside BM25, through `add`, `sync` and `search`.

    python -m benchmarks.recall DATA_FOLDER

Settings are the defaults. The first run embeds for about an hour of one core, most of it for
LongMemEval; later runs take the same vectors from a cache.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

from afterlog import Memory
from afterlog.projections.embedding.hub import DEFAULT_MODEL, NO_MODEL
from benchmarks.bm25 import Bm25
from benchmarks.datasets import DATA_SETS, DataSet, History, Json
from benchmarks.made_histories import as_people_type, whole_turn
from benchmarks.samples import SAMPLED_SETS
from benchmarks.vector_cache import DEFAULT_FOLDER, remembering_embedder

LIMIT = 100
KEY_FACTS = "tau-airline"
SETS = (*(data_set.name for data_set in DATA_SETS), KEY_FACTS)


class Answer(NamedTuple):
    held_out: bool
    is_spread: bool
    """Its evidence is in several sessions."""
    ours: float
    bm25: float
    milliseconds: float


def answers(
    memory: Memory, data_set: DataSet, history: History, most: int | None
) -> Iterator[Answer]:
    memory.add(history.messages, user=history.name)
    memory.sync()
    baseline = Bm25(history.messages)
    for question in history.questions[:most]:
        started = time.perf_counter()
        hits = memory.search(
            question.text, user=history.name, kinds=["message"], limit=LIMIT, now=question.now
        )
        milliseconds = (time.perf_counter() - started) * 1000
        if hits.warnings:
            raise SystemExit(f"The search was not a whole one: {hits.warnings}")
        yield Answer(
            history.held_out,
            len({m["session"] for m in history.messages if whole_turn(m) in question.evidence}) > 1,
            data_set.measure(
                question, _turns({"id": hit.id, "session": hit.session} for hit in hits)
            ),
            data_set.measure(question, _turns(baseline.search(question.text, LIMIT))),
            milliseconds,
        )


def _turns(found: Iterable[Json]) -> list[Json]:
    """The fragments of one turn count as that turn, once."""
    return list({whole_turn(each): each | {"id": whole_turn(each)} for each in found}.values())


def print_rows(memory: Memory, data_set: DataSet, arguments: argparse.Namespace) -> None:
    found: list[Answer] = []
    for history in islice(data_set.load(arguments.folder), arguments.histories):
        print(history.name, end="\r", file=sys.stderr)
        history = as_people_type(history) if arguments.typed else history
        found += answers(memory, data_set, history, arguments.questions)
    halves = {"all": found, "held out": [answer for answer in found if answer.held_out]}
    halves["held out, over sessions"] = [each for each in halves["held out"] if each.is_spread]
    for half, some in halves.items():
        if some:
            _, _, ours, bm25, milliseconds = zip(*some, strict=True)
            figures = f"{fmean(bm25):.3f} | {fmean(ours):.3f} | {median(milliseconds):.1f}"
            print(
                f"| {data_set.name}, {data_set.measured} | {half}: {len(some)} | {figures} |",
                flush=True,
            )


def print_key_facts(memory: Memory, folder: Path) -> None:
    from benchmarks.context import key_facts_kept

    ours, window = key_facts_kept(memory, folder)
    print(f"| {KEY_FACTS}, key facts in 1,000 tokens | all | {window:.3f} | {ours:.3f} | |")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Measure recall beside BM25.")
    parser.add_argument("folder", type=Path, help="the folder of the public data sets")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--histories", type=int, help="only the first so many of each set")
    parser.add_argument("--questions", type=int, help="only the first so many of each history")
    parser.add_argument("--sample", action="store_true", help="fixed samples of the large sets")
    parser.add_argument("--typed", action="store_true", help="in fragments, with slang and typos")
    parser.add_argument("--embedder", default=DEFAULT_MODEL)
    parser.add_argument("--reranker")
    parser.add_argument("--cache", type=Path, default=DEFAULT_FOLDER, help="where to keep vectors")
    parser.add_argument("--store", type=Path, help="keep the store here, for the next run")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    if arguments.embedder != NO_MODEL:
        remembering_embedder(arguments.embedder, arguments.cache)
    models = {"embedder": arguments.embedder, "reranker": arguments.reranker}
    with (
        tempfile.TemporaryDirectory() as scratch,
        Memory(arguments.store or scratch, **models) as memory,
    ):
        print("| Measure | Questions | Baseline | Afterlog | Median ms |\n|---|---|---|---|---|")
        for data_set in SAMPLED_SETS if arguments.sample else DATA_SETS:
            if data_set.name in arguments.sets:
                print_rows(memory, data_set, arguments)
        if KEY_FACTS in arguments.sets:
            print_key_facts(memory, arguments.folder)


if __name__ == "__main__":
    main()
