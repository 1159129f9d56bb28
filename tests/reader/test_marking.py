"""The gate, and attributes that are taught by example."""

from datetime import UTC, datetime
from unittest.mock import patch

import pytest

from afterlog import Memory
from afterlog.projections.reader.heads import Heads
from afterlog.projections.reader.pool import load_marker
from afterlog.projections.rulebook.rulebook import Rulebooks
from afterlog.streams.events.messages import LoggedMessage

ATTRIBUTES = {
    "guitar": [
        "My guitar is a [Fender Stratocaster].",
        "I play a [Gibson Les Paul].",
        "I have a [Yamaha FG800] guitar.",
    ],
    "cat_breed": ["My cat is a [Siamese].", "We have a [Persian] cat.", "Our cat is a [Bengal]."],
}


@pytest.mark.parametrize(
    ("role", "text", "is_read"),
    [
        ("assistant", "Thank you for waiting, have a great day!", False),
        ("assistant", "Thank you for waiting, I'll refund you today.", True),
        ("assistant", "What is your order number?", True),
        ("user", "olen allerginen pähkinöille", True),
        ("user", "Halliday", True),
    ],
)
def test_the_heads_are_spared_only_a_turn_with_nothing_in_it(role, text, is_read):
    logged = LoggedMessage(id="m", at=datetime.now(UTC), message={"role": role, "content": text})
    with patch.object(Heads, "scores", autospec=True, side_effect=Heads.scores) as scores:
        load_marker().read(logged, Rulebooks({})[""])
    assert scores.called is is_read


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    rules = {"attributes": {name: {"examples": some} for name, some in ATTRIBUTES.items()}}
    with Memory(tmp_path_factory.mktemp("store"), embedder="none", rules=rules) as memory:
        yield memory


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        (["meine Gitarre ist eine Ibanez RG550"], {"guitar": "Ibanez RG550"}),
        (["mi gato es un ragdoll"], {"cat_breed": "ragdoll"}),
        (["my brother plays a Gibson SG"], {}),
        (["is the Fender Telecaster in stock?"], {}),
        (["My guitar is a Gibson SG", "I don't play a Gibson SG any more"], {}),
        (["?!", "…"], {}),
    ],
)
def test_examples_find_the_customers_own_value(memory, turns, expected):
    for turn in turns:
        memory.add(turn, user=turns[0])
    facts = memory.facts(user=turns[0])
    assert {f.attribute: f.value for f in facts if f.attribute in ATTRIBUTES} == expected
