"""A model behind an OpenAI-compatible `/embeddings` endpoint."""

import hashlib
import time
from collections.abc import Sequence
from functools import partial

import httpx
import numpy as np

from afterlog.projections.embedding.calibrated import CalibratedEmbedder
from afterlog.projections.embedding.calibration import Matrix
from afterlog.projections.embedding.port import Embedder
from afterlog.streams.errors import UnavailableError

_INPUTS_PER_REQUEST = 32
"""Hugging Face's inference server takes no more by default."""

_QUERY_SECONDS, _DOCUMENT_SECONDS = 3, 15
_REST_SECONDS = 10
"""After a time-out, calls fail at once for this long, so that not every read waits for its own."""

_CURES = {
    401: "check embedder_api_key",
    403: "check embedder_api_key",
    404: "check embedder and embedder_url",
}


def endpoint_embedder(url: str, model: str, api_key: str | None) -> Embedder:
    endpoint = _Endpoint(url, model, api_key)
    # Two servers may well give one name to different models.
    name = hashlib.sha256(f"{endpoint.url} {model}".encode()).hexdigest()[:12]
    return CalibratedEmbedder(
        name=f"endpoint-{name}",
        label=f"{model} at {endpoint.url.netloc.decode()}",
        documents=partial(endpoint.encode, seconds=_DOCUMENT_SECONDS),
        queries=partial(endpoint.encode, seconds=_QUERY_SECONDS),
    )


class _Endpoint:
    def __init__(self, url: str, model: str, api_key: str | None) -> None:
        base = httpx.URL(url)
        path = base.path.rstrip("/").removesuffix("/embeddings")
        self.url = base.copy_with(path=f"{path}/embeddings")
        self._model = model
        self._client = httpx.Client(
            headers={"authorization": f"Bearer {api_key}"} if api_key else {}
        )
        self._dimensions: int | None = None
        self._resting_until = 0.0

    def encode(self, texts: Sequence[str], seconds: float) -> Matrix:
        starts = range(0, len(texts), _INPUTS_PER_REQUEST)
        batches = (texts[start : start + _INPUTS_PER_REQUEST] for start in starts)
        return np.concatenate([self._read(self._post(one, seconds), len(one)) for one in batches])

    def _post(self, texts: Sequence[str], seconds: float) -> httpx.Response:
        if time.monotonic() < self._resting_until:
            raise _failure("did not answer in time")
        body = {"model": self._model, "input": list(texts), "encoding_format": "float"}
        try:
            response = self._client.post(self.url, json=body, timeout=seconds)
        except httpx.TimeoutException:
            self._resting_until = time.monotonic() + _REST_SECONDS
            raise _failure("did not answer in time") from None
        except httpx.HTTPError as error:
            raise _failure(f"cannot be reached ({type(error).__name__})") from None
        if not response.is_success:
            # The body may quote the text that was sent, so it stays out of the error.
            cure = _CURES.get(response.status_code)
            raise _failure(f"answered {response.status_code}" + (f": {cure}" if cure else ""))
        return response

    def _read(self, response: httpx.Response, count: int) -> Matrix:
        try:
            entries = sorted(response.json()["data"], key=lambda entry: entry.get("index", 0))
            vectors = np.array([entry["embedding"] for entry in entries], np.float32)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise _failure("did not answer in OpenAI's format") from None
        if vectors.ndim != 2 or len(vectors) != count or not np.isfinite(vectors).all():
            raise _failure("did not give one vector for each text")
        self._dimensions = self._dimensions or vectors.shape[1]
        if vectors.shape[1] != self._dimensions:
            raise _failure("now gives vectors of another length: give the new model a new name")
        return vectors


def _failure(what: str) -> UnavailableError:
    return UnavailableError(f"The embedding endpoint {what}.")
