"""Embedding models that run in this process: in ONNX form, or through sentence-transformers."""

import hashlib
import importlib
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from afterlog.projections.embedding import hub
from afterlog.projections.embedding.calibration import CalibratedEmbedder
from afterlog.projections.embedding.embedder import (
    MAX_PASSAGES,
    MAX_QUERY_PASSAGES,
    Embedder,
    Vectors,
    is_multilingual,
    quantise,
    readable_part,
    recent_passes,
    sentences,
    unit,
    windows,
)

CONFIG_FILE = "config.json"
_WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")

_RECIPE = 2
"""Part of a model's name. Raise it when a change to this code would change the vectors."""


class Tokenizer:
    """Neither pads nor truncates, and takes "[SEP]" in a message for mere text.

    It hides the change of interface in version 1 of the library, beside which
    sentence-transformers cannot be installed.
    """

    def __init__(self, file: Path) -> None:
        import tokenizers

        loaded = tokenizers.Tokenizer.from_file(str(file))
        self._options: dict[str, Any] = {}
        if hasattr(loaded, "compile"):
            loaded = loaded.compile()
            self._options = {"encode_special_tokens": True, "padding": None, "truncation": None}
        else:
            loaded.no_padding()
            loaded.no_truncation()
            loaded.encode_special_tokens = True
        self._loaded = loaded
        self.markers: list[int] = list(loaded.encode("", **self._options).ids)
        """The tokens that open and close a passage."""

    def vocabulary(self) -> Iterable[str]:
        return list(self._loaded.get_vocab())

    def tokens(self, text: str) -> list[int]:
        return list(self._loaded.encode(text, add_special_tokens=False, **self._options).ids)


class OnnxEmbedder:
    """Runs one passage at a time on the calling thread, with the GIL released.

    A quantised model scales its activations over a whole batch, so in a batch a text's vector
    would depend on its neighbours.
    """

    def __init__(self, label: str, model_file: Path, tokenizer_file: Path) -> None:
        # Named by content, so a store keeps its vectors when the same files come from elsewhere.
        self.name = f"onnx-{fingerprint(model_file, tokenizer_file)}"
        self.label = label
        self.tokenizer = Tokenizer(tokenizer_file)
        self._multilingual = is_multilingual(self.tokenizer.vocabulary())
        self._opening, self._closing = self.tokenizer.markers
        self._session = open_session(model_file)
        self._inputs = [node.name for node in self._session.get_inputs()]
        self._outputs = [self._session.get_outputs()[0].name]
        self._dimensions = len(self._pooled([]))

    def embed_all(self, texts: Sequence[str]) -> list[Vectors]:
        return [self.embed(text) for text in texts]

    def embed(self, text: str) -> Vectors:
        parts = [self.passages(part, MAX_PASSAGES) for part in (text, *sentences(text))]
        return quantise(np.concatenate(parts))

    def embed_query(self, text: str) -> NDArray[np.float32] | None:
        passages = self.passages(text, MAX_QUERY_PASSAGES)
        return unit(passages.sum(axis=0)) if len(passages) else None

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One vector for each short text."""
        return np.array([self.passages(text, MAX_QUERY_PASSAGES).sum(axis=0) for text in texts])

    def passages(self, text: str, most: int) -> NDArray[np.float32]:
        """A vector for each of at most so many."""
        tokens = self.tokenizer.tokens(readable_part(text, multilingual=self._multilingual))
        vectors = [self._run(tokens[window]) for window in windows(len(tokens), most)]
        return np.array(vectors, np.float32).reshape(-1, self._dimensions)

    def _run(self, tokens: list[int]) -> NDArray[np.float32]:
        return recent_passes.get((self.name, *tokens), lambda: self._pooled(tokens))

    def _pooled(self, tokens: list[int]) -> NDArray[np.float32]:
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


def transformer_embedder(model: str) -> Embedder:
    encoder = load_model("SentenceTransformer", model)
    folder = hub.local_folder(model) or hub.fetch(model, CONFIG_FILE).parent
    return CalibratedEmbedder(
        name=f"transformer-{fingerprint(folder / CONFIG_FILE, *_weights(folder))}",
        label=model,
        documents=lambda texts: encoder.encode_document(list(texts), show_progress_bar=False),
        queries=lambda texts: encoder.encode_query(list(texts), show_progress_bar=False),
    )


def load_model(class_name: str, model: str) -> Any:
    """A model that was downloaded before is loaded with no network call."""
    folder = hub.local_folder(model)
    if folder and not (folder / CONFIG_FILE).is_file():
        raise FileNotFoundError(f"there is no {CONFIG_FILE} in {folder}")
    at_hand = bool(folder) or any(hub.cached(model, name) for name in _WEIGHT_FILES)
    try:
        library = importlib.import_module("sentence_transformers")
    except ImportError as error:
        raise ImportError("it needs `pip install '.[models]'`, run in Afterlog's folder") from error
    load = getattr(library, class_name)
    return load(str(folder or model), local_files_only=at_hand)


def _weights(folder: Path) -> list[Path]:
    return sorted([*folder.glob("*.safetensors"), *folder.glob("*.bin")])
