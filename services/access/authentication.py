"""Who holds an API key, or a token from the company's provider."""

import hmac
from dataclasses import replace

from afterlog.services.access.claims import caller_of
from afterlog.services.access.directory import Directory
from afterlog.services.access.oidc import Provider
from afterlog.services.access.tokens import KEY_PREFIX, digest_of, id_of, subject_of
from afterlog.services.caller import Caller
from afterlog.services.runtime import Runtime
from afterlog.streams.errors import ForbiddenError, UnauthorizedError

OPERATOR_KEY_ID = "al_operator"


class Authenticator:
    def __init__(self, runtime: Runtime, directory: Directory, folder_key: str) -> None:
        """`folder_key` is for those who can read the data folder, and so could open it."""
        self._runtime = runtime
        self._directory = directory
        self.provider = Provider(runtime.settings.oidc) if runtime.settings.oidc else None
        self._operators: dict[str, str | None] = {digest_of(folder_key): None}
        if operator_key := runtime.settings.operator_key:
            self._operators[digest_of(operator_key.get_secret_value())] = OPERATOR_KEY_ID

    @property
    def keyless(self) -> bool:
        return not (self._directory.keys or self._runtime.settings.operator_key or self.provider)

    async def close(self) -> None:
        if self.provider:
            await self.provider.close()

    async def caller(self, token: str | None, tenant: str | None) -> Caller:
        """`tenant` is the one that the request names, if any. Only the operator has a choice."""
        operators_tenant = tenant or self._runtime.settings.tenant
        if token is None:
            if self.keyless:
                return Caller(operators_tenant)
            needed = "an API key or its provider's token" if self.provider else "an API key"
            raise UnauthorizedError(
                f"This server needs {needed}. Give api_key=, set AFTERLOG_API_KEY, or send the "
                "header Authorization: Bearer KEY."
            )
        if (digest := digest_of(token)) in self._operators:
            return Caller(operators_tenant, self._operators[digest])
        if token.count(".") == 2 and not token.startswith(KEY_PREFIX):
            return await self._person(token, tenant)
        caller = await self._holder(token, digest)
        if tenant not in (None, caller.tenant):
            raise ForbiddenError("This key belongs to another tenant than the one asked for.")
        return caller

    async def _person(self, token: str, asked_for: str | None) -> Caller:
        runtime = self._runtime
        if not self.provider:
            raise UnauthorizedError(
                "The API key is not one of this store's. Was it copied whole? If it is a JWT, "
                "this server has no oidc settings."
            )
        claims, settings = await self.provider.claims(token), self.provider.settings
        caller = caller_of(claims, settings, runtime.settings.tenant, runtime.control.secret)
        if caller.role == "operator":
            return replace(caller, tenant=asked_for or caller.tenant)
        if asked_for not in (None, caller.tenant):
            raise ForbiddenError("This token belongs to another tenant than the one asked for.")
        if not self._directory.is_active(caller.tenant):
            await runtime.control.refresh()  # Another node may have created it just now.
        if not self._directory.is_active(caller.tenant):
            raise ForbiddenError(
                f"The token is for the tenant {caller.tenant}, which has not been created, or was "
                "revoked. The operator can create it, with: afterlog tenants create"
            )
        return caller

    async def _holder(self, token: str, digest: str) -> Caller:
        key_id = id_of(token)
        if key_id not in self._directory.keys and key_id.startswith(KEY_PREFIX):
            await self._runtime.control.refresh()  # Another node may have made it just now.
        if not hmac.compare_digest(self._directory.digests.get(key_id, ""), digest):
            also = " A provider's token must be a JWT." if self.provider else ""
            raise UnauthorizedError(
                f"The API key is not one of this store's. Was it copied whole?{also}"
            )
        key = self._directory.keys[key_id]
        if key.revoked_at:
            raise UnauthorizedError(f"The API key {key.id} has been revoked.")
        if key.expires_at and key.expires_at <= self._runtime.clock.now():
            when = key.expires_at.isoformat(timespec="seconds")
            raise UnauthorizedError(f"The API key {key.id} expired at {when}.")
        subject, grants = subject_of(token), frozenset(key.grants)
        return Caller(key.tenant, key.id, key.role, subject, grants, expires_at=key.expires_at)
