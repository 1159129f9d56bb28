import pytest

from afterlog.services.ranking import RELEVANT
from tests.ranking.histories import apart, chat, fact, search

HISTORY = [
    *chat("I want a refund for my boots", "What is your shoe size?", "Forty-two", "Thank you"),
    *apart("我的订单ORD-789012还没发货", "我养了一只猫", "My parcel never arrived"),
    fact("order_id: 2033568069"),
]


def relevant(query, embedder, history=HISTORY):
    return {hit.row for hit in search(history, query, embedder) if hit.relevance >= RELEVANT}


@pytest.mark.parametrize(
    "query",
    ["What is my favourite opera?", "Do I have a sister?", "我喜欢什么颜色？", "明天的天气怎么样"],
)
def test_nothing_is_relevant_to_what_was_never_mentioned(any_embedder, query):
    assert relevant(query, any_embedder) == set()


@pytest.mark.parametrize(
    ("query", "row"),
    [
        ("which order was my refund about?", 0),
        ("which order was my refund about?", 7),
        ("Could you check the delivery progress and carrier details of ord-789012 for me?", 4),
        ("我的订单到哪了？", 4),
        ("我之前说的那个订单现在怎么样了", 4),
        ("我的猫叫什么？", 5),
    ],
)
def test_what_the_query_is_about_is_relevant(any_embedder, query, row):
    assert row in relevant(query, any_embedder)


def test_an_answer_is_as_good_as_its_question_but_a_mere_neighbour_is_not():
    assert relevant("shoe size", None) == {1, 2}


def test_a_paraphrase_is_relevant(embedder):
    assert 6 in relevant("missing package", embedder)


def test_the_only_document_is_not_relevant_for_being_the_best(embedder):
    history = apart("I keep bees")
    assert relevant("reset the router password", embedder, history) == set()
    assert relevant("bees", embedder, history) == {0}


def test_the_message_that_asks_does_not_vouch_for_its_own_topic(any_embedder):
    query = "What is my favourite opera?"
    hits = search([*HISTORY, *apart(query)], query, any_embedder, echo=len(HISTORY))
    assert [hit.row for hit in hits if hit.relevance >= RELEVANT] == []


def test_a_rare_name_is_relevant_however_long_the_history(any_embedder):
    history = apart(*["The train was late again"] * 50, "We planted roses, and Okonkwo came by")
    assert relevant("Okonkwo", any_embedder, history) == {50}
