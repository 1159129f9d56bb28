"""Finds a tenant's own attributes from a few examples of each (few-shot learning).

Nothing is trained for the tenant. Every short span of a turn is described by how like the examples
it is to the whole encoder, in any language, and by what the heads make of it. A small network,
which training/teaching.py fits on other attributes, then picks one span or none.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from afterlog.projections.embedding.embedder import unit
from afterlog.projections.embedding.encoder import ALL_LAYERS, WIDTH, Encoder, Floats, Token
from afterlog.projections.extraction.labels import LABELS, PEOPLE, STANCES, VALUES
from afterlog.projections.extraction.learned import OVERRULING
from afterlog.projections.extraction.marked_values import trimmed
from afterlog.projections.reader.heads import Heads, Scores, is_within_a_word, mark_at, shapes_of
from afterlog.projections.rulebook.reading import OWN, own_matches
from afterlog.projections.rulebook.schema import EXAMPLE, Schema
from afterlog.streams.events.messages import Mark

WEIGHTS = Path(__file__).with_name("teaching.npz")
LIKELY = 0.5
"""How likely it must be that a turn states a value."""
TEMPTING = (0, 8, 24)
"""The features by which a wrong span most often looks right. Training picks rivals by them."""
_OF_ANOTHER = 0.3
LONGEST = 12
"""Of a span, in tokens, unless an example's value is longer."""
_NEARNESS = 0.75
"""What each token's distance from a span leaves of its weight in the span's setting."""
_DETAIL, _PROBLEM = LABELS.index("detail"), LABELS.index("problem")
_VALUES = [LABELS.index(label) for label in VALUES if label != "problem"]
_PEOPLE = [LABELS.index(label) for label in PEOPLE]
_YES, _NO = STANCES.index("yes"), STANCES.index("no")

Weights = dict[str, Floats]


class Spans:
    """Some spans of one turn, with all that can be said of them without any examples."""

    def __init__(
        self, text: str, tokens: Sequence[Token], edges: Sequence[tuple[int, int]], encoder: Encoder
    ) -> None:
        """`edges` are the first and last token of each."""
        self.first, self.last = np.array(edges).T
        self.words = [text[tokens[a].start : tokens[b].end] for a, b in edges]
        self.pieces = [text[token.start : token.end].lower() for token in tokens]
        places = np.arange(len(tokens))
        distances = np.maximum(self.first[:, None] - places, places - self.last[:, None])
        self.inside = distances <= 0
        self._shares = (self.inside / self.inside.sum(axis=1, keepdims=True)).astype(np.float32)
        self.nearness = (_NEARNESS ** distances.clip(0) * ~self.inside).astype(np.float32)
        # The lower layers know more of the words, and the last one of what they mean.
        lower, upper = encoder.vectors(tokens), encoder.vectors(tokens, ALL_LAYERS)
        self.lower, self.upper = lower[1:-1], upper[1:-1]
        whole = np.broadcast_to(upper.mean(axis=0), (len(edges), WIDTH))
        setting = self.nearness @ self.lower + lower[0] / 4
        # One number is like another, but not what is said of it.
        self.parts = unit(
            np.stack([self.mean(self.lower), self.mean(self.upper), setting, whole], 1)
        )
        self.forms = np.array([_form(each) for each in self.words], np.float32)

    def mean(self, rows: NDArray[Any]) -> Floats:
        means: Floats = self._shares @ rows
        return means

    def around(self, row: Floats, edge: float) -> list[Floats]:
        """A figure of each token: its mean and least in each span, and at and beyond both ends."""
        padded = np.pad(row, 1, constant_values=edge)
        least = np.where(self.inside, row, np.inf).min(axis=1)
        ends = row[self.first], row[self.last], padded[self.first], padded[self.last + 2]
        return [self.mean(row), least, *ends]


class Vectors(NamedTuple):
    """Each has a row for each span."""

    plain: Floats
    whitened: Floats
    """Plays down the directions in which the values of one attribute differ the most."""
    profile: Floats
    """How like it is to each of the attributes that training had."""


def vectors_of(parts: Floats, weights: Weights) -> Vectors:
    centred, directions = parts.reshape(len(parts), -1) - weights["mean"], weights["directions"]
    whitened = unit(centred - (centred @ directions.T * weights["shares"]) @ directions)
    return Vectors(centred, whitened, whitened @ weights["attributes"].T)


def _form(words: str) -> list[float]:
    digits, size = sum(map(str.isdigit, words)), len(words.encode())
    signs = sum(not (each.isalnum() or each.isspace()) for each in words)
    return [np.log(size + 1), digits / size, bool(digits), not words.islower(), min(signs, 2)]


class Lesson(NamedTuple):
    attribute: str
    examples: Vectors
    counter_examples: Floats
    labels: Floats
    """What the heads take the examples' values for."""
    form: Floats
    value: Floats
    """From a word around a value to a word in one, in the lower and the upper layers."""
    name: Floats
    """What the attribute's name means."""
    name_words: Floats
    of_another: float
    """Whether the values are someone else's by nature, as a dog's breed is."""
    people: Floats
    """Who the examples speak of."""
    framing: frozenset[str]
    """The tokens that the examples have only around their values, such as "plan"."""
    longest: int


class Studied(NamedTuple):
    spans: Spans
    """Just the example's value."""
    scores: Scores


def studied(example: str, encoder: Encoder, heads: Heads) -> Studied | None:
    """None if the encoder can make nothing of its value."""
    before, value, after = match.groups() if (match := EXAMPLE.fullmatch(example)) else ("",) * 3
    text = before + value + after
    tokens = encoder.tokens(text)
    if not (rows := rows_of(tokens, len(before), len(before + value))):
        return None
    scores = heads.scores(encoder.vectors(tokens), shapes_of(text, tokens, from_user=True))
    return Studied(Spans(text, tokens, [(rows[0], rows[-1])], encoder), scores)


def lesson_of(
    attribute: str,
    examples: Sequence[Studied],
    against: Sequence[Studied],
    encoder: Encoder,
    weights: Weights,
) -> Lesson:
    spans = [each.spans for each in examples]
    inside = np.concatenate([each.inside[0] for each in spans])
    pieces = np.array([piece for each in spans for piece in each.pieces])
    states = np.concatenate([unit(np.stack([each.lower, each.upper], 1)) for each in spans])
    around = states[~inside].sum(axis=0) / max((~inside).sum(), 1)
    name = encoder.tokens(attribute.replace("_", " "))
    return Lesson(
        attribute,
        vectors_of(np.concatenate([each.parts for each in spans]), weights),
        np.array([vectors_of(each.spans.parts, weights).whitened[0] for each in against]),
        np.mean([each.spans.mean(each.scores.labels)[0] for each in examples], axis=0),
        np.mean([each.forms[0] for each in spans], axis=0),
        unit(states[inside].mean(axis=0) - around),
        unit(encoder.vectors(name, ALL_LAYERS).mean(axis=0)),
        unit(encoder.vectors(name)[1:-1]),
        float(np.mean([each.spans.mean(each.scores.flags)[0, 0] for each in examples])),
        np.concatenate([each.scores.labels[:, _PEOPLE] for each in examples]).max(axis=0),
        frozenset(pieces[~inside]) - frozenset(pieces[inside]),
        max(LONGEST, *(int(each.inside.sum()) for each in spans)),
    )


def short_spans(text: str, tokens: Sequence[Token], longest: int) -> list[tuple[int, int]]:
    """Those that part no word, have no punctuation at their ends, and keep to one sentence."""

    def is_cut(place: int) -> bool:
        return not is_within_a_word(text[max(place - 1, 0) : place + 1])

    words = [n for n, t in enumerate(tokens) if re.search(r"[\w$£€¥+%]", text[t.start : t.end])]
    starts = [n for n in words if is_cut(tokens[n].start)]
    ends = [n for n in words if is_cut(tokens[n].end)]
    return [
        (first, last)
        for first in starts
        for last in ends
        if 0 <= last - first < longest
        and not re.search(r"[\n!?。！？，、]", text[tokens[first].start : tokens[last].end])
    ]


def features_of(spans: Spans, vectors: Vectors, scores: Scores, lesson: Lesson) -> Floats:
    """A row for each span. The last four columns say whether it is asserted, and of whom."""
    usual = Vectors(*(each.mean(axis=0) for each in lesson.examples))
    examples, like = lesson.examples.whitened, vectors.whitened @ unit(usual.whitened)
    lower, upper = unit(spans.lower), unit(spans.upper)
    named, count = upper @ lesson.name, len(examples)
    name_words = (lower @ lesson.name_words.T).max(axis=1, initial=0)
    strangers = (scores.labels[:, _PEOPLE] * (1 - lesson.people)).max()
    marks = [n for n, piece in enumerate(spans.pieces) if piece[-1:] in ("?", "？")]
    framing = np.array([piece in lesson.framing for piece in spans.pieces], np.float32)
    telling = framing * np.array([len(piece.encode()) > 3 for piece in spans.pieces])
    values = scores.labels[:, _VALUES]
    like_labels = np.sqrt(values) @ np.sqrt(lesson.labels[_VALUES])
    later = spans.inside & (np.arange(len(lower)) > spans.first[:, None])
    stances, flags = spans.mean(scores.stances), spans.mean(scores.flags)
    columns = [
        like,
        (vectors.whitened @ examples.T).max(axis=1),
        *_by_part(vectors.whitened, usual.whitened),
        1 / count,
        (examples @ unit(usual.whitened)).mean() - count**-0.5,
        *spans.around(lower @ lesson.value[0], -0.2),
        *spans.around(upper @ lesson.value[1], -0.2),
        spans.mean(named),
        np.where(spans.inside, 0, named).max(axis=1),
        spans.mean(framing),
        (spans.nearness * telling).max(axis=1),
        *spans.around(_stretched(values.sum(axis=1)), 0),
        spans.mean(_stretched(scores.labels[:, _DETAIL])),
        spans.mean(scores.labels[:, _PROBLEM]),
        spans.mean(like_labels),
        spans.mean(values.sum(axis=1) - scores.labels[:, _DETAIL]),
        scores.begins[spans.first],
        (later * scores.begins).max(axis=1),
        spans.forms[:, 0] - lesson.form[0],
        *np.abs(spans.forms - lesson.form).T,
        *_by_part(vectors.plain, usual.plain),
        unit(vectors.profile) @ unit(usual.profile),
        # It may be more like some other attribute, which the examples are not like.
        (vectors.profile - usual.profile / np.linalg.norm(usual.whitened)).max(axis=1),
        vectors.profile.max(axis=1) - like,
        np.where(spans.inside, 0, name_words).max(axis=1),
        np.where(spans.inside, name_words, 0).max(axis=1),
        spans.parts[:, 3] @ lesson.name,
        spans.last < max(marks, default=-1),
        strangers,
        lesson.of_another,
        flags[:, 0] * min(2 * lesson.of_another, 1) * (1 - strangers),
        stances[:, _YES],
        1 - flags[:, 0],
        _stretched(1 - stances[:, _YES]),
        _stretched(flags[:, 0]),
    ]
    return np.stack(np.broadcast_arrays(*columns), axis=1, dtype=np.float32)


def _by_part(rows: Floats, usual: Floats) -> Floats:
    likeness: Floats = np.vecdot(*(unit(each.reshape(-1, 4, WIDTH)) for each in (rows, usual))).T
    return likeness


def _stretched(probabilities: Floats) -> Floats:
    """From 0 to 1, so that one in a hundred is told from one in a thousand."""
    stretched: Floats = 1 + np.log10(probabilities.clip(1e-4, 1)) / 4
    return stretched


def chosen(spans: Spans, features: Floats, weights: Weights) -> tuple[int, float]:
    """The likeliest span, and how likely it is that it or one that overlaps it is a value."""
    hidden = np.maximum(features @ weights["hidden"] + weights["bias"], 0)
    odds = np.exp((hidden @ weights["output"]).clip(-30, 30))
    best = int(odds.argmax())
    return best, float(odds[spans.inside @ spans.inside[best]].sum() / (1 + odds.sum()))


class Teacher:
    """Of one tenant's rules. Thread-safe."""

    def __init__(self, encoder: Encoder, heads: Heads, schema: Schema) -> None:
        def study(examples: Sequence[str]) -> list[Studied]:
            return [found for each in examples if (found := studied(each, encoder, heads))]

        self._encoder = encoder
        self._schema = schema
        self._lessons = [
            lesson_of(name, examples, study(rule.counter_examples), encoder, _weights())
            for name, rule in schema.attributes.items()
            if not rule.values and (examples := study(rule.examples))
        ]

    def marks(self, text: str, tokens: Sequence[Token], scores: Scores) -> Iterator[Mark]:
        """A match of a pattern or of a listed value is only judged, and so has `sure` 0."""
        start, end = tokens[0].start, tokens[-1].end
        for found in own_matches(text[start:end], self._schema):
            span = {"start": start + found.start, "end": start + found.end}
            if rows := rows_of(tokens, **span):
                judged = {"label": OWN + found.type, "sure": 0, "also": [], **span}
                yield mark_at(tokens, rows, scores).model_copy(update=judged)
        taken: list[Mark] = []
        for mark in sorted(self._found(text, tokens, scores), key=lambda each: -each.sure):
            if all(mark.end <= other.start or other.end <= mark.start for other in taken):
                taken.append(mark)
        yield from taken

    def _found(self, text: str, tokens: Sequence[Token], scores: Scores) -> Iterator[Mark]:
        longest = max((lesson.longest for lesson in self._lessons), default=0)
        if not (longest and (edges := short_spans(text, tokens, longest))):
            return
        spans = Spans(text, tokens, edges, self._encoder)
        vectors = vectors_of(spans.parts, _weights())
        denied = spans.mean(scores.stances)[:, _NO] >= OVERRULING
        for lesson in self._lessons:
            features = features_of(spans, vectors, scores, lesson)
            readings = {"yes": features}
            if denied.any():
                # What is denied is a value if it would be one were it asserted.
                readings["no"] = features.copy()
                readings["no"][:, -4:] = np.where(denied[:, None], (1, 1, 0.2, 0.2), (0, 0, 1, 1))
            for stance, reading in readings.items():
                best, sure = chosen(spans, reading, _weights())
                mark = mark_at(tokens, range(edges[best][0], edges[best][1] + 1), scores)
                start, end = trimmed(text, mark.start, mark.end, "detail")
                is_clear = start < end and not _is_countered(vectors.whitened[best], lesson)
                if sure >= LIKELY and mark.stance == stance and is_clear:
                    own = {"label": OWN + lesson.attribute, "sure": round(sure, 2), "also": []}
                    # The network has weighed whose it is, by whom the examples speak of.
                    other = 0 if lesson.of_another >= _OF_ANOTHER else mark.other
                    cut = {"start": start, "end": end, "other": other}
                    yield mark.model_copy(update=own | cut)


def _is_countered(vector: Floats, lesson: Lesson) -> bool:
    if not len(lesson.counter_examples):
        return False
    examples = lesson.examples.whitened
    like = max(unit(examples.mean(axis=0)) @ vector, (examples @ vector).max())
    return bool((lesson.counter_examples @ vector).max() >= like)


def rows_of(tokens: Sequence[Token], start: int, end: int) -> list[int]:
    return [n for n, token in enumerate(tokens) if token.start < end and start < token.end]


@cache
def _weights() -> Weights:
    with np.load(WEIGHTS) as stored:
        return {name: stored[name].astype(np.float32) for name in stored}
