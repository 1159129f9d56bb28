"""Each line is a history in which something changes, and the facts that are active at its end.

The agent's turns start with >, and // starts a session on the next day. A request or promise is
written with its state, and then its sum or day if it has one.
"""

from datetime import UTC, datetime, timedelta

import pytest

from afterlog import Memory

CASES = """
Please refund ORD-11111. || >I'll refund $30. // Please refund ORD-22222. || >I'll refund $45. => request=refund ORD-11111/approved 30; request=refund ORD-22222/approved 45; commitment=refund/open 30; commitment=refund/open 45
Please refund ORD-11111. || >I'll refund you. // Please refund ORD-22222. || >I've refunded ORD-22222. => request=refund ORD-11111/approved; request=refund ORD-22222/fulfilled; commitment=refund/open
>I'll refund the $25 late fee. // >I've refunded the $60 roaming charge. => commitment=refund/open 25
>I'll refund $25. || >Sorry, I'll refund $30. => commitment=refund/open 30
Please refund ORD-12001 and ORD-12002. || >I've refunded ORD-12001. => request=refund ORD-12001/fulfilled; request=refund ORD-12002/open
I want a refund. // I never got my refund. => request=refund/open
Ich möchte eine Erstattung. // Ich habe die Erstattung nie erhalten. => request=refund/open
I want a refund. || >I've issued the refund. // I haven't received the refund. => request=refund/open
我要退款。 || >已为您退款。 // 退款没有到账。 => request=refund/open
I want a refund. || >I've issued the refund. // >The refund failed. => request=refund/open
I want a refund. || >I've issued the refund. If the refund fails or has not arrived in a week, tell us. => request=refund/fulfilled
I want a refund. || >I've refunded the failed payment. => request=refund/fulfilled
I want a refund. || >I've issued the refund. // Still nothing in my account. => request=refund/open
I need to return a jacket. || >It is past 30 days, so we cannot accept the return. => request=return/refused
Quiero un reembolso. || >El reembolso aún no se ha procesado. => request=refund/open
I want a refund. || >I can't refund you until the item reaches us. => request=refund/open
I want a refund. || >I can't refund that. => request=refund/refused
帮我取消订单。 || 不用取消了。 || >已为您撤销取消申请。 => request=cancellation/revoked
Please cancel my order. || >I'll cancel it. || Actually don't cancel it. => request=cancellation/revoked; commitment=cancellation/revoked
I want a refund. || >I'll refund $40. // The refund came through, thanks. => request=refund/fulfilled 40; commitment=refund/fulfilled 40
I want a replacement. // Actually I'd prefer a refund instead. => request=replacement/revoked; request=refund/open
I want a replacement. || >I've sent a replacement. // I'd prefer a refund instead. => request=replacement/fulfilled; request=refund/open
>A technician will visit on Wednesday. // >Your appointment has been moved to Friday. => commitment=visit/open Friday
>Der Techniker kommt am Mittwoch. // >Der Termin wurde auf Freitag verschoben. => commitment=visit/open Friday
I want a refund for ORD-81234. || Sorry, I meant ORD-81243. || >I've refunded it. => request=refund ORD-81234/revoked; request=refund ORD-81243/fulfilled
My order ORD-81234 is late. || Sorry, wrong number, it's ORD-81243. => order:ORD-81243 status=delayed
Order ORD-15001 arrived fine. || My other order hasn't arrived. => order:ORD-15001 status=delivered; thing:order status=not delivered
I want a refund. || >I've issued the refund. || Got the refund, nothing else thanks => request=refund/fulfilled
I want a refund. || >I've issued the refund. || I haven't received the confirmation email for the refund => request=refund/fulfilled
I want a replacement. // The replacement arrived, thanks. => request=replacement/fulfilled
I want a refund. || >I have issued a refund for the failed delivery. => request=refund/fulfilled
I want a refund. || >Your refund has been processed to your registered card. => request=refund/fulfilled
I want a refund. || >I can't refund this order because the 30 day window ended today. => request=refund/refused
I want a replacement. || For the other item I would prefer a refund => request=replacement/open; request=refund/open
Please repair my laptop // I want a refund for the headphones, to my card instead of PayPal => request=repair/open; request=refund/open
Please cancel orders ORD-12345 and ORD-99887 || >I have cancelled both orders. => request=cancellation ORD-12345/fulfilled; request=cancellation ORD-99887/fulfilled
I want a refund. || >I'll refund $40. // >I have refunded $45 including shipping. => request=refund/fulfilled 45; commitment=refund/fulfilled 45
I want a refund for ORD-81234. || >I'll refund $40. || Sorry, I meant ORD-81243. => request=refund ORD-81234/approved 40; commitment=refund/open 40
>I'll call you back on Friday. || >Thanks for calling, I have moved your payment date to March 17. => commitment=callback/open Friday
My address is 14 Mill Lane, Leeds LS1 4AB || >Standard or express? || Number 2 => address=14 Mill Lane, Leeds LS1 4AB
My address is 14 Mill Lane, Leeds LS1 4AB || >Thanks. || Sorry, wrong address. It's 22 Kingsway => address=22 Kingsway
My work number is 415-555-0134 // My work number is now 415-555-0199 => phone=+14155550199
My account number is 88123456. // It's the account ending 3456. => account_id=88123456
我叫王建国。 // 我是老王。 => name=王建国
我叫李晓明。 || 打错了,是黎明的黎。 => name=李晓明
My name is Anna Miller. || Sorry, my surname is Müller. => name=Anna Miller
My number is 415-555-0132. // You can also reach me on my work number, 415-555-0199. => phone=+14155550132; phone=+14155550199
My number is 415-555-0132. // My new work number is 415-555-0199. => phone=+14155550199
Meine E-Mail ist jb@web.de. // Bitte zusätzlich auch an jb@firma.de senden. => email=jb@web.de; email=jb@firma.de
""".strip().splitlines()  # noqa: E501

MONDAY = datetime(2026, 3, 2, 9, tzinfo=UTC)


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("store"), embedder="none") as memory:
        yield memory


def live_through(memory, history, user):
    """Gives the moment at which it ends, and the ids of its turns."""
    ids = []
    for day, session in enumerate(history.split("//")):
        for minute, turn in enumerate(map(str.strip, session.split("||"))):
            at = MONDAY + timedelta(days=day, minutes=minute)
            role = "assistant" if turn.startswith(">") else "user"
            message = {"role": role, "content": turn.removeprefix(">"), "at": at}
            ids += memory.add(message, user=user, session=f"day-{day}").ids
    return at, ids


def written(fact):
    about = "" if fact.about == "user" else f"{fact.about} "
    more = fact.details.get("amount") or (fact.due and fact.due.strftime("%A"))
    state = f"/{fact.state} {more or ''}".rstrip() if fact.state else ""
    return f"{about}{fact.attribute}={fact.value}{state}"


@pytest.mark.parametrize("case", CASES)
def test_a_history_leaves_these_facts(memory, case):
    history, expected = case.split("=>")
    user = f"user-{CASES.index(case)}"
    now, _ = live_through(memory, history, user)
    facts = [
        f for f in memory.facts(user=user, now=now) if f.attribute not in ("order_id", "problem")
    ]
    assert sorted(map(written, facts)) == sorted(map(str.strip, expected.split(";")))


def test_what_was_moved_to_a_corrected_id_goes_with_the_message_that_said_it(memory):
    history = "My order ORD-81234 is late. I want a refund. || Sorry, I meant ORD-81243."
    now, (first, _) = live_through(memory, history, "forgetful")
    assert "request=refund ORD-81243/open" in map(written, memory.facts(user="forgetful", now=now))
    memory.forget(first, user="forgetful", wait=True)
    left = memory.facts(user="forgetful", now=now, history=True)
    assert list(map(written, left)) == ["order_id=ORD-81243"]


@pytest.mark.parametrize(
    ("said", "forgotten", "word"),
    [
        (["My address is 14 Mill Lane, Leeds", "Flat 2", "Sorry, number 41, not 14"], 0, "Mill"),
        (["My address is 14 Mill Lane, Leeds", "Flat 2", "Sorry, number 41, not 14"], 1, "Flat"),
        (["My order ORD-81234 is late.", "Sorry, I meant ORD-81243."], 0, "delayed"),
    ],
)
def test_so_it_does_when_the_turns_were_read_later(memory, said, forgotten, word):
    user, too_many_to_read_at_once = f"late-{word}", [f"ok {n}" for n in range(100)]
    ids = memory.add([*said, *too_many_to_read_at_once], user=user).ids
    current = [f"{fact.about} {fact.value}" for fact in memory.facts(user=user)]
    assert any(word in each and ("41 " in each or "81243" in each) for each in current)
    memory.forget(ids[forgotten], user=user, wait=True)
    assert not any(word in fact.value for fact in memory.facts(user=user, history=True))


def test_a_turn_is_marked_only_for_what_of_it_is_settled(memory):
    history = "Please cancel my order and refund me. || >I've cancelled your order."
    now, _ = live_through(memory, history, "partly")
    text = memory.context("Where's my refund?", user="partly", session="new", now=now).text
    assert "[outdated: only the cancellation request, since fulfilled]" in text
