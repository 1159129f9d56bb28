import pytest

from afterlog.projections.stores.clickhouse.identifier_index import keys_of
from afterlog.services.features.tenant_wide.find import in_json, is_same, without_label


@pytest.mark.parametrize(
    ("name", "held", "asked"),
    [
        ("order_id", "ORD-789012", "ord 789 012"),
        ("order_id", "ORD-789012", "Order no. 789012"),
        ("order_id", "ORD-789012", "订单号：ＯＲＤ－７８９０１２"),
        ("order", "3348917502", "#3348917502"),
        ("order", "A-17", "order #a17"),
        ("booking", "QXZPLM", "qxzplm"),
        ("email", "mei.lin@example.com", "mailto:Mei.Lin@Example.com"),
        ("email", "Mei@example.com", "<mei@example.com>"),
        ("phone", "+14155552671", "(415) 555-2671"),
        ("phone", "+14155552671", "1.415.555.2671"),
        ("phone", "+8613800138000", "手机 138 0013 8000"),
        ("phone", "13800138000", "0086-13800138000"),
        ("mobile", "020 7946 0958", "+44 (0)20 7946 0958"),
        ("mobile", "020 7946 0958", "442079460958"),
        ("phone", "5551234567", "+1 555 123 4567"),
    ],
)
def test_two_spellings_are_one_identifier_and_share_a_key(name, held, asked):
    assert is_same(asked, name, held)
    assert keys_of(held) in (keys_of(asked), keys_of(without_label(asked)))


@pytest.mark.parametrize(
    ("name", "held", "asked"),
    [
        ("order_id", "ORD-789012", "TKT-789012"),
        ("order_id", "ORD-1789012", "789012"),
        ("order", "14155552671", "4155552671"),
        ("email", "mei.lin@example.com", "meilin@example.com"),
        ("phone", "+14155552671", "+44 415 555 2671"),
        ("phone", "+14155552671", "555-2671"),
        ("order", "--", "#"),
    ],
)
def test_a_near_miss_is_another_identifier(name, held, asked):
    assert not is_same(asked, name, held)


def test_only_what_is_named_or_shaped_as_an_identifier_is_one():
    entities = {"amount": 20000, "orderId": 20001, "items": [{"sku": "KX-2291", "city": "Lyon"}]}
    assert list(in_json("", entities)) == [("orderId", "20001"), ("sku", "KX-2291")]
