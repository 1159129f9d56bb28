import json
import random

from agents import Agent, RunConfig, Runner, SQLiteSession
from agents.testing import ScriptedModel, assistant_message, function_call

from afterlog.integrations.openai_agents import AfterlogSession, memory_tools

IMAGE = {"type": "input_image", "image_url": "data:image/png;base64," + "QUJD" * 200_000}
ITEMS = [
    {"role": "user", "content": "我的订单到哪了?"},
    {"role": "user", "content": [{"type": "input_text", "text": "It is cracked"}, IMAGE]},
    {"role": "user", "content": "Hello", "metadata": 1, "at": "home", "session": "another"},
    assistant_message("On its way.").model_dump(exclude_unset=True),
    {"type": "function_call", "id": "__fake_id__", "call_id": "c", "name": "f", "arguments": "{}"},
    {"type": "function_call_output", "call_id": "c", "output": "Tilburg"},
    {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "gAAAAB-x_y"},
    {"type": "web_search_call", "id": "ws_1", "status": "completed"},
    {"type": "not_invented_yet", "payload": [1]},
]


async def test_the_session_agrees_with_the_sdks_own(memory, user):
    pairs = [(AfterlogSession(memory, user=user, session_id=s), SQLiteSession(s)) for s in "ab"]
    dice = random.Random(8)
    for _ in range(80):
        ours, theirs = dice.choice(pairs)
        name, *arguments = dice.choice(
            [("add_items", dice.choices(ITEMS, k=dice.randrange(4)))] * 6
            + [("pop_item",)] * 3
            + [("get_items", dice.choice([0, 1, 3, 99, -1])), ("clear_session",)]
        )
        assert await getattr(ours, name)(*arguments) == await getattr(theirs, name)(*arguments)
        assert await ours.get_items() == await theirs.get_items()


async def test_what_is_popped_or_cleared_leaves_memory(memory, user):
    session = AfterlogSession(memory, user=user, session_id="s1")
    await session.add_items(
        [{"role": "user", "content": f"I live in {c}"} for c in ("Porto", "Ghent")]
    )
    await session.pop_item()
    assert [fact.value for fact in memory.facts(user=user, history=True)] == ["Porto"]
    await session.clear_session()
    assert memory.search("Porto", user=user) == []


async def test_an_imported_conversation_can_be_carried_on(memory, user):
    call = {"id": "c", "type": "function", "function": {"name": "f", "arguments": "{}"}}
    asked = {"role": "assistant", "content": "Wait.", "tool_calls": [call], "id": "m1"}
    memory.add(
        [asked, {"role": "tool", "tool_call_id": "c", "content": "Tilburg"}], user=user, session="s"
    )
    assert await AfterlogSession(memory, user=user, session_id="s").get_items() == [
        {"role": "assistant", "content": "Wait."},
        {"type": "function_call", "call_id": "c", "name": "f", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "c", "output": "Tilburg"},
    ]


async def test_the_tools_remember_recall_and_forget(memory, user):
    async def use(name, **arguments):
        model = ScriptedModel(
            [[function_call(name, arguments, call_id="c")], [assistant_message("Done.")]]
        )
        tools = memory_tools(memory, user=lambda context: context["customer"])
        await Runner.run(Agent("desk", model=model, tools=tools), "Hi", context={"customer": user})
        return model.last_call.input[-1]["output"]

    await use("remember", attribute="seat", value="aisle")
    assert [fact.basis for fact in memory.facts(user=user)] == ["stated"]
    (hit,) = json.loads(await use("recall", query="seat"))
    assert "aisle" in hit["text"]
    assert "no message or fact" in await use("forget", id="made-up")
    await use("forget", id=hit["id"])
    assert memory.facts(user=user) == []


async def test_an_agent_is_told_after_a_restart_what_it_heard_before(store, user):
    def start(run, memory, session_id, text):
        session = AfterlogSession(memory, user=user, session_id=session_id)
        config = RunConfig(call_model_input_filter=session.add_context)
        return run(
            Agent("desk", instructions="Be brief.", model=model),
            text,
            session=session,
            run_config=config,
        )

    model = ScriptedModel([[assistant_message("Noted.")], [assistant_message("Crisps.")]])
    await start(Runner.run, store.memory, "monday", "I am allergic to peanuts")
    memory = store.restart()
    streamed = start(Runner.run_streamed, memory, "friday", "Which snack can I eat?")
    assert [event async for event in streamed.stream_events()]

    told = model.last_call.system_instructions
    assert "peanuts" in told
    reply = memory.history(user=user, session="friday")[-1]
    assert told == f"Be brief.\n\n{memory.replay(reply.message['receipt']).text}"
