import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager
from subprocess import PIPE

import httpx
import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client


@asynccontextmanager
async def over_http(served, key, query="", **options):
    async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}, timeout=60) as http:
        transport = streamable_http_client(f"{served.url}/mcp{query}", http_client=http)
        async with Client(transport, **options) as client:
            yield client


def over_stdio(*arguments, **variables):
    command = ["-m", "afterlog", "mcp", *arguments]
    return Client(StdioServerParameters(command=sys.executable, args=command, env=variables))


async def use(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


async def use_every_tool(client):
    tools = (await client.list_tools()).tools
    assert [tool.name for tool in tools] == ["remember", "recall", "context", "correct", "forget"]
    assert [tool.name for tool in tools if tool.annotations.destructive_hint] == ["forget"]

    await use(client, "remember", attribute="allergy", value="花生", many=True)
    await use(client, "remember", attribute="allergy", value="walnuts", many=True)
    wrong = (await use(client, "recall", query="walnuts"))["items"][0]
    right = (await use(client, "correct", id=wrong["id"], value="pecans"))["replacement"]
    briefing = await use(client, "context", query="Which allergies?")
    assert "pecans" in briefing["text"]
    assert "花生" in briefing["text"]
    assert "walnuts" not in briefing["text"]
    assert (await use(client, "forget", id=right["id"]))["facts"] == 1
    assert "pecans" not in str(await use(client, "recall", query="allergy pecans"))
    return briefing


async def test_every_tool_works_over_stdio_on_a_folder(tmp_path):
    arguments = "--user", "mei", "--data", str(tmp_path / "data")
    async with over_stdio(*arguments, AFTERLOG_EMBEDDER="none") as client:
        await use_every_tool(client)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_every_tool_works_over_http_and_leaves_receipts(served, memory, mode):
    key = memory.admin.create_key("agent")
    async with over_http(served, key.secret, "?user=mei", mode=mode) as client:
        briefing = await use_every_tool(client)
    replayed = memory.replay(briefing["receipt"])
    assert (replayed.subject, replayed.served_to.key) == ("user:mei", key.id)
    assert "花生" in replayed.text


async def test_the_model_cannot_reach_another_persons_memory(served, memory):
    theirs = memory.remember("city", "Ghent", user="bo")
    key = memory.admin.create_key("agent", user="mei").secret
    async with over_http(served, key) as client:
        assert "Ghent" not in str(await use(client, "recall", query="city Ghent"))
        for tool, arguments in [
            ("recall", {"query": "city", "user": "bo"}),
            ("context", {"include": ["user:bo"]}),
            ("correct", {"id": theirs.id}),
            ("forget", {"id": theirs.id}),
        ]:
            result = await client.call_tool(tool, arguments)
            assert result.is_error
            assert "Ghent" not in result.content[0].text
    assert [fact.value for fact in memory.facts(user="bo")] == ["Ghent"]


async def test_the_models_word_does_not_pass_for_the_applications(served, memory):
    verified = memory.remember("tier", "basic", user="mei")
    async with over_http(served, memory.admin.create_key("agent", user="mei").secret) as client:
        await use(client, "remember", attribute="seat", value="aisle")
        claimed = await use(client, "remember", attribute="tier", value="gold")
        corrected = await use(client, "correct", id=verified.id, value="platinum")
        assert (await client.call_tool("correct", {"id": verified.id})).is_error
        assert "aisle (agent's word" in (await use(client, "context", query="seat"))["text"]
    assert claimed["status"] == corrected["replacement"]["status"] == "pending"
    held = {fact.value: fact.basis for fact in memory.facts(user="mei")}
    assert held == {"basic": "verified", "aisle": "stated"}


def test_a_connection_that_settles_nobody_or_another_is_refused(served, memory):
    def post(key, query=""):
        headers = {"Authorization": f"Bearer {key.secret}"} if key else {}
        return httpx.post(f"{served.url}/mcp{query}", json={}, headers=headers, timeout=60)

    assert post(None, "?user=bo").status_code == 401
    assert "/mcp?user=ID" in post(memory.admin.create_key("agent")).json()["detail"]
    assert post(memory.admin.create_key("agent", user="mei"), "?user=bo").status_code == 403


HALF_AN_EMOJI = {
    "jsonrpc": "2.0",
    "id": 2,
    "method": "tools/call",
    "params": {"name": "remember", "arguments": {"attribute": "note", "value": "Mug \ud83d"}},
}


def test_half_an_emoji_is_remembered_over_http(served, memory):
    key = memory.admin.create_key("agent", user="cut").secret
    headers = {
        "Authorization": f"Bearer {key}",
        "Accept": "application/json, text/event-stream",
        "Content-Type": "application/json",
    }
    httpx.post(f"{served.url}/mcp", content=json.dumps(HALF_AN_EMOJI), headers=headers, timeout=60)
    assert [fact.value for fact in memory.facts(user="cut")] == ["Mug \ufffd"]


def test_half_an_emoji_is_remembered_over_stdio(served, memory):
    key = memory.admin.create_key("agent", user="cut").secret
    client = {"name": "test", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    requests = [
        {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello},
        {"jsonrpc": "2.0", "method": "notifications/initialized"},
        HALF_AN_EMOJI,
    ]
    command = [sys.executable, "-m", "afterlog", "mcp", "--user", "cut"]
    variables = os.environ | {"AFTERLOG_URL": served.url, "AFTERLOG_API_KEY": key}
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, env=variables, text=True) as server:
        for request in requests:
            print(json.dumps(request), file=server.stdin, flush=True)
            if "id" in request:
                assert "result" in json.loads(server.stdout.readline())
    assert [fact.value for fact in memory.facts(user="cut")] == ["Mug \ufffd"]
