"""Settings for the HTTP service and its client."""

from typing import Literal

from pydantic import BaseModel, Field, SecretStr

from afterlog.services.settings.oidc import OidcSettings


class ServerSettings(BaseModel):
    url: str | None = None
    """The server to call, instead of opening a store."""
    api_key: SecretStr | None = None
    timeout_seconds: float = Field(default=60, gt=0)
    """How long a client waits for the answer to a read or a write."""
    retry_seconds: float = Field(default=10, ge=0)
    """How long a client keeps trying a server that is away or overloaded."""

    host: str = "127.0.0.1"
    port: int = Field(default=7700, ge=0, le=65535)
    """With 0, the system picks a free one."""
    operator_key: SecretStr | None = Field(default=None, min_length=32)
    """A secret of your own choice that may make every call, for any tenant."""
    oidc: OidcSettings | None = None
    """The provider whose tokens the server takes, and who gets what."""
    tenant_calls: int = Field(default=64, ge=1)
    """How many calls of one tenant a server runs at once."""
    server_calls: int = Field(default=256, ge=1)
    """How many calls a server runs at once."""

    metrics_port: int | None = Field(default=None, ge=1, le=65535)
    """Where a server or a worker offers metrics and health, with no key."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
