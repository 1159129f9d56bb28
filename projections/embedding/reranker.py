"""A cross-encoder, which reads a query and a text together and says whether the one answers."""

import asyncio
import importlib
import logging
from collections.abc import Mapping
from typing import Any

from afterlog.projections.embedding.embedder import (
    MAX_QUERY_PASSAGES,
    is_multilingual,
    readable_part,
    text_passages,
)
from afterlog.projections.embedding.loading import first_line
from afterlog.projections.embedding.local_models import load_model
from afterlog.streams.concurrency import Threads

_PASSAGES = 8
"""Each passage costs a run of the model. A longer text is sampled evenly."""

_log = logging.getLogger("afterlog")


class Reranker:
    """The model is loaded when first needed. If it cannot be, there is one warning."""

    def __init__(self, model: str) -> None:
        self._model = model
        self._thread = Threads("reranker")
        self._loading: asyncio.Future[CrossEncoder | None] | None = None

    async def judge(self, query: str, texts: Mapping[int, str]) -> dict[int, float]:
        """The log odds of each text, leaving out those that the model cannot read."""
        if self._loading is None:
            self._loading = self._thread.run(self._load)
        encoder = await asyncio.shield(self._loading)
        return await self._thread.run(lambda: encoder.judge(query, texts)) if encoder else {}

    def close(self) -> None:
        self._thread.close()

    def _load(self) -> "CrossEncoder | None":
        try:
            return CrossEncoder(load_model("CrossEncoder", self._model))
        except Exception as error:  # noqa: BLE001 - the libraries' errors share no narrower base.
            message = "The reranker %r could not be loaded (%s), so search goes on without it."
            _log.warning(message, self._model, first_line(error))
            return None


class CrossEncoder:
    def __init__(self, model: Any) -> None:
        self._model = model
        # Otherwise some models give chances, and not log odds.
        self._model.activation_fn = importlib.import_module("torch.nn").Identity()
        self._multilingual = is_multilingual(model.tokenizer.get_vocab())

    def judge(self, query: str, texts: Mapping[int, str]) -> dict[int, float]:
        """A text is as good as its best passage."""
        asked = self._passages(query, MAX_QUERY_PASSAGES)
        cut = [(key, one) for key, text in texts.items() for one in self._passages(text, _PASSAGES)]
        if not asked or not cut:
            return {}
        pairs = [(asked[-1], passage) for _, passage in cut]
        odds = self._model.predict(pairs, show_progress_bar=False)
        best: dict[int, float] = {}
        for (key, _), value in zip(cut, odds.tolist(), strict=True):
            best[key] = max(value, best.get(key, value))
        return best

    def _passages(self, text: str, most: int) -> list[str]:
        return text_passages(readable_part(text, multilingual=self._multilingual), most)
