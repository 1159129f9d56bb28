"""Which embedding model to use, as a small value that round-trips through JSON."""

from pydantic import BaseModel, ConfigDict

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
READER_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
NO_MODEL = "none"


class EmbeddingModel(BaseModel):
    """All that decides which vectors a text gets. It holds no secret, so it may be logged."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    """A name on the Hugging Face hub, a folder, "none", or what the endpoint calls the model."""
    url: str | None = None
    """The base URL of an OpenAI-compatible endpoint."""
