from typing import TypedDict

from langgraph.graph import START, StateGraph

from afterlog.integrations.adk import AfterlogSessionService
from afterlog.integrations.langgraph import AfterlogSaver, AfterlogStore
from afterlog.integrations.openai_agents import AfterlogSession
from tests.behaviour.conftest import over_http


class Note(TypedDict):
    text: str


async def test_the_adapters_work_through_a_server(tmp_path, pytestconfig, user):
    def keep(state, *, store):
        store.put(("notes",), "last", state)

    with over_http(tmp_path, pytestconfig) as memory:
        store, thread = AfterlogStore(memory, user=user), {"configurable": {"thread_id": "t"}}
        graph = StateGraph(Note).add_node(keep).add_edge(START, "keep")
        graph = graph.compile(checkpointer=AfterlogSaver(memory, user=user), store=store)
        graph.invoke({"text": "你好"}, thread)
        assert (
            graph.get_state(thread).values
            == store.get(("notes",), "last").value
            == {"text": "你好"}
        )

        session, item = (
            AfterlogSession(memory, user=user, session_id="s"),
            {"role": "user", "content": "Hi"},
        )
        await session.add_items([item, item])
        assert [await session.pop_item()] == await session.get_items() == [item]

        service = AfterlogSessionService(memory)
        await service.create_session(app_name="desk", user_id=user, state={"user:tier": "gold"})
        (listed,) = (await service.list_sessions(app_name="desk")).sessions
        assert listed.state == {"user:tier": "gold"}

        memory.erase(user=user)
        assert memory.documents.holders() == []
