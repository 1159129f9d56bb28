"""Turns a token's claims into a caller, by the settings' rules. Whom none fits gets nothing."""

import hmac
from datetime import UTC, datetime

import orjson

from afterlog.services.access.oidc import Claims
from afterlog.services.api.grants import ASK_TENANT
from afterlog.services.caller import Caller
from afterlog.services.settings.oidc import ClaimRule, OidcSettings, claim_text
from afterlog.streams.errors import ForbiddenError
from afterlog.streams.ids import check_id, derived_id
from afterlog.streams.secret import StoreSecret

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
