import json
import logging
import re
import socket
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from afterlog.api.base import Access
from afterlog.api.messages import History
from afterlog.api.protocol import route_of
from afterlog.api.validation import MAX_REQUEST_BYTES
from afterlog.services.app.logs import JsonFormatter


def add(content):
    return b'{"user": "a", "messages": [{"role": "user", "content": "x", "n": %s}]}' % content


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"", 400, "messages is required"),
        (b"{", 400, "not JSON"),
        (b"[]", 400, "JSON object"),
        (b"\xff\xfe{\0}\0", 400, "UTF-8"),
        (b'{"user": "a", "messages": [], "self": 1}', 400, "self is not known"),
        (b'{"user": 7, "messages": []}', 400, "user"),
        (b'{"user": "%s", "messages": []}' % (b"u" * 257), 413, "256 bytes"),
        (b'{"user": "a\\ud800", "messages": []}', 400, "user holds a lone surrogate"),
        (add(b'["\\ud800",' + b"[" * 100_000), 413, "64 levels"),
        (add(b"NaN"), 400, "nan"),
        (add(b"1e999"), 400, "inf"),
        (add(b"1" * 30), 400, "64-bit"),
        (add(b"[" * 64 + b"]" * 64), 413, "64 levels"),
        (add(b"[" * 100_000), 413, "64 levels"),
        (add(b'"%s"' % (b"x" * 2**19)), 413, "512 KiB"),
        (b'{"user": "a", "messages": [%s0]}' % (b"0," * 5000), 413, "5,000"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_body_gets_a_problem_that_names_the_cause(server, memory, body, status, cause):
    response = server.http.post("/v1/add", content=body)
    assert response.headers["content-type"] == "application/problem+json"
    assert (response.status_code, response.json()["status"]) == (status, status)
    assert cause in response.json()["detail"]
    assert memory.history(user="a") == []


def test_a_body_declared_too_large_is_refused_unread(server):
    with socket.create_connection(("127.0.0.1", urlsplit(server.url).port), 10) as connection:
        connection.sendall(
            b"POST /v1/add HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000\r\n\r\n"
        )
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_chunked_body_is_held_to_the_limit_too(server):
    chunks = (b" " * 2**20 for _ in range(MAX_REQUEST_BYTES // 2**20 + 1))
    assert server.http.post("/v1/add", content=chunks).status_code == 413


@pytest.mark.parametrize(
    ("route", "status"), [("/v1/add", 413), ("/mcp?user=a", 413), ("/v1/no", 404)]
)
@pytest.mark.parametrize("chunked", [False, True])
def test_a_client_that_sends_all_before_it_reads_gets_the_refusal(server, route, status, chunked):
    body = b" " * (2 * MAX_REQUEST_BYTES if chunked else MAX_REQUEST_BYTES + 1)
    with closing(HTTPConnection(urlsplit(server.url).netloc, timeout=30)) as connection:
        connection.request("POST", route, [body] if chunked else body, {"Connection": "close"})
        assert json.load(connection.getresponse())["status"] == status


def test_the_routers_own_refusals_are_problems(server):
    assert server.post("/v1/nothing").json()["code"] == "not-found"
    response = server.http.get("/v1/add")
    assert (response.json()["status"], response.headers["allow"]) == (405, "POST")
    assert server.post("/v1/status", **{"Afterlog-Tenant": "%ff"}).status_code == 400


ODD = st.sampled_from(
    [
        *(None, True, 0, -1, 2**63, 10**400, 1e308, 0.5, "", " ", "\0", "a'\\{x:String}", "😀"),
        *("0001-01-01T00:00+23:59", "2299-12-31T23:59:59-23:59", "1900-01-01T00:00+23:59"),
        *("c-1_0_0", "al_r_" + "0" * 32 + "_" + "0" * 24, "shared:", "user:x", "x"),
    ]
)
VALUES = ODD | st.lists(ODD, max_size=2) | st.dictionaries(st.sampled_from(["", "role"]), ODD)
PLAUSIBLE = {"user": "fuzzed", "query": "x", "attribute": "x", "value": "x", "session": "x"}


@settings(max_examples=400)
@given(data=st.data())
def test_no_arguments_make_the_server_fail(server, data):
    calls = [c for c in server.service.handlers if c.access is not Access.OPERATE]
    call = data.draw(st.sampled_from([c for c in calls if not c.name.endswith(("key", "sync"))]))
    names = list(call.model_fields)
    body = {name: value for name, value in PLAUSIBLE.items() if name in names}
    body |= data.draw(st.dictionaries(st.sampled_from(names), VALUES, min_size=1, max_size=2))
    response = server.post(route_of(call), body)
    assert response.status_code < 500, response.text


def test_a_bug_shows_no_text_to_the_caller_or_the_log(server, monkeypatch, caplog):
    async def broken(call, caller):
        raise KeyError(call.user)

    monkeypatch.setitem(server.service.handlers, History, broken)
    with caplog.at_level(logging.INFO, "afterlog"):
        server.post("/v1/add", {"user": "b", "messages": [{"role": "user", "content": "private"}]})
        response = server.post("/v1/history", {"user": "private"})
        server.post("/v1/private")
    lines = [json.loads(JsonFormatter().format(record)) for record in caplog.records]
    assert response.status_code == 500
    assert "private" not in response.text + json.dumps(lines)
    assert "KeyError" in [line.get("exception") for line in lines]
    assert ("add", 200) in [(line.get("call"), line.get("status")) for line in lines]


def test_the_docs_load_nothing_from_outside(server):
    page = server.http.get("/docs").text
    links = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert links
    assert all(link.startswith("/") and server.http.get(link).is_success for link in links)
    assert '"validatorUrl": null' in page


def test_the_openapi_document_is_whole(server):
    response = server.http.get("/openapi.json")
    document = response.json()
    named = set(re.findall(r'"#/components/schemas/([^"]+)"', response.text))
    assert named <= document["components"]["schemas"].keys()
    example = document["paths"]["/v1/add"]["post"]["requestBody"]["content"]["application/json"]
    assert server.post("/v1/add", example["example"]).is_success


def test_half_an_emoji_is_mended_in_text_and_refused_anywhere_else(server, memory):
    def post(call, **arguments):
        return server.http.post(f"/v1/{call}", content=json.dumps(arguments))

    cut = "Broken mug \ud83d"
    assert post("add", user="cut", messages=[{"role": "user", "content": cut}]).is_success
    lines = [{"user": user, "role": "user", "content": cut} for user in ("cut", cut)]
    assert [each["index"] for each in post("import", lines=lines).json()["rejected"]] == [1]
    assert [each.content for each in memory.history(user="cut")] == ["Broken mug \ufffd"] * 2
    assert post("search", user="cut", query=cut).json()["items"]
    assert post("history", user="cut", **{cut: 1}).status_code == 400
    assert post("history", user="cut", known_at=cut).status_code == 400
    assert post("replay", receipt=cut).status_code == 400
