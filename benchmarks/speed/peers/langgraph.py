"""LangGraph's `SqliteStore` with a vector index. A user's messages go in as one batch."""

from collections.abc import Hashable
from contextlib import ExitStack
from importlib.metadata import version

from langgraph.store.base import PutOp
from langgraph.store.sqlite import SqliteStore

from benchmarks.speed.peers.system import DIMENSIONS, LIMIT, Message, Setup, spoken


class Peer:
    def __init__(self, setup: Setup) -> None:
        self.version, self.reads = version("langgraph-checkpoint-sqlite"), {"search": self._search}
        embed, self._open = setup.embedder(), ExitStack()
        index = {
            "dims": DIMENSIONS,
            "embed": lambda texts: list(map(embed, texts)),
            "text_fields": ["text"],  # It ignores `fields`, and would embed the whole JSON.
        }
        file = str(setup.folder / "store.sqlite")
        self._store = self._open.enter_context(SqliteStore.from_conn_string(file, index=index))
        self._store.setup()

    def add(self, user: str, messages: list[Message]) -> list[Hashable]:
        self._store.batch([PutOp((user,), m["id"], {"text": spoken(m)}) for m in messages])
        return [message["id"] for message in messages]

    def close(self) -> None:
        self._open.close()

    def _search(self, user: str, query: str, now: str) -> list[Hashable]:
        return [item.key for item in self._store.search((user,), query=query, limit=LIMIT)]
