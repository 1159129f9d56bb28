"""A sentence-transformers model in ONNX form, with mean pooling, run in this process."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from afterlog.projections.embedding.passages import (
    MAX_PASSAGES,
    MAX_QUERY_PASSAGES,
    sentences,
    windows,
)
from afterlog.projections.embedding.port import Vectors, quantise, unit
from afterlog.projections.embedding.readable import is_multilingual, readable_part
from afterlog.projections.embedding.tokenizer import Tokenizer

_RECIPE = 2
"""Part of the name. Raise it when a change to this code would change the vectors."""


class OnnxEmbedder:
    """Runs one passage at a time on the calling thread, with the GIL released.

    A quantised model scales its activations over a whole batch, so in a batch a text's vector
    would depend on its neighbours.
    """

    def __init__(self, label: str, model_file: Path, tokenizer_file: Path) -> None:
        # Named by content, so a store keeps its vectors when the same files come from elsewhere.
        self.name = f"onnx-{fingerprint(model_file, tokenizer_file)}"
        self.label = label
        self._tokenizer = Tokenizer(tokenizer_file)
        self._multilingual = is_multilingual(self._tokenizer.vocabulary())
        self._opening, self._closing = self._tokenizer.markers
        self._session = open_session(model_file)
        self._inputs = [node.name for node in self._session.get_inputs()]
        self._outputs = [self._session.get_outputs()[0].name]
        self._dimensions = len(self._run([]))

    def embed_all(self, texts: Sequence[str]) -> list[Vectors]:
        return [self.embed(text) for text in texts]

    def embed(self, text: str) -> Vectors:
        parts = [self._passages(part, MAX_PASSAGES) for part in (text, *sentences(text))]
        return quantise(np.concatenate(parts))

    def embed_query(self, text: str) -> NDArray[np.float32] | None:
        passages = self._passages(text, MAX_QUERY_PASSAGES)
        return unit(passages.sum(axis=0)) if len(passages) else None

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One vector for each short text."""
        return np.array([self._passages(text, MAX_QUERY_PASSAGES).sum(axis=0) for text in texts])

    def _passages(self, text: str, most: int) -> NDArray[np.float32]:
        tokens = self._tokenizer.tokens(readable_part(text, multilingual=self._multilingual))
        vectors = [self._run(tokens[window]) for window in windows(len(tokens), most)]
        return np.array(vectors, np.float32).reshape(-1, self._dimensions)

    def _run(self, tokens: list[int]) -> NDArray[np.float32]:
        ids = np.array([[self._opening, *tokens, self._closing]], np.int64)
        known = {
            "input_ids": ids,
            "attention_mask": np.ones(ids.shape, np.int64),
            "token_type_ids": np.zeros(ids.shape, np.int64),
        }
        (states,) = self._session.run(self._outputs, {name: known[name] for name in self._inputs})
        pooled: NDArray[np.float32] = states[0].sum(axis=0)
        return pooled


def open_session(model: Path | bytes) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Read once, when the library loads.
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # Texts are short: callers get more from a thread each than from sharing a pool.
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def fingerprint(*files: Path) -> str:
    digest = hashlib.sha256(str(_RECIPE).encode())
    for file in files:
        with file.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()[:12]
