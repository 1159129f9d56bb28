"""Settings for the models that read turns and search them."""

from typing import Self

from pydantic import BaseModel, HttpUrl, SecretStr, model_validator

from afterlog.projections.embedding.description import (
    DEFAULT_MODEL,
    NO_MODEL,
    READER_MODEL,
    EmbeddingModel,
)
from afterlog.projections.embedding.hub import local_folder


class ModelSettings(BaseModel):
    embedder: str = DEFAULT_MODEL
    """A name on the Hugging Face hub, a folder, or "none" for keywords alone."""
    embedder_url: HttpUrl | None = None
    """The base URL of an OpenAI-compatible endpoint. `embedder` then names the model there."""
    embedder_api_key: SecretStr | None = None
    reader: str = READER_MODEL
    """The learned reader's encoder, on the hub or in a folder, or "none" for the rules alone."""
    reranker: str | None = None
    """A cross-encoder, on the hub or in a folder."""

    @property
    def embedding_model(self) -> EmbeddingModel:
        url = str(self.embedder_url) if self.embedder_url else None
        return EmbeddingModel(name=self.embedder, url=url)

    @property
    def may_download_reader(self) -> bool:
        """Whoever has kept the embedder from the hub has not asked for another download."""
        is_local = self.embedder.lower() == NO_MODEL or local_folder(self.embedder) is not None
        return "reader" in self.model_fields_set or not (is_local or self.embedder_url)

    @model_validator(mode="after")
    def _check_endpoint(self) -> Self:
        if self.embedder_url and "embedder" not in self.model_fields_set:
            raise ValueError("with embedder_url, set embedder to the name of the model there")
        if self.embedder_url and self.embedder_url.password:
            raise ValueError("embedder_url must hold no password: use embedder_api_key")
        key = self.embedder_api_key.get_secret_value() if self.embedder_api_key else ""
        if not (key.isascii() and key.isprintable()):
            raise ValueError("embedder_api_key must be one line of ASCII")
        return self
