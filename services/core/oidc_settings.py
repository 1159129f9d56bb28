"""Settings for single sign-on through an OpenID Connect provider."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, SecretStr, field_validator, model_validator

from afterlog.api.base import ASK_TENANT, ONE_OR_MANY, Grant
from afterlog.api.ids import Id
from afterlog.api.protocol import is_loopback


def is_secure(url: str) -> bool:
    """Whoever could alter the provider's answers on their way could sign in as anyone."""
    try:
        parts = urlsplit(url)
        host = parts.hostname if parts.port != 0 else None
    except ValueError:
        return False
    if not host:
        return False
    return parts.scheme == "https" or (parts.scheme == "http" and is_loopback(host))


def claim_text(value: object) -> str | None:
    """Providers differ on whether a number or a truth value is quoted, so all compare as text."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, str | int) else None


class ClaimRule(BaseModel):
    """Whom it fits, and what they get. One without a role only adds grants."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    when: dict[str, frozenset[str]]
    """Every claim that is named must hold one of its values."""
    role: Literal["agent", "auditor", "admin", "operator"] | None = None
    """What the person may do. A rule without one only adds grants."""
    tenant: Id | None = None
    """The tenant that they act for."""
    tenant_claim: Id | None = None
    """Instead of `tenant`, the claim that holds the tenant's id."""
    user_claim: Id | None = None
    """Binds the person to the subject `user:<the claim's value>`."""
    grants: Annotated[list[Grant], ONE_OR_MANY] = []
    """What they may do or see beyond the role."""

    @field_validator("when", mode="before")
    @classmethod
    def _read_conditions(cls, given: Any) -> Any:
        return dict(_conditions(given, "")) if isinstance(given, dict) else given

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.role and (not self.grants or self.tenant_claim or self.user_claim):
            raise ValueError("needs a role, or else only grants, and perhaps a tenant")
        if not self.when and not self.user_claim:
            raise ValueError(
                "has an empty `when`, which would let in everyone who can sign in at the "
                "provider. Name a claim, such as a group"
            )
        if self.tenant and self.tenant_claim:
            raise ValueError("takes tenant or tenant_claim, not both")
        if self.user_claim and self.role in ("admin", "operator"):
            raise ValueError(f"cannot bind an {self.role} to a subject")
        if self.user_claim and ASK_TENANT in self.grants:
            raise ValueError(f"cannot grant {ASK_TENANT} to a person who is bound to one subject")
        if self.role == "operator" and (self.tenant or self.tenant_claim):
            raise ValueError("cannot keep an operator to one tenant. Use the role admin")
        return self


def _conditions(table: dict[str, Any], prefix: str) -> Iterator[tuple[str, list[str | None]]]:
    """TOML reads an unquoted `realm_access.roles` as a table within a table."""
    for name, given in table.items():
        if isinstance(given, dict) and given:
            yield from _conditions(given, f"{prefix}{name}.")
            continue
        many = isinstance(given, list | tuple | frozenset)
        values = [claim_text(each) for each in (given if many else [given])]
        if not values or not all(values):
            raise ValueError(f"must give {prefix}{name} a value, or a list of values")
        yield f"{prefix}{name}", values


class OidcSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    issuer: str
    """Exactly as in the tokens' `iss`."""
    client_id: str | None = Field(default=None, min_length=1)
    """The console's, at the provider. Its ID tokens are accepted."""
    client_secret: SecretStr | None = None
    """The console's, if the provider asks for one."""
    audience: str | list[str] = []
    """Tokens that name one of these in `aud` are accepted too."""
    scopes: str | list[str] = "profile email"
    """What the console asks for, besides `openid`."""
    person_claim: Id = "email"
    """Names the person on events and receipts. A token without it goes by its `sub`."""
    rules: list[ClaimRule] = Field(min_length=1)
    """Who gets what, by the claims in their token."""

    @property
    def audiences(self) -> list[str]:
        others = [self.audience] if isinstance(self.audience, str) else self.audience
        return list(filter(None, [self.client_id, *others]))

    @property
    def scope(self) -> str:
        named = self.scopes if isinstance(self.scopes, str) else " ".join(self.scopes)
        return " ".join(dict.fromkeys(["openid", *named.split()]))

    @field_validator("issuer")
    @classmethod
    def _check_issuer(cls, issuer: str) -> str:
        if not is_secure(issuer):
            raise ValueError("must be an https:// address, or http:// on loopback")
        if "/.well-known/" in issuer:
            raise ValueError("must end before /.well-known/")
        return issuer

    @model_validator(mode="after")
    def _check_audiences(self) -> Self:
        if not self.audiences:
            raise ValueError("needs a client_id for the console, an audience for the API, or both")
        return self
