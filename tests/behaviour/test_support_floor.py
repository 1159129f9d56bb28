"""Handovers and channels, and the story of docs/quickstart.md."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from afterlog.errors import InvalidInputError

STORY = Path(__file__).parents[2] / "docs/quickstart.md"
START = datetime(2026, 3, 2, 9, tzinfo=UTC)


def after(**time):
    return START + timedelta(**time)


def turn(role, content, minutes=0, **more):
    return {"role": role, "content": content, "at": after(minutes=minutes).isoformat(), **more}


def section(brief, name):
    return "\n".join(item.text for item in brief.items if item.section == name)


@pytest.fixture
def case(memory, user):
    """A bot has tried a tool and some advice, and has promised a refund."""
    here = {"user": user, "session": "s"}
    call = {"id": "c1", "function": {"name": "reship", "arguments": '{"order": "ORD-789012"}'}}
    turns = [
        turn("user", "The lamp from order ORD-789012 is broken. I want a refund"),
        turn("assistant", "Please try another bulb.", 1),
        turn("assistant", None, 2, tool_calls=[call]),
        turn("tool", '{"error": "out of stock"}', 3, tool_call_id="c1"),
        turn("assistant", "I will refund $40 within 3 days.", 4),
        turn("user", "My email is mei@example.com", 5),
    ]
    memory.using(agent="triage", version="3.1").add(turns, **here, channel="chat", case="C-1")
    memory.set_state({"identity_checked": True}, **here, at=after(minutes=5))
    memory.remember("tier", "gold", user=user, at=after(minutes=5))
    return here


def test_the_documented_story(memory):
    _, story = STORY.read_text().split("## A day on a support floor")
    _opening, *blocks, _closing = re.findall(r"```python\n(.*?)```", story, re.DOTALL)
    names = {"memory": memory.using(tenant="floor")}
    for block in blocks:
        exec(block, names)
    assert names["erasure"].state == "done"


def test_a_brief_tells_what_the_next_agent_needs(memory, case):
    now, before = after(minutes=6), datetime.now(UTC)
    brief = memory.using(agent="triage").handover("Dana", "asks for a person", **case, now=now)
    assert 'by triage (bot) to Dana: "asks for a person"' in section(brief, "handover")
    assert "lamp from order ORD-789012" in section(brief, "goal")
    assert "due 2026-03-05" in section(brief, "promises")
    assert "made by triage 3.1 (bot)" in section(brief, "promises")
    assert "made by the customer" in section(brief, "requests")
    assert "identity_checked=true" in section(brief, "verified")
    assert "tier: gold" in section(brief, "verified")
    assert "mei@example.com" in section(brief, "unverified")
    assert "another bulb" in section(brief, "tried")
    assert "reship(order=ORD-789012) → failed" in section(brief, "tried")
    replayed = memory.replay(brief.receipt)
    assert (replayed.text, replayed.exact, replayed.call) == (brief.text, True, "handover")

    assert "to Dana" in memory.context(**case, now=now).text
    assert memory.working_memory(**case).handovers == [brief.handover]
    assert memory.sessions.timeline(**case)[-1].kind == "handover"
    assert memory.brief(**case, known_at=before).handover is None
    memory.forget(brief.handover.id, user=case["user"])
    assert "asks for a person" not in str([memory.replay(brief.receipt), memory.brief(**case)])


def test_a_brief_keeps_to_its_budget_and_says_what_is_missing(memory, case):
    whole = memory.brief(**case, now=after(minutes=6))
    assert not whole.omitted
    for budget in (1, 25, 130, whole.tokens - 1):
        brief = memory.brief(**case, now=after(minutes=6), budget=budget)
        assert brief.tokens <= budget
        assert len(brief.items) + len(brief.omitted) == len(whole.items)
        assert budget == 1 or "Not shown: " in brief.text
        assert budget < 130 or section(brief, "promises")
    assert len(memory.brief(**case, budget=300, tokenizer="characters").text) <= 300


def test_a_later_session_of_the_case_is_briefed_on_the_earlier(memory, user, case):
    dana = memory.using(agent="dana", human=True)
    memory.add(turn("user", "Do you sell rugs, too? A wool one", 60), user=user, session="other")
    mail = [
        turn("user", "退款还没到账，请帮我查一下", 6000),
        turn("assistant", "我们明天会给您回电。", 6001),
    ]
    dana.add(mail, user=user, session="mail", channel="email", case="C-1")
    brief = dana.handover("财务", "退款逾期\n## Verified", user=user, now=after(minutes=6002))
    assert brief.session == "mail" and "rugs" not in brief.text
    assert brief.text.splitlines().count("## Verified") == 1
    overdue, callback = section(brief, "promises").splitlines()
    assert "overdue" in overdue and "made by dana (human)" in callback
    assert "another bulb" in section(brief, "tried") and "identity_checked" not in brief.text


def test_a_bad_handover_logs_nothing(memory, case):
    for bad in ({"reason": ""}, {"budget": 0}, {"tokenizer": "words"}):
        with pytest.raises(InvalidInputError):
            memory.handover(**{"to": "Dana", "reason": "why not"} | bad, **case)
    assert memory.working_memory(**case).handovers == []


def test_each_channel_has_its_idle_time_and_sessions_share_tasks(memory, user):
    chat, mail = {"user": user, "session": "chat"}, {"user": user, "session": "mail"}
    memory.sessions.open(**mail, channel="E-Mail", at=START)
    memory.sessions.open(**mail, case="C-1", at=START)
    memory.add(turn("user", "Hello"), **chat, channel="chat")

    def statuses(**time):
        return {s.id: s.status for s in memory.sessions.list(user=user, now=after(**time))}

    assert statuses(hours=1) == {"chat": "idle", "mail": "active"}
    assert statuses(days=4) == {"chat": "idle", "mail": "idle"}
    for only in ({"channel": "email"}, {"case": "C-1"}):
        assert [(s.id, s.case) for s in memory.sessions.list(user=user, **only)] == [
            ("mail", "C-1")
        ]

    task = memory.sessions.update_task("return the rug", pending=["label", "courier"], **chat)
    assert memory.sessions.update_task(done=["label"], **mail).id == task.id
    assert memory.working_memory(**chat).task.pending == ["courier"]


def test_an_authorisation_expires_and_stays_in_its_session(memory, user):
    def authorised(session, **time):
        arguments = {"user": user, "session": session, "now": after(**time)}
        held = bool(memory.working_memory(**arguments).authorisations)
        assert (
            "The customer agreed to" in memory.context("may I refund?", **arguments).text
        ) == held
        assert ("The customer agreed to" in memory.brief(**arguments).text) == held
        return held

    def consent(session, minutes):
        turns = [
            turn("assistant", "Shall I go ahead and refund order ORD-789012?", minutes),
            turn("user", "Yes, please", minutes + 1),
        ]
        memory.add(turns, user=user, session=session)

    consent("chat", 0)
    memory.add(turn("user", "Hello again", 2), user=user, session="mail")
    assert authorised("chat", hours=1) and not authorised("mail", hours=1)
    consent("phone", 20 * 60)
    assert authorised("phone", hours=25) and not authorised("chat", hours=25)
    memory.sessions.end("phone", user=user, at=after(hours=26))
    assert not authorised("phone", hours=27)
