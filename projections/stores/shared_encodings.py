"""Hands what a model made of a text from one of a fleet's processes to the others.

In the log, vectors would for ever take more room than their texts. So they wait in Redis, for the
minute in which the next read and the vector worker want them. Whoever misses one encodes the text.

Each is named and sealed by a keyed hash of its text, so only one who has the text can use it.
"""

import asyncio
import base64
import hashlib
from collections.abc import Collection, Coroutine, Sequence
from contextlib import suppress
from typing import Any

import orjson
from cachetools import LRUCache

from afterlog.errors import CorruptDataError, UnavailableError
from afterlog.projections.embedding.vectorizer import Encoding
from afterlog.projections.stores.shared_sets import SharedSets
from afterlog.streams.crypto import ciphers
from afterlog.streams.crypto.ciphers import StoreSecret

_SECONDS = 60
_BATCHES = 16
"""A subject's latest, each from one call."""
_BATCHES_FOR_A_READ = 8
_BATCH_BYTES = 32 * 1024
_HELD_BYTES = 8 * 2**20
_MOST_IN_HAND = 32


class SharedEncodings:
    def __init__(self, lists: SharedSets | None, secret: StoreSecret) -> None:
        """With no `lists`, as in an embedded store, it does nothing."""
        self._lists = lists
        self._secret = secret
        self._held: LRUCache[str, str] = LRUCache(_HELD_BYTES, lambda sealed: 200 + len(sealed))
        self._in_hand: dict[asyncio.Task[None], str] = {}
        """What is being encoded or shared in the background, with its subject's hash."""

    def known(self, kind: str, text: str) -> bytes | None:
        """Among what this process has fetched or shared."""
        if not self._held:
            return None
        name, key = self._name_and_key(kind, text)
        with suppress(KeyError, ValueError, CorruptDataError):
            return ciphers.decrypt(key, base64.b64decode(self._held[name]), b"")
        return None

    @property
    def has_room(self) -> bool:
        """For more work in the background. A write that finds none does its own."""
        return len(self._in_hand) < _MOST_IN_HAND

    async def fetch_for_a_read(self, subject_hash: str) -> None:
        """It also waits for those that this process is still making."""
        await self._fetch(
            {_of_texts(subject_hash): _BATCHES_FOR_A_READ, _of_query(subject_hash): 1}
        )
        if own := [task for task, whose in self._in_hand.items() if whose == subject_hash]:
            await asyncio.wait(own)

    async def fetch(self, subjects: Collection[str]) -> None:
        await self._fetch(dict.fromkeys(map(_of_texts, subjects), _BATCHES))

    async def share(
        self, subject_hash: str, texts: Sequence[Encoding], query: Sequence[Encoding] = ()
    ) -> None:
        """`query` is of the turn that the next read is likely to ask. It replaces the last."""
        if self._lists:
            lists = (_of_texts(subject_hash), texts, _BATCHES), (_of_query(subject_hash), query, 1)
            pushes = [(name, batch, n) for name, some, n in lists if (batch := self._sealed(some))]
            with suppress(UnavailableError):
                await self._lists.push(pushes, _SECONDS)

    def share_soon(self, subject_hash: str, texts: Sequence[Encoding]) -> None:
        """For a read, which has no need to wait."""
        if self._lists and texts:
            self.in_background(subject_hash, self.share(subject_hash, texts))

    def in_background(self, subject_hash: str, sharing: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(sharing)
        self._in_hand[task] = subject_hash
        task.add_done_callback(self._in_hand.pop)

    async def drop(self, subjects: Collection[str]) -> None:
        """With the master key, they could confirm a guess at an erased text."""
        if self._lists:
            await self._lists.delete([name(s) for s in subjects for name in (_of_texts, _of_query)])

    def forget(self) -> None:
        self._held.clear()

    def close(self) -> None:
        for task in self._in_hand:
            task.cancel()

    async def _fetch(self, counts: dict[str, int]) -> None:
        if self._lists:
            with suppress(UnavailableError):
                for batch in await self._lists.latest(counts):
                    self._held.update(orjson.loads(batch))

    def _sealed(self, encodings: Sequence[Encoding]) -> bytes:
        batch, room = {}, _BATCH_BYTES
        for kind, text, data in reversed(encodings):
            name, key = self._name_and_key(kind, text)
            if len(data) <= room:
                batch[name] = base64.b64encode(ciphers.encrypt(key, data, b"")).decode()
                room -= len(data)
        self._held.update(batch)
        return orjson.dumps(batch) if batch else b""

    def _name_and_key(self, kind: str, text: str) -> tuple[str, bytes]:
        given = f"{kind}\0{text}".encode(errors="surrogatepass")
        digest = hashlib.blake2b(given, key=self._secret.material, person=b"encoding").digest()
        return digest[-12:].hex(), digest[: ciphers.KEY_BYTES]


def _of_texts(subject_hash: str) -> str:
    return f"encodings:{{{subject_hash}}}:texts"


def _of_query(subject_hash: str) -> str:
    return f"encodings:{{{subject_hash}}}:query"
