"""Reads a turn with the encoder and the heads, and gives its marks."""

import hashlib
import re
import threading
from collections.abc import Iterator, Sequence
from functools import cache
from weakref import WeakKeyDictionary

from cachetools import LRUCache

from afterlog.api.chat_formats import segments_of, text_of
from afterlog.projections.embedding.encoder import Encoder, Floats, Token
from afterlog.projections.extraction.labels import INTENTS, LANGUAGES
from afterlog.projections.extraction.model import SPEAKERS
from afterlog.projections.extraction.zones import zones_of
from afterlog.projections.reader import gate
from afterlog.projections.reader.examples import ExampleMatcher
from afterlog.projections.reader.heads import (
    WEIGHTS,
    Heads,
    Scores,
    marks_of,
    shapes_of,
    shows_language,
)
from afterlog.projections.reader.teaching import Teacher
from afterlog.projections.rulebook.rulebook import Rulebook
from afterlog.projections.rulebook.teaching import Teaching
from afterlog.streams.events.messages import LoggedMessage, Mark, Marks

_WINDOW = 72
"""Tokens. Few of the examples are longer."""
_FIRST_CHARACTERS, _LAST_CHARACTERS = 3000, 600
"""Of a long turn, only its opening and its end, where a signature stands, are read."""
_SENTENCE_END = re.compile(r"[.!?]\s|[。！？]|\n")
_MOST_MARKS = 128
_LANGUAGE_SURE = 0.8


class Marker:
    """Thread-safe. A call blocks, with the GIL released for most of it."""

    def __init__(self, encoder: Encoder, heads: Heads) -> None:
        self._encoder = encoder
        self._heads = heads
        self._teachers: LRUCache[str, Teacher] = LRUCache(256)
        self._lock = threading.Lock()
        # A matcher holds customers' words, and must go when an erasure drops its teaching.
        self._matchers: WeakKeyDictionary[Teaching, dict[str, ExampleMatcher]] = WeakKeyDictionary()

    def read(self, logged: LoggedMessage, rulebook: Rulebook) -> Marks:
        """The one way in which a live turn, an imported one and a reprocessed one are read."""
        text = text_of(logged.message, logged.rendering)
        found = Marks(edition=rulebook.edition, reader=heads_version())
        for role, start, end in segments_of(logged.message, logged.rendering):
            if role in SPEAKERS:
                self._mark(found, role, text[start:end], start, rulebook)
        del found.marks[_MOST_MARKS:]
        return found

    def _mark(self, found: Marks, role: str, text: str, offset: int, rulebook: Rulebook) -> None:
        own = zones_of(text).own
        marks: list[Mark] = []
        matcher = self._matcher(rulebook)
        teacher = self._teacher(rulebook) if role == "user" and rulebook.schema.attributes else None
        for tokens in self._windows(own.text):
            words = own.text[tokens[0].start : tokens[-1].end]
            # The gate knows nothing of what a tenant has taught.
            if not (matcher or teacher):
                finding, languages = gate.screen(tokens, role == "user")
                if finding < gate.NEGLIGIBLE[role]:
                    _note_language(found, languages, words)
                    continue
            shapes = shapes_of(own.text, tokens, role == "user")
            scores = self._heads.scores(self._encoder.vectors(tokens), shapes)
            seen = list(marks_of(own.text, tokens, scores))
            if teacher:
                seen += teacher.marks(own.text, tokens, scores)
            if matcher:
                seen += matcher.marks(role, own.text, tokens, scores, seen)
            marks += seen
            _note_language(found, scores.languages, words)
            if role == "user":
                _note_intent(found, scores)
        for mark in marks:
            start, end = own.in_message(mark.start, mark.end)
            found.marks.append(
                mark.model_copy(update={"start": start + offset, "end": end + offset})
            )

    def _teacher(self, rulebook: Rulebook) -> Teacher:
        with self._lock:
            if rulebook.edition not in self._teachers:
                self._teachers[rulebook.edition] = Teacher(
                    self._encoder, self._heads, rulebook.schema
                )
            return self._teachers[rulebook.edition]

    def _matcher(self, rulebook: Rulebook) -> ExampleMatcher | None:
        if not ((teaching := rulebook.teaching) and teaching.examples):
            return None
        with teaching.lock:
            by_edition = self._matchers.setdefault(teaching, {})
            if rulebook.edition not in by_edition:
                by_edition[rulebook.edition] = ExampleMatcher(
                    self._encoder, self._heads, teaching.examples, rulebook.schema
                )
            return by_edition[rulebook.edition]

    def _windows(self, text: str) -> Iterator[Sequence[Token]]:
        """Whole sentences, where they fit."""
        parts = [(0, len(text))]
        if len(text) > _FIRST_CHARACTERS + _LAST_CHARACTERS:
            parts = [(0, _FIRST_CHARACTERS), (len(text) - _LAST_CHARACTERS, len(text))]
        for start, end in parts:
            found = self._encoder.tokens(text[start:end])
            tokens = [Token(number, a + start, b + start) for number, a, b in found]
            while tokens:
                count = len(tokens) if len(tokens) <= _WINDOW else _cut(text, tokens)
                yield tokens[:count]
                tokens = tokens[count:]


def _cut(text: str, tokens: Sequence[Token]) -> int:
    """Between paragraphs if it can, so that an address or a signature stays whole."""

    def strength(place: int) -> tuple[int, int]:
        around = text[tokens[place - 1].end - 1 : tokens[place].start + 1][:40]
        ends_sentence = bool(_SENTENCE_END.match(around)) and around[0] != "\n"
        gaps = (
            2 * (around.count("\n") > 1) + 2 * ends_sentence + ("\n" in around) + (len(around) > 2)
        )
        return gaps, place

    return max(range(_WINDOW // 4, _WINDOW + 1), key=strength)


def _note_language(found: Marks, languages: Floats, words: str) -> None:
    if not found.language and languages.max() >= _LANGUAGE_SURE and shows_language(words):
        found.language = LANGUAGES[languages.argmax()]


def _note_intent(found: Marks, scores: Scores) -> None:
    sure, intent = round(float(scores.intents.max()), 2), INTENTS[scores.intents.argmax()]
    if intent and sure > found.intent_sure:
        found.intent, found.intent_sure = intent, sure


@cache
def heads_version() -> str:
    return hashlib.sha256(WEIGHTS.read_bytes()).hexdigest()[:8]
