"""The learned reader with and without its model, and what a tenant can teach it."""

import subprocess
import sys

import pytest

from afterlog import Memory
from afterlog.errors import ConfigurationError

SAID = "Ich bin allergisch gegen Sellerie"
PLANS = [
    "I'm on the [Flex 20] plan",
    "my tariff is [Unlimited Plus]",
    "We've had [Family Share] since last year",
    "the package on my line is [Go Lite]",
    "I pay for [Smart Basic] every month",
]


def values(memory, user, attribute=None):
    return [fact.value for fact in memory.facts(user=user, attribute=attribute)]


def test_without_the_model_the_rules_say_so_and_the_turns_are_read_once_it_is_there(tmp_path):
    offline = """if True:
        import sys, socket
        from afterlog import Memory
        socket.getaddrinfo = None  # Any call to the hub would fail otherwise than is expected.
        with Memory(sys.argv[1], embedder="none") as memory:
            memory.add([sys.argv[2], "I live in Porto"], user="mei")
            memory.sync()
            print([fact.value for fact in memory.facts(user="mei")], memory.status().warnings)
    """
    command = [sys.executable, "-c", offline, tmp_path / "store", SAID]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
        ran = subprocess.run(command, capture_output=True, text=True, check=True)
    assert ran.stdout.startswith("['Porto'] [\"The reader's encoder could not be loaded")
    assert "not in the cache" in ran.stderr

    with Memory(tmp_path / "store", embedder="none") as memory:
        before = memory.history(user="mei")[-1].recorded_at
        assert sorted(values(memory, "mei")) == ["Porto", "Sellerie"]
        assert [fact.value for fact in memory.facts(user="mei", known_at=before)] == ["Porto"]


def test_a_rebuild_without_the_model_equals_the_live_state(tmp_path):
    def facts(memory):
        return [[fact.model_dump() for fact in memory.facts(user=u)] for u in ("live", "late")]

    with Memory(tmp_path, embedder="none") as memory:
        memory.add(SAID, user="live")
        memory.add([SAID, *["Danke"] * 120], user="late")
        live = facts(memory)
    assert all(live)
    with Memory(tmp_path, embedder="none", reader="none") as memory:
        memory.rebuild()
        assert facts(memory) == live


def test_erasure_reaches_a_late_reading(tmp_path):
    with Memory(tmp_path, embedder="none") as memory:
        ids = memory.add([SAID, *["Danke"] * 120], user="mei", session="s").ids
        assert values(memory, "mei") == ["Sellerie"]
        memory.forget(ids[0], user="mei", wait=True)
        memory.rebuild()
        assert memory.facts(user="mei", history=True) == []
        assert memory.status().statements == 0


def test_examples_teach_an_attribute_for_past_and_future_turns(tmp_path):
    said = {
        "past": "hi, im on the Mega Data 50 plan and my calls keep dropping",
        "spanish": "mi tarifa es Ilimitada Total",
        "denied": "I'm not on the Flex 20 plan",
        "anothers": "my wife is on the Flex 20 plan",
        "unrelated": "I drive a Skoda Octavia",
    }
    with Memory(tmp_path, embedder="none") as memory:
        for user, text in said.items():
            memory.add(text, user=user)
        memory.reprocess(rules={"attributes": {"plan": {"examples": PLANS}}})
        memory.add("Mein Tarif ist Allnet Flat M", user="new")
        taught = {user: values(memory, user, "plan") for user in (*said, "new")}
        assert {user: found for user, found in taught.items() if found} == {
            "past": ["Mega Data 50"],
            "spanish": ["Ilimitada Total"],
            "new": ["Allnet Flat M"],
        }
        memory.generations.roll_back()
        assert not any(values(memory, user, "plan") for user in taught)


@pytest.mark.parametrize("reader", [{}, {"reader": "none"}], ids=["model", "rules"])
@pytest.mark.parametrize("rule", [{"values": ["Flex 20"]}, {"patterns": [r"on (Flex \d+)"]}])
def test_own_values_and_patterns_count_only_where_the_customer_asserts_them(tmp_path, rule, reader):
    said = ["I am on Flex 20", "I am not on Flex 20", "my wife is on Flex 20", "Am I on Flex 20?"]
    with Memory(
        tmp_path, embedder="none", rules={"attributes": {"plan": rule}}, **reader
    ) as memory:
        for text in said:
            memory.add(text, user=text)
        assert [values(memory, text, "plan") for text in said] == [["Flex 20"], [], [], []]


def test_an_example_without_its_value_marked_is_refused(tmp_path):
    with pytest.raises(ConfigurationError, match=r"plan.examples.*square brackets"):
        Memory(tmp_path, rules={"attributes": {"plan": {"examples": ["I'm on Flex 20"]}}})


def test_the_companys_own_details_are_never_a_customers(tmp_path):
    own = {
        "phones": ["+44 20 7946 0000"],
        "addresses": ["1 Depot Way"],
        "domains": ["shop.example"],
    }
    with Memory(tmp_path, embedder="none", rules={"own": own}) as memory:
        said = "My phone is {}. My email is {}. My address is {}"
        memory.add(
            said.format("020 7946 0000", "ola@eu.shop.example", "1 Depot Way, Leeds"), user="a"
        )
        memory.add(
            said.format("020 7946 0001", "ola@myshop.example", "11 Depot Way, Leeds"), user="b"
        )
        assert (len(values(memory, "a")), len(values(memory, "b"))) == (0, 3)
