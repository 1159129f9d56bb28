"""Settings of the optional LLM enricher."""

from pydantic import BaseModel, ConfigDict, Field, HttpUrl, JsonValue, SecretStr

from afterlog.streams.ids import Id


class LlmSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    url: HttpUrl
    """The base of an OpenAI-compatible API, such as http://localhost:8080/v1."""
    model: Id
    api_key: SecretStr | None = None
    options: dict[str, JsonValue] = Field(default_factory=dict)
    """Added to the body of each request, such as `temperature` or `max_tokens`."""
    timeout_seconds: float = Field(default=60, gt=0, le=3600)
    retry_seconds: float = Field(default=1, gt=0, le=3600)
    """The first pause after a failure. It doubles with each further one."""
    concurrency: int = Field(default=4, ge=1)
    """Calls at once, in each process."""
    window_characters: int = Field(default=12_000, ge=500)
    """How much conversation one call is given."""
    every_turns: int = Field(default=10, ge=1)
    every_seconds: float = Field(default=3600, gt=0, le=10**8)
    idle_seconds: float = Field(default=1800, gt=0, le=10**8)
    """A session has ended once it has been quiet for this long."""
    poll_seconds: float = Field(default=5, gt=0)
