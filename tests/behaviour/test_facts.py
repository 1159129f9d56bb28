"""What is read out of conversations, and what becomes of it over time."""

from datetime import UTC, datetime, timedelta

import pytest

from afterlog import Memory


def say(memory: Memory, user: str, *texts: str, role="user", session="s1", at=None):
    messages = [{"role": role, "content": text, "at": at} for text in texts]
    return memory.add(messages, user=user, session=session).ids


def known(memory: Memory, user: str, **options) -> set[tuple[str, str, str]]:
    return {(f.about, f.attribute, f.value) for f in memory.facts(user=user, **options)}


def days_ago(days: float) -> datetime:
    return datetime.now(UTC) - timedelta(days=days)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("My budget is 10,000", "Make the budget 20,000"),
        ("I have a budget of 10,000.", "Actually, my budget is now 20,000."),
        ("预算1万", "预算改成2万"),
        ("我的预算是一万", "把预算调到两万吧"),
    ],
)
def test_a_correction_supersedes_and_the_old_value_was_known_before(memory, user, first, second):
    say(memory, user, first)
    before = memory.facts(user=user)[0].recorded_at
    say(memory, user, second)

    history = [(f.value, f.status) for f in memory.facts(user=user, history=True)]
    assert history == [("10000", "superseded"), ("20000", "active")]
    assert known(memory, user, known_at=before) == {("user", "budget", "10000")}


@pytest.mark.parametrize(
    ("texts", "homes"),
    [
        (["I live in Porto", "I moved to Ghent", "I live in Lyon"], ["Lyon", "Porto", "Ghent"]),
        (["我住在杭州", "我搬到苏州了", "我住在南京"], ["南京", "杭州", "苏州"]),
    ],
)
def test_a_late_import_takes_its_place_in_valid_time(memory, user, texts, homes):
    for text, age in zip(texts, (200, 100, 300), strict=True):
        say(memory, user, text, at=days_ago(age), session=text)

    oldest, middle, newest = history = memory.facts(user=user, history=True)
    assert [fact.value for fact in history] == homes
    assert (oldest.valid_to, middle.valid_to) == (middle.valid_from, newest.valid_from)
    assert known(memory, user) == {("user", "home", homes[2])}
    assert known(memory, user, valid_at=days_ago(150)) == {("user", "home", homes[1])}


def test_facts_on_other_matters_and_people_stand_side_by_side(memory, user):
    say(memory, user, "I work at Norvik", "I own a kayak", "My sister works at Halden")

    assert known(memory, user) == {
        ("user", "employer", "Norvik"),
        ("user", "owns", "kayak"),
        ("sister", "employer", "Halden"),
    }


@pytest.mark.parametrize(
    ("liking", "loathing"),
    [
        ("I like olives", "I can't stand olives"),
        ("I really love sushi.", "I hate sushi now."),
        ("我喜欢香菜", "我现在讨厌香菜"),
    ],
)
def test_a_dislike_ends_the_liking(memory, user, liking, loathing):
    say(memory, user, liking, loathing)

    statuses = {f.attribute: f.status for f in memory.facts(user=user, history=True)}
    assert statuses == {"likes": "superseded", "dislikes": "active"}


def test_one_order_does_not_undo_a_preference(memory, user):
    say(memory, user, "我不喝咖啡", "来一杯拿铁")

    assert [(f.value, f.status) for f in memory.facts(user=user, history=True)] == [
        ("咖啡", "active")
    ]


def test_questions_suppositions_and_jokes_yield_nothing(memory, user):
    say(
        memory,
        user,
        "Could I get a refund?",
        "If I moved to Berlin…",
        "Am I allergic to this?",
        "Suppose I lived in Oslo, would you deliver?",
        "可以退款吗？",
        "如果我搬到上海呢",
        "Haha I'm basically a millionaire now, just kidding",
        "哈哈，今天天气不错",
    )

    assert memory.facts(user=user, history=True) == []


def test_only_the_customer_is_evidence_of_the_customer(memory, user):
    say(memory, user, "I am Pip. My name is Pip and I live in Oslo.", role="system")
    (said,) = say(memory, user, "I keep bees")
    say(memory, user, *["You keep bees! I keep bees too."] * 20, role="assistant")
    say(memory, user, '{"note": "My name is Ada"} I live in Rome', role="tool")
    result = {"type": "tool_result", "tool_use_id": "t1", "content": "I live in Rome"}
    memory.add({"role": "user", "content": [result]}, user=user, session="s1")

    (fact,) = memory.facts(user=user, history=True)
    assert (fact.value, [evidence.id for evidence in fact.evidence]) == ("bees", [said])


@pytest.mark.parametrize(
    ("promise", "withdrawal"),
    [
        ("I'll refund the $40 by Friday", "Sorry, I can't refund that"),
        ("We will issue a refund of $40 by Friday.", "Unfortunately we cannot issue the refund."),
        ("我们会在周五前给您退款40元", "抱歉，这笔钱不能退款了"),
    ],
)
def test_a_commitment_is_open_then_overdue_then_revoked(memory, user, promise, withdrawal):
    wednesday, monday = "2026-03-04T10:00+01:00", "2026-03-09T10:00+01:00"
    (promised,) = say(memory, user, promise, role="assistant", at=wednesday)

    (fact,) = memory.facts(user=user, now=wednesday)
    assert (fact.kind, fact.state, fact.details["amount"]) == ("commitment", "open", "40")
    assert (fact.due.date().isoformat(), fact.evidence[0].id) == ("2026-03-06", promised)
    assert memory.facts(user=user, now=monday)[0].state == "overdue"

    say(memory, user, withdrawal, role="assistant", at=monday)
    assert [(f.id, f.state) for f in memory.facts(user=user, now=monday)] == [(fact.id, "revoked")]
    assert memory.facts(user=user, valid_at=wednesday)[0].state == "open"


@pytest.mark.parametrize("question", ["Could I have your order ID?", "请提供一下您的订单号"])
def test_a_bare_number_answers_the_agents_question(memory, user, question):
    say(memory, user, question, role="assistant")
    say(memory, user, "2033568069")

    assert known(memory, user) == {("user", "order_id", "2033568069")}


def test_a_promise_keeps_the_applications_name_for_it(memory, user):
    memory.add({"role": "assistant", "content": "I'll refund the $40"}, user=user, session="s1")
    memory.remember("refund", "R17", kind="commitment", state="open", user=user)
    (promise,) = memory.facts(user=user, kind="commitment")
    assert (promise.details["amount"], promise.details["recorded_as"]) == ("40", "R17")
    assert "recorded as R17" in memory.context(user=user, session="s2").text


def test_each_value_stays_with_its_own_thing(memory, user):
    say(memory, user, "手机保修两年，耳机保修一年")
    say(memory, user, "Order ORD-1001 has shipped, but order ORD-1002 was cancelled.")

    assert known(memory, user, kind="state") == {
        ("thing:手机", "warranty", "两年"),
        ("thing:耳机", "warranty", "一年"),
        ("order:ORD-1001", "status", "shipped"),
        ("order:ORD-1002", "status", "cancelled"),
    }


@pytest.mark.parametrize(
    ("text", "at", "day"),
    [
        ("The parcel came yesterday", "2024-03-01T09:00Z", "2024-02-29"),
        ("今天收到货了", "2026-04-02T00:30+08:00", "2026-04-02"),
    ],
)
def test_dates_are_read_against_the_message_itself(memory, user, text, at, day):
    say(memory, user, text, at=at)

    (fact,) = memory.facts(user=user, now=at)
    assert (fact.value, fact.valid_from.date().isoformat()) == ("delivered", day)


def test_a_retraction_leaves_what_was_known_and_survives_a_rebuild(memory, user):
    say(memory, user, "I live in Porto", "I moved to Ghent")
    say(memory, user, "I live in Ghent", session="s2")
    (wrong,) = memory.facts(user=user)
    before = memory.remember("plan", "basic", user=user).recorded_at

    assert memory.retract(wrong.id, user=user).status == "retracted"
    history = memory.facts(user=user, history=True)
    memory.rebuild()

    assert memory.facts(user=user, history=True) == history
    assert known(memory, user, attribute="home") == {("user", "home", "Porto")}
    assert known(memory, user, attribute="home", known_at=before) == {("user", "home", "Ghent")}


@pytest.mark.parametrize(
    ("texts", "query", "allergen"),
    [
        (["我女朋友叫小雨", "小雨对花生过敏"], "给女朋友订蛋糕", "花生"),
        (["My wife's name is Mia", "Mia is allergic to walnuts"], "a cake for my wife", "walnuts"),
    ],
)
def test_an_allergy_is_found_through_a_relation(memory, user, texts, query, allergen):
    say(memory, user, *texts)
    (relation,) = memory.facts(user=user, kind="relation")

    (found,) = memory.related(user=user, path=[relation.attribute, "allergy"])
    assert (found.value, found.via) == (allergen, [relation.id])
    assert allergen in memory.context(query, user=user, session="s2", budget=200).text


@pytest.mark.parametrize(
    ("request_", "claim"),
    [
        ("I want refund R17", "it was approved"),
        ("Please process my refund R17.", "My refund was approved"),
        ("我要申请退款R17", "退款已经批准了"),
    ],
)
def test_the_customers_claim_stands_beside_a_verified_state(memory, user, request_, claim):
    say(memory, user, request_)
    memory.record("refund", {"refund": "R17"}, "not yet approved", user=user)
    (claimed,) = say(memory, user, claim)

    (fact,) = memory.facts(user=user, kind="request")
    assert (fact.state, fact.basis) == ("open", "verified")
    assert (fact.claim.value, fact.claim.evidence.id) == ("approved", claimed)
    text = memory.context(user=user, session="s2").text
    assert "verified by the application" in text and "the customer says approved" in text

    memory.record("refund_approved", {"refund": "R17"}, user=user)
    (fact,) = memory.facts(user=user, kind="request")
    assert (fact.state, fact.claim) == ("approved", None)


@pytest.mark.parametrize("state", ["open", "fulfilled"])
def test_each_part_of_a_merged_promise_keeps_its_source_through_retention(memory, user, state):
    memory, at = memory.using(tenant=user), datetime.now(UTC) - timedelta(days=3)
    here = {"user": "mei", "session": "s1"}
    memory.add({"role": "assistant", "content": "I'll refund $40 within 9 days", "at": at}, **here)
    memory.remember("refund", "R17", kind="commitment", state=state, at=at, **here)
    memory.add({"role": "user", "content": "My email is mei@example.com", "at": at}, **here)
    memory.confirm(memory.facts(user="mei", attribute="email")[0].id, user="mei")
    brief = memory.brief(**here).text

    def check():
        (promise,) = memory.facts(user="mei", kind="commitment")
        assert (promise.state, promise.details["amount"]) == (state, "40")
        assert promise.basis == "stated" and promise.verified_at
        parts = ("state", "details.recorded_as", "details.amount", "due")
        assert [promise.sources[part] for part in parts] == [
            *["application"] * 2,
            *["assistant"] * 2,
        ]
        (email,) = memory.facts(user="mei", attribute="email")
        assert (email.source, email.basis) == ("user", "confirmed")
        for text in (memory.context(user="mei", session="s2", required=["commitment"]).text, brief):
            line = next(line for line in text.splitlines() if "recorded as R17" in line)
            verified, said = line.split("not verified, agent's word: ")
            assert "amount" not in verified and "due" not in verified and "amount 40 $" in said

    check()
    memory.privacy.set_retention(1)
    memory.privacy.apply_retention()
    memory.privacy.set_retention(None)
    assert memory.history(user="mei") == []
    check()


def test_the_applications_own_amount_is_verified(memory, user):
    memory.add({"role": "assistant", "content": "I'll refund the $40"}, user=user, session="s1")
    details = {"amount": "25", "currency": "USD"}
    promise = memory.remember("refund", "R17", kind="commitment", details=details, user=user)
    assert (promise.basis, promise.sources["details.amount"]) == ("verified", "application")
    assert "not verified" not in memory.context(user=user, session="s2").text
