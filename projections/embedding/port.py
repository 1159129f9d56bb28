"""What an embedding model must do."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.int8]
"""One row for each passage of a text. Only a row's direction has meaning."""


class Embedder(Protocol):
    """Thread-safe, and repeatable bit for bit. Calls block."""

    @property
    def name(self) -> str:
        """Changes whenever the vectors would, so that those of two models are never mixed."""

    @property
    def dimensions(self) -> int: ...

    def embed(self, text: str) -> Vectors:
        """Covers all of a long text. Gives no rows for a text that the model cannot read."""

    def embed_query(self, text: str) -> NDArray[np.float32] | None:
        """A unit vector, or None for a text that the model cannot read."""
