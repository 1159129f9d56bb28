"""Tokens of a real OpenID provider, and what their claims are worth."""

import copy
import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, ExitStack

import httpx
import jwt
import pytest

from afterlog import verify_offline
from afterlog.errors import ConfigurationError, ForbiddenError
from afterlog.services.core.settings import load_settings
from afterlog.services.governance.access import oidc
from afterlog.services.http import change_stream as feed_route
from afterlog.services.http.listening import bind
from afterlog.services.http.server import serving
from deploy.local.worker import Worker
from tests.fleet.harness import running_servers
from tests.http.provider import ACCOUNTS, API, SECRET, new_key, outlast, running_provider
from tests.markers import files_holding

LEAD = {"groups": ["leads"]}


@pytest.fixture(scope="module")
def provider():
    with running_provider() as provider:
        yield provider


@pytest.fixture(autouse=True)
def _as_it_was(provider, monkeypatch):
    monkeypatch.setattr(oidc, "_PAUSE_SECONDS", 0)
    yield
    provider.configure()


@pytest.fixture(scope="module")
def server(start_server, provider):
    """It begins with no API key, and has no operator's."""
    with start_server(oidc=provider.settings()) as server:
        provider.register(server.url)
        yield server


@pytest.fixture(params=["embedded", pytest.param("fleet", marks=pytest.mark.fleet)])
def either_server(request, start_server, provider, tmp_path):
    if request.param == "embedded":
        yield request.getfixturevalue("server")
        return
    servers = running_servers(request.config)
    settings = servers.new_store()
    with (
        Worker(tmp_path, settings | {"embedder": "none"}),
        start_server(oidc=provider.settings(), **settings) as server,
    ):
        provider.register(server.url)
        yield server
    servers.drop_databases(settings["clickhouse"]["database"])


@pytest.fixture
def serve_with(server, provider):
    """The same store on another port, under other settings, with nothing fetched yet."""

    def start(**changes):
        other, resources = copy.copy(server), AsyncExitStack()
        service = copy.copy(server.service)
        service.runtime = copy.copy(service.runtime)
        service.runtime.settings = load_settings(oidc=provider.settings(**changes))
        listener = stack.enter_context(bind("127.0.0.1", 0))
        other.url = server.run(resources.enter_async_context(serving(service, listener)))
        stack.callback(lambda: server.run(resources.aclose()))
        other.http = stack.enter_context(httpx.Client(base_url=other.url, trust_env=False))
        provider.register(other.url)
        return other

    with ExitStack() as stack:
        yield start


def come_back(server, provider, account):
    """All of a sign-in but its last step."""
    address = {"redirect_uri": f"{server.url}/"}
    departure = server.post("/sign-in/begin", address).json()
    answer = provider.authorize(departure["url"], account)
    assert answer["state"] == departure["state"]
    return address | {"code": answer["code"], "verifier": departure["verifier"]}


def sign_in(server, provider, account):
    return server.post("/sign-in/finish", come_back(server, provider, account)).json()["id_token"]


def whoami(server, token, **headers):
    return server.post("/v1/admin/whoami", {}, token, **headers).json()


def refusal(server, token, **headers):
    answer = whoami(server, token, **headers)
    return f"{answer['status']} {answer['detail']}"


def test_a_server_with_a_provider_is_not_open_though_it_has_no_keys(server):
    assert refusal(server, None).startswith("401 This server needs an API key or its provider's")
    assert "must be a JWT" in refusal(server, "an-opaque-access-token")


def test_claims_give_tenant_role_grants_and_subject(server, provider):
    tokens = {account: sign_in(server, provider, account) for account in ACCOUNTS}

    def rights(account, **headers):
        me = whoami(server, tokens[account], **headers)
        return me["tenant"], me["role"], me["grants"], me["subject"]

    assert rights("ana") == ("default", "admin", [], None)
    assert rights("mei") == ("default", "agent", [], "user:4711")
    assert rights("ops", **{"Afterlog-Tenant": "acme"}) == ("acme", "operator", [], None)
    assert "403 This token belongs" in refusal(server, tokens["ana"], **{"Afterlog-Tenant": "acme"})
    assert refusal(server, tokens["guest"]).startswith("403 guest@example.com is signed in, but no")
    assert "别家, which has not been created" in refusal(server, tokens["bo"])
    with server.memory(tokens["ops"]) as operator:
        operator.admin.create_tenant("别家")
        assert rights("bo") == ("别家", "auditor", ["sensitive:health"], None)
        with server.memory(tokens["bo"]) as auditor, pytest.raises(ForbiddenError):
            auditor.add("Hello", user="mei")
        operator.admin.revoke_tenant("别家")
    assert refusal(server, tokens["bo"]).startswith("403")


def test_the_person_is_the_actor_and_nobody_can_claim_to_be_one(either_server, provider):
    server, token = either_server, sign_in(either_server, provider, "ana")
    with server.memory(token) as ana:
        me = ana.admin.whoami()
        fact = ana.using(agent="copilot").remember("size", "M", user="li")
        receipt = ana.context("size", user="li").receipt
        (step,) = ana.audit.lineage(fact.id, user="li").steps
        assert (step.actor.person, step.actor.agent) == ("ana@example.com", "copilot")
        served_to = ana.replay(receipt).served_to
        assert (served_to.person, served_to.key) == (me.person, me.key)
        assert ana.audit.receipts(person=me.person).items[0].served_to == served_to
        assert ana.audit.receipts(person="ops@example.com").items == []
        assert {a.actor.key for a in ana.audit.actions(person=me.person).items} == {me.key}

        posing = {"user": "li", "query": "size", "actor": {"person": "ops@example.com"}}
        for credential, person in [
            (token, me.person),
            (ana.admin.create_key("agent").secret, None),
        ]:
            receipt = server.post("/v1/context", posing, credential).json()["receipt"]
            assert ana.replay(receipt).served_to.person == person
        # A client of release 0.1 refuses an actor with a member that it does not know.
        assert "person" not in server.post("/v1/replay", {"receipt": receipt}, token).text

        assert server.post("/v1/admin/backup", {}, sign_in(server, provider, "ops")).is_success
        backup = next(a for a in ana.audit.actions().items if a.call == "admin.backup")
        assert backup.actor.person == "ops@example.com"
    renamed = whoami(server, provider.signed({"sub": "ana", "email": "a@example.com", **LEAD}))
    assert (renamed["person"], renamed["key"]) == ("a@example.com", me.key)


def test_a_customer_reaches_only_their_own_memory_and_leaves_no_name(server, provider):
    claims = {"sub": "qzwombat", "email": "qzwombat@example.org", "customer_id": "c-1"}
    with server.memory(provider.signed(claims | {"groups": "customers"})) as customer:
        customer.add("Hello", user="c-1", session="s")
        with pytest.raises(ForbiddenError, match="bound to one subject"):
            customer.history(user="li")
        receipt, me = customer.context("Hello", user="c-1").receipt, customer.admin.whoami()
        assert customer.replay(receipt).served_to.person == me.key
        customer.erase_session("s", user="c-1")
    assert files_holding([b"qzwombat"], server.folder) == []


def test_a_customer_is_not_told_the_names_of_staff(server, provider):
    with server.memory(sign_in(server, provider, "ana")) as ana:
        ana.add({"role": "assistant", "content": "Hello"}, user="c-2", session="s")
        ana.add({"role": "note", "content": "Call back"}, user="c-2", session="s")
        ana.documents.put({"plan": "basic"}, user="c-2")
        fact = ana.remember("size", "M", user="c-2")
        receipt = ana.context("size", user="c-2").receipt
        assert "ana@" in repr(ana.audit.export(user="c-2"))
        key = ana.admin.create_key("auditor", user="c-2").secret
    with server.memory(key) as customer:
        export = customer.audit.export(user="c-2")
        told = [
            export,
            customer.replay(receipt),
            customer.audit.lineage(fact.id, user="c-2"),
            customer.audit.receipts(user="c-2"),
            customer.audit.actions(user="c-2"),
        ]
    assert all("al_p" in repr(each) and "ana@" not in repr(each) for each in told)
    assert verify_offline(export).ok and len(export["messages"]) == 1
    assert not any("record" in each for each in export["proof"]["records"][:4])


def test_a_service_calls_with_its_access_token(server, provider):
    me = whoami(server, provider.access_token())
    assert (me["role"], me["person"]) == ("agent", "bot")
    assert refusal(server, provider.access_token(scope="memory:read")).startswith("403")
    other = provider.access_token("https://payroll.example.com")
    assert refusal(server, other).endswith(f"audience. Its aud must name afterlog or {API}.")


def test_an_expired_token_is_refused_and_ends_its_stream(server, provider, monkeypatch):
    provider.configure(seconds=1)
    outlast(token := provider.access_token())
    assert refusal(server, token).startswith("401 The token has expired")

    monkeypatch.setattr(feed_route, "LONGEST_WAIT", 0.1)
    headers = {"Authorization": f"Bearer {provider.signed(LEAD)}"}
    with server.http.stream("GET", "/v1/changes/stream", headers=headers, timeout=60) as stream:
        assert stream.status_code == 200
        later = type("Later", (), {"monotonic": time.monotonic, "time": lambda: time.time() + 7200})
        monkeypatch.setattr(oidc, "time", later)
        assert b'"detail":"The token has expired' in stream.read()


def test_a_token_that_is_not_the_providers_word_is_refused(server, provider):
    real = provider.access_token()
    header, body, signature = real.split(".")
    claims = jwt.decode(real, options={"verify_signature": False})
    named = {"kid": provider.key["kid"]}
    promoted = provider.signed(LEAD).split(".")[1]
    for token, cause in [
        (jwt.encode(claims, None, "none"), "unsigned"),
        (jwt.encode(claims, None, "none", named), "unsigned"),
        (jwt.encode(claims, SECRET * 3, "HS256", named), "shared secret"),
        (f"{header}.{body}.", "not signed by any"),
        (f"{header}.{promoted}.{signature}", "not signed by any"),
        (provider.signed(LEAD, new_key() | named), "not signed by any"),
        (provider.signed(LEAD, new_key("ES256") | named, "ES256"), "not signed by any"),
        (provider.signed(LEAD | {"iss": provider.issuer + "/"}), "issuer is not"),
        (provider.signed(LEAD | {"aud": None}), '"aud"'),
        (provider.signed(LEAD | {"exp": None}), '"exp"'),
        (provider.signed(LEAD | {"exp": "soon"}), "must be an integer"),
        (provider.signed(LEAD | {"sub": None}), '"sub"'),
        (provider.signed(LEAD | {"sub": ""}), '"sub"'),
        (provider.signed(LEAD | {"nbf": time.time() + 3000}), "not valid yet"),
        (real[:-9] + "!", "well-formed"),
        ("a.b.c", "well-formed"),
        ("..", "well-formed"),
    ]:
        said = refusal(server, token)
        assert said.startswith("401") and cause in said, (token, said)


def test_what_providers_do_differently_is_accepted(server, provider):
    curve = new_key("ES256")
    provider.configure(keys=[provider.key, curve])
    for token in [
        provider.signed(LEAD, curve, "ES256"),
        provider.signed(LEAD, algorithm="PS384"),
        provider.signed(LEAD, headers={}),
        provider.signed(LEAD | {"aud": ["account", "afterlog"], "iat": time.time() + 30}),
        provider.signed({"groups": "leads", "exp": 10**18, "email": "x" * 300}),
    ]:
        assert whoami(server, token).get("role") == "admin"


def test_rotated_signing_keys_need_no_restart(serve_with, provider, monkeypatch):
    server, before, new = serve_with(), provider.access_token(), new_key()
    assert whoami(server, before)["role"] == "agent"
    fetches = provider.requests("/jwks")
    assert whoami(server, before)["role"] == "agent" and provider.requests("/jwks") == fetches

    provider.configure(keys=[new, provider.key])
    after = provider.access_token()
    assert jwt.get_unverified_header(after)["kid"] == new["kid"]
    assert whoami(server, after)["role"] == whoami(server, before)["role"] == "agent"

    provider.configure(keys=[new])
    monkeypatch.setattr(oidc, "_FRESH_SECONDS", 0)
    assert "401 The token is not signed by any" in refusal(server, before)
    assert whoami(server, after)["role"] == "agent"


def test_tokens_with_an_unknown_key_share_their_fetches(server, provider, monkeypatch):
    monkeypatch.setattr(oidc, "_PAUSE_SECONDS", 0.3)
    tokens = [provider.signed(LEAD, headers={"kid": str(n)}) for n in range(20)]
    before, began = provider.requests("/jwks"), time.monotonic()
    with ThreadPoolExecutor(20) as pool:
        assert {said[:3] for said in pool.map(lambda t: refusal(server, t), tokens)} == {"401"}
    assert provider.requests("/jwks") - before <= 1 + (time.monotonic() - began) / 0.3


def test_an_outage_is_ridden_out_for_a_while_and_named(serve_with, provider, monkeypatch):
    warm, cold, token = serve_with(), serve_with(), provider.signed(LEAD)
    key = warm.post("/v1/admin/create_key", {"role": "agent"}, token).json()["secret"]
    provider.configure(down=True)
    monkeypatch.setattr(oidc, "_FRESH_SECONDS", 0)
    assert [whoami(warm, token)["role"] for _ in range(3)] == ["admin"] * 3
    assert refusal(cold, token).startswith("503 The sign-in provider cannot be used")
    assert whoami(cold, key)["role"] == "agent"
    with monkeypatch.context() as patch:
        patch.setattr(oidc, "_USABLE_SECONDS", 0)
        assert refusal(warm, token).endswith("openid-configuration answered 503.")
    provider.configure()
    assert whoami(cold, token)["role"] == "admin"


def test_a_wrong_or_silent_provider_is_named(serve_with, provider, monkeypatch):
    def trouble(issuer):
        return serve_with(issuer=issuer).post("/sign-in/begin", {"redirect_uri": "x"}).json()

    assert f"calls itself {provider.issuer}," in trouble(provider.issuer + "/")["detail"]
    assert "answered 404" in trouble(provider.issuer + "/realms/none")["detail"]
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        issuer = f"http://127.0.0.1:{silent.getsockname()[1]}"
        assert "cannot be reached" in trouble(issuer)["detail"]
        silent.listen()
        monkeypatch.setattr(oidc, "_TIMEOUT_SECONDS", 0.1)
        assert "gave no answer" in trouble(issuer)["detail"]


def test_a_code_works_once_and_only_with_its_verifier(server, provider, monkeypatch):
    def finish(given):
        return server.post("/sign-in/finish", given).json()

    first, second = (come_back(server, provider, "ana") for _ in range(2))
    assert "invalid_grant" in finish(first | {"verifier": second["verifier"]})["detail"]
    tokens = finish(second)
    renewed = server.post("/sign-in/renew", {"refresh_token": tokens["refresh_token"]}).json()
    assert whoami(server, renewed["id_token"])["person"] == "ana@example.com"
    assert finish(second)["status"] == 401
    third = come_back(server, provider, "ana")
    monkeypatch.setattr(oidc, "_nonce", lambda verifier: "of another sign-in")
    assert "another sign-in" in finish(third)["detail"]
    assert finish({"code": 1})["status"] == 400
    assert finish(third | {"code": "x" * 40_000})["status"] == 413


def test_each_kind_of_client_signs_in(serve_with, provider):
    public = serve_with(client_id="public", client_secret=None)
    assert whoami(public, sign_in(public, provider, "ana"))["role"] == "admin"
    wrong, posting, none = serve_with(client_secret="x"), serve_with(), serve_with(client_id=None)
    assert "invalid_client" in wrong.post("/sign-in/finish", come_back(wrong, provider, "ana")).text
    assert none.post("/sign-in/options").json() == {"provider": None}
    assert "oidc.client_id" in none.post("/sign-in/begin", {"redirect_uri": "x"}).text
    provider.configure(methods=["client_secret_post", "none"])
    assert whoami(posting, sign_in(posting, provider, "ana"))["role"] == "admin"


def test_how_rules_read_claims(serve_with, provider):
    server = serve_with(
        person_claim="upn",
        rules=[
            {"when": {"realm_access": {"roles": ["a", "b"]}}, "role": "admin"},
            {"when": {"https://example.com/app.roles": "a", "mfa": True}, "role": "auditor"},
            {"when": {"email": "boss@example.com"}, "role": "admin"},
            {"when": {"kind": "customer"}, "role": "agent", "user_claim": "ids.crm"},
            {"when": {"level": 1}, "role": "agent", "grants": "sensitive:a"},
            {"when": {"extra": "x"}, "grants": ["tenant:read"]},
            {"when": {"extra": "x"}, "grants": ["sensitive:b"], "tenant": "another"},
        ],
    )
    customer = {"kind": "customer", "level": 1}
    for claims, expected in [
        ({"realm_access": {"roles": ["c", "b"]}}, "admin"),
        ({"realm_access": {"roles": ["ab", "A"]}}, "no rule"),
        ({"realm_access": {"roles": "a b"}}, "no rule"),
        ({"realm_access": [{"roles": {}}]}, "has no claim email or"),
        ({"https://example.com/app": {"roles": ["a"]}, "mfa": "true"}, "auditor"),
        ({"https://example.com/app.roles": "a", "mfa": 1}, "no rule"),
        ({"email": "boss@example.com", "email_verified": True}, "admin"),
        ({"email": "boss@example.com", "email_verified": False}, "no rule"),
        ({"email": "boss@example.com", "email_verified": "false"}, "no rule"),
        (customer | {"ids": {"crm": "李"}, "extra": "x"}, "agent user:李"),
        (customer, "needs one value in its claim ids.crm"),
        (customer | {"ids": {"crm": ""}}, "needs one value"),
        (customer | {"ids": {"crm": ["a", "b"]}}, "has 2 values"),
        (customer | {"ids": {"crm": "\ud800"}}, "lone surrogate"),
        ({"level": "1", "extra": "x"}, "agent sensitive:a tenant:read"),
        ({"extra": "x"}, "no rule"),
    ]:
        me = whoami(server, provider.signed(claims))
        if "role" in me:
            assert " ".join(filter(None, [me["role"], me["subject"], *me["grants"]])) == expected
        else:
            assert me["status"] == 403 and expected in me["detail"] and " " in expected, claims
    assert whoami(server, provider.signed({"level": 1, "upn": "Zoë"}))["person"] == "Zoë"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"issuer": "http://login.example.com"}, "oidc.issuer must be an https"),
        ({"issuer": "login.example.com"}, "oidc.issuer must be an https"),
        ({"issuer": "https://example.com/.well-known/openid-configuration"}, "must end before"),
        ({"client_id": None, "audience": []}, "needs a client_id"),
        ({"rules": []}, "oidc.rules"),
        ({"rules": [{"role": "admin"}]}, r"rules\[0\].when is required"),
        ({"rules": [{"when": {}, "role": "auditor"}]}, "would let in everyone"),
        ({"rules": [{"when": {"groups": []}, "role": "admin"}]}, "must give groups a value"),
        ({"rules": [{"when": {"a": {}}, "role": "admin"}]}, "must give a a value"),
        ({"rules": [{"when": {"a": 1}}]}, "needs a role"),
        ({"rules": [{"when": {"a": 1}, "role": "agent", "user_clam": "x"}]}, "user_clam is not"),
        ({"rules": [{"when": {}, "role": "admin", "user_claim": "sub"}]}, "cannot bind an admin"),
        ({"rules": [{"when": {"a": 1}, "role": "operator", "tenant": "x"}]}, "to one tenant"),
        ({"rules": [{"when": {"a": 1}, "grants": ["health"]}]}, "must be tenant:read"),
    ],
)
def test_unsafe_settings_are_refused(provider, changes, cause):
    with pytest.raises(ConfigurationError, match=cause) as refused:
        load_settings(oidc=provider.settings(**changes))
    assert SECRET not in str(refused.value)


def test_settings_come_from_a_file_and_variables_together(tmp_path, monkeypatch):
    (file := tmp_path / "afterlog.toml").write_text("""
        [oidc]
        issuer = "https://login.example.com"
        client_id = 1234
        [[oidc.rules]]
        when = { realm_access.Roles = "Leads" }
        role = "admin"
    """)
    monkeypatch.setenv("AFTERLOG_OIDC__CLIENT_SECRET", "007")
    monkeypatch.setenv("AFTERLOG_OIDC__AUDIENCE", API)
    settings = load_settings(file).oidc
    assert settings.client_secret.get_secret_value() == "007"
    assert settings.audiences == ["1234", API]
    assert settings.rules[0].when == {"realm_access.Roles": {"Leads"}}
    rules = [{"when": {"Groups": "A"}, "role": "agent"}]
    monkeypatch.setenv("AFTERLOG_OIDC__RULES", json.dumps(rules))
    assert [rule.when for rule in load_settings(file).oidc.rules] == [{"Groups": {"A"}}]
