import subprocess
import sys

import httpx
import pytest

from afterlog import Memory, errors
from afterlog.api import protocol
from afterlog.api.messages import Add, History, Import
from afterlog.api.operations import Rebuild
from afterlog.client import remote
from afterlog.services.http.listening import bind


@pytest.fixture
def lose_first_answer(monkeypatch):
    """The server does the work, and the connection breaks before the client hears of it."""
    send, sent = httpx.AsyncClient.send, []

    async def lossy(self, request, **options):
        response = await send(self, request, **options)
        sent.append(request.url.path)
        if len(sent) == 1:
            raise httpx.ReadError("lost")
        return response

    def arm():
        monkeypatch.setattr(httpx.AsyncClient, "send", lossy)
        return sent

    return arm


def test_a_retried_add_stores_once_and_reports_only_true_duplicates(memory, lose_first_answer):
    old, new = ({"id": id, "role": "user", "content": id} for id in ("old", "new"))
    memory.add(old, user="retried")
    sent = lose_first_answer()
    added = memory.add([old, new, "no id"], user="retried")
    assert sent == ["/v1/add", "/v1/add"]
    assert added.duplicates == ["old"]
    history = memory.history(user="retried")
    assert [message.id for message in history] == added.ids
    assert history[-1].message == {"role": "user", "content": "no id"}


async def test_a_retried_import_tells_its_own_lines_from_ids_that_the_store_gave_out(
    memory, lose_first_answer
):
    (given_out,) = memory.add("old", user="reimported").ids
    line = {"user": "reimported", "role": "user", "content": "new"}
    sent = lose_first_answer()
    imported = await memory.aio._call(Import, lines=[line | {"id": given_out}, line])
    assert (len(sent), imported.added, imported.duplicates) == (2, 1, 1)
    assert [message.content for message in memory.history(user="reimported")] == ["old", "new"]


def test_a_retried_fact_is_stated_once(memory, lose_first_answer):
    lose_first_answer()
    memory.remember("size", "M", user="retried")
    (fact,) = memory.facts(user="retried")
    assert len(fact.evidence) == 1


def test_a_job_that_may_have_started_is_not_sent_again(server, memory, monkeypatch):
    calls = []

    async def unavailable(call, caller):
        calls.append(call)
        raise errors.UnavailableError("ClickHouse is away.")

    monkeypatch.setitem(server.service.handlers, Rebuild, unavailable)
    with pytest.raises(errors.UnavailableError, match="ClickHouse"):
        memory.rebuild()
    assert len(calls) == 1


def test_an_overloaded_server_is_tried_again(server, memory, monkeypatch):
    add, refusals = server.service.handlers[Add], [errors.OverloadedError("Busy.")]

    async def busy_once(call, caller):
        if refusals:
            raise refusals.pop()
        return await add(call, caller)

    monkeypatch.setitem(server.service.handlers, Add, busy_once)
    assert memory.add("hello", user="patient").readable
    assert not refusals


@pytest.mark.parametrize("name", errors.__all__)
def test_every_error_arrives_as_itself(server, monkeypatch, name):
    raised = getattr(errors, name)("The cause, and the cure.")

    async def failing(call, caller):
        raise raised

    monkeypatch.setitem(server.service.handlers, History, failing)
    with server.memory(retry_seconds=0) as memory, pytest.raises(errors.AfterlogError) as caught:
        memory.history(user="a")
    assert (type(caught.value), str(caught.value)) == (type(raised), str(raised))


def test_an_errors_fields_arrive_too(memory):
    memory.remember("allergy", "peanuts and a great many other things", user="tight")
    with pytest.raises(errors.BudgetTooSmallError) as caught:
        memory.context(user="tight", budget=1, required=["allergy"])
    assert memory.context(user="tight", budget=caught.value.needed, required=["allergy"]).tokens


@pytest.mark.parametrize("user", ["a/../b?c#d%2F", " 梅\n", "\0", "😀"])
def test_any_unicode_serves_as_an_id(memory, user):
    tenant = memory.using(tenant=user, agent=user)
    tenant.add("hello", user=user, session=user)
    assert [(m.subject, m.session) for m in tenant.history(user=user)] == [(f"user:{user}", user)]
    assert tenant.admin.whoami().tenant == user
    assert memory.history(user=user) == []


def test_the_server_bounds_a_page_and_the_client_follows_on(server, memory, monkeypatch):
    texts = [f"note {n}" for n in range(protocol.DEFAULT_PAGE + 1)]
    memory.add(texts, user="chatty")
    page = server.post("/v1/history", {"user": "chatty", "record": False}).json()
    assert (len(page["items"]), bool(page["cursor"])) == (protocol.DEFAULT_PAGE, True)
    monkeypatch.setattr(remote, "LARGEST_PAGE", 400)
    whole = memory.history(user="chatty")
    assert ([message.content for message in whole], whole.cursor) == (texts, None)
    assert whole.warnings[0].count("al_r_") == 3
    first = memory.history(user="chatty", limit=900)
    assert [*first, *memory.history(user="chatty", cursor=first.cursor)] == whole
    assert len(first) == 900


def test_a_server_that_is_away_is_named():
    with bind("127.0.0.1", 0) as silent:  # Ours, and not listening.
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        refused = pytest.raises(errors.UnavailableError, match=f"Cannot reach {url}")
        with Memory(url, retry_seconds=0) as memory, refused:
            memory.add("hello", user="a")


def test_a_folder_that_is_named_wins_over_the_environment(server, monkeypatch):
    monkeypatch.setenv("AFTERLOG_URL", server.url)
    with Memory() as memory:
        assert memory.status().location == str(server.folder)
    with pytest.raises(errors.FolderInUseError):
        Memory(server.folder)


@pytest.mark.parametrize("url", ["ftp://localhost", "http://", "http://localhost:port"])
def test_a_bad_url_is_refused_at_once(url):
    with pytest.raises(errors.ConfigurationError, match="url must look like"):
        Memory(url)


def test_a_client_loads_none_of_the_heavy_packages(server):
    script = f"""
import sys, afterlog
with afterlog.Memory({server.url!r}) as memory:
    memory.add("hello", user="light")
    memory.context("hello", user="light")
heavy = "numpy chdb clickhouse_connect onnxruntime aiokafka faust redis fastapi uvicorn"
print([name for name in heavy.split() if name in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
