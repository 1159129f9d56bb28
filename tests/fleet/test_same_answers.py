"""A fleet and an embedded store answer alike."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from afterlog import Memory
from benchmarks.fleet_parity import answers, load
from tests.fleet.harness import PATIENCE

pytestmark = pytest.mark.fleet

TURNS = [
    ("user", "My order ORD-{n} hasn't arrived, and I paid ${n}.50"),
    ("user", "My email is customer{n}@example.com"),
    ("assistant", "What is your order number?"),
    ("user", "A{n}77"),
    ("user", "I prefer to be contacted by phone. I'm allergic to peanuts"),
    ("assistant", "I will refund you by Friday"),
    ("user", "我的订单KX-{n}想改寄到苏州，下周三之前能到吗？"),
    ("assistant", "好的，已经帮您修改了收货地址"),
]


def chats():
    chance, start = random.Random(7), datetime(2025, 3, 1, tzinfo=UTC)
    for n in range(400):
        role, text = chance.choice(TURNS)
        yield {
            "user": f"customer-{chance.randrange(8)}",
            "session": f"s{n // 100}",
            "id": f"m{n}",
            "at": (start + timedelta(minutes=n)).isoformat(),
            "role": role,
            "content": text.format(n=chance.randrange(1000, 9999)),
        }


def test_history_facts_and_keyword_results_are_the_same(settings, start_worker, tmp_path):
    lines = list(chats())
    settings["embedder"] = "none"
    start_worker(settings)
    found = []
    for given in ({"data": tmp_path / "store", "embedder": "none"}, settings):
        load(given, lines)
        with Memory(**given) as memory:
            memory.sync(timeout=PATIENCE)
            found.append(answers(memory, lines))
    embedded, fleet = found
    assert len(embedded) == 8 and all(each.facts and each.hits for each in embedded.values())
    assert fleet == embedded
