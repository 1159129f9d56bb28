"""Tenants, API keys, and what a tenant's keys see by default or not at all."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from afterlog.api.arguments import Many, Takes, argument
from afterlog.api.base import (
    ASK_TENANT,
    MAX_INCLUDES,
    ONE_OR_MANY,
    Access,
    Call,
    Grant,
    Result,
    Retriable,
    Subject,
)
from afterlog.api.ids import Id
from afterlog.api.methods import Calls, Face, method
from afterlog.api.operations import ListQuarantine, RetryQuarantined
from afterlog.api.policies import Phrases
from afterlog.api.times import HowLong, When
from afterlog.api.validation import Pattern

BUILT_IN = ("contact", "health", "national_id")

Role = Literal["agent", "auditor", "admin"]


class Identity(Result):
    tenant: str
    role: str
    key: str | None
    """The API key's id, or the one that stands for a person's account."""
    subject: str | None
    """The one subject that the key is bound to, if it is."""
    grants: list[str]
    """What the key may do or see beyond its role. The operator needs none."""
    person: str | None = None
    """Who signed in through the company's provider."""
    expires_at: datetime | None = None
    """When the key or the token stops working."""


class Whoami(Call[Identity]):
    """The tenant, role, subject, grants and person that calls are made with."""

    name = "admin.whoami"
    access = Access.READ


class Tenant(Result):
    id: str
    created_at: datetime
    revoked_at: datetime | None = None


class Tenants(Result):
    items: list[Tenant]


class CreateTenant(Call[Tenant]):
    """Lets a tenant have API keys. Creating one that exists changes nothing."""

    name = "admin.create_tenant"
    access = Access.OPERATE

    id: Id = argument(kw_only=False)
    """The tenant's id."""


class ListTenants(Call[Tenants]):
    """The tenants that were created, oldest first."""

    name = "admin.tenants"
    access = Access.OPERATE


class RevokeTenant(Call[Tenant]):
    """Revokes every key of a tenant, and refuses it new ones. Its memory stays."""

    name = "admin.revoke_tenant"
    access = Access.OPERATE

    id: Id = argument(kw_only=False)
    """The tenant's id."""


class ApiKey(Result):
    id: str
    """Names the key in logs and receipts. It is no secret."""
    tenant: str
    role: Role
    subject_hash: str | None
    """Of the one subject that it is bound to, if it is."""
    label: str | None
    grants: list[str]
    """What it may do or see beyond its role."""
    created_at: datetime
    revoked_at: datetime | None = None
    expires_at: datetime | None = None
    """When it stops working by itself, if it does."""


class NewApiKey(ApiKey):
    secret: str = Field(repr=False)
    """What to give as `api_key`. It cannot be listed later."""


class ApiKeys(Result):
    items: list[ApiKey]


class CreateKey(Retriable, Call[NewApiKey]):
    """Makes an API key for the caller's tenant. From the first on, servers demand a key.

    Keep its `secret`, which cannot be listed later.
    """

    name = "admin.create_key"
    access = Access.ADMINISTER

    role: Role = argument(kw_only=False)
    """What the key may do."""
    user: Id | None = None
    """Binds the key to this user alone."""
    subject: Subject | None = None
    label: Id | None = None
    """What it is for. It is kept for ever, so put no customer's name in it."""
    grants: Many[Grant] = argument(default=[], max_length=64)
    """`tenant:read` for questions across the tenant; `sensitive:<class>` to see that class."""
    expires_in: HowLong = argument(default=None)
    """How long it works, as in 12h or 90d. By default, until it is revoked."""
    expires_at: When = argument(default=None)
    """Instead of `expires_in`."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.expires_in and self.expires_at:
            raise ValueError("give expires_in or expires_at, not both")
        if self.user and self.subject:
            raise ValueError("give user or subject, not both: a key is bound to one subject")
        if self.role == "admin" and self.named_subjects():
            raise ValueError("an admin key cannot be bound to a subject, as it can make other keys")
        if ASK_TENANT in self.grants and self.named_subjects():
            raise ValueError(f"a key that is bound to one subject cannot be granted {ASK_TENANT}")
        return self


class ListKeys(Call[ApiKeys]):
    """The tenant's keys, revoked and expired ones too, oldest first."""

    name = "admin.keys"
    access = Access.ADMINISTER


class RevokeKey(Call[ApiKey]):
    """Stops a key from working, for good."""

    name = "admin.revoke_key"
    access = Access.ADMINISTER

    id: Id = argument(kw_only=False)
    """The key's id, as listed."""


def _check_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w-]{0,39}", name):
        raise ValueError("must be up to 40 letters, digits, _ or -, such as health")
    return name


ClassName = Annotated[Id, AfterValidator(_check_name)]
Patterns = Annotated[list[Pattern], Field(max_length=50), ONE_OR_MANY]


class DataClass(Result):
    name: str
    withheld: bool
    built_in: bool
    attributes: list[str]
    """The tenant's own, as are the words and patterns. A built-in class has more."""
    words: list[str]
    patterns: list[str]


class DataClasses(Result):
    items: list[DataClass]


class ListClasses(Call[DataClasses]):
    """The built-in classes and the tenant's own, and whether each is withheld."""

    name = "sensitive.classes"
    access = Access.AUDIT


class WithholdClass(Call[DataClass]):
    """Withholds a class from every key that is not granted it, in all past data too.

    `contact`, `health` and `national_id` are built in, and the other arguments add to them. Any
    other name defines a class. Calling it again replaces the definition. A key sees the class if it
    has the grant `sensitive:<class>`.
    """

    name = "sensitive.withhold"
    access = Access.ADMINISTER

    data_class: ClassName = argument(kw_only=False)
    """`contact`, `health`, `national_id`, or a name for a class of your own."""
    attributes: Phrases = argument(default=[])
    """Names of facts' attributes, entity types, state variables and JSON fields."""
    words: Phrases = argument(default=[])
    """A clause that holds one is withheld."""
    patterns: Takes[Sequence[str], Patterns] = argument(default=[])
    """RE2. A match is withheld, or its first group."""

    @model_validator(mode="after")
    def _finds_something(self) -> Self:
        if self.data_class not in BUILT_IN and not (self.attributes or self.words or self.patterns):
            raise ValueError(
                f"a class other than {', '.join(BUILT_IN)} needs attributes, words or patterns"
            )
        if any(len(pattern) > 1000 for pattern in self.patterns):
            raise ValueError("a pattern may have at most 1,000 characters")
        return self


class ReleaseClass(Call[DataClass]):
    """Lets every key see a class again."""

    name = "sensitive.release"
    access = Access.ADMINISTER

    data_class: ClassName = argument(kw_only=False)
    """The class's name."""


def _check_impersonal(subject: str) -> str:
    if not subject.startswith(("shared:", "agent:")):
        raise ValueError("must be a shared: or agent: subject, since every customer's read sees it")
    return subject


Impersonal = Annotated[Subject, AfterValidator(_check_impersonal)]


class Includes(Result):
    subjects: list[str]


class GetDefaultIncludes(Call[Includes]):
    """The subjects that every search and context of the tenant sees."""

    name = "includes.default"
    access = Access.READ


class SetDefaultIncludes(Call[Includes]):
    """Replaces the subjects that every search and context of the tenant sees."""

    name = "includes.set_default"
    access = Access.ADMINISTER

    subjects: Many[Impersonal] = argument(max_length=MAX_INCLUDES, kw_only=False)
    """Each a `shared:` or an `agent:` subject, as in `shared:policies`."""


class AdminCalls(Calls[Face]):
    """Tenants, API keys and the quarantine."""

    whoami = method(Whoami)
    create_tenant = method(CreateTenant)
    tenants = method(ListTenants, lambda result: result.items)
    revoke_tenant = method(RevokeTenant)
    create_key = method(CreateKey)
    keys = method(ListKeys, lambda result: result.items)
    revoke_key = method(RevokeKey)
    quarantine = method(ListQuarantine)
    retry_quarantined = method(RetryQuarantined)


class SensitiveCalls(Calls[Face]):
    """The classes of data that are withheld from keys."""

    classes = method(ListClasses, lambda result: result.items)
    withhold = method(WithholdClass)
    release = method(ReleaseClass)


class IncludeCalls(Calls[Face]):
    """The subjects that every search and context of the tenant sees."""

    default = method(GetDefaultIncludes, lambda result: result.subjects)
    set_default = method(SetDefaultIncludes, lambda result: result.subjects)
