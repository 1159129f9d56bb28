"""A retraction finds what it was about, also where newer rules read the message differently."""

import pytest

from afterlog.projections.facts import timeline
from afterlog.projections.rows import Statement

ORIGIN = dict.fromkeys(("subject_hash", "key_id", "tenant", "subject", "session", "actor"), "x")
TIMES = dict.fromkeys(("offset", "recorded_us", "at_us", "utc_offset", "valid_from_us"), 0)


def statement(seq, attribute, value, span, **fields):
    start, end = span
    said = {"about": "user", "attribute": attribute, "value": value, "kind": "preference"}
    place = {"seq": seq, "n": 0, "id": f"s{seq}", "span_start": start, "span_end": end}
    return Statement(**ORIGIN, **TIMES, **said, **place, many=True, **fields)


def retracted(*readings):
    said = [statement(n, *each, source="user", message_id="m1") for n, each in enumerate(readings)]
    retraction = statement(9, "likes", "green olives", (7, 19), verdict="retraction", covers="m1")
    return [f.latest.value for f in timeline([*said, retraction]) if f.status(0) == "retracted"]


@pytest.mark.parametrize(
    "reading",
    [
        ("likes", "Green Olives", (0, 30)),
        ("favourite_food", "green olives", (7, 19)),
        ("likes", "olives", (13, 19)),
        ("likes", "Gordal", (7, 19)),
    ],
)
def test_it_covers_a_new_reading_of_the_same_words(reading):
    assert retracted(reading, ("likes", "capers", (24, 30))) == [reading[1]]


def test_it_spares_another_value_read_from_the_same_words():
    assert retracted(("likes", "green olives", (7, 19)), ("likes", "olives", (7, 19))) == [
        "green olives"
    ]
