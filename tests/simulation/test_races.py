"""Orders of events that the simulation meets too seldom for a short run."""

from datetime import UTC, datetime

import pytest

from afterlog.streams.control.events import ErasureRequested
from afterlog.streams.control.history import History
from afterlog.streams.events import Actor
from afterlog.streams.events.governance import Erased, mark_of


def request(job, *forgotten, follows=None):
    erased = Erased(
        id=job,
        subject_hash="mei",
        extent="items" if forgotten else "subject",
        key_ids=[],
        marks=[mark_of("mei", item) for item in forgotten],
        session_hashes=[],
    )
    who = {"at": datetime.now(UTC), "actor": Actor(), "tenant": "default", "reason": "request"}
    return ErasureRequested(**who, erased=erased, counts={}, follows=follows)


@pytest.mark.parametrize(("seen", "still"), [("", ["m1", "m2"]), ("x1", ["m2"]), ("x2", [])])
def test_an_erase_frees_only_the_ids_that_were_forgotten_before_it_listed_the_keys(seen, still):
    erasures = History("mei")
    for event in (request("x1", "m1"), request("x2", "m2"), request("x3", follows=seen)):
        erasures.apply(event)
    turns = erasures.turns_of_marks()
    assert [item for item in ("m1", "m2") if erasures.is_forgotten(item)] == still
    assert [item for item in ("m1", "m2") if turns[mark_of("mei", item)] % 2] == still

    erasures.apply(request("x4", follows="x3"))
    assert not erasures.marks
    assert set(erasures.turns_of_marks().values()) == {4}
