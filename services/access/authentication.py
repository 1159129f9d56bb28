"""Who holds an API key."""

import hmac

from afterlog.services.access.directory import Directory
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
        self._operators: dict[str, str | None] = {digest_of(folder_key): None}
        if operator_key := runtime.settings.operator_key:
            self._operators[digest_of(operator_key.get_secret_value())] = OPERATOR_KEY_ID

    @property
    def keyless(self) -> bool:
        return not self._directory.keys and not self._runtime.settings.operator_key

    async def caller(self, token: str | None, tenant: str | None) -> Caller:
        """`tenant` is the one that the request names, if any. Only the operator has a choice."""
        operators_tenant = tenant or self._runtime.settings.tenant
        if token is None:
            if self.keyless:
                return Caller(operators_tenant)
            raise UnauthorizedError(
                "This server needs an API key. Give api_key=, set AFTERLOG_API_KEY, or send the "
                "header Authorization: Bearer KEY."
            )
        if (digest := digest_of(token)) in self._operators:
            return Caller(operators_tenant, self._operators[digest])
        caller = await self._holder(token, digest)
        if tenant not in (None, caller.tenant):
            raise ForbiddenError("This key belongs to another tenant than the one asked for.")
        return caller

    async def _holder(self, token: str, digest: str) -> Caller:
        key_id = id_of(token)
        if key_id not in self._directory.keys and key_id.startswith(KEY_PREFIX):
            await self._runtime.control.refresh()  # Another node may have made it just now.
        if not hmac.compare_digest(self._directory.digests.get(key_id, ""), digest):
            raise UnauthorizedError("The API key is not one of this store's. Was it copied whole?")
        key = self._directory.keys[key_id]
        if key.revoked_at:
            raise UnauthorizedError(f"The API key {key.id} has been revoked.")
        return Caller(key.tenant, key.id, key.role, subject_of(token), frozenset(key.grants))
