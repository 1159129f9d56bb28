import asyncio
import json
import os
import select
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import AsyncExitStack, ExitStack
from urllib.parse import urlsplit

import pytest

from afterlog.api.messages import Import
from afterlog.errors import OverloadedError, UnavailableError
from afterlog.services.cli.main import run
from afterlog.services.http import admission, listening
from afterlog.streams import concurrency


async def test_a_lane_tells_a_greedy_tenant_from_a_full_server(monkeypatch):
    monkeypatch.setattr(admission, "WAIT_SECONDS", 0.01)
    lane = admission.Lane(per_tenant=1, in_all=2)
    async with AsyncExitStack() as running:
        await running.enter_async_context(lane.admit("a"))
        with pytest.raises(OverloadedError):
            await running.enter_async_context(lane.admit("a"))
        await running.enter_async_context(lane.admit("b"))
        with pytest.raises(UnavailableError, match="server is overloaded"):
            await running.enter_async_context(lane.admit("c"))
    async with lane.admit("a"), lane.admit("c"):
        assert set(lane._shares) == {"a", "c"}


def test_a_flood_of_imports_is_shed_while_others_read_and_write(start_server, monkeypatch):
    monkeypatch.setattr(admission, "WAIT_SECONDS", 0.2)
    bulk = {"lines": [{"user": "a", "role": "user", "content": "word " * 20_000}]}
    with start_server() as server, ThreadPoolExecutor(4) as pool:
        release, real = asyncio.Event(), server.service.handlers[Import]

        async def slow_for_one(call, caller):
            if caller.tenant == "default":
                await release.wait()
            return await real(call, caller)

        server.service.handlers[Import] = slow_for_one
        imports = as_completed([pool.submit(server.post, "/v1/import", bulk) for _ in range(4)])
        try:
            shed = [next(imports).result() for _ in range(3)]
            other = {"Afterlog-Tenant": "other"}
            assert server.post("/v1/import", bulk, **other).json()["added"] == 1
            assert server.post("/v1/history", {"user": "a"}, **other).json()["items"]
            assert server.post("/v1/history", {"user": "a"}).json()["items"] == []
        finally:
            server.loop.call_soon_threadsafe(release.set)
        assert {(r.status_code, r.headers["retry-after"]) for r in shed} == {(429, "1")}
        assert next(imports).result().json()["added"] == 1


@pytest.mark.parametrize("repeats", [0, 1])
def test_an_import_on_a_busy_server_gives_the_same_answer(start_server, repeats):
    lines = [{"user": "a", "id": f"m{n}", "role": "user", "content": "hi"} for n in range(420)]
    lines[410]["role"] = "nobody"
    with start_server() as server:
        server.post("/v1/import", {"lines": lines[60:61]})
        answer = server.post("/v1/import", {"lines": lines + lines[:repeats]}).json()
    assert (answer["added"], answer["duplicates"]) == (418, 1 + repeats)
    assert [bad["index"] for bad in answer["rejected"]] == [410]


@pytest.fixture
def served(tmp_path):
    command = [sys.executable, "-m", "afterlog", "serve", "--data", tmp_path, "--port=0", "--json"]
    environment = os.environ | {"AFTERLOG_EMBEDDER": "none"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        yield process, urlsplit(json.loads(process.stdout.readline())["url"]).port
        process.kill()


def test_a_stopping_server_finishes_the_call_in_hand(served, tmp_path, capfd, monkeypatch):
    process, port = served
    body = b'{"user": "a", "messages": [{"role": "user", "content": "last words"}]}'
    head = b"POST /v1/add HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\n"
    with (
        socket.create_connection(("127.0.0.1", port), 30) as idle,
        socket.create_connection(("127.0.0.1", port), 30) as busy,
    ):
        busy.sendall(head + b"Content-Length: %d\r\n\r\n" % len(body))
        assert b"100 Continue" in busy.recv(100)
        process.send_signal(signal.SIGTERM)
        assert idle.recv(1) == b""  # So the stop has begun.
        busy.sendall(body)
        assert busy.recv(100).startswith(b"HTTP/1.1 200")
    assert process.wait(30) == 0
    assert not (tmp_path / "server.json").exists()
    # What a killed server leaves behind must not send commands to whatever has its port now.
    (tmp_path / "server.json").write_text(json.dumps({"url": "ftp://unused", "key": "old"}))
    monkeypatch.setenv("AFTERLOG_EMBEDDER", "none")
    assert run(["--data", str(tmp_path), "history", "--user", "a"]) == 0
    assert "last words" in capfd.readouterr().out


ADD = {"user": "a", "messages": [{"role": "user", "content": "Hello"}]}
BULK_ADD = {"user": "a", "messages": [{"role": "user", "content": "word " * 15_000}]}


@pytest.fixture
def connect():
    def connect(server, sent=b""):
        address = "127.0.0.1", urlsplit(server.url).port
        connection = stack.enter_context(socket.create_connection(address, 30))
        connection.sendall(sent)
        return connection

    with ExitStack() as stack:
        connect.close_all = stack.close
        yield connect


def head(route, header):
    return f"POST {route} HTTP/1.1\r\nHost: localhost\r\n{header}\r\n\r\n".encode()


@pytest.mark.parametrize("route", ["/v1/add", "/mcp?user=a"])
def test_unfinished_bodies_hold_up_no_call(start_server, connect, monkeypatch, route):
    monkeypatch.setattr(admission, "WAIT_SECONDS", 0.2)
    with start_server() as server:
        framings = ["Content-Length: 100"] * 70
        for framing in [*framings, "Transfer-Encoding: chunked", "Content-Length: 8000000"]:
            stalled = connect(server, head(route, f"{framing}\r\nExpect: 100-continue"))
            assert b"100 Continue" in stalled.recv(100)  # So its body is being waited for.
            stalled.sendall(b"1\r\n{")
        assert [server.post("/v1/add", body).status_code for body in (ADD, BULK_ADD)] == [200, 200]
        connect.close_all()


def test_bodies_are_bounded_in_bytes_and_a_stalled_one_gives_way(
    start_server, connect, monkeypatch
):
    monkeypatch.setattr(admission, "_TENANT_BYTES", 250_000)
    monkeypatch.setattr(admission, "_SLOW_SECONDS", 1000)
    unfinished = head("/v1/add", "Content-Length: 200001") + b" " * 200_000
    with start_server() as server:
        both = [connect(server, unfinished), connect(server, unfinished)]
        (refused,), _, _ = select.select(both, [], [], 30)
        assert refused.recv(100).startswith(b"HTTP/1.1 429")
        both.remove(refused)
        while not select.select(both, [], [], 0)[0]:
            assert server.post("/v1/add", BULK_ADD).status_code == 200
        assert both[0].recv(100).startswith(b"HTTP/1.1 429")
        connect.close_all()


def is_closed_while_it_trickles(connection, drop):
    for _ in range(400):
        try:
            connection.sendall(drop)
            if select.select([connection], [], [], 0.05)[0] and not connection.recv(10_000):
                return True
        except ConnectionError:
            return True
    return False


@pytest.mark.parametrize(
    ("sent", "drop"),
    [
        (b"", b""),
        (b"POST /v1/add HTTP/1.1\r\nHost: local", b""),
        (b"POST /v1/add HTTP/1.1\r\nHost: local", b"x"),
        (b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n", b"\r\n"),
        (head("/v1/add", "Content-Length: 9000000"), b" "),
        (head("/v1/add", "Content-Length: 9000"), b" "),
    ],
    ids=["silent", "headers", "slow headers", "after an answer", "refused body", "slow body"],
)
def test_a_connection_that_never_finishes_is_closed(server, connect, monkeypatch, sent, drop):
    monkeypatch.setattr(listening, "HEADER_SECONDS", 0.2)
    monkeypatch.setattr(listening, "BODY_SECONDS", 0.2)
    monkeypatch.setattr(admission, "BODY_SECONDS", 0.2)
    assert is_closed_while_it_trickles(connect(server, sent), drop)


def test_endless_headers_are_refused(server, connect):
    connection = connect(server, b"GET /healthz HTTP/1.1\r\nX: " + b"x" * 66_000)
    assert connection.recv(100).startswith(b"HTTP/1.1 400")


def test_a_huge_message_is_masked_in_another_process(server, monkeypatch):
    monkeypatch.setattr("afterlog.services.ingest.add.mask_messages", None)
    lines = "All is well with this line.\n" * 5000
    monkeypatch.setattr(server.service.runtime, "may_start_helpers", True)
    with server.memory() as memory:
        memory.add(f"{lines}My password is Xk29fjq!z", user="huge")
        assert memory.history(user="huge")[0].content == f"{lines}My password is [masked]"


async def test_bulk_work_waits_for_a_live_call_but_not_for_ever(monkeypatch):
    right_of_way = concurrency.RightOfWay()
    with right_of_way.live():
        await right_of_way.give_way()
    monkeypatch.setattr(concurrency, "_BULK_TURN_SECONDS", 0)
    monkeypatch.setattr(concurrency, "_LONGEST_GIVING_WAY", None)
    with right_of_way.live():
        bulk = asyncio.create_task(right_of_way.give_way())
        assert not (await asyncio.wait([bulk], timeout=0.05))[0]
    await bulk


def test_a_late_try_of_an_erased_write_does_not_bring_it_back(server):
    message = {"id": "m1", "role": "user", "content": "I am allergic to peanuts"}
    body = {"user": "late", "messages": [message], "write_id": "first"}
    with server.memory() as memory:
        server.post("/v1/add", body).raise_for_status()
        memory.erase(user="late", wait=True)
        server.post("/v1/add", body).raise_for_status()
        assert memory.history(user="late") == []
        server.post("/v1/add", body | {"write_id": "second"}).raise_for_status()
        assert len(memory.history(user="late")) == 1
