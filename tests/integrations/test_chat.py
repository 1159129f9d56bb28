"""OpenAI's real clients, on a transport that plays a script."""

import json
from types import SimpleNamespace

import httpx
import openai
import pytest
from pydantic import BaseModel

from afterlog.integrations.chat import with_memory

CALL = {"id": "c1", "type": "function", "function": {"name": "track", "arguments": '{"n": 1}'}}
DELTAS = [
    {"role": "assistant", "content": "One "},
    {"content": "moment."},
    {"tool_calls": [{**CALL, "index": 0, "function": {"name": "track", "arguments": '{"n"'}}]},
    {"tool_calls": [{"index": 0, "function": {"arguments": ": 1}"}}]},
]


class Model:
    def __init__(self, *replies):
        self.replies, self.prompts = list(replies), []

    def client(self, kind=openai.OpenAI, http=httpx.Client):
        transport = http(transport=httpx.MockTransport(self.answer))
        return kind(
            api_key="none", base_url="http://127.0.0.1", http_client=transport, max_retries=0
        )

    def answer(self, request):
        asked, reply = json.loads(request.content), self.replies.pop(0)
        self.prompts.append(asked.get("messages", asked))
        if request.url.path == "/responses":
            return respond(reply, asked.get("stream"))
        if isinstance(reply, int):
            return httpx.Response(reply)
        if isinstance(reply, dict):
            choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant"} | reply}
            return httpx.Response(200, json={"choices": [choice]})
        choices = [*([{"index": 0, "delta": delta}] for delta in reply), []]
        chunks = [{"object": "chat.completion.chunk", "choices": each} for each in choices]
        return httpx.Response(200, text="".join(f"data: {json.dumps(c)}\n\n" for c in chunks))


def said(text):
    words = {"type": "output_text", "text": text, "annotations": []}
    return {"type": "message", "id": "msg_1", "role": "assistant", "content": [words]}


def respond(item, streamed):
    response, at = {"id": "resp_1", "output": [item]}, {"output_index": 0, "content_index": 0}
    if not streamed:
        return httpx.Response(200, json=response)
    words = item["content"][0]["text"].partition(" ")
    events = [
        {"type": "response.created", "response": response | {"output": []}},
        {"type": "response.output_item.added", "item": said(""), **at},
        *({"type": "response.output_text.delta", "delta": word, **at} for word in words),
        {"type": "response.output_item.done", "item": item, **at},
        {"type": "response.completed", "response": response},
    ]
    return httpx.Response(200, text="".join(f"data: {json.dumps(e)}\n\n" for e in events))


def asking(text):
    return {"model": "scripted", "messages": [{"role": "user", "content": text}]}


def contents(memory, user):
    return [each.content for each in memory.history(user=user)]


def test_a_loop_with_a_tool_and_a_retry_records_each_message_once(memory, user):
    model = Model({"tool_calls": [CALL]}, 500, {"content": "In Tilburg."})
    create = with_memory(model.client(), memory, user=user, session="s1").chat.completions.create
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Where?"}]
    messages.append(create(model="scripted", messages=messages).choices[0].message)
    messages.append({"role": "tool", "tool_call_id": "c1", "content": "Tilburg"})
    with pytest.raises(openai.InternalServerError):
        create(model="scripted", messages=messages)
    create(model="scripted", messages=messages)

    assert len(messages) == 4
    assert contents(memory, user) == ["Where?", None, "Tilburg", "In Tilburg."]
    assert memory.history(user=user)[1].message["tool_calls"] == [CALL]


def test_a_stream_is_recorded_whole_or_as_far_as_it_was_read(memory, user):
    client = with_memory(Model(*[DELTAS] * 4).client(), memory, user=user)
    assert len(list(client.chat.completions.create(**asking("a"), stream=True))) == 5
    with client.chat.completions.create(**asking("b"), stream=True) as stream:
        next(stream)
    for _ in client.chat.completions.create(**asking("c"), stream=True):
        break
    with client.chat.completions.stream(**asking("d")) as events:
        next(events)

    assert contents(memory, user) == ["a", "One moment.", "b", "One ", "c", "One ", "d", "One "]
    assert memory.history(user=user)[1].message["tool_calls"] == [CALL]


async def test_an_async_client_is_recorded_alike(memory, user):
    class Mood(BaseModel):
        calm: bool

    model = Model({"content": '{"calm": true}'}, DELTAS, DELTAS)
    client = with_memory(model.client(openai.AsyncOpenAI, httpx.AsyncClient), memory, user=user)
    parsed = await client.chat.completions.parse(**asking("a"), response_format=Mood)
    assert parsed.choices[0].message.parsed.calm
    assert [c async for c in await client.chat.completions.create(**asking("b"), stream=True)]
    async with client.chat.completions.stream(**asking("c")) as events:
        await anext(events)
    assert contents(memory, user) == ["a", '{"calm": true}', "b", "One moment.", "c", "One "]

    model.replies.append(said("Two moments."))
    async with client.responses.stream(model="m", input="d") as events:
        await events.until_done()
    assert memory.history(user=user)[-1].message["content"] == said("Two moments.")["content"]


def test_responses_are_given_the_context_and_recorded(memory, user):
    call = {"type": "function_call", "call_id": "c1", "name": "track", "arguments": "{}"}
    model = Model(call, said("In Tilburg."), said("One moment."), said("Two moments."))
    memory.add("I am allergic to peanuts", user=user, session="monday")
    client = with_memory(model.client(), memory, user=user, session="s1").with_options(timeout=9)
    first = client.responses.create(model="m", input="Where is my snack?", instructions="Be brief.")
    result = {"type": "function_call_output", "call_id": "c1", "output": "Tilburg"}
    client.responses.parse(model="m", input=[result], previous_response_id=first.id)
    with client.responses.stream(model="m", input="a") as stream:
        assert stream.get_final_response().output_text == "One moment."
    for event in client.responses.create(model="m", input="b", stream=True):
        if event.type.endswith("delta"):
            break

    history = memory.history(user=user, session="s1")
    told = memory.replay(history[1].message["receipt"]).text
    assert "peanuts" in told
    assert model.prompts[0]["instructions"] == f"Be brief.\n\n{told}"
    assert "Where is my snack?" not in model.prompts[1]["instructions"]
    turns = memory.context(user=user, session="s1").messages[-8:]
    assert turns[1]["tool_calls"][0]["function"]["name"] == "track"
    expected = [
        "Where is my snack?",
        None,
        "Tilburg",
        "In Tilburg.",
        "a",
        "One moment.",
        "b",
        "Two",
    ]
    assert [turn["content"] for turn in turns] == expected


def test_a_large_image_does_not_cost_the_caller_its_reply(memory, user):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "QUJD" * 200_000}}
    client = with_memory(Model({"content": "I see."}).client(), memory, user=user)
    client.chat.completions.create(**asking([{"type": "text", "text": "It is cracked"}, image]))
    asked, reply = contents(memory, user)
    assert asked.startswith("It is cracked")
    assert reply == "I see."


def test_the_sessions_turns_are_given_only_to_a_caller_that_keeps_none(memory, user):
    def create(messages):
        prompts.append(json.dumps(messages))
        return {"choices": [{"message": {"content": "Tell me more."}}]}

    prompts, plain = (
        [],
        SimpleNamespace(chat=SimpleNamespace(completions=SimpleNamespace(create=create))),
    )
    send = with_memory(plain, memory, user=user, session="s1").chat.completions.create
    send(messages=[{"role": "user", "content": "Hello there"}])
    send(messages=[{"role": "user", "content": "Hello again"}])
    kept = [{"role": each.role, "content": each.content} for each in memory.history(user=user)]
    send(messages=[*kept, {"role": "user", "content": "Hello at last"}])
    assert [prompt.count("Hello there") for prompt in prompts] == [1, 1, 1]


def test_a_model_is_told_after_a_restart_what_it_heard_before(store, user):
    model = Model({"content": "Noted."}, {"content": "Crisps."})
    monday = with_memory(model.client(), store.memory, user=user, session="monday")
    monday.chat.completions.create(**asking("I am allergic to peanuts"))
    memory = store.restart()
    friday = with_memory(model.client(), memory, user=user, session="friday")
    friday.chat.completions.create(**asking("Which snack can I eat?"))

    told = model.prompts[-1][0]["content"]
    assert "peanuts" in told
    assert memory.replay(memory.history(user=user)[-1].message["receipt"]).text == told


VIEWS = [
    lambda client, view: getattr(client, view).chat.completions,
    lambda client, view: getattr(client.chat, view).completions,
    lambda client, view: getattr(client.chat.completions, view),
]


@pytest.mark.parametrize("completions", VIEWS)
def test_a_raw_response_is_told_and_recorded(memory, user, completions):
    model = Model({"content": "Noted."}, DELTAS, {"content": "Crisps."}, DELTAS)
    client = with_memory(model.client(), memory, user=user)
    raw = completions(client, "with_raw_response").create
    streaming = completions(client, "with_streaming_response").create

    response = raw(**asking("I'm allergic to peanuts"))
    assert (response.status_code, response.parse().choices[0].message.content) == (200, "Noted.")
    assert len(list(raw(**asking("Where?"), stream=True).parse())) == 5
    with streaming(**asking("Any snacks?")) as response:
        assert b"Crisps." in b"".join(response.iter_bytes())
    with streaming(**asking("And now?"), stream=True) as response:
        lines = response.iter_lines()
        assert "One " in next(lines)

    assert "peanuts" in model.prompts[2][0]["content"]
    assert contents(memory, user)[1::2] == ["Noted.", "One moment.", "Crisps.", "One moment."]


async def test_a_raw_response_is_recorded_when_awaited(memory, user):
    model = Model(said("Noted."), said("One moment."), said("Bye now."))
    client = with_memory(model.client(openai.AsyncOpenAI, httpx.AsyncClient), memory, user=user)
    response = await client.with_raw_response.responses.create(model="scripted", input="One")
    assert response.parse().output_text == "Noted."
    streaming = client.responses.with_streaming_response.create
    async with streaming(model="scripted", input="Two", stream=True) as response:
        assert [event async for event in await response.parse()]
    async with streaming(model="scripted", input="Three") as response:
        assert (await response.parse()).output_text == "Bye now."
    replies = [content[0]["text"] for content in contents(memory, user)[1::2]]
    assert replies == ["Noted.", "One moment.", "Bye now."]


def test_a_spoken_reply_and_a_custom_call_are_recorded_whole_or_streamed(memory, user):
    audio = {"id": "a1", "transcript": "One moment."}
    call = {"id": "c1", "type": "custom", "custom": {"name": "sql", "input": "SELECT 1"}}
    deltas = [
        {"audio": {"id": "a1", "transcript": "One ", "data": "QUJD"}},
        {"audio": {"transcript": "moment."}},
        {"tool_calls": [call | {"index": 0, "custom": {"name": "sql", "input": "SEL"}}]},
        {"tool_calls": [{"index": 0, "custom": {"input": "ECT 1"}}]},
    ]
    model = Model({"audio": audio | {"data": "QUJD" * 200_000}, "tool_calls": [call]}, deltas)
    create = with_memory(model.client(), memory, user=user).chat.completions.create
    create(**asking("Hello"))
    list(create(**asking("Hello"), stream=True))
    replies = [each.message for each in memory.history(user=user)[1::2]]
    assert [(each["audio"], each["tool_calls"]) for each in replies] == [(audio, [call])] * 2


def test_an_unknown_item_in_a_prompt_hides_nothing_before_it(memory, user):
    prompt = [{"role": "user", "content": "Hello"}, {"type": "compaction_trigger"}]
    client = with_memory(Model(said("Hi.")).client(), memory, user=user)
    client.responses.create(model="scripted", input=prompt)
    assert [each.message for each in memory.history(user=user)[:2]] == prompt


def test_a_background_response_is_recorded_once_when_it_is_fetched(memory, user):
    model, states = Model(), iter(["queued", "in_progress", "completed", "completed"])

    def answer(request):
        status = next(states)
        output = [said("Done." if status == "completed" else "Do")]
        body = {"id": "resp_1", "background": True, "status": status, "output": output}
        return httpx.Response(200, json=body)

    model.answer = answer
    responses = with_memory(model.client(), memory, user=user).responses
    responses.create(model="scripted", input="Hello", background=True)
    for _ in range(3):
        responses.retrieve("resp_1")
    assert contents(memory, user) == ["Hello", said("Done.")["content"]]
