"""Text just under a limit costs linear time, and text past it is refused quickly.

python -m benchmarks.limits [--search ROUNDS]

A growth of 1 is linear: the text costs as much a byte as an eighth of it does. Quadratic is 8.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from random import Random

from afterlog import Memory
from afterlog.api.chat_formats import check_message
from afterlog.api.validation import MAX_MESSAGE_BYTES
from afterlog.errors import LimitExceededError
from afterlog.projections.extraction.model import Turn
from afterlog.projections.extraction.reader import read_turn
from afterlog.projections.text.terms import terms
from afterlog.projections.text.tokens import token_counter
from afterlog.services.masking import mask_messages, mask_text

_NOW = datetime(2026, 3, 18, tzinfo=UTC)
_NEAR_THE_LIMIT = MAX_MESSAGE_BYTES - 1024
_SHORTER = 16 * 1024
_NOTICEABLE_SECONDS = 0.02
"""Below this, a ratio is mostly noise."""
_UNITS = {
    "English": [
        "a", " ", "1", "1,", "1-", "a.", "a@", "A1-", "(", "'", "e\u0301", "$1 ", "one ", "May 1 ",
        "not ", "and ", "I like ", "my sister's ", "my name is ", "password ", "order 12345 ",
        "1 Main St ", "refund ", "I'm allergic to nuts, ", "What is your name? ", "last week ",
    ],
    "Chinese": [
        "一", "十", "的", "不", "我", "，", "万", "省", "路1号", "三月", "下周", "100元", "我喜欢",
        "我妈妈的", "密码是", "订单号123456", "我对花生过敏，", "请问您贵姓？", "退款",
    ],
}  # fmt: skip
_STAGES: dict[str, Callable[[str], object]] = {
    "Masking": mask_text,
    "Rules, a customer's turn": lambda text: read_turn(Turn("user", text, _NOW), {}),
    "Rules, an agent's turn": lambda text: read_turn(Turn("assistant", text, _NOW), {}),
    "Keywords": terms,
    "Counting tokens": token_counter("o200k_base"),
}
_SHAPES: dict[str, Callable[[int], dict[str, object]]] = {
    "parts": lambda n: {"role": "user", "content": [{"type": "text", "text": "a"}] * n},
    "calls": lambda n: {
        "role": "assistant",
        "content": [{"type": "tool_use", "id": i} for i in range(n)],
    },
    "fields": lambda n: {"role": "tool", "content": json.dumps(dict.fromkeys(map(str, range(n))))},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--search", type=int, default=0, help="also try so many random phrases")
    options = parser.parse_args()
    print("| Stage | Text | Worst growth | Of | Slowest, ms |\n|---|---|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory() as folder, Memory(folder, embedder="none") as memory:
        memory.add("My order ORD-789012 has not arrived. 我的订单还没到", user="mei")
        asking = {"`context`, as its query": lambda text: memory.context(text, user="mei")}
        for name, stage in (_STAGES | asking).items():
            for language, units in _UNITS.items():
                timed = {u: _growth(stage, _repeating(u), _NEAR_THE_LIMIT) for u in units}
                _row(name, language, timed)
    shapes = {
        name: _growth(_accept, shape, _NEAR_THE_LIMIT // 32) for name, shape in _SHAPES.items()
    }
    _row("Checking and masking", "JSON", shapes)
    print(f"\nA refusal takes {_refusal():.1%} of the time that masking an accepted message does.")
    _search(options.search)


def _accept(message: object) -> None:
    mask_messages([check_message(message, "message").message])


def _repeating(unit: str) -> Callable[[int], str]:
    return lambda size: unit * (size // len(unit.encode()))


def _growth(stage: Callable, make: Callable[[int], object], size: int) -> tuple[float, float]:
    """With the seconds for the whole size."""
    small = min(_seconds(stage, make(size // 8 + extra)) for extra in (0, 64))  # No two are cached.
    whole = _seconds(stage, make(size))
    return whole / max(8 * small, _NOTICEABLE_SECONDS), whole


def _seconds(stage: Callable, given: object) -> float:
    started = time.process_time()
    with suppress(LimitExceededError):
        stage(given)
    return time.process_time() - started


def _refusal() -> float:
    text = _repeating("My order 订单 has not arrived. ")
    under, over = ({"role": "user", "content": text(_NEAR_THE_LIMIT + n)} for n in (0, 2048))
    return _seconds(_accept, over) / _seconds(_accept, under)


def _row(stage: str, text: str, results: dict[str, tuple[float, float]]) -> None:
    worst = max(results, key=results.__getitem__)
    slowest = max(seconds for _, seconds in results.values())
    row = f"| {stage} | {text} | {results[worst][0]:.1f} | `{worst}` | {slowest * 1000:,.0f} |"
    print(row, flush=True)


def _search(rounds: int) -> None:
    """Short runs of the rules' own words, each repeated. Names any that grows faster than it."""
    from tests.fuzz.mutation import babble

    for number in range(rounds):
        unit = babble(Random(number), longest=4)[:40] or " "
        for name, stage in _STAGES.items():
            if _growth(stage, _repeating(unit), _SHORTER)[0] > 2.5:
                growth, seconds = _growth(stage, _repeating(unit), 3 * _SHORTER)
                print(f"{name}: {unit!r} grows by {growth:.1f}, to {seconds:.2f} s", flush=True)


if __name__ == "__main__":
    main()
