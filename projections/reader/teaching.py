"""Finds a tenant's own attributes from a few examples of each.

Nothing is trained for the tenant. The heads propose the spans that may be a value of anything, and
say whose each is and whether it is asserted. The whole encoder then says which examples a span is
like, in any language, by a metric that training/ fits on many other attributes.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from afterlog.projections.embedding.embedder import unit
from afterlog.projections.embedding.encoder import ALL_LAYERS, Encoder, Floats, Token
from afterlog.projections.extraction.labels import LABELS, VALUES
from afterlog.projections.extraction.marked_values import trimmed
from afterlog.projections.reader.heads import Heads, Scores, mark_at, marks_of, shapes_of
from afterlog.projections.rulebook.reading import OWN, own_matches
from afterlog.projections.rulebook.schema import EXAMPLE, Schema
from afterlog.streams.events.messages import Mark

METRIC = Path(__file__).with_name("teaching.npz")
LIKE = 0.13
"""How like the examples a span must be."""
_READINESS = 5
"""How much readier the heads are to propose a span here than for a built-in attribute."""
_KNOWN = 0.8
"""From here on, a span is the built-in attribute that the heads take it for."""
_DOUBT = 0.25
"""How much the heads' doubt that a span is a value at all counts against it."""
_NAMED = 0.06
"""What it adds that a word beside the span stands beside an example's value too."""
_NEARNESS = 0.75
"""What each token's distance from a span leaves of its weight in the span's setting."""
_WORD = re.compile(r"\S+")
_DETAIL = LABELS.index("detail")


class _Lesson(NamedTuple):
    attribute: str
    examples: Floats
    counter_examples: Floats
    labels: frozenset[str]
    """What the heads take most of the examples for."""
    framing: frozenset[str]
    """The words that the examples have only around their values, such as "plan"."""
    neighbours: frozenset[str]


class Teacher:
    """Of one tenant's rules. Thread-safe."""

    def __init__(self, encoder: Encoder, heads: Heads, schema: Schema) -> None:
        self._encoder = encoder
        self._heads = heads
        self._schema = schema
        self._lessons = [
            self._lesson(name, rule.examples, rule.counter_examples)
            for name, rule in schema.attributes.items()
            if rule.examples and not rule.values
        ]

    def marks(self, text: str, tokens: Sequence[Token], scores: Scores) -> Iterator[Mark]:
        """A match of a pattern or of a listed value is only judged, and so has `sure` 0."""
        start, end = tokens[0].start, tokens[-1].end
        for found in own_matches(text[start:end], self._schema):
            span = {"start": start + found.start, "end": start + found.end}
            if rows := rows_of(tokens, **span):
                judged = {"label": OWN + found.type, "sure": 0, "also": [], **span}
                yield mark_at(tokens, rows, scores).model_copy(update=judged)
        if not self._lessons or not (proposed := list(_proposed(text, tokens, scores))):
            return
        states = states_of(tokens, self._encoder)
        best: dict[tuple[str, str, bool], tuple[float, Mark]] = {}
        for mark in proposed:
            vector = _vector(states, rows_of(tokens, mark.start, mark.end))
            beside = _beside(text[: mark.start], text[mark.end :])
            beside.update(_words(text[mark.start : mark.end]))  # A span may take in "plan".
            likes = [_likeness(vector, beside, mark, each) for each in self._lessons]
            like, lesson = max(likes), self._lessons[int(np.argmax(likes))]
            value = _unframed(text, mark, lesson)
            # Beside a value, the words around it are like the examples' too.
            slot = lesson.attribute, mark.stance, mark.other >= 0.5
            if value and like >= LIKE and like > best.get(slot, (0,))[0]:
                best[slot] = like, value
        for (attribute, _, _), (like, mark) in best.items():
            yield mark.model_copy(
                update={"label": OWN + attribute, "sure": round(min(like, 1), 2), "also": []}
            )

    def _lesson(self, attribute: str, examples: Sequence[str], against: Sequence[str]) -> _Lesson:
        vectors, labels = zip(*self._studied(examples), strict=True)
        counter = [vector for vector, _ in self._studied(against)]
        usual = frozenset(label for label in labels if 2 * labels.count(label) > len(labels))
        parts = [m.groups() for m in map(EXAMPLE.fullmatch, examples) if m]
        around = {word for before, _, after in parts for word in _words(f"{before} {after}")}
        framing = frozenset(around - {word for _, value, _ in parts for word in _words(value)})
        beside = frozenset(word for before, _, after in parts for word in _beside(before, after))
        return _Lesson(attribute, np.array(vectors), np.array(counter), usual, framing, beside)

    def _studied(self, examples: Sequence[str]) -> Iterator[tuple[Floats, str]]:
        for before, value, after in (m.groups() for m in map(EXAMPLE.fullmatch, examples) if m):
            text = before + value + after
            tokens = self._encoder.tokens(text)
            rows = rows_of(tokens, len(before), len(before + value))
            shapes = shapes_of(text, tokens, from_user=True)
            mark = mark_at(tokens, rows, self._heads.scores(self._encoder.vectors(tokens), shapes))
            yield _vector(states_of(tokens, self._encoder), rows), mark.label


def _proposed(text: str, tokens: Sequence[Token], scores: Scores) -> Iterator[Mark]:
    labels = scores.labels.copy()
    labels[:, _DETAIL] *= _READINESS
    labels /= labels.sum(axis=1, keepdims=True)
    for mark in marks_of(text, tokens, scores._replace(labels=labels)):
        start, end = trimmed(text, mark.start, mark.end, "detail")
        if mark.label in VALUES and mark.label != "problem" and start < end:
            yield mark.model_copy(update={"start": start, "end": end})


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def _beside(before: str, after: str) -> set[str]:
    """The words next to a value that may name its kind."""
    return {word for word in (*_words(before)[-2:], *_words(after)[:1]) if len(word) > 3}


def _unframed(text: str, mark: Mark, lesson: _Lesson) -> Mark | None:
    words = _WORD.finditer(text, mark.start, mark.end)
    # A capital marks a word of a name, as in "The Works" or "Family Plan".
    own = [each for each in words if each[0] not in lesson.framing]
    return mark.model_copy(update={"start": own[0].start(), "end": own[-1].end()}) if own else None


def rows_of(tokens: Sequence[Token], start: int, end: int) -> list[int]:
    return [n for n, token in enumerate(tokens) if token.start < end and start < token.end]


def states_of(tokens: Sequence[Token], encoder: Encoder) -> tuple[Floats, Floats]:
    """The lower layers know more of the words, and the last one of what they mean."""
    return encoder.vectors(tokens), encoder.vectors(tokens, ALL_LAYERS)


def features_of(states: tuple[Floats, Floats], rows: Sequence[int]) -> Floats:
    """Of a span, its setting and its turn: one number is like another, but not what is said."""
    lower, last = states
    places = np.arange(len(lower)) - 1
    distances = np.maximum(rows[0] - places, places - rows[-1])
    setting = (_NEARNESS**distances * (distances > 0)).astype(np.float32) @ lower
    spans = (layer[1:][rows].mean(axis=0) for layer in states)
    return np.concatenate([unit(part) for part in (*spans, setting, last.mean(axis=0))])


def _vector(states: tuple[Floats, Floats], rows: Sequence[int]) -> Floats:
    """Plays down the directions in which the examples of one attribute differ the most."""
    mean, directions, shares = _metric()
    centred = features_of(states, rows) - mean
    return unit(centred - (directions @ centred * shares) @ directions)


@cache
def _metric() -> list[Floats]:
    with np.load(METRIC) as stored:
        return [stored[name].astype(np.float32) for name in ("mean", "directions", "shares")]


def _likeness(vector: Floats, beside: set[str], mark: Mark, lesson: _Lesson) -> float:
    if mark.label not in {"detail", *lesson.labels} and mark.sure >= _KNOWN:
        return 0
    like = float(unit(lesson.examples.mean(axis=0)) @ vector)
    nearest_against = (
        (lesson.counter_examples @ vector).max() if len(lesson.counter_examples) else 0
    )
    is_nearer = max(like, (lesson.examples @ vector).max()) > nearest_against
    like += _NAMED * bool(beside & lesson.neighbours)
    return like - _DOUBT * (1 - mark.found) if is_nearer else 0
