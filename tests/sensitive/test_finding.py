"""What is cut from a text, and what is left."""

import json
import random

import orjson
import pytest

from afterlog.services.masking.spans import replace
from afterlog.services.sensitive.finder import Finder, Setting
from afterlog.services.sensitive.screens import withheld_class
from afterlog.streams.control.events.sensitive import SensitiveClass

CLASSES = [
    *(SensitiveClass(name=name) for name in ("contact", "health", "national_id")),
    SensitiveClass(
        name="pay", attributes=["iban"], words=["salary", "工资"], patterns=[r"EMP-\d+"]
    ),
]
C, H, N, P = (f"[withheld: {each.name}]" for each in CLASSES)


@pytest.fixture
def finder():
    return Finder([withheld_class(each).detector for each in CLASSES])


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("Write to Mei.Lu+x@example.co.uk, please.", f"Write to {C}, please."),
        ("It's (415) 555-0132 or +44 20 7946 0958", f"It's {C} or {C}"),
        ("call me on 4155550132 tonight", f"call me on {C} tonight"),
        ("Ship to 42 Elm Street please", f"Ship to {C} please"),
        ("my postcode is SW1A 1AA", f"my postcode is {C}"),
        ("手机号１３８１２３４５６７８，微信是mei_88", f"手机号{C}，微信是{C}"),
        ("寄到北京市朝阳区建国路88号，谢谢", f"寄到{C}，谢谢"),
        ("My SSN is 078-05-1120.", f"My SSN is {N}."),
        ("passport no. X1234567 expires soon", f"passport no. {N} expires soon"),
        ("身份证11010119900307447X，护照号是E12345678", f"身份证{N}，护照号是{N}"),
        ("Hi! I'm diabetic and my parcel is late.", f"Hi! {H} and my parcel is late."),
        ("I take metformin, zorbaxol and tea, can you help?", f"{H}, can you help?"),
        ("I was diagnosed with Fabry last May. Cancel it.", f"{H}. Cancel it."),
        ("你好，我妈妈有糖尿病，想退货", f"你好，{H}，想退货"),
        ("我懷孕了。請改地址", f"{H}。請改地址"),
        ("Thanks. Our salaries are 90k; I'm EMP-4411", f"Thanks. {P}; I'm {P}"),
        ("我工资两万，想分期", f"{P}，想分期"),
    ],
)
def test_what_is_sensitive_is_cut(finder, text, left):
    assert finder.screened(text) == left


@pytest.mark.parametrize(
    "text",
    [
        "Order 2033568069 and order 112-4455667-1234567 cost $1,204.50 on 2026-04-02",
        "My account is disabled, I'm sick of waiting, and the lithium battery died",
        "Is it in good condition? It's due in April. The window blind is white.",
        "I lost my passport holder",
        "这个手机有毛病，中了病毒，订单KX-2291还没到",
    ],
)
def test_ordinary_talk_is_left(finder, text):
    assert finder.screened(text) == text


def test_a_bare_answer_is_cut_and_then_known_in_any_spelling(finder):
    asked = finder.asked_in("请问您的护照号码是多少？")
    assert finder.screened("K 7712 is not it") == "K 7712 is not it"
    assert replace("88231907", finder.cuts("88231907", Setting(asked))) == N
    assert finder.screened("So 8823-1907, right?") == f"So {N}, right?"


def test_an_order_id_is_spared(finder):
    text, setting = "order 13812345678 has my insulin in it", Setting(spared=["13812345678"])
    assert replace(text, finder.cuts(text, setting)) == f"{H} 13812345678 {H}"


def test_fields_are_cut_by_their_names(finder):
    given = {"phoneNumber": 4155550132, "home_address": {"city": "Ghent"}, "is_pregnant": True}
    plain = {"email_verified": True, "condition": "like new", "total": 40, "zip": None}
    left = {"phoneNumber": C, "home_address": {"city": C}, "is_pregnant": H}
    assert finder.screened_json(given | plain | {"IBAN": "x"}) == left | plain | {"IBAN": P}


def test_json_stays_json_however_it_is_nested_and_escaped(finder):
    chance = random.Random(7)
    for _ in range(200):
        before, after = ("".join(chance.choices('"\\\n\t😀é汉 {', k=6)) for _ in range(2))
        text, depth = f"x{before} mei@example.com {after}", chance.randint(1, 3)
        nested = text
        for _ in range(depth):
            nested = json.dumps({"note": [nested]}, ensure_ascii=chance.random() < 0.5)
        left = finder.screened(nested)
        for _ in range(depth):
            (left,) = orjson.loads(left)["note"]
        assert left == text.replace("mei@example.com", C)
