"""Finds street addresses."""

from collections.abc import Iterator

from afterlog.projections.extraction.languages import LANGUAGES
from afterlog.projections.extraction.model import Entity
from afterlog.projections.extraction.patterns import compiled

_REACH = 120


def find_addresses(text: str, folded: str) -> Iterator[Entity]:
    for language in LANGUAGES:
        done = 0
        for hint in compiled(language.values.address_hint).finditer(folded):
            if hint.start() < done:
                continue
            # The full pattern is slow, so it runs only around a hint.
            start, end = max(done, hint.start() - _REACH // 3), hint.end() + _REACH
            match = compiled(language.values.address).search(folded, start, end)
            done = match.end() if match else hint.end() + _REACH // 3
            if match:
                start, end = match.span(1)
                yield Entity("address", " ".join(text[start:end].split()), start, end, 0.9)
