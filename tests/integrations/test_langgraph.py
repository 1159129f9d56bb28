import operator
import random
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, TypedDict

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langgraph.channels import DeltaChannel
from langgraph.checkpoint.conformance import checkpointer_test, validate
from langgraph.config import get_store
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.store.base import GetOp, PutOp
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command, Send, interrupt

from afterlog import errors
from afterlog.api.ids import implicit_session
from afterlog.integrations.langchain import AfterlogMiddleware
from afterlog.integrations.langgraph import AfterlogSaver, AfterlogStore


class Scripted(BaseChatModel):
    replies: list
    prompts: list = []  # noqa: RUF012
    _llm_type = property(lambda _: "scripted")

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, *rest, **options):
        self.prompts.append(messages)
        return ChatResult(generations=[ChatGeneration(message=self.replies.pop(0))])


CARD = "4111 1111 1111 1111"


@dataclass(frozen=True)
class Form:
    answers: list


class Steps(TypedDict):
    steps: Annotated[list, operator.add]


def graph_of(saver, node, state=Steps):
    builder = StateGraph(state).add_node("node", node, input_schema=state)
    return builder.add_edge(START, "node").compile(checkpointer=saver)


def thread(name, **more):
    return {"configurable": {"thread_id": name, **more}}


async def test_the_saver_passes_langgraphs_conformance_suite(memory, user):
    @checkpointer_test(name="AfterlogSaver")
    async def saver():
        yield AfterlogSaver(memory.using(tenant=f"{user}-{next(tenants)}"))

    tenants = iter(range(100))
    report = await validate(saver)
    assert [failure for result in report.results.values() for failure in result.failures] == []
    assert all(result.passed for result in report.results.values())


def test_a_graph_is_resumed_forked_and_erased_with_its_user(memory, user):
    graph = graph_of(AfterlogSaver(memory, user=user), lambda _: {"steps": [interrupt("Refund?")]})
    graph.invoke({"steps": ["x" * 1_000_000]}, thread("t"))
    waiting = graph.get_state(thread("t"))
    assert graph.invoke(Command(resume="yes"), thread("t"))["steps"][1:] == ["yes"]

    approved = graph.get_state(thread("t")).config
    fork = graph.update_state(waiting.config, {"steps": ["no"]}, as_node="node")
    assert graph.get_state(fork).values["steps"][1:] == ["no"]
    assert graph.get_state(approved).values["steps"][1:] == ["yes"]

    memory.erase(user=user)
    assert list(graph.get_state_history(thread("t"))) == []


@pytest.mark.parametrize("mask", [True, False])
def test_what_was_said_is_masked_in_a_checkpoint_and_a_credential_is_kept(memory, user, mask):
    class State(MessagesState):
        form: Form
        api_key: str

    def node(state):
        seen.append(state["messages"][-1].content)
        call = {"id": "c1", "name": "pay", "args": {"pin": "90417"}}
        return {"messages": AIMessage("", tool_calls=[call]), "form": Form([CARD])}

    saver, seen, key = AfterlogSaver(memory, user=user, mask_secrets=mask), [], "sk-" + "aB3" * 16
    graph = graph_of(saver, node, State)
    graph.invoke({"messages": f"My card is {CARD}", "api_key": key}, thread("t"))

    assert seen == [f"My card is {CARD}"]
    assert graph.get_state(thread("t")).values["api_key"] == key
    stored = repr(list(saver.list(thread("t"))))
    assert (CARD in stored, "'90417'" in stored, "card ending" in stored) == (
        not mask,
        not mask,
        mask,
    )


def test_pruning_keeps_what_a_delta_channel_is_rebuilt_from(memory, user):
    def extend(state, writes):
        return [*state, *(step for write in writes for step in write)]

    class Deltas(TypedDict):
        steps: Annotated[list, DeltaChannel(extend, snapshot_frequency=4)]

    saver = AfterlogSaver(memory)
    graph = graph_of(saver, lambda _: {"steps": ["."]}, Deltas)
    for number in range(3):
        steps = graph.invoke({"steps": [number]}, thread(user))["steps"]
    before = len(list(saver.list(thread(user))))
    saver.prune([user])
    assert graph.get_state(thread(user)).values["steps"] == steps == [0, ".", 1, ".", 2, "."]
    assert len(list(saver.list(thread(user)))) < before


@pytest.mark.parametrize(("by_user", "steps"), [(False, 120), (True, 30)])
def test_the_store_agrees_with_langgraphs_own(memory, user, by_user, steps):
    ours = AfterlogStore(memory.using(tenant=user), user=(lambda ns: ns[1]) if by_user else None)
    theirs, dice = InMemoryStore(), random.Random(8)
    labels, keys = ["a", "a/b", "客户%2F"], ["k", "", "k/1"]
    filters = [None, {"n": 1}, {"n": {"$gt": 0, "$ne": 2}}, {"in": {"tags": ["x"]}}]

    def shown(items):
        return sorted((i.namespace, i.key, repr(i.value)) for i in items if i)

    for _ in range(steps):
        namespace, key = tuple(dice.choices(labels, k=dice.randint(1, 3))), dice.choice(keys)
        value = {"n": dice.randrange(3), "in": {"tags": [dice.choice("xy")]}}
        action = dice.choice(["put"] * 5 + ["delete", "batch", "search", "namespaces"])
        if action == "delete" and (held := theirs.search((), limit=999)):
            item = dice.choice(held)
            namespace, key, value = item.namespace, item.key, None
        if action == "search":
            prefix, options = namespace[:-1], {"filter": dice.choice(filters), "limit": 999}
            assert shown(ours.search(prefix, **options)) == shown(theirs.search(prefix, **options))
        elif action == "namespaces":
            options = {
                "prefix": dice.choice([None, namespace[:1], ("*", *namespace[:1])]),
                "suffix": dice.choice([None, namespace[-1:]]),
                "max_depth": dice.choice([None, 1, 2]),
                "offset": dice.randrange(2),
            }
            tidy = InMemoryStore()  # It goes on listing namespaces that have become empty.
            tidy.batch(PutOp(i.namespace, i.key, i.value) for i in theirs.search((), limit=999))
            assert ours.list_namespaces(**options) == tidy.list_namespaces(**options)
        else:
            ops = [PutOp(namespace, key, value), *[GetOp(namespace, key)] * (action == "batch")]
            assert shown(ours.batch(ops)) == shown(theirs.batch(ops))
            assert shown([ours.get(namespace, key)]) == shown([theirs.get(namespace, key)])
    pages = [ours.search((), offset=start, limit=20) for start in range(0, steps, 20)]
    assert shown(i for page in pages for i in page) == shown(theirs.search((), limit=999))


async def test_the_store_searches_by_meaning_and_is_erased_with_its_user(memory, user):
    store, namespace = AfterlogStore(memory, user=lambda ns: ns[1]), ("notes", user)
    await store.aput(namespace, "hidden", {"text": "What food to avoid"}, index=False)
    await store.aput(namespace, "seat", {"text": "Likes the aisle on a plane"})
    await store.aput(namespace, "diet", {"text": "Allergic to peanuts and shellfish"})
    found = await store.asearch(namespace, query="What food to avoid")
    assert (found[0].key, found[-1].key, found[-1].score) == ("diet", "hidden", None)
    memory.erase(user=user)
    assert await store.asearch(namespace) == []


async def test_an_agent_is_told_after_a_restart_what_it_heard_before(store, user):
    @tool(return_direct=True)
    def track(order: str) -> str:
        """Finds a parcel."""
        return "at the Tilburg depot"

    def agent(memory, model):
        return create_agent(
            model,
            [track],
            system_prompt="Be brief.",
            middleware=[AfterlogMiddleware(memory)],
            checkpointer=AfterlogSaver(memory, user=user),
        )

    call = AIMessage("", tool_calls=[{"id": "c1", "name": "track", "args": {"order": "ORD-5521"}}])
    first = agent(store.memory, Scripted(replies=[AIMessage("Noted."), call]))
    for text in ("I am allergic to peanuts", "Where is ORD-5521?"):
        first.invoke({"messages": text}, thread("monday", user_id=user))

    memory, model = store.restart(), Scripted(replies=[AIMessage("Crisps.")])
    second = agent(memory, model)
    await second.ainvoke({"messages": "Which snack can I eat?"}, thread("friday", user_id=user))
    told = model.prompts[0][0].content
    assert "peanuts" in told
    assert len(second.get_state(thread("monday")).values["messages"]) == 5
    history = memory.history(user=user)
    assert " ".join(m.role for m in history) == "user assistant user assistant tool user assistant"
    assert told == f"Be brief.\n\n{memory.replay(history[-1].message['receipt']).text}"
    with pytest.raises(errors.InvalidInputError, match="user_id"):
        second.invoke({"messages": "Hello"}, thread("nobody's"))


@dataclass
class Customer:
    user_id: str


def noting_graph(memory):
    """Keeps its input in the checkpoints and in the store, and waits for approval."""

    def node(state):
        *namespace, text = state["steps"][-1].split()
        get_store().put(tuple(namespace), "note", {"text": text})
        return {"steps": [interrupt("Refund?")]}

    graph = StateGraph(Steps).add_node("node", node).add_edge(START, "node")
    return graph.compile(checkpointer=AfterlogSaver(memory), store=AfterlogStore(memory))


def all_documents(memory):
    subjects = memory.documents.holders()
    return [each for s in subjects for each in memory.documents.list(subject=s, record=False)]


@pytest.mark.parametrize("named_in", ["configurable", "context", "metadata", "server", "both"])
async def test_a_run_is_kept_with_the_user_that_it_names(memory, user, named_in):
    memory = memory.using(tenant=user)
    graph = noting_graph(memory)
    how = {
        "configurable": {"config": thread("t", user_id="mei")},
        "context": {"config": thread("t"), "context": Customer("mei")},
        "metadata": {"config": thread("t") | {"metadata": {"user_id": "mei"}}},
        "server": {"config": thread("t", langgraph_auth_user_id="mei")},
        "both": {"config": thread("t", langgraph_auth_user_id="ann"), "context": Customer("mei")},
    }
    await graph.ainvoke({"steps": ["notes mei aisle"]}, **how[named_in])

    graph = noting_graph(memory)  # Another process, which is told only the thread.
    assert graph.invoke(Command(resume="yes"), thread("t"))["steps"][1:] == ["yes"]
    graph.update_state(thread("t"), {"steps": ["more"]})
    assert graph.get_state(thread("t", user_id="mei")).values["steps"][1:] == ["yes", "more"]
    assert graph.checkpointer.subject_of("t") == "user:mei"
    assert len(list(graph.checkpointer.list(None))) == 4
    assert graph.store.get(("notes", "mei"), "note").value == {"text": "aisle"}
    assert graph.store.list_namespaces() == [("notes", "mei")]

    memory.erase(user="mei")
    assert graph.get_state(thread("t")).values == {}
    assert graph.store.search(()) == []
    left = all_documents(memory)
    assert all(each.value.startswith("al_r_") and "mei" not in repr(each) for each in left)


def test_two_users_threads_are_apart_and_the_store_is_shared_by_its_namespaces(memory, user):
    memory = memory.using(tenant=user)
    graph = noting_graph(memory)
    graph.store.put(("faq",), "hours", {"text": "9 to 5"})
    for name in ("mei", "bo"):
        graph.invoke({"steps": [f"faq {name}"]}, thread("t", user_id=name))

    assert graph.get_state(thread("t", user_id="bo")).values == {"steps": ["faq bo"]}
    with pytest.raises(errors.InvalidInputError, match="Several users"):
        graph.get_state(thread("t"))
    assert [item.value["text"] for item in graph.store.search(("faq",))] == ["9 to 5", "bo"]
    memory.erase(user="bo")
    assert [item.value["text"] for item in graph.store.search(("faq",))] == ["9 to 5", "mei"]
    assert graph.get_state(thread("t")).values == {"steps": ["faq mei"]}

    graph.checkpointer.delete_thread("t")
    assert graph.get_state(thread("t", user_id="mei")).values == {}


def test_a_visitors_thread_moves_to_the_user_who_signs_in(memory, user):
    memory = memory.using(tenant=user)
    graph = noting_graph(memory)
    graph.invoke({"steps": ["notes aisle"]}, thread("t"))
    resumed = graph.invoke(Command(resume="yes"), thread("t", user_id="mei"))
    assert resumed == graph.get_state(thread("t")).values == {"steps": ["notes aisle", "yes"]}
    memory.erase(user="mei")
    assert all(each.value.startswith("al_r_") for each in all_documents(memory))


def test_a_graph_serves_a_user_who_has_opted_out_and_keeps_nothing(memory, user):
    memory = memory.using(tenant=user)
    memory.privacy.opt_out(user="mei")
    result = noting_graph(memory).invoke({"steps": ["notes aisle"]}, thread("t", user_id="mei"))
    assert result["steps"] == ["notes aisle"]
    assert all_documents(memory) == []


@pytest.mark.parametrize("strategy", ["keep_latest", "delete"])
def test_pruning_destroys_nothing(memory, user, strategy):
    saver, config = AfterlogSaver(memory, user=user), thread("t", user_id=user)
    model = Scripted(replies=[AIMessage("Noted."), AIMessage("Hello.")])
    agent = create_agent(model, middleware=[AfterlogMiddleware(memory)], checkpointer=saver)
    agent.invoke({"messages": "I am allergic to peanuts"}, config)
    served = memory.documents.list(user=user).receipt

    saver.prune(["t"], strategy=strategy)
    assert len(list(saver.list(config))) == (strategy == "keep_latest")
    assert [fact.value for fact in memory.facts(user=user)] == ["peanuts"]
    assert memory.replay(served).exact
    messages = agent.invoke({"messages": "Hi"}, config)["messages"]
    assert len(messages) == (4 if strategy == "keep_latest" else 2)


def test_a_summary_is_not_taken_for_the_users_words(memory, user):
    summariser = Scripted(replies=[AIMessage("I live in Porto.")] * 3)
    agent = create_agent(
        Scripted(replies=[AIMessage("Noted."), AIMessage("Crisps.")]),
        middleware=[
            SummarizationMiddleware(summariser, trigger=("messages", 3), keep=("messages", 1)),
            AfterlogMiddleware(memory),
        ],
        checkpointer=AfterlogSaver(memory),
    )
    for text in ("I am allergic to peanuts", "Any snacks?"):
        state = agent.invoke({"messages": text}, thread(user, user_id=user))
    assert "Porto" in state["messages"][0].content
    said = [each.content for each in memory.history(user=user)]
    assert said == ["I am allergic to peanuts", "Noted.", "Any snacks?", "Crisps."]


def test_half_an_emoji_stops_no_graph(memory, user):
    graph = noting_graph(memory.using(tenant=user))
    graph.invoke({"steps": ["notes mug\ud83d"]}, thread("t", user_id="mei"))
    assert graph.store.get(("notes",), "note").value == {"text": "mug\ufffd"}
    assert graph.get_state(thread("t")).values["steps"][0].startswith("notes mug")


THOUGHT = "They want a lamp"
CIPHER = "gAAAAB-sk-" + "aB3" * 16


@pytest.mark.parametrize(
    "block",
    [
        {"type": "thinking", "thinking": THOUGHT, "signature": "c2ln"},
        {"type": "redacted_thinking", "data": CIPHER},
        {"type": "reasoning", "reasoning": THOUGHT, "extras": {"signature": "c2ln"}},
        {"type": "reasoning", "summary": [{"text": THOUGHT}], "encrypted_content": CIPHER},
        {"type": "reasoning_content", "reasoning_content": {"text": THOUGHT, "signature": "c2ln"}},
        {"type": "text", "text": "See", "citations": [{"encrypted_index": CIPHER}]},
    ],
    ids=lambda block: block["type"],
)
def test_what_a_provider_signed_comes_back_unchanged(memory, user, block):
    class State(MessagesState):
        raw: list

    content = [block, {"type": "text", "text": THOUGHT}]
    reply = AIMessage(content, additional_kwargs={"thinking_blocks": [block]})
    update = {"messages": reply, "raw": [{"role": "assistant", "content": content}]}
    graph = graph_of(AfterlogSaver(memory, user=user), lambda _: update, State)
    graph.invoke({"messages": "Hello"}, thread("t"))
    store = AfterlogStore(memory, user=user)
    store.put(("raw",), "reply", {"blocks": content})

    state = graph.get_state(thread("t")).values
    assert state["messages"][-1].additional_kwargs == reply.additional_kwargs
    kept = state["messages"][-1].content, state["raw"][0]["content"]
    for signed, said in (*kept, store.get(("raw",), "reply").value["blocks"]):
        assert (signed, said["text"]) == (block, THOUGHT)


def thinking(words, text, **fields):
    block = {"type": "thinking", "thinking": words, "signature": "c2ln"}
    return AIMessage([block, {"type": "text", "text": text}], **fields)


@pytest.mark.parametrize("given", [CARD, "sunshine"])
def test_thinking_is_left_out_from_a_secret_on(memory, user, given):
    class Slow(Scripted):
        def _generate(self, messages, *rest, **options):
            """A real model answers long after its input has been saved."""
            for _ in range(500 if messages[-1].content == given else 0):
                if memory.documents.list("langgraph/masked", user=user, record=False):
                    break
                time.sleep(0.02)
            return super()._generate(messages, *rest, **options)

    first = thinking("I need more.", "What is your password?")
    model = Slow(replies=[first, thinking(f"Try {given}.", "Done.")])
    saver = AfterlogSaver(memory)
    agent = create_agent(model, middleware=[AfterlogMiddleware(memory)], checkpointer=saver)
    for text in ("Log me in", given):
        agent.invoke({"messages": text}, thread(user, user_id=user))

    assert given not in repr((list(saver.list(thread(user))), memory.history(user=user)))
    messages = agent.get_state(thread(user)).values["messages"]
    assert messages[1].content == first.content
    assert messages[3].content == [{"type": "text", "text": "Done."}]


def test_a_pin_that_the_agent_says_back_is_in_no_pending_write(memory, user):
    saver, given = AfterlogSaver(memory), "255640 is my pin"

    class Slow(Scripted):
        def _generate(self, messages, *rest, **options):
            """A real model answers long after its input has been saved."""
            for _ in range(1500):
                if any(saver.list(config, filter={"step": 0})):
                    break
                time.sleep(0.02)
            return super()._generate(messages, *rest, **options)

    replies = [AIMessage("I have entered 255640.") for _ in range(2)]
    agent, results = create_agent(Slow(replies=replies), checkpointer=saver), []
    for name, text in [("pin", given), ("other", "Enter my parcel's number")]:
        config = thread(name, user_id=user)
        results.append(agent.invoke({"messages": text}, config))
        writes = [each.pending_writes for each in saver.list(config)]
        assert ("255640" in repr(writes)) == (name == "other")
    assert results[0]["messages"][-1].content == "I have entered 255640."


def test_a_pin_that_is_said_back_is_in_no_delta_and_no_send(memory, user):
    def extend(state, writes):
        return [*state, *(message for write in writes for message in write)]

    class State(TypedDict):
        messages: Annotated[list, DeltaChannel(extend, snapshot_frequency=2)]

    def enter(arg):
        entered.append(arg["digits"])
        return {"messages": [AIMessage("I have entered 255640.")]}

    saver, entered = AfterlogSaver(memory), []
    task = Send("enter", {"digits": "255640", "notes": [AIMessage("Try 255640")]})
    builder = StateGraph(State).add_node("enter", enter)
    graph = builder.add_conditional_edges(START, lambda _: [task]).compile(checkpointer=saver)
    config = thread(user, user_id=user)
    graph.invoke({"messages": [HumanMessage("255640 is my pin")]}, config, durability="sync")
    saved = repr(list(saver.list(config)))
    assert entered == ["255640"] and "255640" not in saved
    assert "Try [masked]" in saved and "entered [masked]" in saved


def test_thinking_comes_back_only_under_the_context_that_it_was_made_with(memory, user):
    @tool
    def track(order: str) -> str:
        """Finds a parcel."""
        return "Tilburg"

    call = {"id": "c1", "name": "track", "args": {"order": "ORD-1"}}
    replies = [thinking("I should look.", "One moment.", tool_calls=[call])]
    model = Scripted(replies=[*replies, AIMessage("In Tilburg."), AIMessage("Noted.")], prompts=[])
    middleware, saver = [AfterlogMiddleware(memory)], AfterlogSaver(memory)
    agent = create_agent(model, [track], middleware=middleware, checkpointer=saver)
    for text in ("I'm allergic to peanuts. Where is ORD-1?", "Thanks"):
        agent.invoke({"messages": text}, thread(user, user_id=user))

    first, second, third = model.prompts
    assert second[: len(first)] == first and "I should look." in repr(second)
    assert "peanuts" in third[0].text and third[0].type == "system"
    assert "I should look." not in repr(third) and "One moment." in repr(third)
    assert "I should look." in repr(agent.get_state(thread(user)).values)


@pytest.mark.parametrize("everywhere", [False, True])
def test_a_forgotten_message_leaves_the_checkpoints_and_the_thread_goes_on(
    memory, user, everywhere
):
    @tool
    def track(order: str) -> str:
        """Finds a parcel."""
        return "at the Tilburg depot"

    call = AIMessage("", tool_calls=[{"id": "c1", "name": "track", "args": {"order": "A-55"}}])
    replies = [thinking("So, wren.", "Saved wren@example.com."), call, "Soon.", "Yes?", "Bye."]
    model = Scripted(replies=[AIMessage(r) if isinstance(r, str) else r for r in replies])
    saver, config = AfterlogSaver(memory), thread(user, user_id=user)
    agent = create_agent(
        model, [track], middleware=[AfterlogMiddleware(memory)], checkpointer=saver
    )
    for text in ("My email is wren@example.com", "Where is it?", "human"):
        agent.invoke({"messages": text}, config)
    history, count = memory.history(user=user), len(list(saver.list(config)))

    memory.forget(history[0].id, user=user, everywhere=everywhere)
    for n in (3, 4, 6):
        memory.forget(history[n].id, user=user)

    stored = list(saver.list(config))
    assert len(stored) == count
    for words in ("My email", "So, wren", "A-55", "Tilburg", "content='human'"):
        assert words not in repr(stored)
    assert ("wren" in repr(stored)) != everywhere
    messages = agent.invoke({"messages": "Thanks"}, config)["messages"]
    gone = "[redacted]"
    assert [each.text for each in messages] == [
        *(gone, gone if everywhere else "Saved wren@example.com.", "Where is it?", "", gone),
        *("Soon.", gone, "Yes?", "Thanks", "Bye."),
    ]
    assert messages[3].tool_calls[0]["id"] == messages[4].tool_call_id


def test_erasing_a_user_takes_only_their_own_write_of_a_shared_item(memory, user):
    memory = memory.using(tenant=user)
    graph = noting_graph(memory)
    store, faq = graph.store, ("faq",)
    store.put(faq, "note", {"text": "9-5"})
    for name, text in [("mei", "faq 9-6"), ("bo", "faq 9-7"), ("mei", "notes mei aisle")]:
        graph.invoke({"steps": [text]}, thread(text, user_id=name))
    graph.invoke({"steps": ["notes mei window"]}, thread("desk", user_id="ann"))
    assert store.search(faq, filter={"text": "9-6"}) == []

    for name, left in [("ann", "9-7"), ("bo", "9-6")]:
        memory.erase(user=name)
        assert [item.value for item in store.search(faq)] == [{"text": left}]
    assert store.get(("notes", "mei"), "note").value == {"text": "window"}
    store.put(faq, "note", {"text": "9-8"})
    memory.erase(user="mei")
    assert [item.value for item in store.search(())] == [{"text": "9-8"}]
    store.delete(faq, "note")
    assert store.get(faq, "note") is None


@pytest.mark.parametrize(
    "given",
    [str, HumanMessage, lambda t: [("user", t)], lambda t: [{"role": "user", "content": t}]],
)
def test_a_password_that_is_a_runs_whole_input_is_masked(memory, user, given):
    replies = [AIMessage(text) for text in ("Your order?", "What is your password?", "Thanks.")]
    saver = AfterlogSaver(memory)
    agent = create_agent(Scripted(replies=replies), checkpointer=saver)
    for text in ("Hello", "Kx2291-b", "Xk29fjq!z"):
        agent.invoke({"messages": given(text)}, thread(user, user_id=user))
    stored = list(saver.list(thread(user)))
    assert "Xk29fjq!z" not in repr(stored)
    assert stored[0].checkpoint["channel_values"]["messages"][2].content == "Kx2291-b"


def test_a_password_that_answers_an_interrupt_is_masked(memory, user):
    saver = AfterlogSaver(memory, user=user)
    questions = "Your order?", "What is your password?", "Anything else?"
    graph = graph_of(saver, lambda _: {"steps": [interrupt(each) for each in questions]})
    graph.invoke({"steps": []}, thread("t"))
    for answer in ("Kx2291-b", "Xk29fjq!z", "No"):
        state = graph.invoke(Command(resume=answer), thread("t"))
    assert state["steps"] == ["Kx2291-b", "[masked]", "No"]
    assert "Xk29fjq!z" not in repr(list(saver.list(thread("t"))))


def test_a_linked_visitors_thread_goes_on_as_the_customers(memory, user):
    memory = memory.using(tenant=user)
    graph = noting_graph(memory)
    graph.invoke({"steps": ["notes aisle"]}, thread("t", user_id="guest"))
    memory.link("guest", user="mei")
    graph.invoke(Command(resume="yes"), thread("t", user_id="mei"))

    state = graph.get_state(thread("t"))
    assert (state.values["steps"][1:], state.config["configurable"]["user_id"]) == (["yes"], "mei")
    assert len(list(graph.checkpointer.list(None))) == 3
    graph.invoke({"steps": ["notes window"]}, thread("other", user_id="guest"))
    assert [item.value for item in graph.store.search(("notes",))] == [{"text": "window"}]
    graph.checkpointer.delete_thread("t")
    assert graph.get_state(thread("t", user_id="mei")).values == {}


def test_a_thread_is_found_by_its_id_after_the_days_other_data_is_erased(memory, user):
    graph = noting_graph(memory.using(tenant=user))
    graph.invoke({"steps": ["notes aisle"]}, thread("t", user_id="mei"))
    memory.using(tenant=user).erase_session(implicit_session(datetime.now(UTC)), user="mei")
    assert graph.get_state(thread("t")).values == {"steps": ["notes aisle"]}
