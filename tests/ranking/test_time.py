import pytest

from afterlog.projections.extraction.times import query_time
from afterlog.services.ranking import RELEVANT, TimeRead
from tests.ranking.histories import NOW, rows, search, turn


def aged(text, *ages):
    return [turn(text, session=str(age), days_ago=age) for age in ages]


@pytest.mark.parametrize("query", ["the refund last month", "refund in February", "上个月的退款"])
def test_the_time_named_comes_first_and_then_what_is_near_it(query):
    assert rows(search(aged("refund 退款", 1, 30, 47, 200), query)) == [1, 2, 0, 3]


@pytest.mark.parametrize("query", ["上个月退的是什么", "What did I return last month?"])
def test_the_words_of_a_time_do_not_weaken_a_match_from_then(query):
    history = [*aged("return 退货 the blue kettle 蓝色水壶", 30, 200), *aged("my gym 健身房", 30)]
    assert [hit.row for hit in search(history, query) if hit.relevance == 1] == [0]


def test_each_of_two_times_counts():
    found = rows(search(aged("refund", 1, 60, 130, 250), "refunds in January and in July"))
    assert set(found[:2]) == {1, 3}


def test_a_month_with_nothing_in_it_is_looked_for_a_year_earlier():
    assert rows(search(aged("refund", 130, 395), "refund in February")) == [1, 0]


def test_a_message_counts_for_the_time_that_it_speaks_of():
    history = [*aged("The boiler broke yesterday", 2), *aged("The boiler broke two months ago", 3)]
    assert rows(search(history, "What broke in January?")) == [1, 0]


def test_a_time_that_was_read_from_other_words_is_passed_over():
    read = TimeRead("refund today", query_time("refund today", NOW))
    assert rows(search(aged("refund", 1, 0), "refund yesterday", time_read=read)) == [0, 1]


@pytest.mark.parametrize("query", ["What did we talk about last month?", "上个月聊了什么"])
def test_a_query_that_is_only_a_time_finds_what_was_said_then(any_embedder, query):
    history = [*aged("Let us talk about that last point", 2), *aged("Bees swarmed", 30)]
    best = search(history, query, any_embedder)[0]
    assert (best.row, best.relevance >= RELEVANT) == (1, True)


def test_the_first_time_is_an_early_match():
    assert rows(search(aged("refund", 1, 90), "the first time I asked for a refund")) == [1, 0]


def scores(history, **options):
    hits = sorted(search(history, "refund", **options), key=lambda hit: hit.row)
    assert all(sum(hit.parts.values()) == pytest.approx(hit.score) for hit in hits)
    return [hit.score for hit in hits]


def test_steps_triple_the_last_week_and_shrink_what_is_past_a_month():
    week, month, older = scores(aged("refund", 6, 20, 31), recency="steps")
    assert (week / month, older / month) == pytest.approx((3, 0.3), rel=0.01)


def test_decay_multiplies_by_age_and_importance():
    history = [*aged("refund", 0, 10), turn("refund", days_ago=0, importance=10)]
    new, old, important = scores(history, recency="decay", decay_per_day=0.1)
    assert old / new == pytest.approx(0.368, rel=0.01)
    assert important / new == pytest.approx(2, rel=0.1)
