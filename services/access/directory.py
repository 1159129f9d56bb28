"""The tenants and API keys, as a fold of the control log."""

from datetime import datetime

from afterlog.services.api.admin import ApiKey, Tenant
from afterlog.streams.control.events import ControlEvent, GenerationStarted
from afterlog.streams.control.events.access import (
    ApiKeyCreated,
    ApiKeyRevoked,
    TenantCreated,
    TenantRevoked,
)

DEFAULT_TENANT = "default"


class Directory:
    def __init__(self) -> None:
        self.tenants: dict[str, Tenant] = {}
        self.keys: dict[str, ApiKey] = {}
        """Revoked ones stay, so a store that ever had a key never looks keyless again."""
        self.digests: dict[str, str] = {}

    def apply(self, event: ControlEvent) -> None:
        match event:
            case GenerationStarted() if not self.tenants:  # The first event of every store.
                self.tenants[DEFAULT_TENANT] = Tenant(id=DEFAULT_TENANT, created_at=event.at)
            case TenantCreated() if not self.is_active(event.tenant):
                self.tenants[event.tenant] = Tenant(id=event.tenant, created_at=event.at)
            case TenantRevoked() if self.is_active(event.tenant):
                self._revoke_tenant(event.tenant, event.at)
            case ApiKeyCreated() if event.id not in self.keys:
                self._add_key(event)
            case ApiKeyRevoked() if event.id in self.keys:
                self._revoke_key(self.keys[event.id], event.at)

    def is_active(self, tenant: str) -> bool:
        return tenant in self.tenants and not self.tenants[tenant].revoked_at

    def keys_of(self, tenant: str) -> list[ApiKey]:
        return [key for key in self.keys.values() if key.tenant == tenant]

    def _add_key(self, event: ApiKeyCreated) -> None:
        self.digests[event.id] = event.digest
        self.keys[event.id] = ApiKey(
            id=event.id,
            tenant=event.tenant,
            role=event.role,
            subject_hash=event.subject_hash,
            label=event.label,
            grants=list(event.grants),
            created_at=event.at,
            expires_at=event.expires_at,
            # Another node may have revoked the tenant just before.
            revoked_at=None if self.is_active(event.tenant) else event.at,
        )

    def _revoke_tenant(self, tenant: str, at: datetime) -> None:
        self.tenants[tenant] = self.tenants[tenant].model_copy(update={"revoked_at": at})
        for key in self.keys_of(tenant):
            self._revoke_key(key, at)

    def _revoke_key(self, key: ApiKey, at: datetime) -> None:
        self.keys[key.id] = key.model_copy(update={"revoked_at": key.revoked_at or at})
