import gzip
import json

import pytest
from anthropic.types import Message as AnthropicMessage
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage, messages_to_dict
from openai.types.responses import ResponseFunctionToolCall

from afterlog import errors

QUESTION, RESULT, ANSWER = "Where is my kettle?", '{"depot": "Tilburg"}', "It is in Tilburg."
ARGUMENTS = {"item": "kettle"}

RESPONSES = [
    {"role": "user", "content": [{"type": "input_text", "text": QUESTION}]},
    {"type": "function_call", "call_id": "c1", "name": "track", "arguments": json.dumps(ARGUMENTS)},
    {"type": "function_call_output", "call_id": "c1", "output": RESULT},
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": ANSWER}]},
]
ANTHROPIC = [
    {"role": "user", "content": [{"type": "text", "text": QUESTION}]},
    {
        "role": "assistant",
        "content": [
            {"type": "thinking", "thinking": "I could promise a refund.", "signature": "c2ln"},
            {"type": "tool_use", "id": "c1", "name": "track", "input": ARGUMENTS},
        ],
    },
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": RESULT}]},
    {"role": "assistant", "content": [{"type": "text", "text": ANSWER}]},
]
LANGCHAIN = [
    HumanMessage(QUESTION),
    AIMessage("", tool_calls=[{"id": "c1", "name": "track", "args": ARGUMENTS}]),
    ToolMessage(RESULT, tool_call_id="c1"),
    AIMessage(ANSWER),
]


@pytest.mark.parametrize(
    "messages",
    [RESPONSES, ANTHROPIC, [m.model_dump() for m in LANGCHAIN], messages_to_dict(LANGCHAIN)],
    ids=["responses", "anthropic", "langchain", "langchain-stored"],
)
def test_every_shape_comes_back_unchanged_and_is_understood(memory, user, messages):
    memory.add(messages, user=user, session="s1")

    history = memory.history(user=user)
    assert [each.message for each in history] == messages
    assert [each.role for each in history] == ["user", "assistant", "tool", "assistant"]
    question, call, result, answer = memory.context(user=user, session="s1").messages[-4:]
    assert (question["content"], answer["content"]) == (QUESTION, ANSWER)
    assert json.loads(call["tool_calls"][0]["function"]["arguments"]) == ARGUMENTS
    assert result == {"role": "tool", "tool_call_id": "c1", "content": RESULT}
    assert not any("refund" in hit.text for hit in memory.search("refund", user=user))


def test_the_libraries_own_objects_can_be_made_again(memory, user):
    reply = {"id": "msg_1", "type": "message", "model": "m", **ANTHROPIC[1]}
    objects = [
        *LANGCHAIN,
        ResponseFunctionToolCall(**RESPONSES[1]),
        AnthropicMessage(**reply, usage={"input_tokens": 1, "output_tokens": 2}),
    ]
    memory.add(objects, user=user)
    history = memory.history(user=user)
    assert [type(o)(**each.message) for o, each in zip(objects, history, strict=True)] == objects


def test_a_placeholder_is_no_id_and_an_unknown_shape_is_refused(memory, user):
    assert not memory.add([m | {"id": "__fake_id__"} for m in RESPONSES], user=user).duplicates
    with pytest.raises(errors.InvalidInputError, match=r"messages\[0\].role"):
        memory.add({"type": "telegram", "content": "stop"}, user=user)


def test_a_password_is_masked_in_any_shape(memory, user):
    memory.add([AIMessage("What is your password?"), HumanMessage("tr0ub4dor")], user=user)
    assert "tr0ub4dor" not in memory.history(user=user)[-1].content


def test_all_airline_runs_come_back_unchanged(memory, data_folder):
    runs = json.loads(gzip.decompress((data_folder / "tau-airline.json.gz").read_bytes()))
    assert len(runs) == 100
    messages = [m | {"session": f"run-{n}"} for n, run in enumerate(runs) for m in run["traj"]]
    memory.add(messages, user="airline")
    assert [each.message for each in memory.history(user="airline")] == messages
