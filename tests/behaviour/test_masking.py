"""A bare answer is masked wherever its question is, and masking never costs a message."""

import json

import pytest

SECRET = "Xk29fjq!z"


def agent(text, **fields):
    return {"role": "assistant", "content": text, **fields}


ASKS = agent("What is your password?")


def last(memory, user):
    return list(memory.history(user=user, limit=1000))[-1].content


def test_a_question_that_was_not_waited_for_counts(memory, user):
    for n in range(5):
        memory.add(ASKS, user=user, session=f"s{n}", wait=False)
        memory.add(SECRET, user=user, session=f"s{n}", wait=False)
    said = [message.content for message in memory.history(user=user, limit=1000)]
    assert (said.count("[masked]"), said.count(SECRET)) == (5, 0)


def test_a_question_stays_open_until_the_agent_asks_another(memory, user):
    memory.add(ASKS, user=user, session="s")
    memory.add("One moment, I have to look it up", user=user, session="s")
    memory.add(SECRET, user=user, session="s")
    assert last(memory, user) == "[masked]"
    memory.add(agent("Thanks. What is your voucher code?"), user=user, session="s", wait=False)
    memory.add("Qp47mnb!r", user=user, session="s")
    assert last(memory, user) == "Qp47mnb!r"


def test_a_question_in_another_session_does_not_count(memory, user):
    memory.add(ASKS, user=user, session="one")
    memory.add(SECRET, user=user, session="other")
    assert last(memory, user) == SECRET


def test_a_question_counts_after_it_has_left_working_memory(memory, user):
    memory.add(ASKS, user=user, session="s")
    memory.add("A long mail. " * 4000, user=user, session="mail")
    memory.sync()
    memory.add(SECRET, user=user, session="s")
    assert last(memory, user) == "[masked]"


def test_a_cards_details_are_masked_in_later_calls(memory, user):
    memory.add("5555555555554444", user=user, session="s", wait=False)
    memory.add("09/28", user=user, session="s")
    memory.add("A long mail. " * 4000, user=user, session="mail")
    memory.sync()
    memory.add("731", user=user, session="s")
    said = [message.content for message in memory.history(user=user, session="s")]
    assert said == ["[card ending 4444]", "[masked]", "[masked]"]


def test_a_question_counts_across_midnight(memory, user):
    memory.add(ASKS | {"at": "2026-03-01T23:59:50Z"}, user=user)
    memory.add({"role": "user", "content": SECRET, "at": "2026-03-02T00:00:10Z"}, user=user)
    assert last(memory, user) == "[masked]"


@pytest.mark.parametrize("link_is_old", [False, True])
def test_a_question_to_a_linked_visitor_counts(memory, user, link_is_old):
    guest, between = f"guest-{user}", f"old-{user}"
    memory.add(agent("How can I help?"), user=user, session="s")
    memory.add("Hello", user=guest, session="s")
    memory.link(guest, user=between)
    memory.link(between, user=user)
    if link_is_old:
        memory.add("A long mail. " * 4000, user=user, session="mail")
        memory.add(agent("And what else?"), user=user, session="s")
        memory.sync()
    memory.add(ASKS, user=guest, session="s", wait=False)
    memory.add(SECRET, user=user, session="s")
    assert last(memory, user) == "[masked]"


def test_a_question_to_the_customer_counts_for_the_visitor_until_they_are_parted(memory, user):
    guest = f"guest-{user}"
    memory.add("Hello", user=guest, session="s")
    memory.link(guest, user=user)
    memory.add(ASKS, user=user, session="s")
    memory.add(SECRET, user=guest, session="s")
    assert last(memory, guest) == "[masked]"
    memory.unlink(guest, user=user)
    memory.add(ASKS, user=user, session="s")
    memory.add("marmalade", user=guest, session="s")
    assert last(memory, guest) == "marmalade"


def test_an_id_that_could_be_a_card_is_kept_by_its_question(memory, user):
    memory.add(agent("What is your order number?"), user=user, session="s", wait=False)
    memory.add("4111111111111111", user=user, session="s")
    assert last(memory, user) == "4111111111111111"


def test_a_message_that_masking_lengthens_is_stored(memory, user):
    memory.add("pwd=x " * 87_000, user=user, session="s")
    words = last(memory, user).split()
    assert (len(words), set(words)) == (87_000, {"pwd=[masked]", "pwd=*"})


def test_messages_that_masking_lengthens_are_split_over_records(memory, user):
    codes = json.dumps({"pin": [7] * 20_000}, separators=(",", ":"))
    memory.add([{"role": "tool", "content": codes}] * 6, user=user, session="s")
    stored = [json.loads(message.content) for message in memory.history(user=user)]
    assert stored == [{"pin": ["[masked]"] * 20_000}] * 6


def test_a_query_that_masking_lengthens_is_answered(memory, user):
    memory.add("Hello", user=user)
    assert memory.search("pwd=x " * 60_000, user=user).receipt


def test_a_signed_thought_comes_back_unchanged_or_not_at_all(memory, user):
    said = {"type": "text", "text": "One moment."}
    for words in ("They want to pay.", "The card is 4111 1111 1111 1111"):
        thought = {"type": "thinking", "thinking": words, "signature": "c2ln"}
        memory.add(agent([thought, said]), user=user)
    harmless = thought | {"thinking": "They want to pay."}
    assert [each.content for each in memory.history(user=user)] == [[harmless, said], [said]]


def test_reasoning_is_not_stored_however_long_after_a_secret(memory, user):
    block = {"type": "thinking", "thinking": "They said sunshine.", "signature": "c2ln"}
    reply = {"role": "assistant", "content": [block, {"type": "text", "text": "Done."}]}
    memory.add("My password is sunshine", user=user, session="s1", wait=False)
    memory.add(reply, user=user, session="s1")
    for _ in range(30):
        memory.add({"role": "assistant", "content": "Go on."}, user=user, session="s1", wait=False)
    memory.sync()
    for session in ("s1", "s2"):
        memory.add(reply, user=user, session=session)

    assert "sunshine" not in repr(memory.history(user=user, session="s1"))
    assert memory.history(user=user, session="s2")[0].message == reply


def test_a_pin_that_the_agent_says_back_in_a_later_call_is_masked(memory, user):
    memory.add("255640 is my pin", user=user, session="s1")
    for session in ("s1", "s2"):
        memory.add(agent("Details of 255640 have been entered."), user=user, session=session)
    assert ["255640" in each.content for each in memory.history(user=user)] == [False, False, True]


def test_an_erasure_takes_the_secrets_that_are_kept_in_memory(memory, user):
    def is_known(session):
        memory.add(agent("Your parcel is 255640."), user=user, session=session)
        return "255640" not in last(memory, user)

    for session in ("s1", "s2"):
        memory.add("255640 is my pin", user=user, session=session)
    memory.erase_session("s1", user=user, wait=False)
    assert (is_known("s1"), is_known("s2")) == (False, True)
    memory.erase(user=user, wait=False)
    assert not is_known("s2")
