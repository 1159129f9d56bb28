"""Keys and customers' words that are meant for this machine never go to the environment's proxy."""

import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from afterlog import Memory
from afterlog.errors import AfterlogError, ConfigurationError
from afterlog.projections.stores.clickhouse.servers import Endpoint
from afterlog.streams.log.kafka.tokens import from_oauth_server


class Refuses(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"] or 0))
        self.server.heard.append(self.headers["authorization"])
        self.send_error(401)

    def log_message(self, *arguments):
        pass


@contextmanager
def listening():
    with ThreadingHTTPServer(("127.0.0.1", 0), Refuses) as server:
        server.heard, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def ask_an_llm(url, folder):
    llm = {"url": url, "model": "any", "api_key": "secret\n", "retry_seconds": 0.01}
    with Memory(folder, embedder="none", reader="none", llm=llm) as memory:
        memory.add("Sundays you will find me on the allotment", user="mei")
        with suppress(AfterlogError):
            memory.enrich(user="mei")


def ask_an_embedder(url, folder):
    settings = {"embedder": "any", "embedder_url": url, "embedder_api_key": "secret\n"}
    with Memory(folder, reader="none", **settings) as memory:
        memory.add("Sundays you will find me on the allotment", user="mei")
        memory.search("gardening", user="mei")


def ask_for_a_token(url, folder):
    with pytest.raises(ConfigurationError):
        from_oauth_server(url, ("afterlog", "secret"), None, timeout=30)()


def ask_clickhouse(url, folder):
    with pytest.raises(Exception, match="401"):
        Endpoint("afterlog", {"dsn": url, "username": "u", "password": "secret"}, {}).client()


@pytest.mark.parametrize("ask", [ask_an_llm, ask_an_embedder, ask_for_a_token, ask_clickhouse])
def test_a_server_on_this_machine_is_called_directly(ask, monkeypatch, tmp_path):
    with listening() as proxy, listening() as server:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy.url)
        ask(server.url, tmp_path)
    assert not proxy.heard
    assert server.heard
    assert all(server.heard)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("llm.api_key", {"llm": {"url": "http://localhost", "model": "any", "api_key": "“key”"}}),
        ("embedder_api_key", {"embedder_api_key": "two\nlines"}),
    ],
)
def test_a_key_that_no_header_can_hold_is_refused_by_name(tmp_path, name, settings):
    with pytest.raises(ConfigurationError, match=f"{name}.*one line of ASCII"):
        Memory(tmp_path, **settings)
