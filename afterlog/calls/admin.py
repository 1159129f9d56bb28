"""`memory.admin`: tenants, API keys and the quarantine."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from afterlog.api.admin import (
    ApiKey,
    CreateKey,
    CreateTenant,
    Identity,
    ListKeys,
    ListTenants,
    NewApiKey,
    RevokeKey,
    RevokeTenant,
    Role,
    Tenant,
    Whoami,
)
from afterlog.api.operations import ListQuarantine, Quarantine, Retried, RetryQuarantined
from afterlog.calls.base import AsyncCalls, BlockingCalls, blocking


class AsyncAdmin(AsyncCalls):
    async def whoami(self) -> Identity:
        """The tenant, role, subject, grants and person that calls are made with."""
        return await self._call(Whoami)

    async def create_tenant(self, id: str) -> Tenant:
        """Lets a tenant have API keys. Creating one that exists changes nothing."""
        return await self._call(CreateTenant, id=id)

    async def tenants(self) -> list[Tenant]:
        """The tenants that were created, oldest first."""
        return (await self._call(ListTenants)).items

    async def revoke_tenant(self, id: str) -> Tenant:
        """Revokes every key of a tenant, and refuses it new ones. Its memory stays."""
        return await self._call(RevokeTenant, id=id)

    async def create_key(
        self,
        role: Role,
        *,
        user: str | None = None,
        subject: str | None = None,
        label: str | None = None,
        grants: Sequence[str] = (),
        expires_in: str | timedelta | None = None,
        expires_at: str | datetime | None = None,
    ) -> NewApiKey:
        """Makes a key for this handle's tenant, bound to one subject if that is given.

        `grants` go beyond its role: `tenant:read`, or a class such as `sensitive:health`.
        It works until it is revoked, or for `expires_in` (such as "90d"), or until `expires_at`.
        Keep its `secret`, which cannot be listed later. From the first key on, servers demand one.
        """
        return await self._call(
            CreateKey,
            role=role,
            user=user,
            subject=subject,
            label=label,
            grants=grants,
            expires_in=expires_in,
            expires_at=expires_at,
        )

    async def keys(self) -> list[ApiKey]:
        """The tenant's keys, revoked and expired ones too, oldest first."""
        return (await self._call(ListKeys)).items

    async def revoke_key(self, id: str) -> ApiKey:
        """Stops a key from working, for good."""
        return await self._call(RevokeKey, id=id)

    async def quarantine(self, *, limit: int = 100) -> Quarantine:
        """The records that could not be folded, and have not been retried since."""
        return await self._call(ListQuarantine, limit=limit)

    async def retry_quarantined(self, position: str | None = None) -> Retried:
        """Folds the record at `position` again, or by default all that can be retried."""
        return await self._call(RetryQuarantined, position=position)


class Admin(BlockingCalls):
    whoami = blocking(AsyncAdmin.whoami)
    create_tenant = blocking(AsyncAdmin.create_tenant)
    tenants = blocking(AsyncAdmin.tenants)
    revoke_tenant = blocking(AsyncAdmin.revoke_tenant)
    create_key = blocking(AsyncAdmin.create_key)
    keys = blocking(AsyncAdmin.keys)
    revoke_key = blocking(AsyncAdmin.revoke_key)
    quarantine = blocking(AsyncAdmin.quarantine)
    retry_quarantined = blocking(AsyncAdmin.retry_quarantined)
