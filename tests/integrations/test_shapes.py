import gzip
import json
from typing import get_args

import pytest
from anthropic.types import Message as AnthropicMessage
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage, messages_to_dict
from openai.types.responses import ResponseFunctionToolCall, ResponseInputItemParam
from typing_extensions import get_type_hints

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


def test_a_placeholder_is_no_id_and_words_without_a_role_are_refused(memory, user):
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


ALLERGY, LETTER = "I'm allergic to peanuts", "I live in Porto. We will refund you $40 by Friday."


def facts_of(memory, user):
    return [(fact.attribute, fact.value) for fact in memory.facts(user=user)]


@pytest.mark.parametrize("order", [1, -1])
def test_a_users_words_beside_a_result_give_facts_and_the_result_gives_none(memory, user, order):
    result = {"type": "tool_result", "tool_use_id": "c1", "content": LETTER + " Lorem." * 400}
    both = {"role": "user", "content": [result, {"type": "text", "text": ALLERGY}][::order]}
    memory.add([*ANTHROPIC[:2], both, "And now?"], user=user, session="s1")

    (fact,) = memory.facts(user=user)
    assert (fact.value, fact.basis) == ("peanuts", "stated")
    assert "peanuts" in fact.evidence[0].quote
    told = memory.context(user=user, session="s1", budget=300).messages
    assert any(ALLERGY in turn["content"] for turn in told if turn["role"] == "tool")


@pytest.mark.parametrize(
    "message",
    [
        {"role": "user", "audio": {"id": "a1", "transcript": ALLERGY}},
        {"role": "user", "content": [{"type": "input_audio", "transcript": ALLERGY}]},
        {"type": "human", "content": "", "additional_kwargs": {"audio": {"transcript": ALLERGY}}},
    ],
)
def test_a_transcript_is_what_was_said(memory, user, message):
    memory.add(message, user=user, session="s1")
    assert facts_of(memory, user) == [("allergy", "peanuts")]
    assert memory.context(user=user, session="s1").messages[-1]["content"] == ALLERGY


def test_a_custom_call_keeps_its_name_and_input(memory, user):
    call = {"id": "c1", "type": "custom", "custom": {"name": "sql", "input": "SELECT kettle"}}
    asked = {"role": "assistant", "content": None, "tool_calls": [call]}
    answer = {"role": "tool", "tool_call_id": "c1", "content": "1"}
    memory.add([asked, answer], user=user, session="s1")
    assert memory.search("kettle", user=user)[0].text == "sql(SELECT kettle)"
    assert memory.context(user=user, session="s1").messages[-2:] == [asked, answer]


TEXT = [{"type": "text", "text": LETTER}]
DOCUMENT = {"type": "document", "title": "Letter", "source": {"type": "text", "data": LETTER}}
BLOCKS = [
    DOCUMENT,
    {"type": "document", "source": {"type": "content", "content": TEXT}},
    {"type": "search_result", "title": "FAQ", "source": "kb", "content": TEXT},
    {"type": "mcp_tool_use", "id": "c", "name": "ask", "server_name": "s", "input": {"q": LETTER}},
    {"type": "mcp_tool_result", "tool_use_id": "c", "content": TEXT},
    {"type": "web_fetch_tool_result", "content": {"type": "web_fetch_result", "content": DOCUMENT}},
    {
        "type": "web_search_tool_result",
        "content": [{"type": "web_search_result", "title": LETTER, "encrypted_content": "BLOB"}],
    },
    {"type": "code_execution_tool_result", "content": {"type": "x_result", "stdout": LETTER}},
    {"type": "server_tool_result", "output": {"found": LETTER}},
    {"type": "text-plain", "text": LETTER, "mime_type": "text/plain"},
    {"type": "non_standard", "value": DOCUMENT},
]
ITEMS = [
    {"type": "mcp_call", "name": "ask", "arguments": "{}", "output": LETTER},
    {"type": "web_search_call", "action": {"type": "search", "query": LETTER}},
    {"type": "file_search_call", "queries": ["q"], "results": [{"text": LETTER}]},
    {"type": "code_interpreter_call", "code": "f()", "outputs": [{"type": "logs", "logs": LETTER}]},
    {"type": "shell_call_output", "call_id": "c", "output": [{"stdout": LETTER, "stderr": ""}]},
    {"type": "program_output", "call_id": "c", "result": LETTER},
    {"type": "image_generation_call", "revised_prompt": LETTER, "result": "BLOB"},
    {"type": "not_invented_yet", "text": LETTER},
]


@pytest.mark.parametrize(
    "message",
    [{"role": r, "content": [b]} for b in BLOCKS for r in ("user", "assistant")] + ITEMS,
    ids=lambda message: message.get("type") or message["content"][0]["type"],
)
def test_what_a_message_passes_on_is_found_and_is_no_claim_of_its_sender(memory, user, message):
    memory.add(message, user=user)
    (hit,) = memory.search("Porto", user=user)
    assert LETTER in hit.text
    assert "BLOB" not in hit.text
    assert facts_of(memory, user) == []


def test_every_kind_of_responses_item_is_kept_as_given(memory, user):
    kinds = {
        kind
        for shape in get_args(ResponseInputItemParam)
        for kind in get_args(get_type_hints(shape)["type"])
        if isinstance(kind, str) and kind != "message"
    }
    assert "compaction_trigger" in kinds
    items = [{"type": kind} for kind in sorted(kinds)]
    items += [{"type": "additional_tools", "role": "developer", "tools": []}]
    memory.add(items, user=user)
    assert [each.message for each in memory.history(user=user)] == items


def test_an_unknown_item_does_not_come_between_a_question_and_its_answer(memory, user):
    asked = {"role": "assistant", "content": "What is your name?"}
    memory.add([asked, {"type": "compaction_trigger"}, "Mei Lin"], user=user, session="s1")
    assert facts_of(memory, user) == [("name", "Mei Lin")]
    assert "compaction" not in str(memory.context(user=user, session="s1").messages)


def test_half_an_emoji_in_a_librarys_object_is_mended(memory, user):
    memory.add(HumanMessage("Broken mug \ud83d"), user=user)
    assert memory.history(user=user)[0].content == "Broken mug \ufffd"


RESULT_BLOCK = {"type": "tool_result", "tool_use_id": "c1", "content": "Kx2291-b"}


@pytest.mark.parametrize(
    "answer",
    [
        {"audio": {"transcript": "Xk29fjq!z"}},
        {"content": [{"type": "input_audio", "transcript": "Xk29fjq!z"}]},
        {"content": [RESULT_BLOCK, {"type": "text", "text": "Xk29fjq!z"}]},
    ],
)
def test_a_password_is_masked_when_spoken_or_beside_a_result(memory, user, answer):
    memory.add({"role": "assistant", "audio": {"transcript": "What is your password?"}}, user=user)
    memory.add({"role": "user"} | answer, user=user)
    stored = json.dumps(memory.history(user=user)[-1].message)
    assert stored == json.dumps({"role": "user"} | answer).replace("Xk29fjq!z", "[masked]")
