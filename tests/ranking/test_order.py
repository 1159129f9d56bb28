import numpy as np
import pytest

from tests.ranking.histories import DAY, TODAY, apart, chat, fact, rows, search, turn

SUPPORT = chat(
    "Hi, I want a refund for the boots I bought last week",
    "Sorry to hear that. What is your order id?",
    "2033568069",
    "Thanks. Is there anything else?",
    "No, that is all",
) + chat("Do you ship to Ghent?", "Yes, within three days", session="s2")


@pytest.mark.parametrize("query", ["苏州", "改寄", "kx-2291", "寄"])
def test_chinese_words_and_the_codes_between_them_are_found(any_embedder, query):
    history = chat("你好", "您好，请问有什么可以帮您？", "我的订单KX-2291想改寄到苏州", "好的")
    assert search(history, query, any_embedder)[0].row == 2


@pytest.mark.parametrize("size", range(1, 6))
@pytest.mark.parametrize(
    "query", ["kayak", "remind me what was said about the kayak offer earlier"]
)
def test_a_literal_match_comes_before_neighbours_with_every_other_advantage(
    any_embedder, size, query
):
    story = "Yesterday I spent the whole afternoon with my sister and we painted the fence together"
    history = [turn("A kayak?", "assistant"), *[turn(story, importance=9)] * (size - 1)]
    assert search(history, query, any_embedder)[0].row == 0


def test_an_exact_identifier_beats_a_lookalike_that_matches_every_other_word(any_embedder):
    history = [
        *apart("I asked about the refund status of my order KX-2292 yesterday"),
        turn("KX-2291", "tool"),
    ]
    assert rows(search(history, "refund status of order KX-2291", any_embedder)) == [1, 0]


def test_the_answer_to_a_matching_question_is_found(any_embedder):
    assert rows(search(SUPPORT, "order id", any_embedder))[:2] == [1, 2]


def test_a_fact_stands_with_the_messages_that_match_as_well(any_embedder):
    history = [*SUPPORT, fact("order_id: 2033568069"), fact("city: Porto")]
    found = rows(search(history, "which order was my refund about?", any_embedder))
    assert set(found[:4]) == {0, 1, 2, 7}
    assert 7 in found[:3]
    assert search(history, "what is my order id?", any_embedder)[0].row == 7


def test_meaning_finds_what_shares_no_word(embedder):
    history = apart("I moved to Ghent", "My parcel never arrived", "I am allergic to peanuts")
    assert search(history, "missing package", embedder)[0].row == 1


def test_without_vectors_only_matches_and_their_neighbours_are_returned():
    assert rows(search(SUPPORT, "Ghent")) == [5, 6]
    assert search(SUPPORT, "submarine") == search(SUPPORT, "") == search([], "Ghent") == []


def test_neighbours_come_from_the_same_session_in_order_of_time():
    history = [
        turn("Blue", days_ago=1),
        turn("Goodbye", session="other", days_ago=2),
        fact("city: Porto"),
        turn("Which colour?", "assistant", days_ago=3),
    ]
    hits = search(history, "colour")
    assert rows(hits) == [3, 0]
    assert hits[1].parts["question_keywords"] > 0


def test_a_named_speaker_is_preferred_but_the_other_is_kept():
    history = [turn("I adopted a dog", name=name, session=name) for name in ("Ada Byrne", "Omar")]
    assert rows(search(history, "What did Ada adopt?")) == [0, 1]


@pytest.mark.parametrize(("role", "name"), [("tool", "refund"), ("assistant", "refund_agent")])
def test_a_word_in_the_name_of_a_tool_or_a_bot_names_no_speaker(role, name):
    (hit,) = search([turn("refund sent", role, name=name)], "refund")
    assert "named_speaker" not in hit.parts


def test_ties_go_to_the_more_recent_and_then_to_the_later_in_the_log():
    ages = (-2, 400, -2, 3, -1)
    history = [turn("refund", session=str(row), days_ago=age) for row, age in enumerate(ages)]
    assert rows(search(history, "refund")) == [2, 0, 4, 3, 1]
    assert rows(search(history, "refund", limit=2)) == [2, 0]


def test_an_old_good_match_beats_a_new_poor_one():
    history = [turn("refund for boots", days_ago=900), turn("refund for socks", session="s2")]
    assert rows(search(history, "boots refund")) == [0, 1]


def test_importance_and_the_asking_session_settle_equal_matches():
    assert rows(search([turn("refund", importance=8), *apart("refund")], "refund")) == [0, 1]
    assert rows(search([turn("refund"), *apart("refund")], "refund", session="s1")) == [0, 1]


def test_a_time_window_raises_what_it_holds_and_hides_nothing():
    history = [turn("a refund", days_ago=30), turn("refund, refund", session="s2")]
    assert rows(search(history, "refund")) == [1, 0]
    assert rows(search(history, "refund", window=(TODAY - 45 * DAY, TODAY - 17 * DAY))) == [0, 1]


def test_only_allowed_rows_are_returned_and_they_fill_the_limit():
    allowed = np.array([True, False, True, False])
    assert rows(search(apart(*["refund"] * 4), "refund", limit=2, allowed=allowed)) == [2, 0]


def test_a_fact_follows_its_message_unless_it_holds_more_of_the_query():
    history = [*apart("I moved to Porto in spring"), fact("city: Porto", source=0)]
    assert rows(search(history, "Porto")) == [0, 1]
    assert rows(search(history, "which city?")) == [1]
    assert rows(search(history, "the city of Porto")) == [1, 0]


def test_advice_draws_on_a_message_that_stated_a_preference():
    history = [*apart("I avoid spicy food", "I cooked spicy food")]
    history.append(fact("dislikes: heat", source=0, standing=True))
    assert rows(search(history, "Can you recommend some food?")) == [0, 1]


def test_you_and_i_say_whose_words_are_wanted():
    history = [turn("a refund", role, session=role) for role in ("user", "assistant")]
    assert rows(search(history, "What did you say about the refund?")) == [1, 0]
    assert rows(search(history, "What did I say about the refund?")) == [0, 1]


def test_a_row_that_the_graph_reached_is_found_with_no_word_in_common():
    hits = search(apart("Allergic to peanuts", "I keep bees"), "my daughter", related={0})
    assert [(hit.row, hit.relevance) for hit in hits] == [(0, 1)]


def test_a_reranker_reorders_what_it_judged_and_drops_none_behind_the_rest():
    hits = search(apart(*["refund"] * 3), "refund", reranked={2: -9.0, 1: -2.0})
    assert rows(hits) == [1, 2, 0]


def test_terms_that_a_turn_lacks_count_when_the_turns_before_hold_them():
    history = chat("My kayak", "Nice", "It leaks", session="a")
    history += chat("My kayak", "Nice", "Well", "Good", "It leaks", session="b")
    found = rows(search(history, "kayak leaks"))
    assert found.index(2) < found.index(7)


def test_talk_of_a_topic_in_one_session_does_not_crowd_out_its_telling_in_another():
    history = [turn(text, session="a") for text in ["Hello"] * 4 + ["We went camping"] * 4]
    history += [turn(t, session="b", days_ago=9) for t in ["Hello"] * 4 + ["We went camping"]]
    assert set(rows(search(history, "camping"))[:2]) == {4, 12}
