"""What the finders report, and how it is cut out of a text."""

import re
from collections.abc import Iterable
from typing import NamedTuple

MASK = "[masked]"
MASKS = (MASK, "[card ending ")
"""A text that has been masked holds one of these."""

_ANY_MASK = re.compile(r"(\[masked\]|\[card ending \d{4}\])")


class Span(NamedTuple):
    """Characters to take out, and what stands in their place."""

    start: int
    end: int
    replacement: str = MASK


def has_mask(text: str) -> bool:
    return "[" in text and any(mask in text for mask in MASKS)


def replace(text: str, spans: Iterable[Span]) -> str:
    """Spans may overlap: together they go, under the replacement of the first and longest."""
    pieces: list[str] = []
    done = 0
    for start, end, replacement in sorted(spans, key=lambda span: (span.start, -span.end)):
        if start >= done:
            pieces += (text[done:start], replacement)
        done = max(done, end)
    return "".join(pieces) + text[done:] if pieces else text


def taken_out(text: str, masked: str) -> list[tuple[str, str]] | None:
    """Each mask, with what it stands for. None if the one is no masked form of the other."""
    first, *rest = _ANY_MASK.split(masked)
    if not (rest and text.startswith(first) and text.endswith(rest[-1])):
        return [] if text == masked else None
    found, place = [], len(first)
    for n in range(0, len(rest), 2):
        mask, kept = rest[n : n + 2]
        end = len(text) - len(kept) if n + 2 == len(rest) else text.find(kept, place + 1)
        if end <= place:
            return None
        found.append((mask, text[place:end]))
        place = end + len(kept)
    return found
