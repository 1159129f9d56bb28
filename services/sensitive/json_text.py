"""Finds the places of JSON's values in its text, so that cutting them leaves valid JSON."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import orjson

from afterlog.services.masking.spans import Span

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}\[\],]|[^\s"{}\[\],:]+')
_ESCAPE = re.compile(r"\\u[dD][89abAB]..\\u....|\\u....|\\.")


class Scalar(NamedTuple):
    path: tuple[str, ...]
    """The keys that lead to it, or for a key, to its object."""
    start: int
    literal: str
    is_key: bool

    @property
    def is_string(self) -> bool:
        return self.literal.startswith('"')

    @property
    def text(self) -> str:
        return orjson.loads(self.literal) if self.is_string else self.literal

    def placed(self, cuts: Sequence[Span]) -> list[Span]:
        """Cuts of its text, in order, as cuts of the JSON. A number becomes a string."""
        if not self.is_string:
            end = self.start + len(self.literal)
            return [Span(self.start, end, _literal(cut.replacement)) for cut in cuts[:1]]
        places = iter(self._places([edge for cut in cuts for edge in (cut.start, cut.end)]))
        return [Span(next(places), next(places), _literal(cut.replacement)[1:-1]) for cut in cuts]

    def _places(self, edges: Sequence[int]) -> Iterator[int]:
        escapes, longer = _ESCAPE.finditer(self.literal), 1
        escape = next(escapes, None)
        for edge in edges:
            while escape and escape.start() < edge + longer:
                longer += len(escape[0]) - 1
                escape = next(escapes, None)
            yield self.start + edge + longer


def is_json(text: str) -> bool:
    """Whether it is an object or a list."""
    if not text.lstrip().startswith(("{", "[")):
        return False
    try:
        orjson.loads(text)
    except orjson.JSONDecodeError:
        return False
    return True


def scalars(text: str) -> Iterator[Scalar]:
    """Of valid JSON, in order."""
    around: list[tuple[tuple[str, ...], bool]] = []
    path: tuple[str, ...] = ()
    wants_key = False
    for token in _TOKEN.finditer(text):
        if token[0] in ("{", "["):
            wants_key = token[0] == "{"
            around.append((path, wants_key))
        elif token[0] in ("}", "]"):
            around.pop()
        elif token[0] == ",":
            path, wants_key = around[-1]
        else:
            scalar = Scalar(path, token.start(), token[0], wants_key)
            yield scalar
            if wants_key:
                path, wants_key = (*path, scalar.text), False


def _literal(text: str) -> str:
    return orjson.dumps(text).decode()
