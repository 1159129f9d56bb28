"""Each line of readings/*.txt is a conversation and all the claims that it must yield.

Turns are parted by `||`, and the agent's start with `>`. A claim is written
`about.attribute=value/state`, with `-` before an attribute that ends and `?` after a doubtful one.
"""

import copy
import json
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from afterlog.projections.extraction.model import ATTRIBUTES, MOST_CLAIMS, Turn
from afterlog.projections.extraction.reader import INTENTS, is_asserted, read_turn, roles_in

MONDAY = datetime(2026, 3, 2, 9, tzinfo=UTC)
CASES = [
    line
    for file in sorted((Path(__file__).parent / "readings").glob("*.txt"))
    for line in file.read_text(encoding="utf-8").splitlines()
    if "=>" in line
]
SENTENCES = sorted({turn.strip(" >") for case in CASES for turn in case.split("=>")[0].split("||")})


def claims(conversation, at=MONDAY):
    dialogue, found = {}, []
    for line in map(str.strip, conversation.split("||")):
        role = "assistant" if line.startswith(">") else "user"
        reading = read_turn(Turn(role, line.removeprefix(">"), at), dialogue)
        dialogue = json.loads(json.dumps(reading.dialogue))
        found += reading.claims
    return found


def written(claim):
    about = "" if claim.about == "user" else f"{claim.about}."
    state = f"/{claim.state}" if claim.state else ""
    doubt = "?" if claim.confidence < 0.75 else ""
    return f"{about}{'-' * claim.ends}{claim.attribute}={claim.value}{state}{doubt}"


@pytest.mark.parametrize("case", CASES)
def test_a_conversation_yields_these_claims_and_no_others(case):
    conversation, expected = case.split("=>")
    # Ids have their own tests, and so have implied endings and the agent's effect on a request.
    found = [
        written(claim)
        for claim in claims(conversation)
        if claim.attribute != "order_id"
        and not claim.rule.endswith(".implied")
        and not (claim.rule == "request.moved" and ">" in conversation)
    ]
    assert sorted(found) == sorted(filter(None, map(str.strip, expected.split(";"))))


@pytest.mark.parametrize(
    ("promise", "currency"),
    [("I'll refund the $40 by Friday", "$"), ("我会在周五前给您退款40元", "CNY")],
)
def test_a_commitment_has_its_amount_and_due_date(promise, currency):
    commitment = claims(f">{promise}")[0]
    assert dict(commitment.details) == {"action": "refund", "amount": "40", "currency": currency}
    assert commitment.due.date().isoformat() == "2026-03-06"


@pytest.mark.parametrize(
    ("reply", "state"),
    [
        ("I'll refund you today", "approved"),
        ("I have issued the refund", "fulfilled"),
        ("Sorry, I can't do that", "refused"),
        ("您的退款已经通过", "approved"),
    ],
)
def test_the_agent_moves_a_request(reply, state):
    requests = [each for each in claims(f"I want a refund || >{reply}") if each.kind == "request"]
    assert [(each.value, each.state) for each in requests] == [
        ("refund", "open"),
        ("refund", state),
    ]


def test_consent_covers_the_sum_that_was_asked_about():
    [consent] = claims(">The fee is $55. Shall I charge your card? || Yes please")
    assert (consent.rule, dict(consent.details)["amount"]) == ("authorisation.confirmed", "55")


@pytest.mark.parametrize(
    ("text", "ended"),
    [
        ("Actually no, don't charge my card", {"charge"}),
        ("算了别扣款了", {"charge"}),
        ("I'm vegetarian now", {"vegan", "pescatarian", "pescetarian", "flexitarian"}),
        ("I'm vegetarian", set()),
        ("I'm gluten free now", set()),
        ("我不吃素了", {"素食", "素食者", "素食主义", "素食主义者"}),
    ],
)
def test_a_change_ends_what_it_rules_out(text, ended):
    implied = [claim for claim in claims(text) if claim.rule.endswith(".implied")]
    assert {claim.value for claim in implied if claim.ends} == ended


def test_consent_must_be_the_very_next_reply():
    assert claims(">Shall I charge your card? || How much is it? || Yes") == []


@pytest.mark.parametrize(
    ("text", "at", "day"),
    [
        ("The parcel came yesterday", datetime(2024, 3, 1, tzinfo=UTC), "2024-02-29"),
        (
            "今天收到货了",
            datetime(2026, 4, 2, 0, 30, tzinfo=timezone(timedelta(hours=8))),
            "2026-04-02",
        ),
        ("I moved to Ghent last month", MONDAY, "2026-02-01"),
    ],
)
def test_a_claim_starts_when_the_message_says(text, at, day):
    [claim] = claims(text, at)
    assert claim.valid_from.date().isoformat() == day


@pytest.mark.parametrize(
    ("text", "correction"),
    [("My budget is 500", False), ("Make the budget 700", True), ("预算改成2万", True)],
)
def test_a_change_is_marked_as_a_correction(text, correction):
    assert [claim.correction for claim in claims(text)] == [correction]


@pytest.mark.parametrize("role", ["system", "developer", "tool", "assistant"])
def test_only_the_user_states_facts(role):
    reading = read_turn(Turn(role, "I am Pip. I keep bees. I want a refund.", MONDAY), {})
    assert (reading.claims, reading.intent) == ((), None)


def test_entities_are_typed_in_any_role():
    text = "Order 88213 ($40) goes to 12 Elm Road, Dallas, TX 75227 tomorrow"
    entities = read_turn(Turn("tool", text, MONDAY), {}).entities
    assert [(each.type, each.value, text[each.start : each.end]) for each in entities] == [
        ("order_id", "88213", "88213"),
        ("money", "40 $", "$40"),
        ("address", "12 Elm Road, Dallas, TX 75227", "12 Elm Road, Dallas, TX 75227"),
        ("date", "2026-03-03", "tomorrow"),
    ]


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("Could I get a refund?", "refund"),
        ("I don't want a refund, where is my parcel?", "track_order"),
        ("It's broken, let me talk to a human", "human_agent"),
        ("它到哪了？", "track_order"),
        ("我的订单想改寄到苏州", "change_address"),
        ("Thanks!", None),
    ],
)
def test_the_default_intents(text, intent):
    found = read_turn(Turn("user", text, MONDAY), {}).intent
    assert (found and found.name) == intent
    assert intent is None or intent in INTENTS


def test_roles_are_found_in_a_query():
    assert roles_in("给女朋友订蛋糕") == {"girlfriend"}
    assert roles_in("A gift for my mum and her dog") == {"mother", "dog"}


@pytest.mark.parametrize(
    ("text", "asserted"),
    [("A latte, please", True), ("Is the latte good?", False), ("I don't want a latte", False)],
)
def test_a_span_is_asserted_or_not(text, asserted):
    start = text.index("latte")
    assert is_asserted(text, start, start + len("latte")) is asserted


def test_a_pasted_list_yields_a_bounded_number_of_claims():
    text = " ".join(f"I like tea{n}." for n in range(500))
    assert len(claims(text)) == MOST_CLAIMS


pieces = st.sampled_from(SENTENCES) | st.text(max_size=6) | st.sampled_from([". ", ", ", "？", '"'])
turns = st.tuples(st.sampled_from(["user", "assistant"]), st.lists(pieces, max_size=5).map("".join))


@settings(max_examples=200)
@given(st.lists(turns, max_size=6))
def test_any_conversation_gives_sound_claims_and_a_small_dialogue(conversation):
    dialogue = {}
    for role, text in conversation:
        before = copy.deepcopy(dialogue)
        reading = read_turn(Turn(role, text, MONDAY), dialogue)
        assert dialogue == before
        for claim in reading.claims:
            assert 0 <= claim.start < claim.end <= len(text)
            assert claim.kind == ATTRIBUTES[claim.attribute].kind
            assert claim.about
            assert claim.value or claim.ends
        dialogue = reading.dialogue
        assert len(json.dumps(dialogue)) < 600
