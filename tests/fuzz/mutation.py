"""Seeded damage to bytes, text and JSON. FUZZ_EFFORT=100 makes every fuzz test 100 times longer."""

import os
import re
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from random import Random

from afterlog.errors import AfterlogError

EFFORT = int(os.environ.get("FUZZ_EFFORT", "1"))

NUMBERS = [0, -1, 1, 2**31, 2**32, 2**63 - 1, 2**63, 2**64, -(2**63), 10**30, 0.5, 1e308, 1e-308]
TIMES = [
    "1900-01-01T00:00:00+23:59", "2299-12-31T23:59:59.999999-23:59", "1969-12-31T23:59:59Z",
    "0001-01-01T00:00:00+08:00", "9999-12-31T23:59:59-08:00", "2024-02-29T00:00:00+00:00:01.5",
]  # fmt: skip
TEXTS = [
    "", " ", "\x00", "\n", "\r", "\t", "'", '"', "\\", "\\N", "{x:String}", "%s", "$x$", "%",
    "*", ".", ",", ":", "[", "{", "(", "<", "&", "-", "/", "订单", "😀", "İ", "ß", "ﷺ",
    "\ufeff", "\u202e", "e\u0301", "²", "½", "٣", "９", "〇", "0", "-1", "1e999", "NaN",
    "9" * 30, "9" * 250, "9" * 5000,
    "999999999999d", "null", "al_", "shared:x", "user:mei", *TIMES,
]  # fmt: skip
VALUES = [None, True, False, [], {}, [[]], [{}], [None], {"": None}, *NUMBERS, *TEXTS]


def rounds(count):
    """A source of randomness for each round, so that none depends on how many there are."""
    return (Random(number) for number in range(count * EFFORT))


@contextmanager
def refused_clearly(given):
    """Any error but one of Afterlog's own fails the test, and shows what caused it."""
    try:
        yield
    except AfterlogError:
        pass
    except Exception as error:
        error.add_note(f"Given: {given!r:.3000}")
        raise


def damaged(data, random):
    """Bytes or text, with a few pieces changed, repeated or cut out."""
    for _ in range(random.choice([1, 1, 2, 4])):
        start = random.randint(0, len(data))
        end = start + random.choice([0, 0, 1, 1, 2, 4, 16, len(data)])
        text, other = random.choice(TEXTS), random.randint(0, len(data))
        if isinstance(data, bytes):
            text = random.choice([text.encode(), random.randbytes(min(end - start, 4) or 1)])
        middle = random.choice(
            [text, text, data[:0], data[start:end] * 2, data[other : other + 20]]
        )
        data = data[:start] + middle + data[end:]
    return data


def altered(value, random):
    """A copy of a JSON value, with one thing in it changed."""
    if isinstance(value, dict | list) and value and random.random() < 0.92:
        copy = value.copy()
        key = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if random.random() < 0.1:
            del copy[key]
        else:
            copy[key] = altered(value[key], random)
        return copy
    if isinstance(value, str) and random.random() < 0.5:
        return damaged(value, random)
    return random.choice(VALUES)


def babble(random, longest=14):
    """The words that the rules know, in an order that nobody would say them in."""
    words = random.choice(_vocabularies())
    start = random.randrange(len(words))
    chosen = []
    for place in range(start, start + random.randint(1, longest)):
        options = words[place % len(words)], random.choice(words), random.choice(TEXTS)
        chosen += random.choices(options, [6, 3, 1])
    return "".join(chosen)


@cache
def _vocabularies():
    """From the tests of the rules, so that they grow with them."""
    tests = Path(__file__).parents[1]
    readings = sorted(tests.glob("extraction/readings/*.txt"))
    texts = [re.sub(r"=>.*|\|\|", "", path.read_text()) for path in readings]
    for name in ("extraction/test_times.py", "extraction/test_money.py", "masking/test_text.py"):
        texts.append(" ".join(re.findall(r'"([^"\n]+)"', (tests / name).read_text())))
    return [re.findall(r"[A-Za-z']+ ?|\d+ ?|\S ?", text) for text in texts]
