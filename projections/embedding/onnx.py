"""A sentence-transformers model in ONNX form, with mean pooling, run in this process."""

import hashlib
import math
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from afterlog.projections.embedding.port import Vectors
from afterlog.projections.embedding.readable import is_multilingual, readable_part

PASSAGE_TOKENS = 126
"""With the two marker tokens, the length that the MiniLM models were trained on."""

MAX_PASSAGES = 64
"""Covers about 5,000 words in full. A longer text is sampled evenly, from its start to its end."""

MAX_QUERY_PASSAGES = 4

_OVERLAP_TOKENS = 16
_RECIPE = 1
"""Part of the name. Raise it when a change to this code would change the vectors."""


class OnnxEmbedder:
    """Runs one passage at a time on the calling thread, with the GIL released.

    A quantised model scales its activations over a whole batch, so in a batch a text's vector
    would depend on its neighbours.
    """

    def __init__(self, model_file: Path, tokenizer_file: Path) -> None:
        from tokenizers import Tokenizer

        # Named by content, so a store keeps its vectors when the same files come from elsewhere.
        self._name = f"onnx-{_fingerprint(model_file, tokenizer_file)}"
        self._tokenizer = Tokenizer.from_file(tokenizer_file).compile()
        self._multilingual = is_multilingual(self._tokenizer.get_vocab())
        self._opening, self._closing = self._tokenizer.encode("", padding=None).ids
        self._session = _open_session(model_file)
        self._inputs = [node.name for node in self._session.get_inputs()]
        self._outputs = [self._session.get_outputs()[0].name]
        self._dimensions = len(self._run([]))

    @property
    def name(self) -> str:
        return self._name

    @property
    def dimensions(self) -> int:
        return self._dimensions

    def embed(self, text: str) -> Vectors:
        passages = _passages(self._tokens(text), MAX_PASSAGES)
        vectors = np.empty((len(passages), self._dimensions), np.int8)
        for row, passage in enumerate(passages):
            vector = self._run(passage)
            vectors[row] = np.rint(vector * (127 / np.abs(vector).max()))
        return vectors

    def embed_query(self, text: str) -> NDArray[np.float32] | None:
        passages = _passages(self._tokens(text), MAX_QUERY_PASSAGES)
        if not passages:
            return None
        vector: NDArray[np.float32] = np.add.reduce([self._run(passage) for passage in passages])
        vector /= np.linalg.norm(vector)
        return vector

    def _tokens(self, text: str) -> list[int]:
        readable = readable_part(text, multilingual=self._multilingual)
        if not readable:
            return []
        encoding = self._tokenizer.encode(
            readable.encode(errors="ignore").decode(),  # The tokenizer refuses lone surrogates.
            add_special_tokens=False,
            encode_special_tokens=True,  # "[SEP]" in a message is only text.
            padding=None,
            truncation=None,
        )
        return list(encoding.ids)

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


def _passages(tokens: list[int], most: int) -> list[list[int]]:
    """Overlapping windows of one length, so that no vector stands for a few leftover words."""
    if len(tokens) <= PASSAGE_TOKENS:
        return [tokens] if tokens else []
    fresh = len(tokens) - _OVERLAP_TOKENS
    count = min(most, math.ceil(fresh / (PASSAGE_TOKENS - _OVERLAP_TOKENS)))
    length = min(PASSAGE_TOKENS, math.ceil(fresh / count) + _OVERLAP_TOKENS)
    starts = (step * (len(tokens) - length) // (count - 1) for step in range(count))
    return [tokens[start : start + length] for start in starts]


def _open_session(model_file: Path) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Read once, when the library loads.
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # Texts are short: callers get more from a thread each than from sharing a pool.
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model_file, options, providers=["CPUExecutionProvider"])


def _fingerprint(*files: Path) -> str:
    digest = hashlib.sha256(str(_RECIPE).encode())
    for file in files:
        with file.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()[:12]
