import copy
import json

import pytest

from afterlog.services.masking import mask_json, mask_messages, mask_text
from afterlog.services.masking.messages import mask_state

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
    "name", ["password", "newPassword", "api_key", "X-API-Key", "client_secret", "access_token"]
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


def said(*turns):
    roles = {"A": "assistant", "U": "user"}
    messages = [{"role": roles[turn[0]], "content": turn[3:]} for turn in turns]
    return [message["content"] for message in mask_messages(messages)]


@pytest.mark.parametrize(
    "between",
    ["Take your time.", "That did not match. Try again?", "Kein Problem.", "もう一度お願いします"],
)
def test_a_question_stays_open_while_the_agent_waits(between):
    turns = "A: What is your password?", "U: hold on", f"A: {between}", "U: Xk29fjq!z"
    assert said(*turns)[-1] == "[masked]"


def test_a_question_is_closed_by_whatever_else_the_agent_says():
    assert said("A: What is your PIN?", "U: 4821", "A: Thanks.", "U: 75227")[-1] == "75227"


def test_an_answered_question_takes_a_correction_and_nothing_else():
    turns = (
        "A: What is your password?",
        "U: sunshine",
        "U: Derby",
        "U: ORD-7731",
        "U: oops, sun5hine",
    )
    assert said(*turns)[1:] == ["[masked]", "Derby", "ORD-7731", "oops, [masked]"]


def test_a_cards_details_may_follow_it_in_messages_of_their_own():
    rest = "The total was 250, paid on 11/25"
    turns = f"U: {CARD}", "U: 09/28", "U: 731", f"U: {rest}", "A: How many?", "U: 250"
    assert said(*turns)[1:] == ["[masked]", "[masked]", rest, "How many?", "250"]


def test_an_answer_is_masked_beside_a_tool_result_and_in_a_transcript():
    asks = {"role": "assistant", "content": None, "audio": {"transcript": "And your PIN?"}}
    result = {"type": "tool_result", "tool_use_id": "t", "content": "4821"}
    answers = {"role": "user", "content": [result, {"type": "text", "text": "7193"}]}
    spoken = {"type": "input_audio", "transcript": "seven one nine three"}
    _, first, second = mask_messages([asks, answers, {"role": "user", "content": [spoken]}])
    assert first["content"] == [result, {"type": "text", "text": "[masked]"}]
    assert second["content"] == [spoken | {"transcript": "[masked]"}]


@pytest.mark.parametrize(
    "value",
    [
        {"pin": "enamel"},
        {"pin_code": "560001"},
        {"pin_code": "75001", "city": "Paris"},
        {"address": {"pin_code": "94103"}},
        {"type": "tracking", "value": "377120458812030"},
        {"pinCode": 682304, "name": "Asha"},
        {"shipping_address": {"pin": "682 304"}},
        {"city": "Kochi", "pin": "682304", "card": "visa"},
        {"credentials": "RN, BSN"},
        {"nurse": {"credentials": ["RN", "MSN-Ed", "Registered Nurse, licence RN123456"]}},
        {"favourite_cookie": "chocolate chip"},
        {"cookie": "snickerdoodle", "cookies": 12},
        {"map_pin": "48.85,2.35", "lapel_pin": "gold", "gpio_pin": 17},
        {"boarding_pass": "ab1234x", "pass": "annual", "ski_pass": "7day2025"},
        {"trade_secret": "nutmeg", "game_token": "top hat", "token": "ETH"},
        {"has_password": "yes", "forgot_password": "true", "requires_pin": 1},
        {"reset_password": "https://shop.example/reset"},
        {"errors": {"password": "must be longer"}},
        {"PWD": "/home/mei"},
        {"whatsapp": "4917612345679", "phone": 5511987654321002, "barcode": CARD},
        {"tracking": {"number": "377120458812030"}, "loyalty_card": CARD, "meterNumber": CARD},
        {"card_id": "123456789012345", "card_created": 1700000000000},
        {"last4": "4444", "exp_month": 9, "exp_year": 2028},
    ],
    ids=str,
)
def test_a_field_that_only_sounds_secret_is_kept(value):
    assert mask_json(value) is value
    assert mask_text(text := json.dumps(value)) is text


@pytest.mark.parametrize(
    "value",
    [
        {"pin_code": "4821"},
        {"card_pin": "560001"},
        {"pin": 560001},
        {"bank": {"pin_code": "560001"}},
        {"voicemail_pin": 4821},
        {"token": "9f8e7d"},
        {"credentials": "admin:swordfish"},
        {"credentials": "Xk29fjq!z"},
        {"Cookie": "sid=abc; theme=dark"},
        {"session_cookie": "abcdef"},
        {"slack_token": "9f8e7d6c5b4a"},
        {"Authorization": "Token 9f8e7d6c5b4a"},
        {"reset_password": "swordfish"},
        {"Passwort": "Birke"},
        {"contraseña": "abedul"},
        {"motDePasse": "bouleau"},
        {"senha": "betula"},
        {"暗証番号": 7193},
    ],
    ids=str,
)
def test_a_field_that_is_secret_goes(value):
    for masked in (mask_json(value), json.loads(mask_text(json.dumps(value, ensure_ascii=False)))):
        (inner,) = masked.values()
        assert inner in ("[masked]", {"pin_code": "[masked]"})


def test_a_card_in_fields_goes_with_its_expiry_even_if_mistyped():
    card = {"number": "4111111111111112", "exp_month": 9, "expYear": "2028", "holder": "Ola"}
    gone = {"number": "[card ending 1112]", "exp_month": "[masked]", "expYear": "[masked]"}
    assert mask_json({"card": card}) == {"card": card | gone}
    assert mask_json({"cardNumber": 4111111111111112}) == {"cardNumber": "[card ending 1112]"}


def test_the_rest_of_a_json_text_is_kept_to_the_character():
    text = '{\n  "price": 1.10, "big": 1e400,\n  "caf\\u00e9": ["a\\"b", null], "pin":%s }'
    assert mask_text(text % 4821) == text % '"[masked]"'
    assert mask_text('{"a": "pwd=x1", "a": 2}') == '{"a": "pwd=[masked]", "a": 2}'


THOUGHT = f"She gave the card {CARD}, and her password is hunter2."
SEALED = f"Eq/{CARD}+sk-{'aB3' * 9}=="


def signed(words):
    thinking = {"type": "thinking", "thinking": words, "signature": SEALED}
    return [
        thinking,
        {"type": "reasoning", "summary": [{"text": words}], "encrypted_content": SEALED},
        {"type": "reasoning", "summary": [], "provider_data": {"thinking_blocks": [thinking]}},
        {"type": "reasoning", "reasoning": words, "extras": {"signature": SEALED}},
        {"type": "reasoning.text", "text": words, "signature": SEALED},
        {"reasoningContent": {"reasoningText": {"text": words, "signature": SEALED}}},
        {"type": "reasoning_content", "reasoning_content": {"text": words, "signature": SEALED}},
        {"text": words, "thought": True, "thought_signature": SEALED},
    ]


def holders(block):
    message = {"role": "assistant", "content": [block], "thinking_blocks": [block]}
    return message, {"type": "ai", "data": message}, block


@pytest.mark.parametrize(
    "block",
    [
        *signed("She wants a lamp."),
        {"type": "redacted_thinking", "data": SEALED},
        {"type": "reasoning.encrypted", "data": SEALED},
        {"type": "compaction", "encrypted_content": SEALED},
        {"function_call": {"name": "look"}, "thoughtSignature": SEALED},
        {"type": "web_search_result", "encrypted_content": SEALED, "encrypted_index": SEALED},
    ],
    ids=lambda block: block.get("type") or next(iter(block)),
)
def test_what_a_provider_has_signed_or_encrypted_is_never_rewritten(block):
    for holder in holders(block):
        assert mask_messages([holder])[0] is holder
        assert mask_json(holder) is holder
        assert mask_state(state := {"history": [holder]}) is state


@pytest.mark.parametrize("block", signed(THOUGHT), ids=range(8))
def test_signed_reasoning_that_holds_a_secret_is_left_out_and_not_rewritten(block):
    for holder in holders(block):
        as_text = mask_text(json.dumps([holder]))
        for masked in (mask_messages([holder]), mask_json([holder]), mask_state([holder]), as_text):
            assert "hunter2" not in str(masked)
            assert "She gave" not in str(masked)


@pytest.mark.parametrize(
    "block",
    [*signed("Try sunshine."), {"type": "thinking", "thinking": "Try sunshine."}],
    ids=range(9),
)
def test_no_reasoning_is_kept_once_a_secret_has_been_given(block):
    words = {"type": "text", "text": "One moment."}
    before = {"role": "assistant", "content": [block, {"type": "text", "text": "Your password?"}]}
    after = {"role": "assistant", "content": [block, words], "reasoning_content": "So, sunshine."}
    turns = [before, {"role": "user", "content": "sunshine"}, after, block]
    first, *rest = mask_messages(turns)
    assert first is before and "sunshine" not in str(rest)
    assert rest[1]["content"][-1] == words
    assert mask_messages([after, block], after_secret=True) == rest[1:]
    assert ("encrypted_content" in block) == (SEALED in str(rest))


def test_a_secret_that_is_said_back_or_handed_to_a_tool_goes_too():
    call = {"id": "c", "function": {"name": "check", "arguments": '{"a": 7193, "b": "mei88x"}'}}
    turns = [
        {"role": "user", "content": "My password is mei88x and my PIN is 7193"},
        {"role": "assistant", "content": "Trying mei88x for order 7193-A.", "tool_calls": [call]},
    ]
    reply = mask_messages(turns)[1]
    assert reply["content"] == "Trying [masked] for order 7193-A."
    assert reply["tool_calls"][0]["function"]["arguments"] == '{"a": "[masked]", "b": "[masked]"}'

    later = {"role": "assistant", "content": "Xk29fjq!z worked, mei88x. Enjoy Summer2025!"}
    (masked,) = mask_messages([later], after_secret=True)
    assert masked["content"] == "[masked] worked, mei88x. Enjoy Summer2025!"


@pytest.mark.parametrize(
    ("echo", "is_repeat"),
    [
        ("I tried 'sunshine', and it failed.", True),
        ("Sorry, sunshine does not match the password that we hold.", True),
        ([{"type": "tool_use", "id": "t", "name": "f", "input": {"word": "sunshine"}}], True),
        ("Enjoy the sunshine in Lisbon!", False),
    ],
)
def test_a_password_that_is_a_plain_word_is_known_again_where_it_is_meant(echo, is_repeat):
    given = {"role": "user", "content": "my password is sunshine"}
    masked = mask_messages([given, {"role": "assistant", "content": echo}])
    assert ("sunshine" not in str(masked)) == is_repeat


def test_what_nobody_signed_is_masked_whatever_it_is_called():
    unsigned = {"type": "thinking", "thinking": THOUGHT, "signature": ""}
    mail = {"body": THOUGHT, "signature": f"Ola, card {CARD}"}
    masked = mask_messages([{"role": "assistant", "content": [unsigned], "metadata": mail}])
    assert CARD not in str(masked)
    assert "hunter2" not in str(masked)


@pytest.mark.parametrize(
    ("name", "beside"),
    [
        ("pin", {"city": "Paris"}),
        ("pin_code", {"card": "visa", "city": "Paris"}),
        ("pin_code", {"email_address": "mei@example.com"}),
    ],
)
def test_a_pin_is_no_postcode_just_for_standing_near_an_address(name, beside):
    assert mask_json({name: "48213", **beside}) == {name: "[masked]", **beside}


def test_a_code_beside_a_cards_number_is_its_cvv():
    card = {"number": "4111111111111111", "exp": "09/28", "code": "731", "amount": 120}
    assert list(mask_json(card).values()) == ["[card ending 1111]", "[masked]", "[masked]", 120]
    assert mask_json({"number": "4111111111111111", "code": 402})["code"] == 402


@pytest.mark.parametrize(
    ("first", "echo"),
    [
        (
            "my pin is 255640",
            [{"type": "tool_use", "id": "t", "name": "f", "input": {"n": 255640}}],
        ),
        ("my pin is 255640", "Got it...255640"),
        (
            [{"type": "tool_use", "id": "t", "name": "f", "input": {"pin": 255640}}],
            "So 255640 then",
        ),
    ],
)
def test_a_pin_is_known_again_as_a_number_and_after_dots(first, echo):
    messages = [{"role": "user", "content": first}, {"role": "assistant", "content": echo}]
    assert "255640" not in str(mask_messages(messages))


def test_an_order_or_a_decimal_is_not_taken_for_the_pin_that_it_equals():
    reply = {"role": "assistant", "content": "Order #1500 came to 1500,00 or 3.1500"}
    assert mask_messages([{"role": "user", "content": "my pin is 1500"}, reply])[1] == reply


def test_a_sum_of_money_is_not_taken_for_the_pin_that_it_equals():
    sums = "The refund is $1500, not 1500 EUR, 1500€ or 1500元."
    replies = [{"role": "assistant", "content": text} for text in (sums, "With 1500 €20 paid")]
    _, kept, echo = mask_messages([{"role": "user", "content": "my pin is 1500"}, *replies])
    assert (kept["content"], echo["content"]) == (sums, "With [masked] €20 paid")


@pytest.mark.parametrize(
    ("kind", "text", "left"),
    [
        ("pin", "I entered 7193, and it failed.", "I entered [masked], and it failed."),
        ("pin", "7193 hat nicht funktioniert", "[masked] hat nicht funktioniert"),
        ("pin", "我输入了7193，还是不行", "我输入了[masked]，还是不行"),
        ("pin", "1984", "[masked]"),
        ("password", "Trying hunter2 and 719304.", "Trying [masked] and [masked]."),
        ("password", "I entered 7193", None),
        ("pin", "Trying hunter2", None),
        ("pin", "That is $1200, 1200 euros, 1200.50 or 1200元. The total is 1200", None),
        ("pin", "Since 2019, on 2025-03-04, 03/04/2025 or 4.3.2025, at 1200 Elm Street", None),
        ("pin", "Order 71930, ticket #7193, ORD-7193, room 4010, my zip is 75001", None),
        ("pin", "订单号是71930455", None),
        ("pin", "Call 020 7946 0958", None),
        ("password", "The voucher is spring25, mei88@post.example, post.example/ab12cd", None),
    ],
)
def test_a_repeat_of_a_secret_that_is_no_longer_known_goes_by_its_form(kind, text, left):
    for role in ("user", "assistant"):
        message = {"role": role, "content": text}
        assert mask_messages([message], unknown=[kind])[0]["content"] == (left or text)
        assert mask_messages([message])[0] is message
