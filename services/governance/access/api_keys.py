"""Tenants and API keys: the calls that manage them, and their fold of the control log."""

import base64
import hashlib
import hmac
from datetime import UTC, datetime, timedelta
from functools import partial

import orjson

from afterlog.api.admin import (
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
from afterlog.api.ids import derived_id
from afterlog.api.times import duration_us
from afterlog.errors import ConflictError, InvalidInputError, NotFoundError
from afterlog.services.core.dispatch import Caller, stamp
from afterlog.services.core.runtime import Runtime
from afterlog.streams.control.events import (
    ApiKeyCreated,
    ApiKeyRevoked,
    ControlEvent,
    GenerationStarted,
    TenantCreated,
    TenantRevoked,
)
from afterlog.streams.crypto.ciphers import StoreSecret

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


# The text of an API key: `<id>.<secret>`, and for a bound key `.<subject in base64>`.
# The control log may not name a subject, since it is never erased. So the key carries the name, and
# the digest of the whole text vouches for it.


KEY_PREFIX = "al_k"


def make_token(store_secret: StoreSecret, request: object, subject: str | None) -> str:
    """The same for the same request, so that a retry leaves no second key that nobody holds."""
    secret = hmac.digest(store_secret.material, orjson.dumps(["api-key", request]), "sha256").hex()
    token = f"{derived_id(KEY_PREFIX, secret)}.{secret}"
    if subject:
        token += "." + base64.urlsafe_b64encode(subject.encode()).decode().rstrip("=")
    return token


def digest_of(token: str) -> str:
    """A key has 256 bits that cannot be guessed, so a slow hash would add nothing."""
    return hashlib.sha256(token.encode()).hexdigest()


def id_of(token: str) -> str:
    return token.partition(".")[0]


def subject_of(token: str) -> str | None:
    """Only for a token whose digest has been checked."""
    parts = token.split(".")
    return base64.urlsafe_b64decode(parts[2] + "==").decode() if len(parts) > 2 else None


async def whoami(call: Whoami, caller: Caller) -> Identity:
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


class KeysAndTenants:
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
