import random

from google.adk.agents import LlmAgent
from google.adk.errors.already_exists_error import AlreadyExistsError
from google.adk.errors.session_not_found_error import SessionNotFoundError
from google.adk.events import Event, EventActions
from google.adk.events.event_actions import EventCompaction
from google.adk.memory._utils import format_timestamp
from google.adk.memory.memory_entry import MemoryEntry
from google.adk.models import BaseLlm, LlmResponse
from google.adk.runners import Runner
from google.adk.sessions import InMemorySessionService, Session
from google.adk.sessions.base_session_service import GetSessionConfig
from google.adk.tools import ToolContext, preload_memory
from google.genai import types

from afterlog.integrations.adk import AfterlogMemoryService, AfterlogSessionService


class Scripted(BaseLlm):
    model: str = "scripted"
    replies: list
    prompts: list = []  # noqa: RUF012

    async def generate_content_async(self, llm_request, stream=False):
        self.prompts.append(str(llm_request.contents) + str(llm_request.config.system_instruction))
        yield LlmResponse(content=types.ModelContent(self.replies.pop(0)))


def said(text, **fields):
    return Event(author="user", content=types.UserContent(text), **fields)


def shown(session):
    if session is None:
        return None
    # A session without events has the time of its creation, which each service takes itself.
    updated = session.last_update_time if session.last_update_time < 1000 else "created"
    events = [event.model_dump() for event in session.events]
    return session.app_name, session.user_id, session.id, session.state, events, updated


async def operate(service, seed):
    dice = random.Random(seed)
    whose = {"app_name": dice.choice(["desk", "desk/s"]), "user_id": dice.choice(["mei", "客户"])}
    which = whose | {"session_id": dice.choice(["s1", " s/2 "])}
    names = dice.sample(["topic", "a/b", "user:tier", "app:motd", "temp:draft"], 2)
    state = {name: dice.choice([None, 1, "好", {"k": [1.5]}]) for name in names}
    match dice.choice(["create"] * 2 + ["append"] * 5 + ["get"] * 2 + ["list", "user", "delete"]):
        case "create":
            return shown(await service.create_session(**which, state=state))
        case "append":
            blank = Session(id=which["session_id"].strip(), **whose)
            session = await service.get_session(**which) or blank
            event = said(
                ["Look", types.Part.from_bytes(data=b"\xff\0", mime_type="image/png")],
                id=dice.choice("xy"),
                timestamp=float(dice.randrange(1, 9)),
                partial=dice.random() < 0.1,
                actions=EventActions(state_delta=state),
            )
            for _ in range(dice.randint(1, 2)):
                await service.append_event(session, event)
            return shown(session), shown(await service.get_session(**which))
        case "get":
            config = GetSessionConfig(
                num_recent_events=dice.choice([None, 0, 2]), after_timestamp=dice.choice([None, 4])
            )
            return shown(await service.get_session(**which, config=config))
        case "list":
            listed = await service.list_sessions(**whose | dice.choice([{}, {"user_id": None}]))
            return [shown(session) for session in listed.sessions]
        case "user":
            return await service.get_user_state(**whose)
    return await service.delete_session(**which)


async def test_the_session_service_agrees_with_adks_own(memory, user):
    async def outcome(service, seed):
        try:
            return await operate(service, seed)
        except (AlreadyExistsError, SessionNotFoundError) as error:
            return type(error)

    ours, theirs = AfterlogSessionService(memory.using(tenant=user)), InMemorySessionService()
    for seed in range(160):
        assert await outcome(ours, seed) == await outcome(theirs, seed), seed


async def test_what_was_said_is_masked_and_credentials_are_kept(memory, user):
    service, whose = AfterlogSessionService(memory), {"app_name": "desk", "user_id": user}
    kept = {"user:access_token": "ghp_" + "aB3" * 12}
    session = await service.create_session(**whose, session_id="s", state=kept)
    sign_in = types.Part.from_function_call(
        name="adk_request_credential", args={"secret": "s3cr3t"}
    )
    for event in [
        Event(author="desk", content=types.ModelContent(["What is your password?", sign_in])),
        said("tr0ub4dor", actions=EventActions(state_delta={"note": "Card 4111111111111111"})),
    ]:
        await service.append_event(session, event)

    stored = await service.get_session(**whose, session_id="s")
    assert stored.state == kept | {"note": "Card [card ending 1111]"}
    assert stored.events[0].get_function_calls()[0].args == {"secret": "s3cr3t"}
    assert "tr0ub4dor" not in str(stored)
    assert "4111111111111111" not in str(stored)


async def test_memories_are_added_once_and_deleted_for_good(memory, user):
    service, whose = AfterlogMemoryService(memory), {"app_name": "desk", "user_id": user}
    rewind = Event(author="user", actions=EventActions(rewind_before_invocation_id="2"))
    events = [said("The kettle leaks"), said("The kettle is fine", invocation_id="2"), rewind]
    for _ in range(2):
        await service.add_session_to_memory(Session(id="s1", events=events, **whose))
    later = int(events[0].timestamp) + 60
    hello = MemoryEntry(content=types.UserContent("Hello"), timestamp=format_timestamp(later))
    await service.add_memory(**whose, memories=[hello])
    assert memory.history(user=user)[-1].at.timestamp() == later
    assert [each.content for each in memory.history(user=user)] == ["The kettle leaks", "Hello"]

    found = (await service.search_memory(**whose, query="kettle")).memories
    assert events[0].id in [entry.id for entry in found]
    for memory_id in (events[0].id, "unknown"):
        await service.delete_memory(**whose, memory_id=memory_id)
    await service.add_events_to_memory(**whose, events=events)
    assert [each.content for each in memory.history(user=user)] == ["Hello"]


async def test_an_agent_is_told_after_a_restart_what_it_heard_before(store, user):
    def upgrade(tool_context: ToolContext) -> dict:
        """Upgrades the customer."""
        tool_context.state["user:tier"] = "platinum"
        return {"ok": True}

    async def talk(memory, session_id, text):
        runner = Runner(
            app_name="desk",
            agent=LlmAgent(
                name="desk",
                model=model,
                instruction="Tier: {user:tier?}",
                tools=[preload_memory, upgrade],
            ),
            session_service=AfterlogSessionService(memory),
            memory_service=AfterlogMemoryService(memory),
        )
        which = {"user_id": user, "session_id": session_id}
        await runner.session_service.create_session(app_name="desk", **which)
        assert [e async for e in runner.run_async(**which, new_message=types.UserContent(text))]
        session = await runner.session_service.get_session(app_name="desk", **which)
        await runner.memory_service.add_session_to_memory(session)

    model = Scripted(
        replies=[types.Part.from_function_call(name="upgrade", args={}), "Noted.", "Crisps."]
    )
    await talk(store.memory, "monday", "I am allergic to peanuts")
    memory = store.restart()
    await talk(memory, "friday", "Which snack can I eat?")
    assert "peanuts" in model.prompts[-1]
    assert "Tier: platinum" in model.prompts[-1]

    monday = memory.history(user=user, session="desk/monday")
    assert [each.role for each in monday] == ["user", "assistant", "tool", "assistant"]
    service = AfterlogSessionService(memory)
    await service.delete_session(app_name="desk", user_id=user, session_id="monday")
    assert "peanuts" not in memory.context("allergies", user=user).text


async def test_what_is_spoken_is_remembered_and_masked(memory, user):
    def heard(field, text):
        return Event(author="desk", **{field: types.Transcription(text=text, finished=True)})

    sessions = AfterlogSessionService(memory)
    session = await sessions.create_session(app_name="shop", user_id=user)
    run = types.Part(code_execution_result=types.CodeExecutionResult(output="I live in Porto"))
    for event in [
        heard("input_transcription", "I'm allergic to peanuts \ud83d"),
        heard("output_transcription", "What is your password?"),
        heard("input_transcription", "Xk29fjq!z"),
        Event(author="desk", content=types.ModelContent(run)),
        said("Lorem ipsum. " * 9000 + "The end."),
    ]:
        await sessions.append_event(session, event)
    await AfterlogMemoryService(memory).add_session_to_memory(session)

    history = memory.history(user=user)
    assert [each.role for each in history] == ["user", "assistant", "user", "assistant", "user"]
    assert history[-1].content.endswith("The end.")
    assert [fact.value for fact in memory.facts(user=user)] == ["peanuts"]
    assert "Porto" in memory.search("Porto", user=user)[0].text
    stored = await sessions.get_session(app_name="shop", user_id=user, session_id=session.id)
    assert "Xk29fjq!z" not in repr((stored, history))


async def test_thoughts_are_kept_until_a_secret_is_given_and_a_summary_is_masked(memory, user):
    def thinks(words, text):
        thought = types.Part(text=words, thought=True, thought_signature=b"\xff sig")
        return Event(author="desk", content=types.ModelContent([thought, text]))

    card = types.ModelContent("The card is 4111 1111 1111 1111")
    summary = EventCompaction(start_timestamp=1, end_timestamp=2, compacted_content=card)
    events = [
        thinks("I need more.", "What is your password?"),
        said("mei88x"),
        thinks("It could be a name.", "Trying mei88x."),
        Event(author="user", actions={"compaction": summary}),
    ]
    sessions = AfterlogSessionService(memory)
    session = await sessions.create_session(app_name="shop", user_id=user)
    for event in events:
        await sessions.append_event(session, event)
    stored = await sessions.get_session(app_name="shop", user_id=user, session_id=session.id)
    assert stored.events[0].content.parts == events[0].content.parts
    assert stored.events[2].content.parts == [types.Part(text="Trying [masked].")]
    assert "4111" not in stored.events[3].actions.compaction.compacted_content.parts[0].text


async def test_a_deleted_memory_leaves_the_session_which_keeps_its_order(memory, user):
    whose = {"app_name": "shop", "user_id": user}
    sessions, service = AfterlogSessionService(memory), AfterlogMemoryService(memory)
    session = await sessions.create_session(**whose)
    call = types.Part.from_function_call(name="track", args={"order": 55})
    events = [said(["I am ill", "Bad flu"]), Event(author="desk", content=types.ModelContent(call))]
    for event in (*events, said("Hello")):
        await sessions.append_event(session, event)
    await service.add_session_to_memory(session)

    for event in reversed(events):
        await service.delete_memory(**whose, memory_id=event.id)

    first, second, last = (await sessions.get_session(**whose, session_id=session.id)).events
    assert [part.text for part in (*first.content.parts, *last.content.parts)] == [
        *["[redacted]"] * 2,
        "Hello",
    ]
    assert [(each.name, each.args) for each in second.get_function_calls()] == [("track", {})]
