"""The default embedder: an English model and a multilingual one, with one space of vectors.

English goes to the English model, which is the better at it and costs half as much. All else goes
to the reader's encoder, whose vectors are centred and rotated into the English model's space. So
each text is encoded once, and a query in any language finds a text in any other.
`python -m training.recall` makes the weights.
"""

import hashlib
import re
import zlib
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from afterlog.projections.embedding.embedder import (
    MAX_PASSAGES,
    MAX_QUERY_PASSAGES,
    OTHER_LETTERS,
    Scope,
    Vectors,
    quantise,
    readable_part,
    sentences,
    unit,
    windows,
)
from afterlog.projections.embedding.encoder import ALL_LAYERS, WIDTH, Encoder, Floats
from afterlog.projections.embedding.hub import DEFAULT_MODEL
from afterlog.projections.embedding.local_models import OnnxEmbedder
from afterlog.projections.text.languages import language_of, words_in

WEIGHTS = Path(__file__).with_name("built_in.npz")
SCOPES = ("personal", "general", "other")

_RECIPE = 1
"""Part of the name. Raise it when a change to this code would change the vectors."""
_TELLING = 2000
"""So many characters show whether a text is English."""
_OTHER_SCRIPT = 0.03
_MORE_TOKENS = 1.15
_SURROGATES = re.compile("[\ud800-\udfff]")
_ENGLISH_WORD = re.compile("[a-z]+")
_BUCKETS, _LAST_WORDS = 2048, 60


class BuiltInEmbedder:
    def __init__(self, english: OnnxEmbedder, encoder: Encoder, weights: Path = WEIGHTS) -> None:
        self.english = english
        self._encoder = encoder
        with np.load(weights) as stored:
            held: dict[str, Floats] = {name: stored[name].astype(np.float32) for name in stored}
        self._centre, self._rotation = held.pop("centre"), held.pop("rotation")
        self._heads = held
        digest = hashlib.sha256(f"{_RECIPE} {english.name}".encode() + encoder.fingerprint)
        digest.update(self._centre.tobytes() + self._rotation.tobytes())
        self.name = f"{DEFAULT_MODEL}-{digest.hexdigest()[:12]}"
        self.label = DEFAULT_MODEL

    def embed_all(self, texts: Sequence[str]) -> list[Vectors]:
        return [self.embed(text) for text in texts]

    def embed(self, text: str) -> Vectors:
        if self.is_english(text):
            return self.english.embed(text)
        parts = [self.passages(part, MAX_PASSAGES) for part in (text, *sentences(text))]
        return quantise(np.concatenate(parts))

    def embed_query(self, text: str) -> Floats | None:
        return self._vector(text, self.is_english(text))

    def understand(self, text: str) -> tuple[Floats, Scope] | None:
        """A query's vector and its scope."""
        vector = self._vector(text, english := self.is_english(text))
        return None if vector is None else (vector, self._scope(text, vector, english))

    def _vector(self, text: str, english: bool) -> Floats | None:
        if english:
            return self.english.embed_query(text)
        passages = self.passages(text, MAX_QUERY_PASSAGES)
        return unit(passages.sum(axis=0)) if len(passages) else None

    def _scope(self, text: str, query: Floats, english: bool) -> Scope:
        head = self._heads["english_scopes" if english else "scopes"]
        odds = np.exp(np.vecdot(head, self.features(text, query, english)))
        personal, general, _ = (odds / odds.sum()).tolist()
        answer = query + np.vecdot(self._heads["answers"], np.append(query, np.float32(1)))
        return Scope(personal, general, english, answer, self._heads["asides"])

    def features(self, text: str, query: Floats, english: bool) -> Floats:
        """What a query is about and how it is put, with no further pass of either model."""
        wording = _hashed(text) if english else self._encoder.wording(_SURROGATES.sub("", text))
        return np.concatenate([query, wording])

    def is_english(self, text: str) -> bool:
        """In doubt it is not, since the other model reads English too.

        Of any language in Latin letters, the English vocabulary makes more tokens than the other.
        """
        text = _SURROGATES.sub("", text[:_TELLING])
        others = 0 if text.isascii() else sum(map(len, OTHER_LETTERS.findall(text)))
        if others > _OTHER_SCRIPT * len(text) or (shown := language_of(text)).languages:
            return False
        words = " ".join(words_in(text))
        allowed = _MORE_TOKENS * self._encoder.count(words) + shown.other
        return not shown.hinted and len(self.english.tokenizer.tokens(words)) <= allowed

    def passages(self, text: str, most: int) -> Floats:
        """By the multilingual encoder, whatever the language."""
        # vecdot takes short dot products. A matrix product may wake BLAS's threads.
        centred = pooled(self._encoder, text, most) - self._centre
        return unit(np.vecdot(centred[:, None], self._rotation))


def _hashed(text: str) -> Floats:
    """A bag of the last words and their pairs, and then a constant."""
    words = _ENGLISH_WORD.findall(text[-_TELLING:].lower())[-_LAST_WORDS:]
    grams = {*words, *map(" ".join, pairwise(["^", *words]))}
    bag = np.zeros(_BUCKETS + 1, np.float32)
    bag[[zlib.crc32(gram.encode()) % _BUCKETS for gram in grams]] = 1.5 / max(len(grams), 1) ** 0.5
    bag[-1] = 1
    return bag


def pooled(encoder: Encoder, text: str, most: int) -> Floats:
    """The encoder's own unit vector for each of at most so many passages."""
    tokens = encoder.tokens(readable_part(text, multilingual=True))
    states = (encoder.vectors(tokens[window], ALL_LAYERS) for window in windows(len(tokens), most))
    return unit(np.array([rows.mean(axis=0) for rows in states], np.float32).reshape(-1, WIDTH))
