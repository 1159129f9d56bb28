"""From the model setting to an embedder."""

import logging
import threading
from functools import cache
from pathlib import Path

from afterlog.projections.embedding import hub
from afterlog.projections.embedding.onnx import OnnxEmbedder
from afterlog.projections.embedding.port import Embedder

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
NO_MODEL = "none"

_HUB_MODEL_FILE = "onnx/model_quantized.onnx"
_FOLDER_MODEL_FILES = (_HUB_MODEL_FILE, "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER_FILE = "tokenizer.json"

_log = logging.getLogger("afterlog")
_loading = threading.Lock()


def load_embedder(model: str = DEFAULT_MODEL) -> Embedder | None:
    """`model` is a hub name, a folder or "none". One that cannot be had gives None and a warning.

    The outcome is kept for the life of the process, so the wait and the warning come once.
    """
    if model.lower() == NO_MODEL:
        return None
    with _loading:
        return _load_or_warn(model)


@cache
def _load_or_warn(model: str) -> Embedder | None:
    try:
        return _load(model)
    except Exception as error:  # noqa: BLE001 - the libraries' errors share no narrower base.
        _log.warning(
            "The embedding model %r could not be loaded (%s), so search goes on by keywords alone. "
            "To fix this, start again with access to huggingface.co, or set AFTERLOG_EMBEDDER to "
            "a folder that holds model.onnx and tokenizer.json. To silence it, set "
            "AFTERLOG_EMBEDDER=none.",
            model,
            str(error).strip().partition("\n")[0] or type(error).__name__,
        )
        return None


def _load(model: str) -> Embedder:
    folder = Path(model).expanduser()
    # A mistyped path must not be sent to the hub as a name.
    if folder.is_dir() or model.startswith(("/", ".", "~")):
        return OnnxEmbedder(_model_file(folder), folder / _TOKENIZER_FILE)
    return OnnxEmbedder(hub.fetch(model, _HUB_MODEL_FILE), hub.fetch(model, _TOKENIZER_FILE))


def _model_file(folder: Path) -> Path:
    for name in _FOLDER_MODEL_FILES:
        if (folder / name).is_file():
            return folder / name
    raise FileNotFoundError(f"there is no model.onnx in {folder}")
