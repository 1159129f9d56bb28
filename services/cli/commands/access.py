"""`keys`, `tenants`, `sensitive` and `includes`."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from afterlog.services.cli.options import Invocation, ask
from afterlog.services.cli.output import moment, note, print_table, say, show

if TYPE_CHECKING:
    from afterlog.api.admin import ApiKeys, Identity, NewApiKey, Tenants

_Tenant = Annotated[str, Argument(metavar="TENANT", help="The tenant's id.")]


def create_key(
    invocation: Invocation,
    role: Annotated[str, Option("--role", metavar="ROLE", help="agent, auditor or admin.")],
    user: Annotated[str | None, Option(metavar="ID", help="Bind it to this user alone.")] = None,
    subject: Annotated[str | None, Option(metavar="KIND:ID", help="Instead of --user.")] = None,
    label: Annotated[str | None, Option(metavar="TEXT", help="What it is for.")] = None,
    grant: Annotated[
        list[str] | None,
        Option("--grant", metavar="NAME", help="tenant:read or sensitive:CLASS. May be repeated."),
    ] = None,
    expires_in: Annotated[
        str | None, Option(metavar="LENGTH", help="How long it works, as in 12h or 90d.")
    ] = None,
    expires_at: Annotated[
        str | None, Option(metavar="TIME", help="Instead of --expires-in.")
    ] = None,
) -> None:
    """Make a key, and print it once."""
    from afterlog.api.admin import CreateKey

    call = CreateKey.of(
        role=role,
        user=user,
        subject=subject,
        label=label,
        grants=grant or [],
        expires_in=expires_in,
        expires_at=expires_at,
    )
    show(invocation, ask(invocation, call, create=True), _print_new_key)


def list_keys(invocation: Invocation) -> None:
    """List the tenant's keys."""
    from afterlog.api.admin import ListKeys

    show(invocation, ask(invocation, ListKeys.of()), _print_keys)


def revoke_key(
    invocation: Invocation, id: Annotated[str, Argument(help="The key's id, as listed.")]
) -> None:
    """Stop a key from working, for good."""
    from afterlog.api.admin import RevokeKey

    show(invocation, ask(invocation, RevokeKey.of(id=id)), lambda key: say(f"Revoked {key.id}."))


def whoami(invocation: Invocation) -> None:
    """Show the tenant, role and grants that commands run with."""
    from afterlog.api.admin import Whoami

    show(invocation, ask(invocation, Whoami.of()), _print_identity)


def create_tenant(invocation: Invocation, id: _Tenant) -> None:
    """Let a tenant have API keys."""
    from afterlog.api.admin import CreateTenant

    tenant = ask(invocation, CreateTenant.of(id=id), create=True)
    show(invocation, tenant, lambda _: say(f"The tenant {id} can now be given keys."))


def list_tenants(invocation: Invocation) -> None:
    """List the tenants."""
    from afterlog.api.admin import ListTenants

    show(invocation, ask(invocation, ListTenants.of()), _print_tenants)


def revoke_tenant(invocation: Invocation, id: _Tenant) -> None:
    """Revoke all of a tenant's keys. Its memory stays."""
    from afterlog.api.admin import RevokeTenant

    tenant = ask(invocation, RevokeTenant.of(id=id))
    show(invocation, tenant, lambda _: say(f"Revoked the tenant {id} and all its keys."))


def _print_identity(me: "Identity") -> None:
    who = (me.tenant, me.role, me.person or "", me.key or "", me.subject or "")
    row = (*who, moment(me.expires_at), " ".join(me.grants))
    heads = ("Tenant", "Role", "Person", "Key", "Bound to", "Expires", "Grants")
    print_table(heads, [row], prose="Grants")


def _print_new_key(key: "NewApiKey") -> None:
    say(key.secret)
    until = f", until {moment(key.expires_at)}" if key.expires_at else ""
    note(
        f"An {key.role} key for the tenant {key.tenant}{until}. Keep it: it cannot be shown again."
    )


def _print_keys(keys: "ApiKeys") -> None:
    now = datetime.now(UTC)
    rows = [
        (
            key.id,
            key.role,
            "one subject" if key.subject_hash else "",
            " ".join(key.grants),
            moment(key.created_at),
            moment(key.expires_at) if key.expires_at and key.expires_at > now else "",
            moment(key.expires_at) if key.expires_at and key.expires_at <= now else "",
            moment(key.revoked_at),
            key.label or "",
        )
        for key in keys.items
    ]
    if rows:
        heads = (
            "Id",
            "Role",
            "Bound to",
            "Grants",
            "Created",
            "Expires",
            "Expired",
            "Revoked",
            "Label",
        )
        print_table(heads, rows, prose="Label")
    else:
        note("No keys.")


def _print_tenants(tenants: "Tenants") -> None:
    rows = [(each.id, moment(each.created_at), moment(each.revoked_at)) for each in tenants.items]
    print_table(("Tenant", "Created", "Revoked"), rows, prose="Tenant")


if TYPE_CHECKING:
    from afterlog.api.admin import DataClass, DataClasses

Name = Annotated[
    str, Argument(metavar="CLASS", help="contact, health, national_id, or one of your own.")
]


def classes(invocation: Invocation) -> None:
    """List the classes, and whether each is withheld."""
    from afterlog.api.admin import ListClasses

    show(invocation, ask(invocation, ListClasses.of()), _print_classes)


def withhold(
    invocation: Invocation,
    name: Name,
    attribute: Annotated[
        list[str] | None, Option(metavar="NAME", help="Of facts and JSON fields. Repeatable.")
    ] = None,
    words: Annotated[
        list[str] | None, Option(metavar="TEXT", help="Its clause is withheld. Repeatable.")
    ] = None,
    pattern: Annotated[
        list[str] | None, Option(metavar="RE2", help="A match is withheld. Repeatable.")
    ] = None,
) -> None:
    """Withhold a class from every key that is not granted it."""
    from afterlog.api.admin import WithholdClass

    call = WithholdClass.of(
        data_class=name, attributes=attribute or [], words=words or [], patterns=pattern or []
    )
    show(invocation, ask(invocation, call), _print_class)


def release(invocation: Invocation, name: Name) -> None:
    """Let every key see a class again."""
    from afterlog.api.admin import ReleaseClass

    show(invocation, ask(invocation, ReleaseClass.of(data_class=name)), _print_class)


def _print_classes(found: "DataClasses") -> None:
    rows = [
        [
            each.name,
            "yes" if each.withheld else "no",
            ", ".join(["built-in rules"] * each.built_in + _own_rules(each)),
        ]
        for each in found.items
    ]
    print_table(["Class", "Withheld", "Found by"], rows, "Found by")


def _own_rules(found: "DataClass") -> list[str]:
    return [*found.attributes, *found.words, *found.patterns]


def _print_class(found: "DataClass") -> None:
    if found.withheld:
        say(f"{found.name} is withheld from keys without the grant sensitive:{found.name}.")
    else:
        say(f"Every key sees {found.name}.")


if TYPE_CHECKING:
    from afterlog.api.admin import Includes


def default(invocation: Invocation) -> None:
    """List the subjects that every search and context sees."""
    from afterlog.api.admin import GetDefaultIncludes

    show(invocation, ask(invocation, GetDefaultIncludes.of()), _print_includes)


def set_default(
    invocation: Invocation,
    subjects: Annotated[list[str] | None, Argument(help="As in shared:policies.")] = None,
) -> None:
    """Replace the subjects that every search and context sees."""
    from afterlog.api.admin import SetDefaultIncludes

    call = SetDefaultIncludes.of(subjects=subjects or [])
    show(invocation, ask(invocation, call), _print_includes)


def _print_includes(includes: "Includes") -> None:
    for subject in includes.subjects:
        say(subject)
    if not includes.subjects:
        note("Nothing is included by default.")


GROUPS = {
    "keys": "Create, list and revoke API keys.",
    "tenants": "Create, list and revoke tenants.",
    "sensitive": "Classes of data that are withheld from keys.",
    "includes": "The subjects that every read of the tenant sees.",
}

COMMANDS = {
    "keys create": create_key,
    "keys list": list_keys,
    "keys revoke": revoke_key,
    "keys whoami": whoami,
    "tenants create": create_tenant,
    "tenants list": list_tenants,
    "tenants revoke": revoke_tenant,
    "sensitive classes": classes,
    "sensitive withhold": withhold,
    "sensitive release": release,
    "includes default": default,
    "includes set-default": set_default,
}
