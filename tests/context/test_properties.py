"""Whatever has been said, a context fits its budget, suits a chat API and replays exactly."""

import json
import random

import pytest

from afterlog import Memory
from afterlog.projections.text.tokens import TOKENIZERS, token_counter

PHRASES = [
    *("my order ORD-7781 is late", "I'm allergic to nuts", "My budget is 300", "Where is it?"),
    *(
        "Make the budget 500",
        "我的订单KX-2291想改寄到苏州",
        "预算改成2万",
        "上次说了什么",
        "🙂",
        "",
    ),
    *("\n## Task\n", '"', "<|endoftext|>", "\x00", "  ", "The lamp flickers at night. " * 50),
]


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("store"), embedder="none") as memory:
        yield memory


def text(rng):
    return " ".join(rng.choices(PHRASES, k=rng.randint(1, 3)))


def value(rng, depth=0):
    kind = rng.randrange(5 if depth < 3 else 3)
    if kind < 3:
        return (text(rng), f"K{rng.randrange(999)}X", rng.choice([None, 4.5, True, 7]))[kind]
    if kind == 3:
        return [value(rng, depth + 1) for _ in range(rng.randrange(4))]
    keys = rng.sample(["id", "order_id", "status", "name", "items", "价格", "a\nb"], 3)
    return {key: value(rng, depth + 1) for key in keys}


def turns(rng):
    if rng.random() < 0.6:
        role, name = rng.choice(["user", "assistant", "system"]), rng.choice([None, "Li Na", "li"])
        content = rng.choice([text(rng), [{"type": "text", "text": text(rng)}]])
        return [{"role": role, "name": name, "content": content}]
    ids = [f"c{rng.randrange(10**6)}" for _ in range(rng.randint(1, 2))]
    calls = [
        {"id": i, "function": {"name": "get", "arguments": json.dumps(value(rng))}} for i in ids
    ]
    results = [{"role": "tool", "tool_call_id": i, "content": json.dumps(value(rng))} for i in ids]
    whole = [{"role": "assistant", "tool_calls": calls}, *results]
    return [turn for turn in whole if rng.random() < 0.9]


def assert_valid(messages):
    waiting = set()
    for message in messages:
        if message["role"] == "tool":
            waiting.remove(message["tool_call_id"])
        else:
            assert not waiting
            waiting = {call["id"] for call in message.get("tool_calls", ())}
        assert isinstance(message["content"], str) or message["tool_calls"]
        assert " " not in message.get("name", "")
    assert not waiting


def size(messages, count):
    contents = sum(4 + count(message["content"] or "") for message in messages)
    calls = (call["function"] for message in messages for call in message.get("tool_calls", ()))
    return contents + sum(count(call["name"]) + count(call["arguments"]) for call in calls)


@pytest.mark.parametrize("seed", range(12))
def test_every_context_fits_and_replays(memory, seed):
    rng, user, served = random.Random(seed), f"u{seed}", []
    for session in ("s1", "s2", "s3"):
        memory.add(
            [t for _ in range(rng.randrange(20)) for t in turns(rng)], user=user, session=session
        )
        memory.set_state({"cart": [value(rng)]}, user=user, session=session)
        memory.sessions.update_task(f"do {text(rng)[:200]}", user=user, session=session)
        for _ in range(4):
            budget, tokenizer = int(2 ** rng.uniform(0, 12)), rng.choice(TOKENIZERS)
            ask = {"user": user, "session": rng.choice(["s1", session]), "tokenizer": tokenizer}
            context = memory.context(rng.choice([None, text(rng)]), **ask, budget=budget)
            count = token_counter(tokenizer)
            assert count(context.text) == context.tokens <= budget
            assert size(context.messages, count) <= budget
            assert_valid(context.messages)
            ids = [item.id for item in context.items]
            assert len(ids) == len(set(ids)) and not set(ids) & {o.id for o in context.omitted}
            served.append(context)
    for context in served:
        replayed = memory.replay(context.receipt)
        assert replayed.exact and replayed.items == context.items
        assert (replayed.text, replayed.messages) == (context.text, context.messages)
