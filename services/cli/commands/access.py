"""`keys`, `tenants`, `sensitive` and `includes`."""

from datetime import UTC, datetime

from afterlog.api.admin import (
    ApiKey,
    ApiKeys,
    CreateKey,
    CreateTenant,
    DataClass,
    DataClasses,
    GetDefaultIncludes,
    Identity,
    Includes,
    ListClasses,
    ListKeys,
    ListTenants,
    NewApiKey,
    ReleaseClass,
    RevokeKey,
    RevokeTenant,
    SetDefaultIncludes,
    Tenant,
    Tenants,
    Whoami,
    WithholdClass,
)
from afterlog.services.cli.commands.declaring import prints
from afterlog.services.cli.output import moment, note, print_table, say


@prints("keys whoami", Whoami)
def _print_identity(me: Identity) -> None:
    who = (me.tenant, me.role, me.person or "", me.key or "", me.subject or "")
    row = (*who, moment(me.expires_at), " ".join(me.grants))
    heads = ("Tenant", "Role", "Person", "Key", "Bound to", "Expires", "Grants")
    print_table(heads, [row], prose="Grants")


@prints("keys create", CreateKey, create=True, role="--role", grants="--grant")
def _print_new_key(key: NewApiKey) -> None:
    say(key.secret)
    until = f", until {moment(key.expires_at)}" if key.expires_at else ""
    note(
        f"An {key.role} key for the tenant {key.tenant}{until}. Keep it: it cannot be shown again."
    )


@prints("keys list", ListKeys)
def _print_keys(keys: ApiKeys) -> None:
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


@prints("keys revoke", RevokeKey)
def _print_revoked_key(key: ApiKey) -> None:
    say(f"Revoked {key.id}.")


@prints("tenants create", CreateTenant, create=True)
def _print_new_tenant(tenant: Tenant) -> None:
    say(f"The tenant {tenant.id} can now be given keys.")


@prints("tenants list", ListTenants)
def _print_tenants(tenants: Tenants) -> None:
    rows = [(each.id, moment(each.created_at), moment(each.revoked_at)) for each in tenants.items]
    print_table(("Tenant", "Created", "Revoked"), rows, prose="Tenant")


@prints("tenants revoke", RevokeTenant)
def _print_revoked_tenant(tenant: Tenant) -> None:
    say(f"Revoked the tenant {tenant.id} and all its keys.")


@prints("sensitive classes", ListClasses)
def _print_classes(found: DataClasses) -> None:
    rows = [
        [
            each.name,
            "yes" if each.withheld else "no",
            ", ".join(["built-in rules"] * each.built_in + _own_rules(each)),
        ]
        for each in found.items
    ]
    print_table(["Class", "Withheld", "Found by"], rows, "Found by")


def _own_rules(found: DataClass) -> list[str]:
    return [*found.attributes, *found.words, *found.patterns]


@prints("sensitive release", ReleaseClass, data_class="name")
@prints(
    "sensitive withhold",
    WithholdClass,
    data_class="name",
    attributes="--attribute",
    patterns="--pattern",
)
def _print_class(found: DataClass) -> None:
    if found.withheld:
        say(f"{found.name} is withheld from keys without the grant sensitive:{found.name}.")
    else:
        say(f"Every key sees {found.name}.")


@prints("includes set-default", SetDefaultIncludes)
@prints("includes default", GetDefaultIncludes)
def _print_includes(includes: Includes) -> None:
    for subject in includes.subjects:
        say(subject)
    if not includes.subjects:
        note("Nothing is included by default.")
