"""What staff do to memory: undo, correct a name, forget a value everywhere, find a customer."""

import json

import pytest

from afterlog.errors import ConflictError, InvalidInputError, NotFoundError


def standing(memory, user, **filters):
    return {f.value: f.status for f in memory.facts(user=user, history=True, **filters)}


def agent(text):
    return {"role": "assistant", "content": text}


def test_a_confirmation_and_a_retraction_are_undone(memory, user):
    memory.remember("employer", "Norvik", user=user)
    memory.add("I work at Halden", user=user)
    before, (waiting,) = standing(memory, user), memory.facts(user=user, status="pending")
    with pytest.raises(ConflictError, match="no confirm, retract or remember"):
        memory.retract(waiting.id, user=user, undo=True)
    for decide in (memory.confirm, memory.retract, memory.confirm):
        decided = decide(waiting.id, user=user)
        assert standing(memory, user) != before
        with pytest.raises(ConflictError, match="version"):
            memory.retract(waiting.id, user=user, undo=True, expected_version=decided.version - 1)
        memory.retract(waiting.id, user=user, undo=True, expected_version=decided.version)
        assert standing(memory, user) == before
    memory.forget(waiting.id, user=user)
    assert standing(memory, user) == {"Norvik": "active"}


def test_a_fulfilment_is_undone_and_the_promise_is_unverified_again(memory, user):
    memory.add(["I want a refund", agent("I will refund you by tomorrow.")], user=user)
    before = [(f.id, f.state, f.basis) for f in memory.facts(user=user)]
    (promise,) = memory.facts(user=user, kind="commitment")
    memory.remember("commitment", promise.value, state="fulfilled", user=user)
    assert {fact.state for fact in memory.facts(user=user)} == {"fulfilled"}
    memory.retract(promise.id, user=user, undo=True)
    assert [(f.id, f.state, f.basis) for f in memory.facts(user=user)] == before


def test_facts_follow_a_corrected_name_and_keep_their_evidence(memory, user):
    memory.add(["My sister is called Ana", "Ana is allergic to peanuts"], user=user, session="s")
    (sister,), (was,) = (memory.facts(user=user, attribute=a) for a in ("sister", "allergy"))
    for name in ("Anna", "Hannah"):
        sister = memory.remember("sister", name, renames=sister.id, user=user)
        (now,) = memory.related(user=user, path=["sister", "allergy"])
        assert (now.id, now.about, now.basis, now.evidence) == (
            was.id,
            name,
            "stated",
            was.evidence,
        )
    assert [fact.value for fact in memory.facts(user=user, attribute="sister")] == ["Hannah"]
    context = memory.context("What is Hannah allergic to?", user=user, session="later")
    assert "Hannah: allergy: peanuts" in context.text and memory.replay(context.receipt).exact
    (hit,) = memory.search("peanuts", user=user, kinds=["fact"], limit=1)
    assert "Hannah" in hit.text
    with pytest.raises(InvalidInputError, match="names a person or a thing"):
        memory.remember("allergy", "nuts", renames=was.id, user=user)
    assert memory.retract(was.id, user=user).status == "retracted"


def test_an_orders_facts_and_requests_follow_its_id(memory, user):
    memory.add(["My order is ORD-111222", "I want a refund for order ORD-111222"], user=user)
    memory.remember("colour", "red", about="order:ORD-111222", user=user)
    (order,) = memory.facts(user=user, attribute="order_id")
    memory.remember("order_id", "ORD-111223", renames=order.id, user=user)
    found = memory.tenant.facts(about="order:ORD-111223").items
    assert [fact.value for fact in found if fact.customer == f"user:{user}"] == ["red"]
    told = [f"{f.about} {f.value} {f.details}" for f in memory.facts(user=user)]
    assert len(told) == 3 and all("ORD-111223" in each and "111222" not in each for each in told)


@pytest.mark.parametrize(
    ("attribute", "wrong", "right"),
    [
        ("email", "not an email", "李@例子.中国"),
        ("phone", "call me", "+44 (0)20 7946-0958 ext. 12"),
        ("age", "old", 41),
        ("order_id", "no idea", "ORD 17"),
    ],
)
def test_what_a_person_types_must_have_its_attributes_form(memory, user, attribute, wrong, right):
    person = memory.using(human=True)
    with pytest.raises(InvalidInputError, match=f"{attribute} must be"):
        person.remember(attribute, wrong, user=user)
    assert person.remember(attribute, right, user=user).value == right


def test_a_value_is_forgotten_wherever_it_stands(memory, user):
    here = {"user": user, "session": "new"}
    kept = ["My address is 5 Elm Street, Bath", agent("We sell a yew table. It takes 33 days.")]
    kept.append(agent("Our Bath shop has the address of a yew grower."))
    memory.add(kept, user=user, session="old")
    memory.add("My new address is 33 Yew Road, Bath. I am allergic to peanuts", **here)
    arguments = json.dumps({"street": "33 Yew Road", "city": "Bath"})
    call = {"id": "c1", "type": "function", "function": {"name": "ship", "arguments": arguments}}
    result = {"role": "tool", "tool_call_id": "c1", "content": '{"to": "33 YEW RD"}'}
    note = {"role": "note", "content": "Nobody answers at 33 Yew Road"}
    turns = [{"role": "assistant", "content": None, "tool_calls": [call]}, result, note]
    memory.add([*turns, agent("It will go to 33 Yew Road, Bath.")], user=user, session="later")
    memory.set_state({"ship_to": "33 Yew Road, Bath"}, **here)
    memory.record("shipment", {"to": "33 Yew Road, Bath"}, **here)
    memory.documents.put({"label": {"to": "33 Yew Road, Bath"}, "other": {"n": 1}}, user=user)
    memory.remember("billing_address", "33 Yew Road, Bath, UK", user=user)
    (address,) = memory.facts(user=user, attribute="address")

    assert memory.preview_forget(address.id, user=user).places == []
    preview = memory.preview_forget(address.id, user=user, everywhere=True)
    kinds = " ".join(sorted(place.role or place.kind for place in preview.places))
    assert kinds == "assistant assistant document event staff-note state-set tool user"
    assert {f.attribute for f in preview.facts} == {"address", "allergy", "billing_address"}

    assert memory.forget(address.id, user=user, everywhere=True).messages == 4
    assert standing(memory, user) == {"5 Elm Street, Bath": "pending"}
    assert len(memory.history(user=user, staff_notes=True)) == len(kept)
    assert [document.key for document in memory.documents.list(user=user)] == ["other"]
    told = [memory.context("Where to?", **here).text, memory.sessions.list(user=user)]
    assert "Yew R" not in str([*told, memory.replay(preview.receipt).text])
    with pytest.raises(NotFoundError):
        memory.preview_forget(address.id, user=user)


def test_one_word_of_a_value_counts_only_if_it_is_a_name(memory, user):
    said = ["My name is Nora Lindqvist", "My address is 14 Old Mill Lane, Bristol"]
    replies = ["Thank you, Ms Lindqvist.", "Is that your old address? Our Bristol shop is shut."]
    memory.add([*said, *map(agent, replies)], user=user)
    for attribute, going in (("name", [said[0], replies[0]]), ("address", [said[1]])):
        (fact,) = memory.facts(user=user, attribute=attribute)
        places = memory.preview_forget(fact.id, user=user, everywhere=True).places
        assert [place.text for place in places] == going


@pytest.mark.parametrize(
    ("attribute", "value", "holds", "does_not"),
    [
        ("address", "北京市朝阳区建国路88号", "会送到建国路。", "北京市明天有雨。"),
        ("address", "5 Elm Street, New York", "It left for Elm St.", "New York is snowed in."),
        ("phone", "+442079460958", "I will ring 020 7946 0958.", "Ring us on 020 7946 0111."),
        ("shoe_size", "42", "Your shoe size is 42.", "It costs 42 pounds."),
    ],
)
def test_a_value_is_told_from_its_likes(memory, user, attribute, value, holds, does_not):
    memory.add([agent(holds), agent(does_not)], user=user + "-guest", session="s")
    memory.link(user + "-guest", user=user)
    memory.forget(memory.remember(attribute, value, user=user).id, user=user, everywhere=True)
    assert [message.content for message in memory.history(user=user)] == [does_not]


def test_a_visitors_facts_are_renamed_and_still_go_with_their_session(memory, user):
    said = ["My sister is called Ana", "Ana is allergic to peanuts"]
    memory.add(said, user=user + "-guest", session="s")
    memory.link(user + "-guest", user=user)
    (sister,) = memory.facts(user=user, attribute="sister")
    memory.remember("sister", "Anna", renames=sister.id, user=user)
    (allergy,) = memory.facts(user=user, about="Anna")
    assert memory.retract(allergy.id, user=user).status == "retracted"
    assert memory.retract(allergy.id, user=user, undo=True).status == "active"
    memory.erase_session("s", user=user)
    assert standing(memory, user) == {"Anna": "active"}


@pytest.mark.parametrize("how", ["fact", "session"])
def test_no_earlier_value_comes_back_if_those_go_too(memory, user, how):
    for n, town in enumerate(("Lyon", "Ghent", "Turku", "Porto")):
        memory.add(f"I moved to {town}", user=user, session=f"s{n}")
    memory.add("I like tea", user=user, session="s0")
    if how == "fact":
        memory.forget(memory.facts(user=user, attribute="home")[0].id, user=user, earlier=True)
    else:
        memory.erase_session("s3", user=user, earlier=True)
    assert standing(memory, user) == {"tea": "active"}


def test_a_review_that_expects_another_status_changes_nothing(memory, user):
    lesson = memory.remember("lesson", "Ask first", kind="lesson", user=user)
    memory.lessons.reject(lesson.id, user=user, expected_status="pending")
    with pytest.raises(ConflictError, match="is rejected"):
        memory.lessons.approve(lesson.id, user=user, expected_status="pending")


def test_an_erased_receipt_names_its_erasure_and_a_mistyped_one_does_not(memory, user):
    memory.add("I live in Lyon", user=user)
    receipt = memory.context("Where?", user=user).receipt
    job = memory.using(agent="dpo").erase(user=user, wait=True)
    with pytest.raises(NotFoundError, match="was erased with its subject") as raised:
        memory.replay(receipt)
    assert raised.value.fields == {"erasure": job.id} and job.requested_by.agent == "dpo"
    mistyped = receipt[:-1] + ("0" if receipt[-1] != "0" else "1")
    for asker, asked in ((memory, mistyped), (memory.using(tenant="another"), receipt)):
        with pytest.raises(NotFoundError, match="no such receipt"):
            asker.replay(asked)


def test_feedback_is_handled_and_opened_again(memory, user):
    memory = memory.using(tenant=user)
    context = memory.context("Where?", user=user)
    assert sum(context.trace.tokens.values()) == context.tokens
    given = memory.feedback(context.receipt, "missed")
    for handled in (True, False):
        marked = memory.handle_feedback(given.id, user=user, handled=handled)
        assert marked.handled is handled and memory.list_feedback(user=user) == [marked]
        assert memory.tenant.feedback(handled=handled).items == [marked]
        assert memory.tenant.feedback(handled=not handled).items == []


def test_customers_are_found_by_name_and_counted_as_they_are_listed(memory, user):
    memory = memory.using(tenant=user)
    memory.add("My name is Nora Lindqvist", user="guest", session="a")
    memory.link("guest", user="c1")
    for other, name in (("c2", "Élodie 100% O'Neil"), ("c3", "王小明"), ("c4", "Nora Old")):
        memory.remember("name", name, user=other)
    memory.remember("name", "Ida New", user="c4")
    memory.remember("name", "Nora's shop", subject="shared:faq")
    for words, wanted in (("NORA", "c1"), ("o'neil elodie", "c2"), ("%", "c2"), ("小明", "c3")):
        page = memory.tenant.customers(named=words, count=True)
        assert ([each.user for each in page.items], page.total) == ([wanted], 1)
    assert memory.tenant.customers(count=True, limit=1).total == 4
    assert len(memory.tenant.customers().items) == 4
