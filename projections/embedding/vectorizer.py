"""Runs an embedder off the event loop, for the vector projection and for reads alike."""

import asyncio
import base64
import hashlib
import os
from collections.abc import Callable, Sequence

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from afterlog.projections.embedding.port import Embedder, Vectors
from afterlog.streams.threads import Threads

_RECENT_BYTES = 8 * 1024 * 1024
_TEXTS_PER_JOB = 8


def digest_of(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()


def encode_vectors(vectors: Vectors) -> str:
    return base64.b64encode(vectors.tobytes()).decode()


def decode_vectors(text: str, dimensions: int) -> Vectors:
    return np.frombuffer(base64.b64decode(text), dtype=np.int8).reshape(-1, dimensions)


class Vectorizer:
    def __init__(self, load: Callable[[], Embedder | None]) -> None:
        """The model is loaded when first needed."""
        self._load = load
        self._loading: asyncio.Future[Embedder | None] | None = None
        # Reads have threads of their own, so that they never queue behind an import.
        self._threads = {
            urgent: Threads("embedder", min(os.cpu_count() or 1, 4)) for urgent in (True, False)
        }
        # A new message is usually embedded for a read first, and for the table a second later.
        self._recent: LRUCache[str, Vectors] = LRUCache(_RECENT_BYTES, lambda v: 200 + v.nbytes)

    async def embedder(self) -> Embedder | None:
        if self._loading is None:
            self._loading = self._threads[False].run(self._load)
        return await asyncio.shield(self._loading)

    async def embed_query(self, text: str) -> NDArray[np.float32] | None:
        embedder = await self.embedder()
        if embedder is None:
            return None
        return await self._threads[True].run(lambda: embedder.embed_query(text))

    async def embed(self, embedder: Embedder, texts: Sequence[str], urgent: bool) -> list[Vectors]:
        found = {text: v for text in texts if (v := self._recent.get(digest_of(text))) is not None}
        new = list(dict.fromkeys(text for text in texts if text not in found))

        async def embed_some(some: list[str]) -> None:
            results = await self._threads[urgent].run(lambda: [embedder.embed(t) for t in some])
            for text, vectors in zip(some, results, strict=True):
                found[text] = self._recent[digest_of(text)] = vectors

        starts = range(0, len(new), _TEXTS_PER_JOB)
        await asyncio.gather(*(embed_some(new[i : i + _TEXTS_PER_JOB]) for i in starts))
        return [found[text] for text in texts]

    def close(self) -> None:
        for threads in self._threads.values():
            threads.close()
