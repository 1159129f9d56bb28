"""Runs an embedder off the event loop, for the vector projection and for reads alike."""

import asyncio
import base64
import binascii
import hashlib
import os
from collections.abc import Callable, Iterable, Sequence
from itertools import chain

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from afterlog.projections.embedding.port import Embedder, Passages, Vectors, other_dimensions
from afterlog.streams.threads import Threads

_RECENT_BYTES = 8 * 1024 * 1024
_TEXTS_PER_JOB = 16


def digest_of(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()


def encode_vectors(vectors: Vectors) -> str:
    return " ".join(base64.b64encode(passage.tobytes()).decode() for passage in vectors)


def decode_vectors(texts: Iterable[str]) -> Passages:
    split = [text.split(" ") if text else [] for text in texts]
    passages = list(map(binascii.a2b_base64, chain.from_iterable(split)))
    if len(set(map(len, passages))) > 1:
        raise other_dimensions()
    shape = len(passages), len(passages[0]) if passages else 0
    vectors = np.frombuffer(b"".join(passages), np.int8).reshape(shape)
    return Passages(vectors, list(map(len, split)))


class Vectorizer:
    def __init__(self, load: Callable[[], Embedder | None]) -> None:
        """The model is loaded when first needed."""
        self._load = load
        self._loading: asyncio.Future[Embedder | None] | None = None
        # Reads have threads of their own, so that they never queue behind an import.
        self._threads = {
            urgent: Threads("embedder", min(os.cpu_count() or 1, 4), background=not urgent)
            for urgent in (True, False)
        }
        # A new message is usually embedded for a read first, and for the table a second later.
        self._recent: LRUCache[tuple[str, str], Vectors] = LRUCache(
            _RECENT_BYTES, lambda vectors: 200 + vectors.nbytes
        )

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
        keys = {text: (embedder.name, digest_of(text)) for text in texts}
        found = {text: self._recent[key] for text, key in keys.items() if key in self._recent}
        new = [text for text in keys if text not in found]

        async def embed_some(some: list[str]) -> None:
            results = await self._threads[urgent].run(lambda: embedder.embed_all(some))
            for text, vectors in zip(some, results, strict=True):
                found[text] = self._recent[keys[text]] = vectors

        starts = range(0, len(new), _TEXTS_PER_JOB)
        jobs = [asyncio.create_task(embed_some(new[i : i + _TEXTS_PER_JOB])) for i in starts]
        try:
            await asyncio.gather(*jobs)
        finally:
            for job in jobs:  # After one failure, the rest need not try an endpoint that is down.
                job.cancel()
        return [found[text] for text in texts]

    def forget_recent(self) -> None:
        self._recent.clear()

    def close(self) -> None:
        for threads in self._threads.values():
            threads.close()
