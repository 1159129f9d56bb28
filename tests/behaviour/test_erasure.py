from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from afterlog import verify_offline
from afterlog.errors import ConflictError, ForbiddenError, InvalidInputError, NotFoundError


def said(content, **fields):
    return {"role": "user", "content": content, **fields}


def contents(memory, user, **options):
    return [message.content for message in memory.history(user=user, **options)]


def statuses(memory, user, attribute):
    facts = memory.facts(user=user, history=True)
    return {fact.value: fact.status for fact in facts if fact.attribute == attribute}


def days_ago(days):
    return datetime.now(UTC) - timedelta(days=days)


def test_erasing_one_customer_takes_all_of_theirs_and_none_of_another(memory, user):
    memory.add([said(f"note {n}", session=f"s{n % 7}") for n in range(1203)], user=user)
    memory.add("I stay", user=user + "2")
    receipt = memory.context("note 5", user=user).receipt

    erasure = memory.erase(user=user, wait=True)

    assert (erasure.state, erasure.messages) == ("done", 1203)
    assert memory.history(user=user) == memory.search("note", user=user) == []
    assert contents(memory, user + "2") == ["I stay"]
    with pytest.raises(NotFoundError):
        memory.replay(receipt)
    assert verify_offline(erasure.certificate).ok
    assert not verify_offline(erasure.certificate | {"keys_destroyed": 0}).ok
    assert user not in str(erasure.certificate)


def test_erasing_nobody_is_refused(memory):
    with pytest.raises(InvalidInputError, match="either user or subject"):
        memory.erase()


def test_an_erased_customer_comes_back_to_an_empty_memory_that_works(memory, user):
    memory.add([said("old", id="m1"), said("older", id="m2")], user=user, session="s1")
    memory.forget("m2", user=user, wait=True)
    memory.erase(user=user)
    added = memory.add([said("new", id="m1"), said("newer", id="m2")], user=user, session="s1")
    assert added.duplicates == []
    memory.sync()
    memory.rebuild()
    assert contents(memory, user) == ["new", "newer"]


def test_a_forgotten_message_leaves_facts_receipts_and_the_past(memory, user):
    secret = said("My email is wren@example.com", id="m1")
    memory.add([secret, said("The parcel is late", id="m2")], user=user, session="s1")
    context = memory.context("my email wren", user=user, session="s1")
    before = datetime.now(UTC)
    assert "wren@example.com" in context.text

    assert memory.forget("m1", user=user).facts == 1
    memory.add(secret, user=user, session="s1")

    for step in (memory.status, memory.sync, memory.rebuild):
        step()
        for known_at in (None, before):
            assert contents(memory, user, known_at=known_at) == ["The parcel is late"]
            assert statuses(memory, user, "email") == {}
            assert "wren" not in memory.context("email", user=user, known_at=known_at).text
        replayed = memory.replay(context.receipt)
        assert "wren" not in replayed.model_dump_json()
        assert "[redacted]" in replayed.text and "The parcel is late" in replayed.text
        assert not replayed.exact


def test_a_forgotten_fact_is_redacted_and_its_message_stays(memory, user):
    memory.add("My email is wren@example.com", user=user)
    facts = memory.facts(user=user)
    first = memory.forget(facts[0].id, user=user)
    assert memory.facts(user=user, history=True) == []
    assert memory.replay(facts.receipt).text == "[redacted]"
    assert len(memory.history(user=user)) == 1
    assert memory.forget(facts[0].id, user=user).id == first.id
    with pytest.raises(NotFoundError):
        memory.forget("never-there", user=user)


def test_forgetting_a_correction_does_not_silently_bring_the_old_value_back(memory, user):
    memory.add(said("My email is old@example.com", at=days_ago(9)), user=user)
    memory.add(said("My new email is new@example.com", id="m2", at=days_ago(2)), user=user)
    memory.forget("m2", user=user)
    assert statuses(memory, user, "email") == {"old@example.com": "pending"}
    memory.confirm(memory.facts(user=user, history=True)[0].id, user=user)
    assert statuses(memory, user, "email") == {"old@example.com": "active"}


def test_an_erased_session_takes_its_retractions_and_stays_gone(memory, user):
    gone = said("My email is wren@example.com", id="m1")
    memory.add(gone, user=user, session="s1")
    memory.add("Hello again", user=user, session="s2")
    memory.retract(memory.facts(user=user)[0].id, user=user)
    receipt = memory.context(user=user, session="s1").receipt

    memory.erase_session("s1", user=user)

    assert memory.replay(receipt).session == "[redacted]"
    assert memory.add(gone, user=user, session="s1").duplicates == ["m1"]
    memory.add("A new start", user=user, session="s1")
    assert contents(memory, user) == ["Hello again", "A new start"]
    assert "wren" not in str(memory.audit.export(user=user))


def test_a_write_that_races_an_erasure_is_wholly_erased_or_kept(memory, user):
    def write(name):
        return [memory.add(f"{name} {n}", user=user, session="s1").ids[0] for n in range(12)]

    (first,) = memory.add("first", user=user, session="s1").ids
    with ThreadPoolExecutor(3) as pool:
        racing = [pool.submit(write, name) for name in "ab"]
        memory.erase_session("s1", user=user)
        later = write("c")
    kept = [message.id for message in memory.history(user=user)]
    assert first not in kept and set(later) <= set(kept)
    for ids in (future.result() for future in racing):
        survivors = [message_id for message_id in ids if message_id in kept]
        assert survivors == ids[len(ids) - len(survivors) :]
    memory.rebuild()
    assert [message.id for message in memory.history(user=user)] == kept


def test_a_shared_lesson_goes_with_the_session_that_it_came_from(memory, user):
    shared = f"shared:{user}"
    lesson = memory.remember("lesson", "Ask first", user=user, kind="lesson", session="s1")
    memory.remember("policy", "Refund in 30 days", subject=shared)
    memory.privacy.share(lesson.id, user=user, to=shared)
    assert {fact.value for fact in memory.facts(subject=shared)} == {
        "Ask first",
        "Refund in 30 days",
    }
    memory.erase_session("s1", user=user)
    assert [fact.value for fact in memory.facts(subject=shared, history=True)] == [
        "Refund in 30 days"
    ]


def test_a_legal_hold_blocks_erasure_and_says_so(memory, user):
    memory.add(said("evidence", id="m1"), user=user)
    hold = memory.privacy.place_hold("case 4471", user=user)
    for erase in (lambda: memory.erase(user=user), lambda: memory.forget("m1", user=user)):
        with pytest.raises(ConflictError, match=r"legal hold .* \(case 4471\)"):
            erase()
    assert contents(memory, user) == ["evidence"]
    memory.privacy.release_hold(hold.id)
    assert memory.erase(user=user).id == memory.privacy.erasures(user=user).items[0].id


def test_a_hold_on_shared_memory_keeps_only_the_copy_and_only_until_its_release(memory, user):
    shared = f"shared:{user}"
    memory.privacy.share(memory.remember("tip", "Ask first", user=user).id, user=user, to=shared)
    hold = memory.privacy.place_hold("case 12", subject=shared)
    memory.erase(user=user)
    assert (len(memory.facts(user=user)), len(memory.facts(subject=shared))) == (0, 1)
    memory.privacy.release_hold(hold.id)
    assert memory.facts(subject=shared, history=True) == []


def test_an_opt_out_stops_remembering_until_it_is_undone(memory, user):
    memory.add("The kettle is fine", user=user)
    memory.privacy.opt_out(user=user)
    assert memory.add("secret", user=user).opted_out
    with pytest.raises(ForbiddenError, match="opted out"):
        memory.remember("plan", "gold", user=user)
    assert memory.replay(memory.context("secret", user=user).receipt).query is None
    memory.privacy.opt_in(user=user)
    memory.add("hello", user=user)
    assert contents(memory, user) == ["The kettle is fine", "hello"]


def test_retention_erases_old_sessions_but_not_what_was_vouched_for_or_held(memory, user):
    memory, old = memory.using(tenant=user), days_ago(100)
    for name in ("mei", "held"):
        memory.add(said("My email is mei@example.com", at=old), user=name, session="old")
    memory.add(said("My phone number is +44 20 7946 0958", at=old), user="mei", session="old")
    memory.remember("plan", "gold", user="mei", session="old", at=old)
    email = next(fact for fact in memory.facts(user="mei") if fact.attribute == "email")
    memory.confirm(email.id, user="mei")
    memory.add(said("Still here", at=days_ago(5)), user="mei", session="recent")
    memory.privacy.place_hold("case 9", user="held")
    memory.privacy.set_retention(90)

    planned = memory.privacy.apply_retention(dry_run=True)
    assert (planned.sessions, planned.held) == (1, 1)
    assert len(contents(memory, "mei")) == 3
    memory.privacy.apply_retention()

    assert contents(memory, "mei") == ["Still here"]
    assert {fact.value for fact in memory.facts(user="mei")} == {"gold", "mei@example.com"}
    assert len(contents(memory, "held")) == 1
    assert memory.privacy.apply_retention().sessions == 0
    memory.privacy.set_retention(None)


def test_state_and_documents_keep_a_session_from_retention_but_not_feedback_or_ending(memory, user):
    memory, names = memory.using(tenant=user), ["state", "document", "feedback", "ended"]
    memory.add([said(name, session=name, at=days_ago(100)) for name in names], user="mei")
    memory.set_state({"step": 1}, user="mei", session="state")
    memory.documents.put({"draft": {"step": 1}}, user="mei", session="document")
    memory.feedback(memory.context(user="mei", session="feedback").receipt, verdict="helpful")
    memory.sessions.end(user="mei", session="ended")
    memory.privacy.set_retention(90)
    memory.privacy.apply_retention()
    memory.privacy.set_retention(None)
    assert sorted(contents(memory, "mei")) == ["document", "state"]


def test_retention_passes_an_opt_out_and_a_later_erasure_still_finds_a_shared_copy(memory, user):
    memory, old = memory.using(tenant=user), days_ago(100)
    lesson = memory.remember("lesson", "Ask first", user="mei", session="old", at=old)
    memory.privacy.share(lesson.id, user="mei", to="shared:lessons")
    memory.privacy.opt_out(user="mei")
    memory.privacy.set_retention(90)
    assert memory.privacy.apply_retention().sessions == 1
    memory.privacy.set_retention(None)
    assert len(memory.facts(subject="shared:lessons")) == 1
    memory.erase(user="mei")
    assert memory.facts(subject="shared:lessons") == []


def test_a_replay_never_shows_what_has_since_taken_an_erased_id(memory, user):
    shared = f"shared:{user}"
    memory.add(said("The kettle costs 19", id="m1"), subject=shared)
    receipt = memory.search("kettle", user=user, include=[shared], kinds=["message"]).receipt
    memory.erase(subject=shared)
    memory.add(said("The toaster is blue", id="m1"), subject=shared)
    assert memory.replay(receipt).text == "[redacted]"


def test_a_forgotten_order_id_leaves_the_facts_that_later_turns_hung_on_it(memory, user):
    memory.add(
        [said("Order ORD-789012 is late", id="m1"), "It arrived today"], user=user, session="s"
    )
    assert any(f.evidence[0].id != "m1" and "789012" in f.about for f in memory.facts(user=user))
    memory.forget("m1", user=user)
    memory.add("It arrived damaged", user=user, session="s")
    assert "789012" not in str(memory.facts(user=user, history=True))


@pytest.mark.parametrize(
    ("role", "first", "reply", "value"),
    [
        ("assistant", "Shall I refund QX72KD9PLM, for $4317?", "Yes please", "QX72KD9PLM"),
        ("assistant", "Shall I refund $4317?", "Yes please", "4317"),
        ("assistant", "需要我为您退款四千三百一十七元吗？", "好的", "4317"),
        ("user", "I love durian", "I don't like it any more", "durian"),
        ("user", "我妹妹住在苏州", "她对花生过敏", "sister"),
    ],
)
def test_a_forgotten_message_takes_the_values_that_a_reply_had_from_it(
    memory, user, role, first, reply, value
):
    memory.add([said(first, role=role, id="m1"), said(reply, id="m2")], user=user, session="s")
    (fact,) = (f for f in memory.facts(user=user) if f.evidence[-1].id == "m2")
    assert value in f"{fact.about} {fact.value} {fact.details}"
    memory.confirm(fact.id, user=user)
    assert memory.forget("m1", user=user).facts
    assert memory.facts(user=user, history=True) == []
    assert contents(memory, user) == [reply]


def test_an_answer_in_its_own_words_outlasts_the_question(memory, user):
    question = said("What is your order number?", role="assistant", id="m1")
    memory.add([question, "2033568069, I want a refund"], user=user, session="s")
    before = memory.facts(user=user)
    assert memory.forget("m1", user=user).facts == 0
    assert memory.facts(user=user) == before != []


@pytest.mark.parametrize("how", ["forget", "erase_session"])
def test_erased_words_leave_the_queries_of_other_sessions(memory, user, how):
    memory.add(said("My email is wren@example.com", id="m1"), user=user, session="s1")
    there = {"user": user, "session": "s2"}
    quoting = [memory.context("Did I say: my email is wren@example.com?", **there).receipt]
    memory.sync()
    quoting.append(memory.search("wren@example.com", user=user, current_session="s2").receipt)
    other = memory.context("Where is my parcel?", **there).receipt

    getattr(memory, how)({"forget": "m1", "erase_session": "s1"}[how], user=user)

    assert [memory.replay(receipt).query for receipt in quoting] == ["[redacted]"] * 2
    assert memory.replay(other).query == "Where is my parcel?"
    assert "wren" not in str(memory.audit.export(user=user)["reads"])


def test_forgetting_a_message_leaves_an_applications_own_thoughts_alone(memory, user):
    here, plan = {"user": user, "session": "s"}, {"thoughts": [{"text": "upsell the lamp"}]}
    (said,) = memory.add("My neighbour has the spare key", **here).ids
    memory.documents.put({"plan": plan}, **here)
    memory.forget(said, user=user)
    assert memory.documents.get("plan", **here)[0].value == plan


def test_a_forgotten_message_leaves_the_documents_that_copied_it(memory, user):
    words, visitor = "I have a heart condition", {"user": f"{user}-guest", "session": "s1"}
    memory.add([said(words, id="m1"), "Any update?"], **visitor)
    memory.documents.put({"a": [words], "b": {"step": 1}}, **visitor)
    memory.documents.put({"a": [words, "Any update?"]}, **visitor)
    memory.documents.put({"profile": f"Said: {words}."}, user=user)
    memory.link(visitor["user"], user=user)
    memory.sessions.end(user=user, session="s1")
    before = memory.documents.list(user=user, order="created")

    memory.forget("m1", user=user)

    after = memory.documents.list(user=user, order="created")
    left = [["[redacted]", "Any update?"], {"step": 1}, "Said: [redacted]."]
    assert [each.value for each in after] == left
    assert [each.created_at for each in after] == [each.created_at for each in before]
    assert "heart" not in f"{memory.audit.export(user=user)} {memory.replay(before.receipt)}"
