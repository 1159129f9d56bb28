"""The frameworks' adapters, with the keys that an agent is given."""

import uuid

import pytest
from google.adk.agents import LlmAgent
from google.adk.events import Event, EventActions
from google.adk.runners import Runner
from langgraph.types import Command

from afterlog import errors
from afterlog.integrations.adk import AfterlogMemoryService, AfterlogSessionService
from afterlog.integrations.openai_agents import AfterlogSession
from tests.http.conftest import OPERATOR
from tests.integrations.test_adk import Scripted
from tests.integrations.test_langgraph import noting_graph, thread


@pytest.fixture
def operator(keyed_server):
    with keyed_server.memory(OPERATOR) as memory:
        yield memory.using(tenant=memory.admin.create_tenant(uuid.uuid4().hex).id)


@pytest.fixture(params=[None, "mei"], ids=["unbound", "bound"])
def agent(request, keyed_server, operator):
    with keyed_server.memory(operator.admin.create_key("agent", user=request.param).secret) as own:
        yield own


async def test_adk_runs_with_an_agents_key(agent, operator):
    sessions, whose = AfterlogSessionService(agent), {"app_name": "shop", "user_id": "mei"}
    desk = LlmAgent(name="desk", model=Scripted(replies=["Noted."]), output_key="user:last")
    runner = Runner(app_name="shop", agent=desk, session_service=sessions)
    await runner.run_debug("I'm allergic to peanuts", user_id="mei", session_id="s1", quiet=True)

    session = await sessions.get_session(**whose, session_id="s1")
    assert (len(session.events), session.state) == (2, {"user:last": "Noted."})
    assert [each.id for each in (await sessions.list_sessions(**whose)).sessions] == ["s1"]
    await AfterlogMemoryService(agent).add_session_to_memory(session)
    assert [fact.value for fact in operator.facts(user="mei")] == ["peanuts"]
    if agent.admin.whoami().subject:
        assert len((await sessions.list_sessions(app_name="shop")).sessions) == 1
        event = Event(author="desk", actions=EventActions(state_delta={"app:motd": "Hi"}))
        with pytest.raises(errors.ForbiddenError, match="app: state"):
            await sessions.append_event(session, event)
        with pytest.raises(errors.ForbiddenError):
            await sessions.create_session(app_name="shop", user_id="bo")
    await sessions.delete_session(**whose, session_id="s1")
    assert operator.facts(user="mei") == []


def test_langgraph_runs_with_an_agents_key_and_is_erased_with_its_user(agent, operator):
    graph = noting_graph(agent)
    for name in ("first", "second"):
        graph.invoke({"steps": ["notes aisle"]}, thread(name, user_id="mei"))
    assert graph.invoke(Command(resume="yes"), thread("first"))["steps"][1:] == ["yes"]
    assert [item.value for item in graph.store.search(("notes",))] == [{"text": "aisle"}]

    graph.checkpointer.delete_thread("first")
    assert graph.get_state(thread("first", user_id="mei")).values == {}
    assert graph.get_state(thread("second")).values
    operator.erase(user="mei")
    assert (graph.get_state(thread("second")).values, graph.store.search(())) == ({}, [])


async def test_an_agents_session_is_cleared_and_keeps_its_facts(agent):
    session = AfterlogSession(agent, user="mei", session_id="s1")
    await session.add_items([{"role": "user", "content": "I'm allergic to peanuts"}])
    await session.clear_session()
    assert await session.get_items() == []
    assert [fact.value for fact in agent.facts(user="mei")] == ["peanuts"]
