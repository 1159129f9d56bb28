"""Tenants and their API keys."""

from datetime import datetime
from typing import Literal

from afterlog.streams.control.events.store import ControlEvent

Role = Literal["agent", "auditor", "admin"]


class TenantCreated(ControlEvent):
    type = "tenant-created"

    tenant: str


class TenantRevoked(ControlEvent):
    """Revokes all its keys, and refuses new ones until it is created again."""

    type = "tenant-revoked"

    tenant: str


class ApiKeyCreated(ControlEvent):
    type = "api-key-created"

    id: str
    digest: str
    """SHA-256 of the key, which is itself stored nowhere."""
    tenant: str
    role: Role
    subject_hash: str | None = None
    label: str | None = None
    grants: tuple[str, ...] = ()
    expires_at: datetime | None = None


class ApiKeyRevoked(ControlEvent):
    type = "api-key-revoked"

    id: str
