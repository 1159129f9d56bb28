"""A model behind an OpenAI-compatible `/embeddings` endpoint."""

import hashlib
import logging
import time
from collections.abc import Sequence
from functools import partial
from typing import Any

import httpx
import numpy as np

from afterlog.api.protocol import is_local_and_plain
from afterlog.errors import UnavailableError
from afterlog.projections.embedding.calibration import CalibratedEmbedder, Matrix
from afterlog.projections.embedding.embedder import Embedder

logger = logging.getLogger("afterlog")

_INPUTS_PER_REQUEST = 32
"""Hugging Face's inference server takes no more by default."""

_QUERY_SECONDS, _DOCUMENT_SECONDS = 3, 15
_REST_SECONDS = 10
"""After a time-out, calls fail at once for this long, so that not every read waits for its own."""

_REFUSALS = (400, 403, 413, 422, 500)
"""Each may be about one text, about how many there are, or about the endpoint itself."""
_HARMLESS = "Hello, how are you today?"
_TRIES_OF_ONE_TEXT = 3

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


def api_url(base: str, path: str) -> httpx.URL:
    """Of one route of an OpenAI-compatible API. It keeps a query, such as Azure's `api-version`."""
    url = httpx.URL(base)
    return url.copy_with(path=url.path.rstrip("/").removesuffix(path) + path)


def client_options(url: httpx.URL, key: str | None) -> dict[str, Any]:
    """Azure's versioned API takes its keys in a header of its own."""
    headers = {"authorization": f"Bearer {key}"} if key else {}
    if key and "api-version" in url.params:
        headers["api-key"] = key
    return {"headers": headers, "trust_env": not is_local_and_plain(str(url))}


class _RefusedError(UnavailableError):
    """The endpoint may well take other texts, or fewer."""

    may_be_too_many = False


class _Endpoint:
    def __init__(self, url: str, model: str, api_key: str | None) -> None:
        self.url = api_url(url, "/embeddings")
        self._model = model
        self._client = httpx.Client(**client_options(self.url, api_key))
        self._dimensions: int | None = None
        self._resting_until = 0.0
        self._most = _INPUTS_PER_REQUEST

    def encode(self, texts: Sequence[str], seconds: float) -> Matrix:
        """A text that the endpoint refuses, while it takes others, gets a row of NaN."""
        parts, done = [], 0
        while done < len(texts):
            parts.append(self._encode(texts[done : done + self._most], seconds))
            done += len(parts[-1])
        return np.concatenate(parts)

    def _encode(self, texts: Sequence[str], seconds: float) -> Matrix:
        """Halves what is refused, which finds both the text at fault and the endpoint's limit."""
        for _ in range(_TRIES_OF_ONE_TEXT if len(texts) == 1 else 1):
            try:
                return self._read(self._post(texts, seconds), len(texts))
            except _RefusedError as error:
                refusal = error
            # If it refuses this too, the fault is its own, and is raised as an outage.
            harmless = self._read(self._post([_HARMLESS], seconds), 1)
        if len(texts) == 1:
            logger.warning("%s It takes other texts, so keywords alone match this one.", refusal)
            return np.full_like(harmless, np.nan)
        half = (len(texts) + 1) // 2
        vectors = np.concatenate([self.encode(t, seconds) for t in (texts[:half], texts[half:])])
        if refusal.may_be_too_many and np.isfinite(vectors).all():
            self._most = min(self._most, half)
        return vectors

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
            status, cure = response.status_code, _CURES.get(response.status_code)
            failure = _failure(f"answered {status}" + (f": {cure}" if cure else ""))
            if status in _REFUSALS:
                failure = _RefusedError(str(failure))
                failure.may_be_too_many = status in (400, 413, 422)
            raise failure
        return response

    def _read(self, response: httpx.Response, count: int) -> Matrix:
        try:
            entries = sorted(response.json()["data"], key=lambda entry: entry.get("index", 0))
            vectors = np.array([entry["embedding"] for entry in entries], np.float32)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise _failure("did not answer in OpenAI's format") from None
        if vectors.ndim != 2 or len(vectors) != count:
            raise _failure("did not give one vector for each text")
        if not np.isfinite(vectors).all():
            raise _RefusedError("The embedding endpoint gave a vector that is not all numbers.")
        self._dimensions = self._dimensions or vectors.shape[1]
        if vectors.shape[1] != self._dimensions:
            raise _failure("now gives vectors of another length: give the new model a new name")
        return vectors


def _failure(what: str) -> UnavailableError:
    return UnavailableError(f"The embedding endpoint {what}.")
