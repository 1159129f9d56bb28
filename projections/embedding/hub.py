"""Which models to use, and their files from the Hugging Face Hub."""

import os
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

DEFAULT_MODEL = "built-in"
"""The next two together."""
ENGLISH_MODEL = "Xenova/all-MiniLM-L6-v2"
READER_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
NO_MODEL = "none"

_PROBE_SECONDS = 3

# By default the agent string reports installed packages and tools.
_HEADERS = {"user-agent": "afterlog"}


def fetch(model: str, filename: str) -> Path:
    """A cached file costs no network call. A download draws its progress bar on stderr.

    Raises `FileNotFoundError` if the hub answers, and will not give this file.
    """
    if path := cached(model, filename):
        return path
    hub = _library()
    # A download retries for a long time and logs each try. This call tries once.
    url = hub.hf_hub_url(model, filename)
    try:
        hub.get_hf_file_metadata(url, timeout=_PROBE_SECONDS, headers=_HEADERS)
    except hub.errors.HfHubHTTPError as error:
        if error.response.status_code in (401, 403, 404):
            raise FileNotFoundError(f"the hub has no {filename} for it") from error
        raise
    return Path(hub.hf_hub_download(model, filename, headers=_HEADERS))


def cached(model: str, filename: str) -> Path | None:
    found = _library().try_to_load_from_cache(model, filename)
    return Path(found) if isinstance(found, str) else None


def derived_folder() -> Path:
    """For what is built from a model's files. It is in the hub's cache, and moves with it."""
    return Path(_library().constants.HF_ASSETS_CACHE, "afterlog")


def _library() -> Any:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # Read when the library loads.
    import huggingface_hub

    return huggingface_hub


def local_folder(model: str) -> Path | None:
    """None for a name on the hub. A mistyped path must not be sent there."""
    folder = Path(model).expanduser()
    return folder if folder.is_dir() or model.startswith(("/", ".", "~")) else None


class EmbeddingModel(BaseModel):
    """All that decides which vectors a text gets. It holds no secret, so it may be logged."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    """As the `embedder` setting has it."""
    url: str | None = None
    """The base URL of an OpenAI-compatible endpoint."""
