"""A server that starts with no keys, and then is given its first."""

import stat

import pytest

from afterlog.errors import ConfigurationError, UnauthorizedError
from afterlog.services.admin.backup.file_format import check_backup
from afterlog.services.cli.main import run
from afterlog.services.http.server import serving


class PublicListener:
    """Stands for a socket on every address, which a test must not really open."""

    def getsockname(self):
        return "0.0.0.0", 7700


def test_it_refuses_to_serve_beyond_loopback(server):
    with pytest.raises(ConfigurationError, match="without API keys"):
        server.run(serving(server.service, PublicListener()).__aenter__())


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "shop.example"},
        {"Host": "localhost.shop.example:7700"},
        {"Host": "127.0.0.1.shop.example"},
        {"Host": "[::1"},
        {"Origin": "https://shop.example"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
        {"X-Forwarded-For": "192.0.2.1"},
    ],
)
def test_it_rejects_foreign_hosts_and_origins(server, headers):
    assert server.post("/v1/history", {"user": "a"}, **headers).status_code in (400, 403)


@pytest.mark.parametrize("host", ["localhost:7700", "127.0.0.1", "[::1]:7700"])
def test_it_answers_its_own_pages(server, host):
    assert server.post("/v1/history", {"user": "a"}, Host=host, Origin=f"http://{host}").is_success


def test_the_first_key_closes_it_for_good_but_not_to_the_folders_owner(server, memory, capfd):
    def afterlog(*arguments):
        assert run(["--data", str(server.folder), *arguments]) == 0
        return capfd.readouterr().out

    memory.add("Where is my kettle?", user="mei")
    key = afterlog("keys", "create", "--role", "admin").strip()
    with server.memory(key) as keyed:
        assert len(keyed.history(user="mei")) == 1
        keyed.admin.revoke_key(keyed.admin.whoami().key)
        for caller in (memory, keyed):
            with pytest.raises(UnauthorizedError):
                caller.history(user="mei")
    assert "kettle" in afterlog("history", "--user", "mei")
    assert "kettle" not in afterlog("history", "--user", "mei", "--tenant", "other")
    assert stat.S_IMODE((server.folder / "server.json").stat().st_mode) == 0o600


def test_a_folder_that_a_server_holds_is_exported_through_it(server, tmp_path):
    assert run(["--data", str(server.folder), "export", str(tmp_path / "file")]) == 0
    assert check_backup(tmp_path / "file").summary.records == sum(
        server.run(server.service.runtime.ends())
    )
