"""mem0 with `infer=False`, on its local Qdrant, with its keyword search and without spaCy."""

import os
from collections.abc import Hashable
from importlib.metadata import version
from types import SimpleNamespace

from benchmarks.speed.peers.system import DIMENSIONS, LIMIT, Message, Setup, spoken

_NEVER_CALLED = {"api_key": "none", "openai_base_url": "http://127.0.0.1:1/v1"}


class Peer:
    def __init__(self, setup: Setup) -> None:
        os.environ |= {"MEM0_TELEMETRY": "False", "MEM0_DIR": str(setup.folder)}
        from fastembed import SparseTextEmbedding
        from mem0 import Memory  # It reads those as it loads.
        from stop_words import get_stop_words

        self.version, self.reads = version("mem0ai"), {"search": self._search}
        qdrant = {"path": str(setup.folder / "qdrant"), "embedding_model_dims": DIMENSIONS}
        self._memory = Memory.from_config(
            {
                "vector_store": {"provider": "qdrant", "config": qdrant | {"on_disk": True}},
                "llm": {"provider": "openai", "config": _NEVER_CALLED},
                "embedder": {"provider": "openai", "config": _NEVER_CALLED},
            }
        )
        stop_words = set(get_stop_words("english"))
        # The model that mem0 would download is only lists of stop words. Should the download fail,
        # it would go on without keywords.
        self._memory.vector_store._bm25_encoder = SparseTextEmbedding(
            "Qdrant/bm25", specific_model_path=str(setup.folder), stopwords=stop_words
        )
        embed = setup.embedder()
        self._memory.embedding_model = SimpleNamespace(
            embed=lambda text, action=None: embed(text),
            embed_batch=lambda texts, action=None: list(map(embed, texts)),
        )

    def add(self, user: str, messages: list[Message]) -> list[Hashable]:
        said = [{"role": message["role"], "content": spoken(message)} for message in messages]
        return [each["id"] for each in self._memory.add(said, user_id=user, infer=False)["results"]]

    def close(self) -> None:
        self._memory.close()

    def _search(self, user: str, query: str, now: str) -> list[Hashable]:
        found = self._memory.search(query, top_k=LIMIT, filters={"user_id": user})
        return [each["id"] for each in found["results"]]
