import asyncio
import json
import random

import httpx
import pytest
from agents import Agent, OpenAIResponsesCompactionSession, RunConfig, Runner, SQLiteSession
from agents.models.chatcmpl_converter import Converter
from agents.testing import ScriptedModel, assistant_message, function_call
from openai import AsyncOpenAI

from afterlog.api.chat_formats import text_of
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


def said(text):
    return {"role": "user", "content": text}


def homes(memory, user):
    return [fact.value for fact in memory.facts(user=user, history=True)]


async def test_what_is_popped_or_cleared_stays_in_memory_until_it_is_deleted(memory, user):
    session = AfterlogSession(memory, user=user, session_id="s1")
    await session.add_items([said("I live in Porto"), said("I live in Ghent")])
    told = memory.context("Where do I live?", user=user)
    hold = memory.privacy.place_hold("a case", user=user)

    assert await session.pop_item() == said("I live in Ghent")
    await session.clear_session()
    assert await AfterlogSession(memory, user=user, session_id="s1").get_items() == []
    assert sorted(homes(memory, user)) == ["Ghent", "Porto"]
    assert memory.replay(told.receipt).exact

    await session.add_items([said("I live in Porto")])
    assert [fact.value for fact in memory.facts(user=user)] == ["Porto"]
    memory.privacy.release_hold(hold.id)
    await session.delete_session()
    assert (await session.get_items(), homes(memory, user)) == ([], [])


async def test_what_is_put_back_is_not_logged_twice_and_can_be_forgotten(memory, user):
    session = AfterlogSession(memory, user=user, session_id="s1")
    items = [said(text) for text in ("One", "Two", "Three")]
    await session.add_items(items)
    await session.add_items([await session.pop_item()])
    await session.clear_session()
    summary = {"role": "assistant", "content": "They counted."}
    await session.add_items([summary, *items[1:]])

    history = memory.history(user=user)
    assert [each.content for each in history] == ["One", "Two", "Three", "They counted."]
    assert await session.get_items() == [summary, *items[1:]]
    memory.forget(history[1].id, user=user)
    assert await session.get_items() == [summary, items[2]]


@pytest.mark.parametrize(
    ("batches", "copy"),
    [
        ([[0, 1, 2, 3]], dict),
        ([[2, 3]], dict),
        ([[0, 2]], dict),
        ([[2, 3, 5]], dict),
        ([[2], [3]], lambda item: item),
        ([[0, 1], [2]], lambda item: item),
        ([[2]], dict),
        ([[2], [3]], lambda item: json.loads(json.dumps(item))),
    ],
    ids=["start", "middle", "filtered", "gap", "one by one", "in two calls", "lone", "copies"],
)
async def test_a_trim_that_puts_old_turns_back_undoes_no_correction(memory, user, batches, copy):
    session = AfterlogSession(memory, user=user, session_id="s1")
    for text in ("Hello", "I live in Leeds", "I moved to York"):
        await session.add_items([said(text), {"role": "assistant", "content": "Go on."}])
    items = await session.get_items()
    await session.clear_session()
    for batch in batches:
        await session.add_items([copy(items[n]) for n in batch])

    assert [fact.value for fact in memory.facts(user=user)] == ["York"]
    assert len(memory.history(user=user)) == 6
    assert await session.get_items() == [items[n] for batch in batches for n in batch]


async def test_compaction_shortens_what_the_model_gets_and_loses_nothing(memory, user):
    def compact(request):
        """As the API does: the user's messages, in its own spelling, and then the rest sealed."""
        kept = [
            {"id": f"msg_{n}", "type": "message", "role": "user", "status": "completed"}
            | {"content": [{"type": "input_text", "text": text}]}
            for n, text in enumerate(spoken)
        ]
        sealed = {"id": f"cmp_{len(spoken)}", "type": "compaction", "encrypted_content": "gAAAAB"}
        outputs.append([*kept, sealed])
        return httpx.Response(200, json={"id": "r", "output": outputs[-1]})

    http = httpx.AsyncClient(transport=httpx.MockTransport(compact))
    session = OpenAIResponsesCompactionSession(
        "s1",
        AfterlogSession(memory, user=user, session_id="s1"),
        client=AsyncOpenAI(api_key="none", base_url="http://127.0.0.1", http_client=http),
        compaction_mode="input",
        should_trigger_compaction=lambda _: True,
    )
    spoken, outputs = [], []
    turns = [
        ("I live in Porto, and I'm allergic to peanuts", "Noted. What is your password?"),
        ("Xk29fjq!z", "Thank you."),
        ("Any snacks?", "Crisps."),
    ]
    for text, reply in turns:
        spoken.append(text)
        model = ScriptedModel([[assistant_message(reply)]])
        await Runner.run(Agent("desk", model=model), text, session=session)
        if len(spoken) == 1:
            memory.retract(memory.facts(user=user, attribute="home")[0].id, user=user)

    assert len(outputs) == 2  # The SDK skips it after the turn that came back masked.
    assert await session.get_items() == json.loads(
        json.dumps(outputs[-1]).replace("Xk29fjq!z", "[masked]")
    )
    assert [fact.value for fact in memory.facts(user=user)] == ["peanuts"]
    words = [text for each in memory.history(user=user) if (text := text_of(each.message))]
    assert words == [text.replace("Xk29fjq!z", "[masked]") for turn in turns for text in turn]


async def test_all_the_words_of_an_item_too_large_for_a_message_are_remembered(memory, user):
    letter = {"type": "text-plain", "text": "I live in Porto. " + "Lorem ipsum. " * 9000 + "Zebra."}
    own = {"type": "input_text", "text": "I'm allergic to peanuts"}
    item = {"role": "user", "content": [IMAGE, letter, own]}
    session = AfterlogSession(memory, user=user, session_id="s1")
    await session.add_items([item])
    assert await session.get_items() == [item]
    assert homes(memory, user) == ["peanuts"]
    assert memory.history(user=user)[-2].content[0]["text"].endswith("Zebra.")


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


def reasoning(words):
    """As the SDK keeps Claude's thinking, which has the shape of OpenAI's reasoning too."""
    block = {"type": "thinking", "thinking": words, "signature": "c2ln"}
    return {
        "type": "reasoning",
        "id": "rs_1",
        "summary": [{"type": "summary_text", "text": words}],
        "content": [{"type": "reasoning_text", "text": words}],
        "encrypted_content": "c2ln",
        "provider_data": {"model": "claude", "thinking_blocks": [block]},
    }


async def test_reasoning_comes_back_unchanged_until_a_secret_is_given(memory, user):
    def reply(text):
        return assistant_message(text).model_dump(exclude_unset=True)

    session = AfterlogSession(memory, user=user, session_id="s1")
    first = [said("Log me in"), reasoning("I need more."), reply("What is your password?")]
    for items in (first, [said("sunshine")], [reasoning("Try sunshine."), reply("Done.")]):
        await session.add_items(items)

    items = await session.get_items()
    assert items[:3] == first and "sunshine" not in repr((items, memory.history(user=user)))
    assert (items[4]["id"], items[4]["encrypted_content"]) == ("rs_1", "c2ln")
    sent = Converter.items_to_messages(items, "claude", preserve_thinking_blocks=True)
    assert ["c2ln" in str(each) for each in sent] == [False, True, False, False]
    assert not memory.search("I need more", user=user, min_relevance=0.9)
    context = memory.context(user=user, session="s1")
    spoken = ["Log me in", "What is your password?", "[masked]", "Done."]
    assert [each["content"] for each in context.messages] == spoken


async def test_sessions_that_pop_at_once_get_an_item_each(memory, user):
    sessions = [AfterlogSession(memory, user=user, session_id="s1") for _ in range(5)]
    await sessions[0].add_items([said(f"Turn {n}") for n in range(4)])
    popped = await asyncio.gather(*(session.pop_item() for session in sessions))
    assert sorted(item["content"] for item in popped if item) == [f"Turn {n}" for n in range(4)]


async def test_a_run_that_repeats_a_cleared_turn_says_it_again(memory, user):
    session = AfterlogSession(memory, user=user, session_id="s1")
    await session.add_items([said("I live in Leeds"), said("I moved to York")])
    await session.get_items()
    await session.clear_session()
    agent = Agent("desk", model=ScriptedModel([[assistant_message("Noted.")]]))
    await Runner.run(agent, "I live in Leeds", session=session)
    assert [fact.value for fact in memory.facts(user=user)] == ["Leeds"]


async def test_forgetting_a_large_item_takes_the_document_that_holds_it(memory, user):
    session = AfterlogSession(memory, user=user, session_id="s1")
    await session.add_items([ITEMS[1], said("Hello")])
    memory.forget(memory.history(user=user)[0].id, user=user)
    assert memory.documents.list(user=user) == []
    assert await session.get_items() == [said("Hello")]
