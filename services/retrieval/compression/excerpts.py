"""Finds the part of a long text that a query is about."""

import re
from collections.abc import Mapping

from afterlog.projections.text.terms import Analyser

_SENTENCE = re.compile(r".{1,240}?(?:[.!?](?=\s)|[。！？\n]|$)\s*|.{1,200}\s|.{1,200}", re.DOTALL)


def excerpt(text: str, wanted: Mapping[str, float], length: int) -> tuple[int, int]:
    """About `length` characters of whole sentences, around the one with the most wanted terms."""
    spans = [match.span() for match in _SENTENCE.finditer(text if wanted else text[: 2 * length])]
    analyser = Analyser()
    worth = [sum(wanted.get(t, 0) for t in set(analyser.terms(text[a:b]))) for a, b in spans]
    first = last = worth.index(max(worth))
    while True:
        if last + 1 < len(spans) and spans[last + 1][1] - spans[first][0] <= length:
            last += 1
        elif first > 0 and spans[last][1] - spans[first - 1][0] <= length:
            first -= 1
        else:
            start, end = spans[first][0], spans[last][1]
            return start, start + len(text[start:end].rstrip())
