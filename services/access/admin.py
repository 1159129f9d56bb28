"""The calls that manage tenants and API keys."""

from datetime import UTC, datetime, timedelta
from functools import partial

from afterlog.projections.rulebook.durations import duration_us
from afterlog.services.access.directory import Directory
from afterlog.services.access.tokens import digest_of, id_of, make_token
from afterlog.services.api.admin import (
    ApiKey,
    ApiKeys,
    CreateKey,
    CreateTenant,
    Identity,
    ListKeys,
    ListTenants,
    NewApiKey,
    RevokeKey,
    RevokeTenant,
    Tenant,
    Tenants,
    Whoami,
)
from afterlog.services.caller import Caller
from afterlog.services.handlers import Handlers
from afterlog.services.runtime import Runtime
from afterlog.services.stamps import stamp
from afterlog.streams.control.events.access import (
    ApiKeyCreated,
    ApiKeyRevoked,
    TenantCreated,
    TenantRevoked,
)
from afterlog.streams.errors import ConflictError, InvalidInputError, NotFoundError


def admin_handlers(runtime: Runtime, directory: Directory) -> Handlers:
    admin = _Admin(runtime, directory)
    return {
        Whoami: _whoami,
        CreateTenant: admin.create_tenant,
        ListTenants: admin.tenants,
        RevokeTenant: admin.revoke_tenant,
        CreateKey: admin.create_key,
        ListKeys: admin.keys,
        RevokeKey: admin.revoke_key,
    }


async def _whoami(call: Whoami, caller: Caller) -> Identity:
    return Identity(
        tenant=caller.tenant,
        role=caller.role,
        key=caller.key,
        subject=caller.subject,
        grants=sorted(caller.grants),
        person=caller.person,
        expires_at=caller.expires_at,
    )


def _expiry(call: CreateKey, now: datetime) -> datetime | None:
    if call.expires_at:
        if call.expires_at <= now:
            raise InvalidInputError("expires_at has passed, so the key would never work")
        return call.expires_at.astimezone(UTC)
    micros = duration_us(call.expires_in) if call.expires_in else 0
    return now + timedelta(microseconds=micros) if micros else None


class _Admin:
    def __init__(self, runtime: Runtime, directory: Directory) -> None:
        self._control = runtime.control
        self._stamp = partial(stamp, runtime)
        self._directory = directory

    async def create_tenant(self, call: CreateTenant, caller: Caller) -> Tenant:
        if not (await self._current()).is_active(call.id):
            await self._control.append(TenantCreated(tenant=call.id, **self._stamp(call, caller)))
        return self._directory.tenants[call.id]

    async def tenants(self, call: ListTenants, caller: Caller) -> Tenants:
        return Tenants(items=list((await self._current()).tenants.values()))

    async def revoke_tenant(self, call: RevokeTenant, caller: Caller) -> Tenant:
        if call.id not in (await self._current()).tenants:
            raise NotFoundError("There is no such tenant. See them with: afterlog tenants list")
        if self._directory.is_active(call.id):
            await self._control.append(TenantRevoked(tenant=call.id, **self._stamp(call, caller)))
        return self._directory.tenants[call.id]

    async def create_key(self, call: CreateKey, caller: Caller) -> NewApiKey:
        if not (await self._current()).is_active(caller.tenant):
            raise NotFoundError(
                f"The tenant {caller.tenant} has not been created, or was revoked. Create it "
                "first, with: afterlog tenants create"
            )
        secret, subject = self._control.secret, next(iter(call.named_subjects()), None)
        grants = tuple(sorted(set(call.grants)))
        request = [caller.tenant, caller.key, call.write_id, call.role, subject, call.label, grants]
        if asked := call.expires_in or call.expires_at:
            request.append(str(asked))
        token, made = make_token(secret, request, subject), self._stamp(call, caller)
        event = ApiKeyCreated(
            id=id_of(token),
            digest=digest_of(token),
            tenant=caller.tenant,
            role=call.role,
            subject_hash=secret.subject_hash(caller.tenant, subject) if subject else None,
            label=call.label,
            grants=grants,
            expires_at=_expiry(call, made["at"]),
            **made,
        )
        await self._control.append(event)
        key = self._directory.keys[event.id]
        if key.revoked_at:
            raise ConflictError("The key that this write_id made has been revoked. Use another.")
        return NewApiKey(**dict(key), secret=token)

    async def keys(self, call: ListKeys, caller: Caller) -> ApiKeys:
        return ApiKeys(items=(await self._current()).keys_of(caller.tenant))

    async def revoke_key(self, call: RevokeKey, caller: Caller) -> ApiKey:
        key = (await self._current()).keys.get(id_of(call.id))  # A whole key will do, too.
        if key is None or key.tenant != caller.tenant:
            raise NotFoundError(
                f"The tenant {caller.tenant} has no such key. See its keys with: afterlog keys list"
            )
        if not key.revoked_at:
            await self._control.append(ApiKeyRevoked(id=key.id, **self._stamp(call, caller)))
        return self._directory.keys[key.id]

    async def _current(self) -> Directory:
        await self._control.refresh()
        return self._directory
