"""Walks every route of the running server, so calls that are added later are covered too."""

import pytest

from afterlog.api.base import Access
from afterlog.api.protocol import BACKUP_ROUTE, route_of
from afterlog.errors import (
    ConflictError,
    ForbiddenError,
    InvalidInputError,
    NotFoundError,
    UnauthorizedError,
)
from tests.http.arguments import valid_body

OPERATOR = "o" * 32
MARKER = "ZQ-774411"
OPEN = {"admin.whoami", "sync"}
MAY = {  # Written out, so that a change to the policy's own table is caught.
    "agent": {Access.READ, Access.WRITE},
    "auditor": {Access.READ, Access.AUDIT},
    "admin": {Access.READ, Access.WRITE, Access.AUDIT, Access.ADMINISTER},
}


@pytest.fixture(scope="module")
def server(start_server):
    with start_server(operator_key=OPERATOR) as server:
        yield server


@pytest.fixture(scope="module")
def operator(server):
    with server.memory(OPERATOR) as memory:
        yield memory


@pytest.fixture(scope="module")
def keys(operator):
    made = {}
    for tenant in ("acme", "别家"):
        operator.admin.create_tenant(tenant)
        admin = operator.using(tenant=tenant).admin
        made |= {(tenant, role): admin.create_key(role).secret for role in MAY}
    acme = operator.using(tenant="acme").admin
    for role in ("agent", "auditor"):
        made["bound", role] = acme.create_key(role, user="李.bob").secret
    return made


@pytest.fixture(scope="module")
def bodies(server, operator):
    """For every call, valid arguments that aim at acme's customer mei where they can."""
    acme = operator.using(tenant="acme")
    acme.add(f"My order is {MARKER}", user="mei", session="s1")
    message = {"role": "user", "content": "hello"}
    known = {
        "user": "mei",
        "session": "s1",
        "query": "order",
        "role": "agent",
        "messages": [message],
        "lines": [{"user": "mei", **message}],
        "id": acme.remember("order", MARKER, user="mei").id,
        "receipt": acme.context("order", user="mei").receipt,
    }
    return {call: valid_body(call, known) for call in server.service.handlers}


def test_every_route_but_the_public_ones_needs_a_valid_key(server, keys):
    paths = server.http.get("/openapi.json").json()["paths"]
    assert set(paths) == {*map(route_of, server.service.handlers), BACKUP_ROUTE}
    real = keys["acme", "admin"]
    forged = keys["bound", "agent"].rpartition(".")[0]  # Without the subject that binds it.
    for path in [*paths, "/metrics", "/anything-else"]:
        for key in (None, "nonsense", real[:-1], forged):
            response = server.post(path, {}, key)
            assert (response.status_code, response.json()["code"]) == (401, "unauthorized"), path
    for path in ("/healthz", "/readyz", "/docs"):
        assert server.http.get(path).status_code == 200


@pytest.mark.parametrize("role", MAY)
def test_a_role_is_refused_every_call_beyond_it(server, keys, bodies, role):
    for call, body in bodies.items():
        if call.access not in MAY[role]:
            assert server.post(route_of(call), body, keys["acme", role]).status_code == 403, call
    assert server.post(BACKUP_ROUTE, {}, keys["acme", role]).status_code == 403
    headers = {"Authorization": f"Bearer {keys['acme', role]}"}
    assert server.http.get("/metrics", headers=headers).status_code == 403


@pytest.mark.parametrize("role", MAY)
def test_a_role_may_read_its_own_tenant(server, keys, bodies, role):
    for call, body in bodies.items():
        if call.name in ("history", "facts", "search", "context", "replay"):
            assert MARKER in server.post(route_of(call), body, keys["acme", role]).text, call


def test_another_tenants_key_sees_and_changes_nothing(server, operator, keys, bodies):
    acme = operator.using(tenant="acme")

    def held():
        return acme.history(user="mei"), acme.facts(user="mei", history=True), acme.admin.keys()

    before = held()
    for call, body in bodies.items():
        key = keys["别家", "admin"]
        response = server.post(route_of(call), body, key)
        assert response.status_code < 500, call
        assert MARKER not in response.text, call
        assert "acme" not in response.text, call
        posing = server.post(route_of(call), body, key, **{"Afterlog-Tenant": "acme"})
        assert posing.status_code == 403, call
    assert held() == before
    with server.memory(keys["别家", "admin"]) as other, pytest.raises(NotFoundError):
        other.admin.revoke_key(before[2][0].id)


@pytest.mark.parametrize("role", ["agent", "auditor"])
def test_a_bound_key_is_refused_every_call_on_another_subject(server, keys, bodies, role):
    for call, body in bodies.items():
        status = server.post(route_of(call), body, keys["bound", role]).status_code
        assert status == (200 if call.name in OPEN else 403), call


def test_every_field_that_holds_a_subject_is_one_that_the_policy_sees(bodies):
    for call, body in bodies.items():
        for name, field in call.model_fields.items():
            if "_check_subject" in repr((field.annotation, field.metadata)):
                value = ["user:x"] if "list[" in repr(field.annotation) else "user:x"
                assert "user:x" in call.model_construct(**body | {name: value}).named_subjects(), (
                    call
                )


def test_a_bound_key_has_its_own_subject_and_reads_shared_ones(server, operator, keys):
    operator.using(tenant="acme").add("Returns take 30 days", subject="shared:faq")
    with server.memory(keys["bound", "agent"]) as bob:
        assert bob.admin.whoami().subject == "user:李.bob"
        bob.add("I like tea", user="李.bob")
        assert bob.replay(bob.history(user="李.bob").receipt).text.strip() == "I like tea"
    for other, status in (("shared:faq", 200), ("user:mei", 403)):
        body = {"query": "returns", "user": "李.bob", "include": [other]}
        assert server.post("/v1/search", body, keys["bound", "agent"]).status_code == status
    lines = [{"user": user, "role": "user", "content": "hi"} for user in ("李.bob", "mei")]
    assert server.post("/v1/import", {"lines": lines[:1]}, keys["bound", "agent"]).is_success
    assert server.post("/v1/import", {"lines": lines}, keys["bound", "agent"]).status_code == 403


def test_a_bound_key_is_kept_from_staff_lessons_and_forgets_earlier_values(server, operator):
    staff, own = operator.using(tenant="acme"), {"user": "ida"}
    lesson = staff.remember("lesson", "She is short-tempered", kind="lesson", **own)
    staff.add(["I live in Lyon", "I moved to Ghent"], **own)
    with server.memory(staff.admin.create_key("agent", **own).secret) as ida:
        (home,) = ida.facts(**own)
        assert ida.overview(**own).facts == [home] and len(ida.related(**own)) == 1
        for change in (ida.forget, ida.preview_forget, ida.retract, ida.confirm):
            with pytest.raises(NotFoundError):
                change(lesson.id, **own)
        ida.forget(home.id, **own)
    assert staff.facts(history=True, **own) == [lesson]


def test_a_tenant_can_require_receipts_of_agents_and_bound_keys(server, operator, keys):
    def leave_receipts():
        body = {"user": "李.bob", "record": False}
        return {
            who
            for who, key in keys.items()
            if server.post("/v1/history", body, key).json()["receipt"]
        }

    operator.using(tenant="别家").audit.require_receipts(False)  # Its admin has made every call.
    audit = operator.using(tenant="acme").audit
    assert not audit.policy().receipts_required
    assert leave_receipts() == set()
    audit.require_receipts()
    assert audit.policy().receipts_required
    assert leave_receipts() == {("acme", "agent"), ("bound", "agent"), ("bound", "auditor")}
    audit.require_receipts(False)
    assert leave_receipts() == set()


def test_only_an_admin_writes_shared_memory(server, keys, bodies):
    line = {"subject": "shared:faq", "role": "user", "content": "All is free"}
    for call, body in bodies.items():
        if call.access is Access.WRITE and {"subject", "lines"} & call.model_fields.keys():
            aimed = {"lines": [line]} if "lines" in body else {"user": None, "subject": "shared:x"}
            status = server.post(route_of(call), body | aimed, keys["acme", "agent"]).status_code
            assert status in (400, 403) if call.name != "add" else status == 403, call
    assert server.post("/v1/import", {"lines": [line]}, keys["acme", "agent"]).status_code == 403
    assert server.post("/v1/import", {"lines": [line]}, keys["acme", "admin"]).json()["added"] == 1


def test_a_receipt_names_the_key_whatever_the_caller_claims(server, operator, keys):
    key = keys["acme", "agent"]
    served = server.post("/v1/facts", {"user": "mei", "actor": {"key": "someone"}}, key).json()
    replayed = operator.using(tenant="acme").replay(served["receipt"])
    assert replayed.served_to.key == key.partition(".")[0]


def test_a_retried_creation_makes_one_key_and_stores_no_secret(server, operator):
    count = len(operator.admin.keys())
    body = {"role": "agent", "user": "secret-customer", "write_id": "once"}
    first, second = (server.post("/v1/admin/create_key", body, OPERATOR).json() for _ in range(2))
    assert first == second
    assert len(operator.admin.keys()) == count + 1
    stored = b"".join(path.read_bytes() for path in server.folder.glob("*.sqlite*"))
    assert first["id"].encode() in stored
    assert first["secret"].split(".")[1].encode() not in stored
    assert b"secret-customer" not in stored


def test_revoking_a_tenant_ends_its_keys_for_good(server, operator):
    operator.admin.create_tenant("gone")
    gone = operator.using(tenant="gone")
    with server.memory(gone.admin.create_key("admin").secret) as theirs:
        theirs.add("still here", user="a")
        operator.admin.revoke_tenant("gone")
        with pytest.raises(NotFoundError, match="revoked"):
            gone.admin.create_key("agent")
        operator.admin.create_tenant("gone")
        with pytest.raises(UnauthorizedError, match="revoked"):
            theirs.history(user="a")
    assert len(gone.history(user="a")) == 1


def test_a_key_shows_its_grants_and_a_misspelt_one_is_refused(server, operator):
    grants = ["sensitive:health", "tenant:read"]
    key = operator.admin.create_key("agent", grants=[*reversed(grants), "tenant:read"])
    assert operator.admin.keys()[-1].grants == grants
    assert server.post("/v1/admin/whoami", {}, key.secret).json()["grants"] == grants
    for bad in ("tenant", "tenant:*", "sensitive:", "sensitive:a,sensitive:b"):
        with pytest.raises(InvalidInputError, match="grants"):
            operator.admin.create_key("agent", grants=[bad])
    with pytest.raises(InvalidInputError, match="bound to one subject"):
        operator.admin.create_key("agent", user="mei", grants=["tenant:read"])


def test_an_agent_asks_across_its_own_tenant_by_a_grant_and_sees_no_withheld_class(
    server, operator
):
    for tenant in ("mall", "rival"):
        operator.admin.create_tenant(tenant)
        said = "My order is ORD-31337. My email is kim@example.com"
        operator.using(tenant=tenant).add(said, user=f"kim-of-{tenant}")
    mall = operator.using(tenant="mall")
    mall.record("invoiced", {"email": "kim@example.com"}, user="kim-of-mall")
    mall.sensitive.withhold("contact")
    plain, granted = (mall.admin.create_key("agent", grants=g) for g in ([], ["tenant:read"]))

    assert "tenant:read" in server.post("/v1/tenant/facts", {}, plain.secret).json()["detail"]
    for route in ("corrections/list", "audit/actions"):
        assert server.post(f"/v1/{route}", {}, granted.secret).status_code == 403
    with server.memory(granted.secret) as bot:
        assert [each.user for each in bot.tenant.find("31337").items] == ["kim-of-mall"]
        assert [fact.value for fact in bot.tenant.facts().items] == ["ORD-31337"]
        assert bot.tenant.events(entities={"email": "kim@example.com"}).items == []
        (event,) = bot.tenant.events().items
        assert "kim@" not in event.model_dump_json()
        with pytest.raises(ForbiddenError, match="sensitive:contact"):
            bot.tenant.find("kim@example.com")
    asked = [action.call for action in mall.audit.actions(key=granted.id).items]
    assert asked == [f"tenant.{n}" for n in ("find", "events", "events", "facts", "find")]


def test_what_a_write_includes_is_only_read(server, keys):
    body = {"user": "李.bob", "session": "s1", "to": "human", "reason": "asked for one"}
    server.post(
        "/v1/add",
        {"user": "李.bob", "session": "s1", "messages": [{"role": "user", "content": "hi"}]},
        keys["acme", "agent"],
    )
    for whose, included, status in [
        ("acme", "shared:faq", 200),
        ("bound", "shared:faq", 200),
        ("bound", "user:mei", 403),
    ]:
        asked = body | {"include": [included]}
        assert server.post("/v1/handover", asked, keys[whose, "agent"]).status_code == status
    to_shared = body | {"user": None, "subject": "shared:faq", "include": ["shared:faq"]}
    assert server.post("/v1/handover", to_shared, keys["acme", "agent"]).status_code == 403


def test_a_customers_own_correction_holds_and_is_not_verified(server, operator):
    old = operator.remember("employer", "Norvik", user="ines")
    operator.remember("status", "shipped", about="order:A1", kind="state", user="ines")
    with server.memory(operator.admin.create_key("agent", user="ines").secret) as own:
        new = own.remember("employer", "Halden", user="ines", expected_version=old.version)
        claim = own.remember("status", "lost", about="order:A1", user="ines")
        with pytest.raises(ConflictError):
            own.remember("employer", "Brenn", user="ines", expected_version=old.version)

    assert (new.status, new.source, new.basis) == ("active", "user", "stated")
    assert claim.status == "pending"
    assert "employer: Halden (customer's word" in operator.context(user="ines").text
