"""Queries that leave their topic unsaid."""

import pytest

from afterlog import Memory

NOTHING = "Nothing relevant is remembered"
NOW = "2026-03-18T10:00Z"
COMPLAINTS = {
    "en": "The desk lamp that I bought still hasn't come",
    "zh": "我买的台灯一直没发货",
    "en-id": "The desk lamp, order ORD-55120, still hasn't come",
    "zh-id": "我买的台灯，订单号ORD-55120，一直没发货",
}
CHASERS = [
    ("en", "Any update?"),
    ("en", "Hi, just following up. Has the problem been fixed yet?"),
    ("en", "Can I cancel it?"),
    ("zh", "怎么还没到"),
    ("zh", "麻烦帮我催一下"),
    ("zh", "那个什么时候能送到"),
    ("zh", "那个能取消吗"),
]


def said(text, day):
    return {"role": "user", "content": text, "at": f"2026-{day}T10:00Z"}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("follow-ups"), embedder="none") as memory:
        for user, complaint in COMPLAINTS.items():
            memory.add(said("I go hiking on most Sundays", "01-10"), user=user, session="a")
            memory.add(said(complaint, "02-02"), user=user, session="b")
            memory.add(said("Any news on that? Still waiting", "02-09"), user=user, session="c")
        yield memory


def told(memory, user, query, session="new"):
    return memory.context(query, user=user, session=session, budget=200, now=NOW).text


@pytest.mark.parametrize(("language", "query"), CHASERS)
def test_a_follow_up_is_given_the_matter_that_was_raised_last(shop, language, query):
    text = told(shop, language, query)
    assert COMPLAINTS[language] in text and NOTHING not in text


@pytest.mark.parametrize(("language", "query"), CHASERS)
def test_a_follow_up_is_given_the_order(shop, language, query):
    text = told(shop, f"{language}-id", query)
    assert "ORD-55120" in text.splitlines()[1] and text.startswith("## References")
    assert NOTHING not in text


@pytest.mark.parametrize(
    "query",
    ["Any update on the election?", "Is it going to rain in Paris?", "火星探测有什么进展"],
)
@pytest.mark.parametrize("user", ["en", "zh-id"])
def test_a_question_with_a_topic_of_its_own_is_no_follow_up(shop, user, query):
    text = told(shop, user, query)
    assert NOTHING in text and "References" not in text


def test_a_follow_up_stays_with_the_matter_of_its_own_conversation(shop):
    shop.add(said("My kettle leaks from the handle", "01-05"), user="kim", session="a")
    shop.add(said("I cannot sign in to my account", "03-18"), user="kim", session="b")
    shop.add(said("Any update?", "03-18"), user="kim", session="b")
    context = shop.context("Any update?", user="kim", session="b", now=NOW)
    assert {item.kind for item in context.items if "kettle" in item.text} <= {"summary"}
    assert "cannot sign in" in context.text and NOTHING not in context.text


def test_a_search_takes_the_same_words_for_keywords(shop):
    assert "Still waiting" in shop.search("news", user="en-id", now=NOW)[0].text
