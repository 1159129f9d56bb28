"""What the finders report, and how it is cut out of a text."""

from collections.abc import Iterable
from typing import NamedTuple

MASK = "[masked]"
MASKS = (MASK, "[card ending ")
"""A text that has been masked holds one of these."""


class Span(NamedTuple):
    """Characters to take out, and what stands in their place."""

    start: int
    end: int
    replacement: str = MASK


def replace(text: str, spans: Iterable[Span]) -> str:
    """Spans may overlap: together they go, under the replacement of the first and longest."""
    pieces: list[str] = []
    done = 0
    for start, end, replacement in sorted(spans, key=lambda span: (span.start, -span.end)):
        if start >= done:
            pieces += (text[done:start], replacement)
        done = max(done, end)
    return "".join(pieces) + text[done:] if pieces else text
