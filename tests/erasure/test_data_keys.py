import random

import pytest

from afterlog.streams.crypto.data_keys import DataKey, label_of

ITEMS = [f"m{n}" for n in range(200)]


@pytest.mark.parametrize("count", [1, 2, 50, 200])
def test_a_cut_takes_its_own_leaves_in_any_order_and_no_other(count):
    key, gone = DataKey.generate("k"), random.Random(count).sample(ITEMS, count)
    stepwise = key
    for item in gone[:5]:
        stepwise = DataKey.decode("k", stepwise.without([label_of(item)]).encode())
    cut = stepwise.without(list(map(label_of, gone)))
    assert cut.encode() == key.without(list(map(label_of, reversed(gone)))).encode()
    assert [cut.tree.leaf(i) for i in ITEMS] == [
        None if i in gone else key.tree.leaf(i) for i in ITEMS
    ]
    assert len(set(map(key.tree.leaf, ITEMS))) == len(ITEMS)


def test_no_node_above_a_cut_leaf_is_left():
    key, path = DataKey.generate("k"), 1 << 56 | label_of("m1")
    above = [key.tree._node(path >> shift) for shift in range(0, 57, 2)]
    left = key.without([label_of("m1")]).encode()
    assert above[-1] in key.encode() and above[0] == key.tree.leaf("m1")
    assert not [node for node in above if node in left]


def test_the_format_stays():
    key = DataKey.decode("k", bytes(52))
    assert key.tree.leaf("m1").hex() == "736b790861c2f5a48e2ea7a3c625d3a8"
    assert DataKey.decode("k", bytes(32)).tree is None
