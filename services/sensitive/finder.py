"""Finds what to cut from one subject's texts, whether prose or JSON. Pure."""

import copy
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple

import orjson

from afterlog.services.masking.spans import Span, replace
from afterlog.services.sensitive.classes import Detector, Place
from afterlog.services.sensitive.clauses import clause_around
from afterlog.services.sensitive.cuts import joined, marker
from afterlog.services.sensitive.json_text import Scalar, is_json, scalars
from afterlog.services.sensitive.known import Known, says_nothing, street_names
from afterlog.services.sensitive.spelling import Written, fold

Path = tuple[str, ...]

_OPAQUE = re.compile(
    r"al_\w+|(?:data:[^,]{0,80},)?[A-Za-z0-9+/]{100,}={0,2}"
    r"|\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d)"
)
"""Afterlog's own ids, encoded bytes and times. A chance match would only corrupt them."""
_IS_A_VALUE = re.compile(r"[\d@]")
_MOST_CUTS = 2000
"""A receipt lists each cut. Prose with more loses all from the last of these on."""
_DEEPEST = 4
"""Of JSON within a string within JSON."""


class Setting(NamedTuple):
    """What is known of a text from outside it."""

    asked: Collection[str] = ()
    """The questions that the turn before asked, as `asked_in` names them."""
    spared: Collection[str] = ()
    """Values that the rules took for something harmless, such as an order's id."""
    depth: int = 0
    told: Collection[tuple[str, str]] = ()
    """The words of it that facts of a class were read from, each with that class."""


_ALONE = Setting()


class Finder:
    def __init__(self, detectors: Sequence[Detector]) -> None:
        self._detectors = detectors
        self._known, self._learns = Known(), True
        self._fields: dict[str, Detector | None] = {}
        self.learnt = 0
        self.news = Known()
        """The values learnt since this was last replaced."""
        self.found: set[str] = set()
        """The classes that anything has been cut for."""

    def pupil(self) -> "Finder":
        """Another, which starts with the values that this one knows."""
        pupil = Finder(self._detectors)
        pupil._known = copy.deepcopy(self._known)
        return pupil

    def reader(self) -> "Finder":
        """For texts that are not the subject's memory. It learns nothing from them."""
        reader = copy.copy(self)
        reader.found, reader._learns = set(), False
        return reader

    def learn(self, value: str, name: str, is_fact: bool = False) -> None:
        if not self._learns:
            return
        value = Written(value).text
        is_address = any(d.name == name and d.shapes for d in self._detectors)
        for each in (value, *(street_names(value) if is_address else ())):
            if self._known.add(each, name, is_fact):
                self.news.add(each, name, is_fact)
                self.learnt += 1

    def class_of(self, field: str) -> str | None:
        """Of an attribute, an entity type or a key."""
        detector = self._detector_of(field)
        return detector.name if detector else None

    def asked_in(self, text: str) -> list[str]:
        folded = fold(text)
        return [
            f"{detector.name} {n}"
            for detector in self._detectors
            for n, (question, _) in enumerate(detector.questions)
            if any(question(text, folded))
        ]

    def cut(self, start: int, end: int, name: str) -> Span:
        self.found.add(name)
        return Span(start, end, marker(name))

    def screened(self, text: str) -> str:
        return replace(text, self.cuts(text))

    def screened_json(self, value: Any) -> Any:
        text = orjson.dumps(value, default=str, option=orjson.OPT_NON_STR_KEYS).decode()
        cuts = self.json_cuts(text)
        return orjson.loads(replace(text, cuts)) if cuts else value

    def cuts(self, text: str, setting: Setting = _ALONE) -> list[Span]:
        """In order. It learns the values that it is sure of."""
        if not text or _OPAQUE.fullmatch(text):
            return []
        if setting.depth < _DEEPEST and is_json(text):
            return self.json_cuts(text, setting._replace(depth=setting.depth + 1))
        cuts = joined(self._in_prose(text, setting))
        if len(cuts) > _MOST_CUTS:
            cuts[_MOST_CUTS:] = [cuts[_MOST_CUTS]._replace(end=len(text))]
        return cuts

    def json_cuts(
        self, text: str, setting: Setting = _ALONE, keeps: Callable[[Path], bool] | None = None
    ) -> list[Span]:
        """`keeps` names the places of a row's body that hold it together."""
        cuts = []
        for scalar in scalars(text):
            if scalar.is_key:
                cuts += scalar.placed(self._in_key(scalar))
            elif scalar.literal != "null" and not (keeps and keeps(scalar.path)):
                # A message's own `name` is its speaker, whatever a class means by that word.
                path = () if keeps and scalar.path == ("name",) else scalar.path
                cuts += scalar.placed(self._in_value(scalar, path, setting))
        return cuts

    def _in_key(self, key: Scalar) -> list[Span]:
        """One that is a value, as in a map by e-mail address. Topmost keys name documents."""
        is_value = key.path and _IS_A_VALUE.search(key.literal) and not self.class_of(key.text)
        return self.cuts(key.text) if is_value else []

    def _in_value(self, scalar: Scalar, path: Path, setting: Setting) -> list[Span]:
        text, is_flag = scalar.text, scalar.literal in ("true", "false")
        detector = next(filter(None, map(self._detector_of, path)), None)
        # `email_verified: true` tells nothing, and `pregnant: true` does.
        if detector and (detector.topics if is_flag else not says_nothing(fold(text))):
            if _IS_A_VALUE.search(text) or detector.topics:
                self.learn(text, detector.name)
            return [self.cut(0, len(text), detector.name)]
        if path and path[0] not in ("content", "parts"):
            setting = setting._replace(asked=())
        if path and path[-1].lower().endswith(("order_id", "orderid", "order_number")):
            setting = setting._replace(spared=[text])
        return [] if is_flag else self.cuts(text, setting)

    def _in_prose(self, said: str, setting: Setting) -> Iterator[Span]:
        written = Written(said)
        folded = fold(written.text)
        setting = setting._replace(spared={Written(value).text for value in setting.spared})
        for detector in self._detectors:
            for place in self._places(detector, written, folded, setting):
                yield self.cut(*written.as_said(*place), detector.name)
            # An admin's words and patterns are about the text as it stands.
            for place in () if written.text == said else self._as_it_stands(detector, said):
                yield self.cut(*place, detector.name)
        for start, end, name in self._known.find(folded):
            yield self.cut(*written.as_said(start, end), name)

    def _as_it_stands(self, detector: Detector, text: str) -> Iterator[Place]:
        folded = fold(text)
        yield from (place for find in detector.values for place in find(text, folded))
        yield from (clause_around(folded, *p) for f in detector.topics for p in f(text, folded))

    def _places(
        self, detector: Detector, written: Written, folded: str, setting: Setting
    ) -> Iterator[Place]:
        text, shortest = written.text, detector.spoken_digits
        likely = [place for find in detector.shapes for place in find(text, folded)]
        likely += [(start, end) for start, end in written.spoken if end - start >= shortest > 0]
        yield from (place for place in likely if text[slice(*place)] not in setting.spared)
        sure = [place for find in detector.values for place in find(text, folded)]
        for n, (_, answer) in enumerate(detector.questions):
            for place in answer(text, folded) if f"{detector.name} {n}" in setting.asked else ():
                if not any(value in text[slice(*place)] for value in setting.spared):
                    sure.append(place)
                elif detector.topics:
                    yield from _around(text, *place, setting.spared)
        for start, end in sure:
            self.learn(text[start:end], detector.name)
            yield start, end
        quotes = (
            fold(Written(quote).text) for quote, name in setting.told if name == detector.name
        )
        told = [place for quote in quotes for place in _places_of(quote, folded)]
        yield from told
        topics = [find(text, folded) for find in detector.topics]
        for places in [*topics, sorted(told)] if topics else ():
            done = 0
            for start, end in places:
                if end > done:
                    first, done = clause_around(folded, start, end)
                    yield from _around(text, first, done, setting.spared)

    def _detector_of(self, field: str) -> Detector | None:
        if field not in self._fields:
            self._fields[field] = next((d for d in self._detectors if d.names(field)), None)
        return self._fields[field]


def _places_of(words: str, text: str) -> Iterator[Place]:
    at = text.find(words) if words else -1
    while at >= 0:
        yield at, at + len(words)
        at = text.find(words, at + len(words))


def _around(text: str, start: int, end: int, spared: Collection[str]) -> Iterator[Place]:
    """An agent still needs the order's id from "order 5512 has my insulin in it"."""
    places = sorted((text.find(value, start, end), len(value)) for value in spared)
    for at, length in places:
        if at >= start:
            if text[start:at].strip():
                yield start, start + len(text[start:at].rstrip())
            start = at + length + text.startswith(" ", at + length)
    if start < end:
        yield start, end
