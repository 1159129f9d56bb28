"""From the model setting to an embedder."""

import logging
import threading
from functools import cache
from pathlib import Path

from pydantic import SecretStr

from afterlog.projections.embedding import hub
from afterlog.projections.embedding.built_in import BuiltInEmbedder
from afterlog.projections.embedding.calibration import CalibratedEmbedder, is_crowded
from afterlog.projections.embedding.embedder import (
    Embedder,
)
from afterlog.projections.embedding.encoder import encoder_files, shared_encoder
from afterlog.projections.embedding.hub import (
    DEFAULT_MODEL,
    ENGLISH_MODEL,
    NO_MODEL,
    READER_MODEL,
    EmbeddingModel,
)
from afterlog.projections.embedding.local_models import (
    CONFIG_FILE,
    OnnxEmbedder,
    transformer_embedder,
)

_HUB_MODEL_FILE = "onnx/model_quantized.onnx"
_FOLDER_MODEL_FILES = (_HUB_MODEL_FILE, "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER_FILE = "tokenizer.json"
_log = logging.getLogger("afterlog")
_loading = threading.Lock()


def load_embedder(
    model: EmbeddingModel | str = DEFAULT_MODEL,
    api_key: SecretStr | None = None,
    reader: str = READER_MODEL,
) -> Embedder | None:
    """A local model that cannot be had gives None and a warning. An endpoint is not yet called.

    A local model's outcome is kept for the life of the process, so the wait and the warning come
    once. The built-in model takes its multilingual encoder from the `reader`'s folder, if any.
    """
    model = EmbeddingModel(name=model) if isinstance(model, str) else model
    if model.name.lower() == NO_MODEL:
        return None
    if model.url:
        from afterlog.projections.embedding.endpoint import endpoint_embedder  # httpx loads slowly.

        return endpoint_embedder(
            model.url, model.name, api_key.get_secret_value() if api_key else None
        )
    with _loading:
        if model.name == DEFAULT_MODEL:
            return _built_in(reader if hub.local_folder(reader) else READER_MODEL)
        return _load_or_warn(model.name)


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


@cache
def _built_in(encoder: str) -> Embedder | None:
    english = _load_or_warn(ENGLISH_MODEL)
    if not isinstance(english, OnnxEmbedder):
        return english
    try:
        return BuiltInEmbedder(english, shared_encoder(*encoder_files(encoder)))
    except Exception as error:  # noqa: BLE001 - the libraries' errors share no narrower base.
        _log.warning(
            "The multilingual encoder %r could not be loaded (%s), so search knows meanings only "
            "in English, and matches other languages by keywords. To fix this, start again with "
            "access to huggingface.co. To silence it, set AFTERLOG_EMBEDDER=%s.",
            *(encoder, first_line(error), ENGLISH_MODEL),
        )
        return english


@cache
def _load_or_warn(model: str) -> Embedder | None:
    try:
        folder = hub.local_folder(model)
        return _from_folder(folder) if folder else _from_hub(model)
    except Exception as error:  # noqa: BLE001 - the libraries' errors share no narrower base.
        _log.warning(
            "The embedding model %r could not be loaded (%s), so search goes on by keywords alone. "
            "To fix this, start again with access to huggingface.co, or set AFTERLOG_EMBEDDER to "
            "a folder that holds model.onnx and tokenizer.json. To silence it, set "
            "AFTERLOG_EMBEDDER=none.",
            model,
            first_line(error),
        )
        return None


def _from_folder(folder: Path) -> Embedder:
    for name in _FOLDER_MODEL_FILES:
        if (folder / name).is_file():
            return _onnx(str(folder), folder / name, folder / _TOKENIZER_FILE)
    if (folder / CONFIG_FILE).is_file():
        return transformer_embedder(str(folder))
    raise FileNotFoundError(f"there is no model.onnx in {folder}")


def _from_hub(model: str) -> Embedder:
    """The ONNX form is preferred, since it needs no extra."""
    if hub.cached(model, "modules.json") and not hub.cached(model, _HUB_MODEL_FILE):
        return transformer_embedder(model)
    try:
        model_file = hub.fetch(model, _HUB_MODEL_FILE)
    except FileNotFoundError:
        hub.fetch(model, CONFIG_FILE)  # A mistyped name should not be told to install the extra.
        return transformer_embedder(model)
    return _onnx(model, model_file, hub.fetch(model, _TOKENIZER_FILE))


def _onnx(label: str, model_file: Path, tokenizer_file: Path) -> Embedder:
    onnx = OnnxEmbedder(label, model_file, tokenizer_file)
    if label != ENGLISH_MODEL and is_crowded(onnx.encode):
        return CalibratedEmbedder(onnx.name, label, onnx.encode, onnx.encode)
    return onnx
