"""Runs a costly pattern only near the words that a match must hold.

Every message is read, and most hold no date or sum. A set lookup settles those in a microsecond
or two, where a large pattern would be tried at each character.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

_LETTERS_ONLY = bytes(code if 97 <= code <= 122 else 32 for code in range(256))


class Spotter:
    def __init__(
        self,
        pattern: str,
        *,
        words: Iterable[str] = (),
        marks: str,
        lead: int,
        idle: str = "(?!)",
        sequel: str = "(?!)",
    ) -> None:
        """Each match holds one of the ASCII `words`, or a match of `marks`, at most `lead`
        characters from its start. Those where `idle` matches are passed over. Where
        `sequel` follows a match, the next needs neither. What `pattern` matched is group 1.
        """
        self._source = rf"(?s:.{{0,{lead}}}?)({pattern})"
        self._words = frozenset(word.encode() for word in words)
        self._marks = re.compile(marks, re.ASCII)
        self._idle = re.compile(idle, re.ASCII)
        self._sequel = re.compile(sequel, re.ASCII)
        self._lead = lead

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(self._source, re.ASCII)

    def matches(self, folded: str) -> Iterator[re.Match[str]]:
        """In order, without overlap. No place is tried twice, so the time is linear."""
        tried = 0
        for place in self._places(folded):
            if self._idle.match(folded, place):
                continue
            while tried <= place:
                start = max(tried, place - self._lead)
                match = self._pattern.match(folded, start)
                tried = match.end() if match else start + self._lead + 1
                if match:
                    yield match
                if match and self._sequel.match(folded, tried):
                    place = max(place, tried)

    def _places(self, folded: str) -> list[int]:
        mark = self._marks.search(folded)
        places = [one.start() for one in self._marks.finditer(folded, mark.start())] if mark else []
        if self._words:
            letters = folded.encode("ascii", "replace").translate(_LETTERS_ONLY)
            for word in self._words.intersection(letters.split()):
                places += _occurrences(b" %b " % word, b" %b " % letters)
            places.sort()
        return places


def _occurrences(word: bytes, letters: bytes) -> Iterator[int]:
    place = -1
    while (place := letters.find(word, place + 1)) >= 0:
        yield place
