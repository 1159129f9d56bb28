"""Afterlog, embedded, through `Memory` with default settings. Also the floor under a read."""

import os
import sqlite3
from collections.abc import Hashable
from functools import partial
from importlib.metadata import version

from afterlog import Memory
from afterlog.projections.embedding.embedder import recent_passes
from afterlog.projections.embedding.loading import load_embedder
from benchmarks.speed.peers.system import LIMIT, Message, Setup


class Peer:
    def __init__(self, setup: Setup) -> None:
        self.version = version("afterlog")
        self._memory, self._embedder = Memory(setup.folder / "store"), load_embedder()
        self._floor = sqlite3.connect(setup.folder / "floor.sqlite", isolation_level=None)
        self._floor.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE log (v)"
        )
        self.reads = {
            "search": partial(self._search, record=True),
            "unrecorded": partial(self._search, record=False),
            "context": self._context,
            "floor": self._embed_and_commit,
        }

    def add(self, user: str, messages: list[Message]) -> list[Hashable]:
        added = self._memory.add(messages, user=user)
        self._memory.sync()
        return list(added.ids)

    def close(self) -> None:
        self._memory.close()

    def _search(self, user: str, query: str, now: str, record: bool) -> list[Hashable]:
        recent_passes.forget()  # Each way of reading is asked the same queries.
        hits = self._memory.search(
            query, user=user, kinds=["message"], limit=LIMIT, now=now, record=record
        )
        if hits.warnings or hits.stale:
            raise RuntimeError(f"The search was not a whole one: {hits.warnings}")
        return [hit.id for hit in hits]

    def _context(self, user: str, query: str, now: str) -> list[Hashable]:
        recent_passes.forget()
        return [item.id for item in self._memory.context(query, user=user, now=now).items]

    def _embed_and_commit(self, user: str, query: str, now: str) -> list[Hashable]:
        recent_passes.forget()
        self._embedder.embed_query(query)
        self._floor.execute("INSERT INTO log VALUES (?)", (os.urandom(2000),))
        return []
