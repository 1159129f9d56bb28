from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterlog.projections.extraction.money import find_amounts, find_money, parse_range


def parse_number(text: str) -> Decimal | None:
    """The value of a text that is one number, or one sum such as 三百块五, and nothing else."""
    text = text.strip()
    if ends := parse_range(text):
        return ends[0] if ends[0] == ends[1] else None
    whole = (money for money in find_money(text) if money.span == (0, len(text)))
    return next((money.amount for money in whole if money.up_to is None), None)


@pytest.mark.parametrize(
    ("marked", "amount", "up_to", "currency"),
    [
        ("I'll refund the [$40] by Friday", "40", None, None),
        ("[US$1,299.99].", "1299.99", None, "USD"),
        ("[1.299,50 €]", "1299.5", None, "EUR"),
        ("[$2.5 million]", "2500000", None, None),
        ("[20k CAD]", "20000", None, "CAD"),
        ("[a hundred and fifty euros]", "150", None, "EUR"),
        ("[five dollars and 20 cents]", "5.2", None, None),
        ("[30 cents] a letter", "0.3", None, None),
        ("it costs [20 pounds]", "20", None, "GBP"),
        ("[$10-20]", "10", "20", None),
        ("between [£10 and £20]", "10", "20", "GBP"),
        ("[2-3k dollars]", "2000", "3000", None),
        ("send [$20] to 50 people", "20", None, None),
        ("[¥300]", "300", None, None),
        ("[￥1,200元]", "1200", None, "CNY"),
        ("人均[100-150元]的餐馆", "100", "150", "CNY"),
        ("[两三百块]", "200", "300", "CNY"),
        ("[一到两万元]", "10000", "20000", "CNY"),
        ("[三百块五]", "300.5", None, "CNY"),
        ("[三块五毛二]", "3.52", None, "CNY"),
        ("[1.5万美元]", "15000", None, "USD"),
        ("人数是2，[100元]以内", "100", None, "CNY"),
        ("[100块]2件", "100", None, "CNY"),
    ],
)
def test_a_sum_has_its_amount_and_currency(marked, amount, up_to, currency):
    [money] = find_money(marked.replace("[", "").replace("]", ""))
    assert money.span == (marked.index("["), marked.index("]") - 1)
    assert (money.amount, money.up_to) == (Decimal(amount), up_to and Decimal(up_to))
    assert money.currency == currency


@pytest.mark.parametrize(
    "text",
    [
        "I lost 20 pounds", "5 european cities", "just my two cents", "order 4412", "4.5分",
        "我们一块去", "两块蛋糕", "三元桥", "大三元酒家", "2单元", "十分满意", "几百块",
    ],
)  # fmt: skip
def test_look_alikes_are_not_money(text):
    assert find_money(text) == []


def test_an_old_and_a_new_price_are_not_a_range():
    assert [money.amount for money in find_money("It went from $40 to $50")] == [40, 50]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("10,000", 10_000), ("20k", 20_000), ("two hundred", 200), ("half a million", 500_000),
        ("two thousand three hundred and five", 2305), ("two and a half thousand", 2500),
        ("1万", 10_000), ("两万五", 25_000), ("1.5万", 15_000), ("一百零五", 105), ("十五", 15),
        ("两亿三千万", 230_000_000), ("3千5", 3500), ("二〇二三", 2023), ("三点五", Decimal("3.5")),
        ("三百块五", Decimal("300.5")), ("１２", 12), ("", None), ("soon", None), ("3-5", None),
    ],
)  # fmt: skip
def test_a_number_has_its_value(text, value):
    assert parse_number(text) == value


def test_amounts_leave_out_codes_dates_and_idioms():
    text = "Order A123 of 2026-03-18, phone 13812345678: 千万别超过两万五, one of 10-20k"
    found = [(amount.amount, amount.up_to) for amount in find_amounts(text)]
    assert found == [(25_000, None), (10_000, 20_000)]


WORDS = """
    0 5 20 1,000 .5 99999999999999 - , . $ € usd dollars cents k million and to between a half two
    point 元 块 毛 分 万 千 十 两 三 零 点 多 到 美元 \ud800
"""
TEXTS = st.builds(
    str.join, st.sampled_from(["", " "]), st.lists(st.sampled_from(WORDS.split()), max_size=10)
)


@given(TEXTS)
def test_any_text_gives_ordered_spans_and_rising_ranges(text):
    for found in (find_money(text), find_amounts(text)):
        edges = [edge for one in found for edge in one.span]
        assert edges == sorted(edges)
        assert all(one.up_to is None or one.amount < one.up_to for one in found)
    parse_number(text)
