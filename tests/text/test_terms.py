import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from afterlog.projections.text.terms import Analyser, identifiers, query_terms, terms


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("They refunded both orders", "refund order"),
        ("I bought shoes for the children", "buying child"),
        ("Mei’s parcel", "MEI"),
        ("我的订单KX-2291想改寄到苏州", "苏州"),
        ("我的订单KX-2291想改寄到苏州", "改寄"),
        ("我的订单KX-2291想改寄到苏州", "kx-2291"),
        ("我的订单KX-2291想改寄到苏州", "2291"),
        ("我养了一只猫", "猫"),
        ("订单ＫＸ－２２９１", "KX-2291"),
        ("order KX\u20112291.", "kx2291"),
        ("order KX2291", "KX-2291"),
        ("see https://shop.example/orders/KX-2291.pdf?x=1", "KX-2291"),
        ('{"order_id":"KX-2291"}', "order KX-2291"),
        ("邮箱是Mei.Lu+shop@Example.com。", "mei.lu+shop@example.com"),
        ("write to mei.lu@example.com", "lu example"),
        ("my budget is $10,000", "10000"),
        ("the Café in Hauptstraße", "cafe HAUPTSTRASSE"),
        ("re\u00adfund", "refund"),
        ("Мой заказ опоздал", "ЗАКАЗ"),
        ("注文をキャンセルしたい", "キャンセル"),
        ("주문을 취소하고 싶어요", "주문"),
        ("ฉันต้องการคืนเงิน", "คืนเงิน"),
    ],
)
def test_a_text_holds_every_term_of_a_query_that_should_find_it(text, query):
    assert query_terms(query)
    assert set(query_terms(query)) <= set(terms(text))


def test_chinese_gives_characters_and_pairs_but_no_pair_across_punctuation():
    assert terms("退款，发货") == ["退", "款", "退款", "发", "货", "发货"]


def test_an_identifier_gives_its_parts_and_its_whole_once():
    assert terms("KX-2291") == ["kx", "2291", "kx2291"]
    assert terms("2033568069") == ["2033568069"]


def test_a_price_is_not_the_number_with_the_same_digits():
    assert "1250" not in terms("12.50")


def test_vowel_signs_do_not_split_a_word():
    assert terms("हिन्दी भाषा") == ["हिन्दी", "भाषा"]


def test_a_query_drops_stop_words_unless_it_has_nothing_else():
    assert list(query_terms("Where is my parcel?")) == ["parcel"]
    assert list(query_terms("The Who")) == ["the", "who"]
    assert list(query_terms("我的猫")) == ["猫", "的猫"]


def test_identifiers_are_codes_and_addresses_but_not_years_or_hyphenated_words():
    text = "In 2024 my well-known order KX-2291 went to a@b.org, ref 2033568069"
    assert identifiers(text) == ["kx2291", "a@b.org", "2033568069"]


@pytest.mark.parametrize("unit", ["a", "a-", "1,", "a1", "a1/", "中", "@", "\u0301\u0316", "\0"])
def test_a_long_unbroken_run_gives_a_proportionate_amount_of_terms(unit):
    text = unit * 50_000
    assert sum(map(len, terms(text))) <= 4 * len(text)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text(st.characters() | st.sampled_from("a1-.@/ ,中\ud800")), max_size=4))
def test_any_text_finds_itself_and_a_batch_changes_nothing(texts):
    analyser = Analyser()
    for text in texts:
        found = analyser.terms(text)
        assert found == terms(text)
        assert {*query_terms(text), *identifiers(text)} <= set(found)
