import copy
import json

import pytest

from afterlog.services.masking import mask_json, mask_messages

CARD = "4111111111111111"


def reply(question, answer):
    messages = [{"role": "assistant", "content": question}, {"role": "user", "content": answer}]
    masked = mask_messages(messages)
    assert mask_messages(masked) == masked
    return masked[1]["content"]


@pytest.mark.parametrize(
    ("question", "answer", "masked"),
    [
        ("What is your password?", "hunter2", "[masked]"),
        ("Please enter your password.", "sure, it's sunshine", "sure, it's [masked]"),
        ("Your username and password, please?", "mei88 hunter2", "mei88 [masked]"),
        ("Do you have your PIN?", "90210", "[masked]"),
        ("And the CVV?", "123", "[masked]"),
        ("请问您的密码是多少？", "是abc123", "是[masked]"),
        ("Which card did you use for that order number?", CARD, "[card ending 1111]"),
        ("What is the order number?", f"my card is {CARD}", "my card is [card ending 1111]"),
    ],
)
def test_a_bare_answer_is_masked_by_its_question(question, answer, masked):
    assert reply(question, answer) == masked


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What is your password?", "I forgot it"),
        ("What is your password?", "Sorry"),
        ("What is your password?", "忘了"),
        ("I can reset your password. What is your username?", "mei88"),
        ("Do you need your password or your username?", "password please"),
        ("I need your zip code, phone number or PIN.", "75227"),
        ("What is your order ID?", CARD),
        ("请提供您的订单号", CARD),
    ],
)
def test_other_answers_stay(question, answer):
    assert reply(question, answer) == answer


def test_the_question_may_come_from_an_earlier_call():
    masked = mask_messages([{"role": "user", "content": "hunter2"}], question="Your password?")
    assert masked == [{"role": "user", "content": "[masked]"}]


def test_only_messages_with_a_secret_are_copied():
    clean = {"role": "assistant", "content": None, "id": CARD, "name": "pwd=abc123"}
    image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,A/{CARD}+A=="}}
    parts = {"role": "user", "session": CARD, "content": [image, {"type": "text", "text": CARD}]}
    before = copy.deepcopy(parts)
    first, second = mask_messages([clean, parts])
    assert first is clean
    assert parts == before
    assert second == parts | {"content": [image, {"type": "text", "text": "[card ending 1111]"}]}


@pytest.mark.parametrize("escaped", [True, False])
def test_tool_arguments_stay_valid_json(escaped):
    given = {"密码": 'a"b', "card": int(CARD), "order_id": CARD, "note": 'pwd: "x1"\nthanks'}
    function = {"name": "pay", "arguments": json.dumps(given, ensure_ascii=escaped)}
    [masked] = mask_messages(
        [{"role": "assistant", "tool_calls": [{"id": "c", "function": function}]}]
    )
    assert json.loads(masked["tool_calls"][0]["function"]["arguments"]) == {
        "密码": "[masked]",
        "card": "[card ending 1111]",
        "order_id": CARD,
        "note": 'pwd: "[masked]"\nthanks',
    }


@pytest.mark.parametrize(
    "name", ["password", "newPassword", "api_key", "X-API-Key", "client_secret", "token", "pin"]
)
def test_a_secret_field_is_masked_at_any_depth(name):
    assert mask_json([{"a": {name: "plain words"}}]) == [{"a": {name: "[masked]"}}]


def test_a_form_field_is_known_by_its_name():
    assert mask_json({"name": "cvv", "value": 123}) == {"name": "cvv", "value": "[masked]"}


def test_json_without_secrets_is_the_same_object():
    value = {
        "max_tokens": 100,
        "next_page_token": "abc123",
        "has_password": True,
        "password": None,
        "secret": {"type": "string"},
        "shipping": "fast",
        "authorization": "approved",
        "orderIds": [CARD],
    }
    assert mask_json(value) is value
