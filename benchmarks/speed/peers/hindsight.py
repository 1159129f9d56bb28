"""Hindsight's engine in its chunks mode, on PostgreSQL, without its reranker and its graph.

It is called in process, which spares it the HTTP that its users would pay for. Of six ways
to search without the reranker, this one recalled most on the first LoCoMo conversation: 0.66,
against 0.51 for rank fusion, and 0.35 for that with the graph.
"""

import asyncio
import os
from collections.abc import Hashable
from datetime import datetime
from importlib.metadata import version
from typing import Any

from benchmarks.speed.peers.system import DIMENSIONS, LIMIT, Message, Setup, spoken

_SETTINGS = {
    "HINDSIGHT_API_LLM_PROVIDER": "none",
    "HINDSIGHT_API_RERANKER_PROVIDER": "rrf",
    "HINDSIGHT_API_OTEL_TRACES_ENABLED": "false",
    "HINDSIGHT_API_ENABLE_GRAPH_RETRIEVAL": "false",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
}


class Peer:
    def __init__(self, setup: Setup) -> None:
        os.environ |= _SETTINGS | {"HINDSIGHT_API_DATABASE_URL": setup.database_url}
        from hindsight_api import MemoryEngine, RequestContext  # It reads those as it loads.
        from hindsight_api.engine.task_backend import SyncTaskBackend

        self.version, self.reads = version("hindsight-api-slim"), {"search": self._search}
        self._run, self._context = asyncio.new_event_loop().run_until_complete, RequestContext()
        self._engine = MemoryEngine(embeddings=_embeddings(setup), task_backend=SyncTaskBackend())
        self._run(self._engine.initialize())

    def add(self, user: str, messages: list[Message]) -> list[Hashable]:
        contents = [
            {"content": spoken(message), "event_date": datetime.fromisoformat(message["at"])}
            for message in messages
        ]
        self._run(self._engine.retain_batch_async(user, contents, request_context=self._context))
        return [each["content"].strip() for each in contents]

    def close(self) -> None:
        self._run(self._engine.close())

    def _search(self, user: str, query: str, now: str) -> list[Hashable]:
        asked = {"question_date": datetime.fromisoformat(now), "request_context": self._context}
        found = self._run(self._engine.recall_async(user, query, reranking="interleave", **asked))
        return [fact.text.strip() for fact in found.results[:LIMIT]]


def _embeddings(setup: Setup) -> Any:
    from hindsight_api.engine.embeddings import Embeddings

    embed = setup.embedder()

    class Shared(Embeddings):
        provider_name, dimension = "shared", DIMENSIONS

        async def initialize(self) -> None:
            """The model is loaded already."""

        async def encode(self, texts: list[str]) -> list[list[float]]:
            return list(map(embed, texts))

    return Shared()
