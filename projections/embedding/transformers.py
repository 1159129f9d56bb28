"""Models run by the sentence-transformers library, which is an optional extra."""

import importlib
from pathlib import Path
from typing import Any

from afterlog.projections.embedding import hub
from afterlog.projections.embedding.calibrated import CalibratedEmbedder
from afterlog.projections.embedding.onnx import fingerprint
from afterlog.projections.embedding.port import Embedder

CONFIG_FILE = "config.json"
_WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")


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
