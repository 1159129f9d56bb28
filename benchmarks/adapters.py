"""Each adapter's call beside the direct call. Run: python -m benchmarks.adapters DATA_FOLDER

The direct call is the `AsyncMemory` call that stores or reads the same thing, already serialised.
The two take turns, on subjects that hold the same, so that a busy machine slows both alike.
"""

import argparse
import asyncio
import itertools
import statistics
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from google.adk.events import Event
from google.genai import types
from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, HumanMessage, convert_to_messages
from langchain_core.runnables.config import var_child_runnable_config
from langgraph.checkpoint.base import empty_checkpoint
from langgraph.runtime import Runtime

from afterlog import AsyncMemory, Draft
from afterlog.integrations.adk import AfterlogMemoryService, AfterlogSessionService
from afterlog.integrations.chat import with_memory
from afterlog.integrations.langchain import AfterlogMiddleware
from afterlog.integrations.langgraph import AfterlogSaver, AfterlogStore
from afterlog.integrations.openai_agents import AfterlogSession
from benchmarks.datasets import support_lines

TARGET = 1.5
TURNS = 20
MOST_ROUNDS = 1000
QUESTION = {"role": "user", "content": "Has the refund for my jeans been sent?"}
REPLY = {"role": "assistant", "content": "It was sent this morning."}

Chat = list[dict[str, Any]]
Work = Callable[[], Awaitable[object]]
Pairs = AsyncIterator[tuple[str, Work, Work]]
"""A name, the adapter's call, and the direct one."""


async def saver(memory: AsyncMemory, chat: Chat) -> Pairs:
    saver, place = AfterlogSaver(memory, user="saver"), {"user": "saver-direct", "session": "t"}
    config = {"configurable": {"thread_id": "t", "checkpoint_ns": ""}}
    messages, numbers = convert_to_messages(chat), itertools.count()

    async def put() -> None:
        versions = {"messages": next(numbers)}
        state = {"channel_values": {"messages": messages}, "channel_versions": versions}
        await saver.aput(config, empty_checkpoint() | state, {"step": 0}, versions)

    async def put_directly() -> None:
        await memory.documents.put({f"{next(numbers)}{d.key}": d.value for d in held}, **place)

    await put()
    held = await memory.documents.list(user="saver")
    await memory.documents.put({document.key: document.value for document in held}, **place)
    yield (
        "AfterlogSaver.aget_tuple",
        lambda: saver.aget_tuple(config),
        lambda: memory.documents.list(**place),
    )
    yield "AfterlogSaver.aput", put, put_directly


async def store(memory: AsyncMemory, chat: Chat) -> Pairs:
    store, documents, query = AfterlogStore(memory, user="store"), memory.documents, "refund"

    def put(key: str, message: dict[str, Any]) -> Awaitable[None]:
        draft = Draft(key=key, value=message, search_text=message["content"])
        return documents.put([draft], user="store-direct")

    for number, message in enumerate(chat):
        await store.aput(("notes",), str(number), message)
        await put(str(number), message)
    yield (
        "AfterlogStore.aget",
        lambda: store.aget(("notes",), "1"),
        lambda: documents.get("1", user="store-direct"),
    )
    yield (
        "AfterlogStore.asearch",
        lambda: store.asearch(("notes",), query=query),
        lambda: documents.list(user="store-direct", query=query, limit=10),
    )
    yield "AfterlogStore.aput", lambda: store.aput(("notes",), "1", REPLY), lambda: put("1", REPLY)


async def agents_session(memory: AsyncMemory, chat: Chat) -> Pairs:
    session = AfterlogSession(memory, user="session", session_id="s")
    place = {"user": "session-direct", "session": "s"}
    await session.add_items(chat)
    await memory.add(chat, **place)
    yield "AfterlogSession.get_items", session.get_items, lambda: memory.history(**place)
    yield (
        "AfterlogSession.add_items",
        lambda: session.add_items([QUESTION, REPLY]),
        lambda: memory.add([QUESTION, REPLY], **place),
    )


async def adk(memory: AsyncMemory, chat: Chat) -> Pairs:
    sessions, memories = AfterlogSessionService(memory), AfterlogMemoryService(memory)
    whose, place = {"app_name": "desk", "user_id": "adk"}, {"user": "adk-direct", "session": "s"}
    session, numbers = await sessions.create_session(**whose, session_id="s"), itertools.count()
    for message in chat:
        event = Event(author=message["role"], content=types.UserContent(message["content"]))
        await sessions.append_event(session, event)
    await memories.add_session_to_memory(session)
    held = await memory.documents.list(user="adk", order="created")
    await memory.documents.put({document.key: document.value for document in held}, **place)
    await memory.add(chat, **place)
    await memory.sync()
    yield (
        "AfterlogMemoryService.search_memory",
        lambda: memories.search_memory(**whose, query=QUESTION["content"]),
        lambda: memory.search(QUESTION["content"], user="adk-direct"),
    )
    yield (
        "AfterlogSessionService.get_session",
        lambda: sessions.get_session(**whose, session_id="s"),
        lambda: memory.documents.list(**place),
    )
    events = iter([event.model_copy(update={"id": str(n)}) for n in range(MOST_ROUNDS)])
    yield (
        "AfterlogSessionService.append_event",
        lambda: sessions.append_event(session, next(events)),
        lambda: memory.documents.put({str(next(numbers)): held[-1].value}, **place),
    )


async def model_calls(memory: AsyncMemory, chat: Chat) -> Pairs:
    """The model answers at once, so all the time is memory's."""
    prompt = [*chat, REPLY, QUESTION]

    async def create(**request: object) -> object:
        return {"choices": [{"message": REPLY}]}

    async def handler(request: object) -> ModelResponse:
        return ModelResponse([next(replies)])

    async def directly(user: str) -> None:
        context = await memory.context(QUESTION["content"], user=user, session="s", recent=False)
        await memory.add([QUESTION, REPLY | {"receipt": context.receipt}], user=user, session="s")

    for user in ("chat", "chat-direct", "middleware", "middleware-direct"):
        await memory.add(chat, user=user, session="earlier")
    await memory.sync()
    client = SimpleNamespace(chat=SimpleNamespace(completions=SimpleNamespace(create=create)))
    completions = with_memory(client, memory, user="chat", session="s").chat.completions
    yield (
        "with_memory",
        lambda: completions.create(messages=prompt),
        lambda: directly("chat-direct"),
    )

    var_child_runnable_config.set({"configurable": {"thread_id": "s"}})
    middleware = AfterlogMiddleware(memory, user="middleware")
    # LangChain gives each message an id, so one that was used twice would not be stored again.
    earlier, rounds = convert_to_messages(prompt[:-1]), range(MOST_ROUNDS)
    replies = iter([AIMessage(REPLY["content"]) for _ in rounds])
    prompts = [[*earlier, HumanMessage(QUESTION["content"])] for _ in rounds]
    requests = iter([ModelRequest(model=None, messages=m, runtime=Runtime()) for m in prompts])
    yield (
        "AfterlogMiddleware",
        lambda: middleware.awrap_model_call(next(requests), handler),
        lambda: directly("middleware-direct"),
    )


async def medians(works: list[Work], rounds: int) -> list[float]:
    """Milliseconds of CPU. Each goes first as often, since a call waits for the last one's fold."""
    times: list[list[float]] = [[] for _ in works]
    for number in range(rounds):
        for work, taken in list(zip(works, times, strict=True))[:: 1 if number % 2 else -1]:
            started = time.process_time()
            await work()
            taken.append(1000 * (time.process_time() - started))
    return [statistics.median(taken) for taken in times]


def support_chat(folder: Path) -> Chat:
    said = (m for m in support_lines(folder) if m["role"] != "system")
    return [{"role": m["role"], "content": m["content"]} for m in itertools.islice(said, TURNS)]


async def main(chat: Chat, rounds: int) -> None:
    print("| Call | Adapter, ms | Direct, ms | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        async with AsyncMemory(folder) as memory:
            for pairs in (saver, store, agents_session, adk, model_calls):
                async for name, *works in pairs(memory, chat):
                    adapter, direct = await medians(works, rounds)
                    ratio = adapter / direct
                    verdict = "" if ratio <= TARGET else f", over {TARGET}"
                    print(f"| `{name}` | {adapter:.2f} | {direct:.2f} | {ratio:.2f}{verdict} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_folder", type=Path)
    parser.add_argument(
        "--rounds", type=int, default=100, choices=range(1, MOST_ROUNDS), metavar="N"
    )
    arguments = parser.parse_args()
    asyncio.run(main(support_chat(arguments.data_folder), arguments.rounds))
