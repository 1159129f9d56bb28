from datetime import UTC, datetime, timedelta

import pytest

from afterlog.errors import InvalidInputError, UnauthorizedError
from afterlog.services.cli.main import run
from afterlog.services.http import change_stream as feed_route

OPERATOR = "o" * 32


@pytest.fixture(scope="module")
def admin(keyed_server):
    with keyed_server.memory(OPERATOR) as memory:
        yield memory.admin


def test_a_key_works_until_it_expires_even_in_a_stream(keyed_server, admin, monkeypatch):
    server, clock = keyed_server, keyed_server.service.runtime.clock
    key = admin.create_key("auditor", expires_in=timedelta(hours=1))
    lasting = admin.create_key("agent", expires_in="never")
    assert (key.expires_at - key.created_at, lasting.expires_at) == (timedelta(hours=1), None)
    monkeypatch.setattr(feed_route, "LONGEST_WAIT", 0.1)
    headers = {"Authorization": f"Bearer {key.secret}"}
    with (
        server.memory(key.secret) as memory,
        server.http.stream("GET", "/v1/changes/stream", headers=headers, timeout=60) as stream,
    ):
        assert memory.admin.whoami().expires_at == key.expires_at and stream.status_code == 200
        monkeypatch.setattr(clock, "now", lambda: key.expires_at)
        assert f"The API key {key.id} expired at".encode() in stream.read()
        with pytest.raises(UnauthorizedError, match="expired at"):
            memory.history(user="mei")
    assert server.post("/v1/admin/whoami", {}, lasting.secret).is_success
    assert admin.keys()[-2].expires_at == key.expires_at


def test_a_retry_gives_the_same_key_and_another_lifetime_another(keyed_server):
    def create(**given):
        body = {"role": "agent", "write_id": "once", **given}
        return keyed_server.post("/v1/admin/create_key", body, OPERATOR).json()

    lasting, first = create(), create(expires_in="2d")
    assert create(expires_in="2d") == first and first["expires_at"]
    assert first["secret"] != lasting["secret"] and lasting["expires_at"] is None


def test_a_bad_expiry_makes_no_key(admin):
    before = admin.keys()
    for given, cause in [
        ({"expires_at": datetime.now(UTC) - timedelta(seconds=1)}, "has passed"),
        ({"expires_at": "2199-01-01T00:00"}, "no UTC offset"),
        ({"expires_in": 30}, "as in 90m"),
        ({"expires_in": "0d"}, "as in 90m"),
        ({"expires_in": ""}, "as in 90m"),
        ({"expires_in": timedelta(days=-1)}, "as in 90m"),
        ({"expires_in": "1d", "expires_at": "2199-01-01T00:00Z"}, "not both"),
    ]:
        with pytest.raises(InvalidInputError, match=cause):
            admin.create_key("agent", **given)
    assert admin.keys() == before


def test_the_commands_set_and_show_it(keyed_server, monkeypatch, capsys):
    def afterlog(*arguments):
        run(["--url", keyed_server.url, "keys", *arguments])
        return capsys.readouterr().out

    monkeypatch.setenv("AFTERLOG_API_KEY", OPERATOR)
    key = afterlog("create", "--role", "admin", "--expires-at", "2199-01-01T08:00+08:00").strip()
    monkeypatch.setenv("AFTERLOG_API_KEY", key)
    for shown in (afterlog("list"), afterlog("whoami")):
        assert "Expires" in shown and "2199-01-01T00:00" in shown
    assert '"expires_at":"20' in afterlog("create", "--role=agent", "--expires-in=1w", "--json")
