"""What an embedding model must do."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from afterlog.streams.errors import ConfigurationError

Vectors = NDArray[np.int8]
"""One row for each passage of a text. Only a row's direction has meaning."""


class Passages(NamedTuple):
    """The vectors of several texts, one text after another."""

    vectors: Vectors
    counts: Sequence[int]
    """How many of them each text has."""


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
