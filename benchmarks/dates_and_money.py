"""Agreement with Recognizers-Text, and the cost of reading a chat turn.

python -m benchmarks.dates_and_money DATA_FOLDER
"""

import gzip
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import orjson

from afterlog.projections.extraction.money import find_money
from afterlog.projections.extraction.times import find_times
from benchmarks.recognizers_text import VERDICTS, Outcome, outcomes

_SETS = ("dates-en", "dates-zh", "money-en", "money-zh")
_READERS = {
    "find_times": partial(find_times, anchor=datetime(2026, 3, 18, tzinfo=UTC)),
    "find_money": find_money,
}


def main(folder: Path) -> None:
    _head("Cases", "Labels", "Supported", *map(str.capitalize, VERDICTS), "Extra")
    for name in _SETS:
        scored = list(outcomes(folder, name))
        _row(name, *_agreement(scored))
        _row(f"{name}, held out", *_agreement([one for one in scored if one.held_out]))
    print()
    _head("Reader", "Turns", "Count", "µs a turn", "Times the cost of parsing its JSON")
    _speed(gzip.decompress((folder / "support-chats.jsonl.gz").read_bytes()).splitlines())


def _agreement(scored: Sequence[Outcome]) -> list[object]:
    extra = sum(one.verdict == "extra" for one in scored)
    labels = len(scored) - extra
    verdicts = Counter(one.verdict for one in scored if one.supported)
    supported = verdicts.total()
    shares = [f"{verdicts[verdict] / supported:.1%}" for verdict in VERDICTS]
    return [labels, f"{supported / labels:.0%}", *shares, extra]


def _speed(lines: Sequence[bytes]) -> None:
    texts = [orjson.loads(line)["content"] for line in lines]
    floor = _microseconds(orjson.loads, lines)
    for name, read in _READERS.items():
        for kind, holds in (("with none", False), ("with some", True)):
            turns = [text for text in texts if bool(read(text)) == holds]
            cost = _microseconds(read, turns)
            _row(name, kind, len(turns), f"{cost:.1f}", f"{cost / floor:.0f}")


def _microseconds(function: Callable, inputs: Sequence) -> float:
    """The best of three passes."""
    passes = []
    for _ in range(3):
        started = time.process_time()
        for one in inputs:
            function(one)
        passes.append(time.process_time() - started)
    return min(passes) / len(inputs) * 1e6


def _head(*cells: str) -> None:
    _row(*cells)
    _row(*["---"] * len(cells))


def _row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
