"""Runs the embedder off the event loop, and encodes its vectors for tables and other processes."""

import asyncio
import base64
import binascii
import hashlib
import os
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import orjson
from cachetools import LRUCache
from numpy.typing import NDArray

from afterlog.projections.embedding.built_in import BuiltInEmbedder
from afterlog.projections.embedding.embedder import (
    Embedder,
    Passages,
    Scope,
    Vectors,
    other_dimensions,
)
from afterlog.streams.concurrency import Threads

_RECENT_BYTES = 8 * 2**20
_TEXTS_PER_JOB = 16
_ONLY_ENGLISH = "all-minilm"
"""Part of its name on the hub and at endpoints. Any other model is trusted in every language."""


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


class EmbeddedQuery(NamedTuple):
    """The fields of the ranker's query that come from the model."""

    vector: NDArray[np.float32]
    scope: Scope | None
    english_model: bool


class Encoding(NamedTuple):
    """What a model made of a text, as it goes to another process."""

    kind: str
    text: str
    data: bytes


Known = Callable[[str, str], bytes | None]
"""Given a kind and a text, the data of an encoding, if another process has made it."""


def encoding_of(embedder: Embedder, text: str, vectors: Vectors) -> Encoding:
    return Encoding(embedder.name, text, len(vectors).to_bytes(2) + vectors.tobytes())


def _understood(embedder: Embedder, text: str) -> EmbeddedQuery | None:
    if isinstance(embedder, BuiltInEmbedder):
        found = embedder.understand(text)
        return EmbeddedQuery(*found, english_model=False) if found else None
    if (vector := embedder.embed_query(text)) is None:
        return None
    return EmbeddedQuery(vector, None, _ONLY_ENGLISH in embedder.label.lower())


def _kind_of_queries(embedder: Embedder) -> str:
    """Releases that run side by side may have other fields."""
    return " ".join((embedder.name, *EmbeddedQuery._fields, *Scope._fields))


def _packed(query: EmbeddedQuery) -> bytes:
    def plain(value: Any) -> object:
        if isinstance(value, np.ndarray):
            return {"floats": base64.b64encode(value.astype("<f4").tobytes()).decode()}
        return list(value)

    return orjson.dumps(query, plain)


def _unpacked(data: bytes) -> EmbeddedQuery:
    def restored(value: Any) -> Any:
        if isinstance(value, dict):
            return np.frombuffer(base64.b64decode(value["floats"]), "<f4").copy()
        return Scope(*map(restored, value)) if isinstance(value, list) else value

    return EmbeddedQuery(*map(restored, orjson.loads(data)))


class Vectorizer:
    def __init__(
        self,
        load: Callable[[], Embedder | None],
        is_wanted: bool = True,
        is_local: bool = True,
        known: Known = lambda kind, text: None,
    ) -> None:
        """The model is loaded when first needed."""
        self._load = load
        self.is_wanted = is_wanted
        self._is_local = is_local
        self._known = known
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

    async def understand(self, text: str) -> EmbeddedQuery | None:
        """A query's vector, with all else that the model can tell of it."""
        if (embedder := await self.embedder()) is None:
            return None
        if data := self._known(_kind_of_queries(embedder), text):
            return _unpacked(data)
        return await self._threads[True].run(lambda: _understood(embedder, text))

    async def encode_ahead(
        self, texts: Sequence[str], query: str | None
    ) -> tuple[list[Encoding], list[Encoding]]:
        """Of new turns, and of the one likely to be asked. A write waits for no endpoint."""
        if not (self.is_wanted and self._is_local and (embedder := await self.embedder())):
            return [], []

        def encode() -> tuple[list[Vectors], EmbeddedQuery | None]:
            return embedder.embed_all(texts), _understood(embedder, query) if query else None

        vectors, understood = await self._threads[True].run(encode)
        kind = _kind_of_queries(embedder)
        asked = [Encoding(kind, query, _packed(understood))] if query and understood else []
        return [encoding_of(embedder, *each) for each in zip(texts, vectors, strict=True)], asked

    def at_hand(self, embedder: Embedder, text: str) -> Vectors | None:
        """If this process or another has lately embedded the text."""
        if (vectors := self._recent.get((embedder.name, digest_of(text)))) is not None:
            return vectors
        data = self._known(embedder.name, text)
        if data is None:
            return None
        count = int.from_bytes(data[:2])
        return np.frombuffer(data[2:], np.int8).reshape(count, (len(data) - 2) // max(count, 1))

    async def embed(self, embedder: Embedder, texts: Sequence[str], urgent: bool) -> list[Vectors]:
        keys = {text: (embedder.name, digest_of(text)) for text in texts}
        found = {t: vectors for t in keys if (vectors := self.at_hand(embedder, t)) is not None}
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
