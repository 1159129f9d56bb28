"""Finds what to cut from one subject's texts, whether prose or JSON. Pure."""

import copy
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple

import orjson

from afterlog.projections.extraction.patterns import word_set
from afterlog.services.masking.spans import Span, replace
from afterlog.services.views.msgpack import FORMAT
from afterlog.services.views.withholding.classes import Detector, Place, Written, fold
from afterlog.services.views.withholding.cuts import joined, marker
from afterlog.services.views.withholding.packed import Path, packed_cuts

_REACH = 200
_MINE = "mis?|yo|meine?|ich|mon|ma|mes|je|j'ai|(?:o )?meu|(?:a )?minha|eu"
_OPENS = (
    r"(?:i|i'm|i've|we|you|he|she|it|it's|they|my|our|your|the|this|there|please|can|could|would"
    r"|will|do|does|is|are|what|where|when|how|why|thanks|thank|let"
    rf"|{_MINE}|quiero|quisiera|necesito|gracias|bitte|konnen|danke|merci|pouvez|quero|preciso)\b"
)
_BREAK = (
    rf"[!?;\n。\"]|\.(?=\s|$)|,? (?:but|because|however|pero|porque|aber|weil|parce que)\b"
    rf"|, (?:so|mais|mas)\b|,? (?:and|so)(?= {_OPENS})|,? (?:y|und|et|e)(?= (?:{_MINE})\b)|[¿¡]"
    r"|(?<=[^\x00-\x7f])[, ](?=[^\x00-\x7f])|,(?=[^\x00-\x7f])|但是|所以"
    r"|(?<=[すた]が|ので)、"
)
_BEFORE = re.compile(rf"{_BREAK}|,(?!\d)")
# After the word, a comma may only part the items of a list.
_AFTER = re.compile(rf"{_BREAK}|,(?= ?{_OPENS})")


def clause_around(folded: str, start: int, end: int) -> Place:
    first = max(start - _REACH, 0)
    first = max(
        (found.end() for found in _BEFORE.finditer(folded, first, start + 1)), default=first
    )
    after = _AFTER.search(folded, end, end + _REACH)
    first = min(first, start)
    first += len(folded[first:start]) - len(folded[first:start].lstrip())
    return first, after.start() if after else min(end + _REACH, len(folded))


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


# Values that one place has shown to be sensitive, to be found wherever else they stand.
# They are a customer's words, so they are never compiled into a pattern, which `re` would cache.


_WORD = re.compile(r"[a-z0-9ßœ]+|[^\W\x00-\x7f]")
_ONLY_A_NUMBER = re.compile(r"[\d +().-]+")
_DIGITS = re.compile(r"\d+")
_LINES = re.compile(r"\s*(?:[,;\n，、](?! ?\d+\w?\s*(?:[,;\n]|$))|(?<=[省市区县都府県]))\s*")
_NUMBERED = re.compile(r",? ?[A-Za-z]{0,2}\d+[A-Za-z]{0,2}")
_SHORTEST_STREET = 8
"""In bytes."""
_MOST_GROUPS = 8
_SHORTEST_NUMBER = 7
_LAST_DIGITS = 10
"""A phone number is the same with or without its country's code."""
_SAYS_NOTHING = word_set(
    "yes yeah yep sure none null nil unknown true false new used good fair poor like refurbished"
    " damaged the and 是的 有的 没有 全新 未知 なし 新品"
    " si ja oui sim nein non nao nada ninguna ninguno keine aucun aucune nenhuma nenhum"
)


class Known:
    def __init__(self) -> None:
        self._phrases: dict[str, dict[tuple[str, ...], str]] = {}
        """By their first word, with their class."""
        self._numbers: dict[str, str] = {}

    def __bool__(self) -> bool:
        return bool(self._phrases or self._numbers)

    def add(self, value: str, name: str, is_fact: bool = False) -> bool:
        """Says whether it was new."""
        folded = fold(value)
        digits = "".join(_DIGITS.findall(folded))
        if len(digits) >= _SHORTEST_NUMBER and _ONLY_A_NUMBER.fullmatch(folded):
            is_new = _number_key(digits) not in self._numbers
            self._numbers.setdefault(_number_key(digits), name)
            return is_new
        words = tuple(_singular(word) for word in _WORD.findall(folded))
        if says_nothing(folded) or len("".join(words).encode()) < (5 if digits else 3):
            return False
        # One character is part of many words, but 卵 may be all of an allergy.
        if len(words) == 1 and not (words[0].isascii() or is_fact):
            return False
        alike = self._phrases.setdefault(words[0], {})
        is_new = words not in alike
        alike.setdefault(words, name)
        return is_new

    def find(self, folded: str) -> Iterator[tuple[int, int, str]]:
        if self._phrases:
            yield from self._find_phrases(folded)
        if self._numbers:
            yield from self._find_numbers(folded)

    def _find_phrases(self, folded: str) -> Iterator[tuple[int, int, str]]:
        found = list(_WORD.finditer(folded))
        words = [_singular(match[0]) for match in found]
        for place, word in enumerate(words):
            for phrase, name in self._phrases.get(word, {}).items():
                if tuple(words[place : place + len(phrase)]) == phrase:
                    yield found[place].start(), found[place + len(phrase) - 1].end(), name

    def _find_numbers(self, folded: str) -> Iterator[tuple[int, int, str]]:
        """However their digits are grouped."""
        groups = list(_DIGITS.finditer(folded))
        for place, first in enumerate(groups):
            digits, end = "", first.start()
            for group in groups[place : place + _MOST_GROUPS]:
                gap = folded[end : group.start()]
                if len(gap) > 2 or gap.strip(" ().-"):
                    break
                digits, end = digits + group[0], group.end()
                if name := self._numbers.get(_number_key(digits)):
                    yield first.start(), end, name


def street_names(address: str) -> Iterator[str]:
    """An agent repeats "Tanner Row" of "6 Tanner Row, York". A town alone is no contact detail."""
    if "@" in address or not _DIGITS.search(address):
        return
    for line in _LINES.split(address):
        if _DIGITS.search(line) and not _ONLY_A_NUMBER.fullmatch(line):
            yield line
            name = max(_NUMBERED.split(line), key=len).strip(" .-")
            if len(name.encode()) >= _SHORTEST_STREET:
                yield name


def says_nothing(folded: str) -> bool:
    """A product's `condition` is "like new", and a customer's `allergies` are "none"."""
    return folded.strip() in _SAYS_NOTHING or _SAYS_NOTHING.issuperset(_WORD.findall(folded))


def _number_key(digits: str) -> str:
    return digits[-_LAST_DIGITS:] if len(digits) <= _LAST_DIGITS + 4 else digits


def _singular(word: str) -> str:
    return word.removesuffix("s") if len(word) > 3 else word


_PACKED = _literal(FORMAT)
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
        cuts, is_packed = [], False
        for scalar in scalars(text):
            if scalar.is_key:
                cuts += scalar.placed(self._in_key(scalar))
            elif is_packed and (inside := packed_cuts(scalar.text, self._in_packed)):
                cuts += scalar.placed(inside)
            elif scalar.literal != "null" and not (keeps and keeps(scalar.path)):
                # A message's own `name` is its speaker, whatever a class means by that word.
                path = () if keeps and scalar.path == ("name",) else scalar.path
                cuts += scalar.placed(self._in_value(scalar, path, setting))
            is_packed = scalar.literal == _PACKED
        return cuts

    def _in_packed(self, text: str, path: Path) -> list[Span]:
        return self._in_value(Scalar(path, 0, _literal(text), False), path, _ALONE)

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
