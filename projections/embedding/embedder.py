"""What an embedding model must do, which texts it can read, and how long ones are cut."""

import math
import re
import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from afterlog.errors import ConfigurationError

Vectors = NDArray[np.int8]
"""One row for each passage of a text. Only a row's direction has meaning."""


MAX_PASSAGES = 64
"""Covers about 5,000 words in full. A longer text is sampled evenly, from its start to its end."""

MAX_QUERY_PASSAGES = 4

_TOKENS = 126
"""With the two marker tokens, the length that the MiniLM models were trained on."""

_OVERLAP = 16
_ROUGH_TOKEN = re.compile(r" ?(?:[A-Za-z\u00c0-\u052f]{1,6}|\d{1,2}|\S)")

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")
_SHORTEST_SENTENCE = 12
_LONGEST_TURN = 160

_LATIN = "A-Za-z\u00c0-\u024f\u1e00-\u1eff"
_LATIN_WORD = re.compile(f"[{_LATIN}]{{2,}}")
OTHER_LETTERS = re.compile(rf"[^\W\d_{_LATIN}]+")

# English BERT has about 1,400 such entries, all single letters. Chinese BERT has ten times more.
_MULTILINGUAL_ENTRIES = 5000
_LETTERS_IN_A_WORD = 2
_WORDS_THAT_STAND_ALONE = 30

_RECENT_BYTES = 8 * 2**20


class Passages(NamedTuple):
    """The vectors of several texts, one text after another."""

    vectors: Vectors
    counts: Sequence[int]
    """How many of them each text has."""


class Scope(NamedTuple):
    """What the built-in embedder can tell of a query."""

    personal: float
    """The chance that it asks about the user's own life, or for advice that should go by that."""
    general: float
    """The chance that it asks for general knowledge or a company's terms."""
    english: bool
    answer: NDArray[np.float32]
    """Where its answer would lie, were it personal. "Any pets?" is answered by talk of a dog."""
    asides: NDArray[np.float32]
    """With a constant at its end, gives the log odds that a unit vector is of a personal remark."""


class Embedder(Protocol):
    """Thread-safe. Calls block, and raise `UnavailableError` while an endpoint is down."""

    @property
    def name(self) -> str:
        """Changes whenever the vectors would, so that those of two models are never mixed."""

    @property
    def label(self) -> str:
        """What people call the model."""

    def embed_all(self, texts: Sequence[str]) -> list[Vectors]:
        """Covers all of a long text. Gives no rows for a text that the model cannot read."""

    def embed_query(self, text: str) -> NDArray[np.float32] | None:
        """A unit vector, or None for a text that the model cannot read."""


class _RecentPasses:
    """What the local models last gave, so that a turn is not encoded for each of its uses.

    It is read for facts, embedded, and often asked as a query, all within a second or so.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._outputs: LRUCache[Hashable, NDArray[np.float32]] = LRUCache(
            _RECENT_BYTES, lambda output: 1000 + output.nbytes
        )

    def get(self, key: Hashable, run: Callable[[], NDArray[np.float32]]) -> NDArray[np.float32]:
        with self._lock:
            output = self._outputs.get(key)
        if output is None:
            output = run()
            with self._lock:
                self._outputs[key] = output
        return output

    def forget(self) -> None:
        """The keys spell out texts, so an erasure has to call this."""
        with self._lock:
            self._outputs.clear()


recent_passes = _RecentPasses()


def other_dimensions() -> ConfigurationError:
    return ConfigurationError(
        "The embedder's vectors have other dimensions than those stored under its name. "
        "If an endpoint has changed its model, give the new one a new name."
    )


def quantise(vectors: NDArray[np.float32]) -> Vectors:
    peaks = np.abs(vectors).max(axis=1, keepdims=True, initial=1e-12)
    whole: Vectors = np.rint(vectors * (127 / peaks)).astype(np.int8)
    return whole


def unit(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    lengths = np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    scaled: NDArray[np.float32] = vectors / lengths
    return scaled


def windows(tokens: int, most: int) -> list[slice]:
    """They overlap and have one length, so that no vector stands for a few leftover words."""
    if tokens <= _TOKENS:
        return [slice(0, tokens)] if tokens else []
    fresh = tokens - _OVERLAP
    count = min(most, math.ceil(fresh / (_TOKENS - _OVERLAP)))
    length = min(_TOKENS, math.ceil(fresh / count) + _OVERLAP)
    starts = (step * (tokens - length) // (count - 1) for step in range(count))
    return [slice(start, start + length) for start in starts]


def text_passages(text: str, most: int) -> list[str]:
    """For a model whose tokenizer is out of reach."""
    tokens = _ROUGH_TOKEN.findall(" ".join(text.split()))
    return ["".join(tokens[window]).strip() for window in windows(len(tokens), most)]


def sentences(text: str) -> list[str]:
    """Those of a chat turn that has several. A short one is joined to its neighbour.

    People drop facts in asides ("By the way, I moved"), which the vector of a whole turn drowns.
    """
    if len(text) > 10 * _LONGEST_TURN or _size(text) > _LONGEST_TURN:
        return []
    found = [""]
    for sentence in _SENTENCE_END.split(text):
        if _size(found[-1]) >= _SHORTEST_SENTENCE:
            found.append("")
        found[-1] = f"{found[-1]} {sentence}".strip()
    if _size(found[-1]) < _SHORTEST_SENTENCE:
        found[-2:] = [" ".join(found[-2:]).strip()]
    return found if len(found) > 1 else []


def _size(text: str) -> int:
    return len(_ROUGH_TOKEN.findall(text))


def is_multilingual(vocabulary: Iterable[str]) -> bool:
    foreign = sum(1 for entry in vocabulary if not entry.isascii() and OTHER_LETTERS.search(entry))
    return foreign >= _MULTILINGUAL_ENTRIES


def readable_part(text: str, *, multilingual: bool) -> str:
    """Empty if there are no words, or too few that the model knows to carry the meaning.

    An English model maps all Chinese to nearly the same vector, so that is left to keywords.
    """
    text = text.encode(errors="ignore").decode()  # Tokenizers and JSON refuse lone surrogates.
    if multilingual or text.isascii():
        return text if _LATIN_WORD.search(text) or OTHER_LETTERS.search(text) else ""
    words = len(_LATIN_WORD.findall(text))
    foreign_words = sum(map(len, OTHER_LETTERS.findall(text))) / _LETTERS_IN_A_WORD
    if words == 0 or words < min(foreign_words, _WORDS_THAT_STAND_ALONE):
        return ""
    return OTHER_LETTERS.sub(" ", text)
