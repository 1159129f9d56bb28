"""Who holds an API key, or a token from the company's provider."""

import hmac
from dataclasses import replace
from datetime import UTC, datetime

import orjson

from afterlog.api.base import ASK_TENANT
from afterlog.api.ids import check_id, derived_id
from afterlog.errors import ForbiddenError, UnauthorizedError
from afterlog.services.core.dispatch import Caller
from afterlog.services.core.oidc_settings import ClaimRule, OidcSettings, claim_text
from afterlog.services.core.runtime import Runtime
from afterlog.services.governance.access.api_keys import (
    KEY_PREFIX,
    Directory,
    digest_of,
    id_of,
    subject_of,
)
from afterlog.services.governance.access.oidc import Claims, Provider
from afterlog.streams.crypto.ciphers import StoreSecret

# Turns a token's claims into a caller, by the settings' rules. Whom none fits gets nothing.


PERSON_PREFIX = "al_p"

_SPACE_SEPARATED = ("scope", "scp")
_VERIFIED_BY = {"email": "email_verified", "phone_number": "phone_number_verified"}


def caller_of(
    claims: Claims, settings: OidcSettings, default_tenant: str, secret: StoreSecret
) -> Caller:
    """The first fitting rule that has a role decides. Those without one add their grants."""
    claims = _without_unverified(claims)
    account = _one(claims, "sub")
    name = _name(claims, settings.person_claim) or account
    fitting = [rule for rule in settings.rules if _fits(rule, claims)]
    rule = next((each for each in fitting if each.role), None)
    if not rule or not rule.role:
        raise _unmapped(name, claims, settings)
    tenant = _one(claims, rule.tenant_claim) if rule.tenant_claim else rule.tenant or default_tenant
    subject = f"user:{_one(claims, rule.user_claim)}" if rule.user_claim else None
    extras = [each for each in fitting if not each.role and each.tenant in (None, tenant)]
    grants = frozenset(grant for each in (rule, *extras) for grant in each.grants)
    whose = orjson.dumps(["person", settings.issuer, account])
    key = derived_id(PERSON_PREFIX, hmac.digest(secret.material, whose, "sha256").hex())
    return Caller(
        tenant,
        key,
        rule.role,
        subject,
        grants - {ASK_TENANT} if subject else grants,
        # Actors reach the control log, which no erasure does, so a customer's name stays out.
        person=key if subject else name,
        expires_at=datetime.fromtimestamp(claims["exp"], UTC),
    )


def _without_unverified(claims: Claims) -> Claims:
    """At many providers a person can type in any address, which is then marked as unverified."""
    doubted = {
        name for name, mark in _VERIFIED_BY.items() if claim_text(claims.get(mark, True)) != "true"
    }
    return {name: value for name, value in claims.items() if name not in doubted}


def _find(claims: object, name: str) -> object:
    """A dot leads into a nested claim, unless it is part of a name, as in a URL."""
    if not isinstance(claims, dict):
        return None
    if name in claims:
        return claims[name]
    inner = (
        _find(value, name.removeprefix(f"{outer}."))
        for outer, value in claims.items()
        if name.startswith(f"{outer}.")
    )
    return next((found for found in inner if found is not None), None)


def _values(claims: Claims, name: str) -> set[str]:
    found = _find(claims, name)
    if name in _SPACE_SEPARATED and isinstance(found, str):
        found = found.split()
    return set(filter(None, map(claim_text, found if isinstance(found, list) else [found])))


def _fits(rule: ClaimRule, claims: Claims) -> bool:
    return all(wanted & _values(claims, name) for name, wanted in rule.when.items())


def _name(claims: Claims, name: str) -> str | None:
    try:
        return _one(claims, name)
    except ForbiddenError:
        return None


def _one(claims: Claims, name: str) -> str:
    """A rule that fits but cannot be filled in refuses, since a later one might give more."""
    values = _values(claims, name)
    if len(values) != 1:
        found = f"{len(values)} values" if values else "none, or one that is not verified"
        raise ForbiddenError(f"The token needs one value in its claim {name}, and has {found}.")
    try:
        return check_id(*values)
    except ValueError as error:
        raise ForbiddenError(f"The token's claim {name} {error}.") from None


def _unmapped(name: str, claims: Claims, settings: OidcSettings) -> ForbiddenError:
    """Most often the provider has not been told to put the groups into its tokens."""
    wanted = {claim for rule in settings.rules for claim in rule.when}
    absent = sorted(claim for claim in wanted if _find(claims, claim) is None)
    hint = f" The token has no claim {' or '.join(absent)}." if absent else ""
    return ForbiddenError(
        f"{name} is signed in, but no rule in oidc.rules gives this account a role.{hint} "
        "Ask whoever runs this server."
    )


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
