import os
import signal
import sys
import time
from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from afterlog import Memory
from afterlog.projections.extraction.model import Reading, Turn
from afterlog.projections.extraction.reader import read_turn
from afterlog.projections.read_ahead import helpers, parcels
from afterlog.projections.read_ahead.helpers import Helpers
from afterlog.projections.read_ahead.parcels import Foreseen, Stretch, read_parcel
from afterlog.projections.read_ahead.sharing import ReadAhead
from afterlog.streams.keys import Scope

AT = datetime(2026, 3, 1, 23, tzinfo=UTC)
CHAT = [
    ("assistant", "May I have your order number?"),
    ("user", "7731902"),
    ("assistant", "我们明天会给您退款 80 元，可以吗？"),
    ("user", "好的。我住在杭州"),
]
TURNS = [Turn(role, text, AT) for role, text in CHAT]
ENOUGH = 10**6


def in_order(reader, turns):
    readings = [Reading({})]
    for turn in turns:
        readings.append(reader(turn, readings[-1].dialogue))
    return readings[1:]


def wait(helper, condition):
    while not (condition() or helper.is_gone):
        time.sleep(0.01)
        helper.collect()


def answer_of(helper, parcel):
    answers = []
    wait(helper, lambda: helper.has_room)
    helper.send(parcel, answers.append)
    wait(helper, lambda: answers)
    return answers


class FaultyHelper:
    """Answers only when its plan says so, and never once that has run out."""

    def __init__(self, plan):
        self._plan, self._held = iter(plan), []

    @property
    def has_room(self):
        return len(self._held) < 2

    def send(self, parcel, take):
        self._held.append((parcel, take))

    def collect(self):
        if self._held and next(self._plan, False):
            parcel, take = self._held.pop(0)
            take(read_parcel(parcel))


@settings(max_examples=25)
@given(st.lists(st.integers(0, 10), max_size=6), st.lists(st.lists(st.booleans()), max_size=2))
def test_the_readings_are_the_same_whenever_helpers_answer(lengths, plans):
    stretches = {Scope("s", str(n)): Stretch({}, (TURNS * k)[n:]) for n, k in enumerate(lengths)}
    ahead = ReadAhead(list(map(FaultyHelper, plans)), stretches)
    for scope, stretch in stretches.items():
        assert in_order(ahead.reader_of(scope), stretch.turns) == in_order(read_turn, stretch.turns)


def test_a_reading_of_another_turn_or_dialogue_is_not_used():
    turn, foreseen = TURNS[1], Reading({"foreseen": True})
    next_day = Turn(turn.role, turn.text, AT.astimezone(timezone(timedelta(hours=8))))
    asked = read_turn(TURNS[0], {}).dialogue
    assert Foreseen(Stretch({}, [turn]), [foreseen])(turn, {}) is foreseen
    for other in [(TURNS[0], {}), (turn, asked), (next_day, {})]:
        assert Foreseen(Stretch({}, [turn]), [foreseen])(*other) == read_turn(*other)


def test_a_turn_that_breaks_the_rules_is_left_for_the_fold_to_meet():
    stretch = Stretch({}, [TURNS[0], Turn("user", None, AT)])
    reader = Foreseen(stretch, *read_parcel([stretch]))
    with pytest.raises(AttributeError):
        in_order(reader, stretch.turns)


def test_a_helper_starts_only_for_much_work_and_is_replaced_if_it_dies():
    pool, parcel = Helpers(1), [Stretch({}, TURNS)]
    assert pool.for_batch(300) == []
    (first,) = pool.for_batch(ENOUGH)
    wait(first, lambda: first.has_room)
    os.kill(first._process.pid, signal.SIGKILL)
    assert answer_of(first, parcel) == []
    (second,) = pool.for_batch(ENOUGH)
    second.send([Stretch({}, TURNS[1:])], lambda _: pytest.fail("its batch is over"))
    pool.tidy()
    assert answer_of(second, parcel) == [read_parcel(parcel)]
    pool.close()
    assert second._process.returncode is not None


@pytest.mark.parametrize(
    ("owner", "name", "value"),
    [(helpers, "RULES_VERSION", 0), (sys, "executable", "/nowhere/python")],
)
def test_helpers_that_cannot_run_are_given_up_with_one_warning(
    monkeypatch, caplog, owner, name, value
):
    monkeypatch.setattr(owner, name, value)
    pool = Helpers(1)
    for helper in pool.for_batch(ENOUGH):
        assert answer_of(helper, [Stretch({}, TURNS)]) == []
    assert pool.for_batch(ENOUGH) == pool.for_batch(ENOUGH) == []
    assert caplog.text.count("rule_processes") == 1


def test_what_helpers_read_is_what_the_fold_alone_would(tmp_path, monkeypatch):
    def read_here(turn, dialogue):
        here.append(turn)
        return read_turn(turn, dialogue)

    monkeypatch.setattr(helpers, "_WORTH_STARTING", 0)
    monkeypatch.setattr(parcels, "read_turn", read_here)
    # Each call ends on a question and repeats a message, and the next one answers it.
    with Memory(tmp_path, embedder="none", rule_processes=1) as memory:
        for call in range(60):
            here, places = [], range(4 * call, 4 * call + 5)
            messages = [
                {"id": f"{s}-{n}", "session": str(s), "role": role, "content": text}
                for n, (role, text) in zip(places, [*CHAT, CHAT[0]], strict=True)
                for s in range(60)
            ]
            memory.add(messages, user="mei")
            if len(here) < 200:
                break
            time.sleep(0.2)
        assert 0 < len(here) < 200, "of 240 new turns, the helper should have read a share"
        assert "7731902" in {fact.value for fact in memory.facts(user="mei")}
    with Memory(tmp_path, embedder="none", rule_processes=0) as memory:
        assert memory.audit.verify().problems == []
