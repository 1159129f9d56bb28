"""The default embedder: an English model and a multilingual one, with one space of vectors.

English goes to the English model, which is the better at it and costs half as much. All else goes
to the reader's encoder, whose vectors are centred and rotated into the English model's space. So
each text is encoded once, and a query in any language finds a text in any other.
`python -m training.recall` makes the weights.
"""

import hashlib
import re
from collections.abc import Sequence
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
        if self.is_english(text):
            return self.english.embed_query(text)
        passages = self.passages(text, MAX_QUERY_PASSAGES)
        return unit(passages.sum(axis=0)) if len(passages) else None

    def scope_of(self, text: str, query: Floats) -> Scope:
        odds = np.exp(np.vecdot(self._heads["scopes"], self.features(text, query)))
        personal, general, _ = (odds / odds.sum()).tolist()
        answer = query + np.vecdot(self._heads["answers"], np.append(query, np.float32(1)))
        return Scope(personal, general, self.is_english(text), answer, self._heads["asides"])

    def features(self, text: str, query: Floats) -> Floats:
        return np.concatenate([query, self._encoder.wording(_SURROGATES.sub("", text))])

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


def pooled(encoder: Encoder, text: str, most: int) -> Floats:
    """The encoder's own unit vector for each of at most so many passages."""
    tokens = encoder.tokens(readable_part(text, multilingual=True))
    states = (encoder.vectors(tokens[window], ALL_LAYERS) for window in windows(len(tokens), most))
    return unit(np.array([rows.mean(axis=0) for rows in states], np.float32).reshape(-1, WIDTH))
