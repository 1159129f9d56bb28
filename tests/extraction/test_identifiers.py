import copy
import json
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from afterlog.projections.extraction.model import Turn
from afterlog.projections.extraction.reader import read_turn

AT = datetime(2026, 3, 2, tzinfo=UTC)
ORDER, TICKET, TRACKING = "order_id", "ticket_id", "tracking_id"
TYPES = (ORDER, TICKET, TRACKING, "email", "phone")
US, CN = "+14155550132", "+8613800138000"


def read(text, role="user"):
    return read_turn(Turn(role, text, AT), {})


def claims(*lines):
    """A line that starts with ">" is the agent's. The dialogue passes through JSON."""
    dialogue, found = {}, []
    for line in lines:
        role = "assistant" if line.startswith(">") else "user"
        reading = read_turn(Turn(role, line.removeprefix(">"), AT), dialogue)
        dialogue = json.loads(json.dumps(reading.dialogue))
        found += [
            (claim.attribute, claim.value) for claim in reading.claims if claim.attribute in TYPES
        ]
    return found


@pytest.mark.parametrize(
    ("text", "kind", "value"),
    [
        ("Order ID: 5102938476", ORDER, "5102938476"),
        ("Where is order #A-17?", ORDER, "A-17"),
        ("order no. 88213 came damaged", ORDER, "88213"),
        ("The order number on my receipt is 7734-221", ORDER, "7734-221"),
        ("5102938476 is my order number", ORDER, "5102938476"),
        ("ord-789012 hasn't arrived", ORDER, "ORD-789012"),
        ("I need help with my order, it's W2378156", ORDER, "W2378156"),
        ("It is order 55102, not order 55120", ORDER, "55102"),
        ("My order number is not 55120, it's 55102", ORDER, "55102"),
        ("我的订单KX-2291想改寄到苏州", ORDER, "KX-2291"),
        ("订单号是２０２６０３０２００１７", ORDER, "202603020017"),
        ("订单号13800138000", ORDER, "13800138000"),
        ("88213094这个订单还没发货", ORDER, "88213094"),
        ("Any news on ticket 40417?", TICKET, "40417"),
        ("I opened a ticket yesterday, it's #4471", TICKET, "4471"),
        ("I placed order 4471 on Monday", ORDER, "4471"),
        ("My order from Tuesday, number 5510288, is late", ORDER, "5510288"),
        ("I no longer have a@example.com, use b@example.com", "email", "b@example.com"),
        ("The email on the account is mei@example.com", "email", "mei@example.com"),
        ("发票请发到mei@example.com", "email", "mei@example.com"),
        ("my case number is CS-0091", TICKET, "CS-0091"),
        ("工单号：GD20260302", TICKET, "GD20260302"),
        ("It shipped as 1Z 999 AA1 01 2345 6784", TRACKING, "1Z999AA10123456784"),
        ("The tracking number for my order is 771234567890", TRACKING, "771234567890"),
        ("快递单号773012345678901", TRACKING, "773012345678901"),
        ("SF1234567890123到哪了", TRACKING, "SF1234567890123"),
        ("My email is Mei.Lu@Example.com.", "email", "mei.lu@example.com"),
        ("mei@example.com", "email", "mei@example.com"),
        ("Please send the receipt to mei@example.com", "email", "mei@example.com"),
        ("我的邮箱是mei@example.com谢谢", "email", "mei@example.com"),
        ("My old email was a@example.com, the new one is b@example.com", "email", "b@example.com"),
        ("Change my email from a@example.com to b@example.com", "email", "b@example.com"),
        ("Use b@example.com instead of a@example.com", "email", "b@example.com"),
        ("You can reach me at (415) 555-0132", "phone", US),
        ("my number is 4155550132", "phone", US),
        ("Phone: +1 415 555 0132", "phone", US),
        ("My sister's phone is 212-555-0188 and mine is 415.555.0132", "phone", US),
        ("My number is no longer 212-555-0188, it's 415-555-0132", "phone", US),
        ("call me on +44 20 7946 0958", "phone", "+442079460958"),
        ("my mobile is 07700 900123", "phone", "07700900123"),
        ("我的手机号是138 0013 8000", "phone", CN),
        ("电话：+86 138-0013-8000", "phone", CN),
        ("有问题打13800138000联系我", "phone", CN),
        ("手机号从13900139000改成13800138000", "phone", CN),
        ("原来的号码13900139000不用了，现在是13800138000", "phone", CN),
    ],
)
def test_a_stated_identifier_is_claimed(text, kind, value):
    assert claims(text) == [(kind, value)]


def test_each_value_takes_its_own_label():
    assert claims("Account ID 99120034, orders 55102 and 55188, zip 75227") == [
        (ORDER, "55102"),
        (ORDER, "55188"),
    ]
    assert claims("The tracking number for order 55102 is 771234567890") == [
        (ORDER, "55102"),
        (TRACKING, "771234567890"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "5102938476",
        "I want to order RTX4090 cards",
        "Can I order 10000 units?",
        "My order was $12500",
        "My order is 3 days late",
        "I placed the order on 2026-03-01",
        "My phone is an SM-G991B",
        "I need a case for the A2846",
        "订单金额是12500元",
        "人均500-1000元的餐馆",
        "Order number [card ending 1111]",
    ],
)
def test_other_numbers_are_not_identifiers(text):
    assert [entity for entity in read(text).entities if entity.type in TYPES] == []


@pytest.mark.parametrize(
    "text",
    [
        "My sister's email is ana@example.com",
        "ana@example.com is my wife's email",
        "Please send it to my brother at ana@example.com",
        "I wrote to support@example.com twice",
        "I got an email from ana@example.com",
        "The restaurant's phone number is 415-555-0132",
        "The phone number of the hotel is 415-555-0132",
        "I called 415-555-0132 and nobody answered",
        "Is your phone number 415-555-0132?",
        "My old number was 415-555-0132",
        "My number is not 415-555-0132",
        "I don't use ana@example.com anymore",
        "我妈妈的手机号是13800138000",
        "全聚德的电话是010-66550888",
        "我以前的手机号是13800138000",
        "我的手机号13800138000已经停用了",
    ],
)
def test_a_contact_that_is_not_the_speakers_current_one_is_only_an_entity(text):
    reading = read(text)
    assert (len(reading.entities), reading.claims) == (1, ())


@pytest.mark.parametrize("role", ["assistant", "system", "tool"])
def test_only_the_user_makes_claims(role):
    reading = read("Order ID: 5102938476", role)
    assert [(entity.type, entity.value) for entity in reading.entities] == [(ORDER, "5102938476")]
    assert reading.claims == ()


def test_ids_accumulate_and_contacts_replace_and_spans_point_at_the_source():
    text = "İ：订单ｋｘ－２２９１，我的电话13800138000"
    assert [(text[claim.start : claim.end], claim.many) for claim in read(text).claims] == [
        ("ｋｘ－２２９１", True),
        ("13800138000", False),
    ]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([">What is the order ID?", "4155550132"], [(ORDER, "4155550132")]),
        ([">What is your phone number?", "4155550132"], [("phone", US)]),
        ([">请提供一下订单号", "好的，13800138000"], [(ORDER, "13800138000")]),
        ([">请留一下订单号和手机号", "13800138000 88213094"], [("phone", CN), (ORDER, "88213094")]),
        ([">Order number please", "one moment", ">Take your time.", "55102"], [(ORDER, "55102")]),
        ([">Your order ID?", ">Are you there?", "yes, it's kx-2291"], [(ORDER, "KX-2291")]),
        ([">Can I have your account and order ID?", "AB12CD34EF", "5510288"], [(ORDER, "5510288")]),
        ([">Account number and order number?", "99120034, 5510288"], [(ORDER, "5510288")]),
        (
            [">I need your username, email and order ID.", "mei88", "m@example.com", "5510288"],
            [("email", "m@example.com"), (ORDER, "5510288")],
        ),
        ([">Your zip code and phone number?", "75227 4155550132"], [("phone", US)]),
        ([">Which order?", "5510288", "and 5510299"], [(ORDER, "5510288"), (ORDER, "5510299")]),
        (["I do have the order ID.", "5510288"], [(ORDER, "5510288")]),
        (["I don't have the order ID.", "5510288"], []),
        (["my order number is", "5510288"], [(ORDER, "5510288")]),
        ([">What is the order ID?", "No idea", ">How much was it?", "12500"], []),
        ([">What is the order ID?", "I live at 12 Elm Road, Dallas 75227"], []),
        ([">What is the order ID?", *["hmm"] * 7, "5510288"], []),
        ([">Your order number is 5510288, please keep it.", "99120034"], []),
        ([">What is the recipient's phone number?", "415-555-0132"], []),
    ],
)
def test_a_bare_value_answers_the_open_question(lines, expected):
    assert claims(*lines) == expected


PIECES = [
    "order ",
    "id ",
    "my ",
    "phone ",
    "订单",
    "号",
    "是",
    "?",
    " ",
    "-",
    "+1",
    "415",
    "5550132",
]
turns = st.builds(
    Turn,
    st.sampled_from(["user", "assistant"]),
    st.lists(st.sampled_from([*PIECES, "a@b.co"]) | st.text(max_size=2), max_size=8).map("".join),
    st.just(AT),
)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(turns, max_size=4))
def test_reading_is_repeatable_and_leaves_the_dialogue_alone(conversation):
    dialogue = {"another rule": 1}
    for turn in conversation:
        before = copy.deepcopy(dialogue)
        reading = read_turn(turn, dialogue)
        assert dialogue == before
        assert reading == read_turn(turn, json.loads(json.dumps(dialogue)))
        assert all(0 <= each.start < each.end <= len(turn.text) for each in reading.entities)
        dialogue = reading.dialogue
    assert dialogue["another rule"] == 1


@pytest.mark.parametrize("unit", ["1", "a.", "a-", "a@", "+1 ", "order ", "订单"])
def test_an_identifier_is_found_after_the_longest_repetitive_text(unit):
    text = unit * (512 * 1024 // len(unit.encode())) + "\n. Order ID: 5510288"
    assert claims(text) == [(ORDER, "5510288")]
