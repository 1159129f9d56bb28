"""Model files from the Hugging Face Hub, through its usual cache."""

import os
from pathlib import Path

_PROBE_SECONDS = 3


def fetch(model: str, filename: str) -> Path:
    """A cached file costs no network call. A download draws its progress bar on stderr."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # Read when the library loads.
    import huggingface_hub as hub

    cached = hub.try_to_load_from_cache(model, filename)
    if isinstance(cached, str):
        return Path(cached)
    # By default the agent string reports installed packages and tools, if the library was loaded
    # before the setting above.
    headers = {"user-agent": "afterlog"}
    # A download retries for a long time and logs each try. This call tries once.
    url = hub.hf_hub_url(model, filename)
    hub.get_hf_file_metadata(url, timeout=_PROBE_SECONDS, headers=headers)
    return Path(hub.hf_hub_download(model, filename, headers=headers))
