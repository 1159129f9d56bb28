"""After a value has changed, the current one comes first and every repeat of the old is marked."""

import pytest
from pydantic import BaseModel

from tests.behaviour.test_context import exchange

OLD, NEW = "10 Oak Road, Derby", "5 Elm Street, York"
QUERY = "Which address does the parcel go to?"


def agent(text):
    return {"role": "assistant", "content": text}


@pytest.fixture
def moved(memory, user):
    turns = [
        f"My address is {OLD}",
        agent("Thank you."),
        "The lamp is broken",
        *exchange("c1", "ship", {"to": OLD}, {"status": "booked", "address": OLD}),
        agent(f"Your parcel will go to {OLD}"),
        agent("I suggest that you wait at Oak Road for the parcel"),
        "Is the parcel in Derby yet?",
    ]
    memory.add(turns, user=user, session="s1", case="C1")
    memory.sessions.update_task(f"Send a lamp to {OLD}", user=user, session="s1")
    memory.add(f"Actually my address is {NEW}", user=user, session="s2")


def old_lines(text):
    return [line for line in text.splitlines() if "Oak" in line or "Derby" in line]


@pytest.mark.usefixtures("moved")
@pytest.mark.parametrize("session", ["s1", "s2", "s3"])
def test_the_current_value_comes_first_and_every_repeat_is_marked(memory, user, session):
    for budget in (50, 100, 200, 2000):
        context = memory.context(QUERY, user=user, session=session, budget=budget)

        assert context.tokens <= budget and NEW in context.text
        assert all("[outdated" in line for line in old_lines(context.text))
        told = [turn for turn in context.messages[1:] if old_lines(str(turn))]
        assert all("[outdated" in turn["content"] for turn in told)
        replayed = memory.replay(context.receipt)
        assert replayed.exact and replayed.messages == context.messages
    assert len(old_lines(context.text)) >= 4


@pytest.mark.usefixtures("moved")
def test_an_old_value_brings_the_current_one_whatever_the_query(memory, user):
    context = memory.context(user=user, session="s3", budget=150, required=["wait at"])
    (current,) = memory.facts(user=user, attribute="address")
    assert old_lines(context.text) and context.trace.used[current.id] == "current value"


@pytest.mark.usefixtures("moved")
def test_hits_briefs_and_tool_inputs_know_of_the_change(memory, user):
    class Label(BaseModel):
        address: str

    hits = memory.search("parcel address Oak Road Derby", user=user, limit=30)
    brief = memory.brief(user=user, session="s1")

    assert len([hit for hit in hits if hit.outdated]) >= 6
    for hit in hits:
        assert hit.outdated == (["address since superseded"] if old_lines(hit.text) else [])
        assert ("[outdated" in hit.marked_text) == bool(hit.outdated)
    assert len(old_lines(brief.text)) >= 4 and NEW in brief.text
    assert all("[outdated" in line for line in old_lines(brief.text))
    assert memory.bind(Label, user=user, session="s1").values == {"address": NEW}


def test_a_retracted_value_is_marked_in_any_language_until_it_is_erased(memory, user):
    fact = memory.remember("allergy", "erdnüsse", user=user, session="s1")
    memory.add(agent("Das Menü kommt ohne Erdnüsse."), user=user, session="s2")
    assert "[outdated" not in memory.context(user=user, session="s2").text

    memory.retract(fact.id, user=user)
    context = memory.context(user=user, session="s2")
    assert 'Erdnüsse." [outdated: allergy since retracted]' in context.text

    memory.erase_session("s1", user=user)
    assert "allergy" not in memory.replay(context.receipt).text


def test_an_answer_from_shared_memory_that_has_changed_is_marked(memory, user):
    prices = f"shared:prices-{user}"
    memory.remember("kettle price", "$19", subject=prices)
    memory.add([agent("The kettle is $19."), agent("The mug costs $19.")], user=user, session="s2")
    memory.add(agent("A lamp is $19."), user=user, session="s1")
    memory.remember("kettle price", "$91", subject=prices)

    context = memory.context(user=user, session="s2", include=[prices])

    assert '"The kettle is $19." [outdated' in context.text and "$91" in context.text
    assert context.text.count("[outdated") == 1 and memory.replay(context.receipt).exact


def test_a_translation_or_a_paraphrase_is_marked_by_where_it_stands(memory, user):
    told = [
        agent("Verstanden: Eichenweg zehn, im Norden Englands."),
        agent("包裹会寄到橡树路十号的地址"),
        agent("The house by the big tree, in the Midlands."),
    ]
    others = [agent("The lamp costs $40."), agent("Is that address still right?")]
    turns = [f"My address is {OLD}", told[0], "The lamp is broken", others[0], told[1], others[1]]
    memory.add([*turns, "Which address do you have?", told[2]], user=user, session="s1")
    later = agent("The address is changed.")
    memory.add([f"Actually my address is {NEW}", later], user=user, session="s1")

    context = memory.context(user=user, session="s1")

    mark = " [outdated: perhaps the earlier address, since superseded]"
    said = [turn["content"] for turn in context.messages[1:] if turn["role"] == "assistant"]
    marked = [text.removesuffix(mark) for text in said if "[outdated" in text]
    assert marked == [turn["content"] for turn in told]
    assert NEW in context.messages[0]["content"]


@pytest.mark.usefixtures("moved")
def test_a_search_gives_the_current_value_before_any_hit_with_the_old(memory, user):
    hits = memory.search("Where will the parcel go? Oak Road?", user=user, limit=3)
    first_old = next(n for n, hit in enumerate(hits) if hit.outdated)
    assert len(hits) == 3 and any(NEW in hit.text for hit in hits[:first_old])


def test_a_promise_of_money_is_not_taken_for_the_address_before_it(memory, user):
    promise = {"role": "assistant", "content": "I'll refund the $20 tomorrow."}
    said = ["My address is 33 Yew Road, Bath", promise, "I moved. My new address is " + NEW]
    memory.add(said, user=user, session="s1")
    text = memory.context(user=user, session="s1").text
    assert 'Bath" [outdated' in text
    assert 'tomorrow."\n' in text


def test_a_complaint_that_has_only_aged_is_not_said_to_be_over(memory, user):
    then, now = "2026-03-01T10:00:00Z", "2026-03-10T10:00:00Z"
    said = {"role": "user", "content": "My order ORD-1234 never arrived.", "at": then}
    memory.add(said, user=user, session="s1")
    text = memory.context("Where is my order?", user=user, session="s2", now=now).text
    assert 'arrived." [outdated: possibly, status not confirmed since]' in text
