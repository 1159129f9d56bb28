"""What must hold of a bulk correction, whatever was said."""

from dataclasses import replace
from datetime import UTC, datetime

from hypothesis import given
from hypothesis import strategies as st

from afterlog.api.corrections import Selection
from afterlog.projections.facts import present, timeline
from afterlog.projections.facts.corrections import marks
from afterlog.streams.events import Actor
from afterlog.streams.events.facts import CorrectionApplied, CorrectionLifted
from tests.facts.test_timeline_properties import MOMENTS, ORIGIN, histories, logged, quick

COMMON = {"tenant": "x", "subject": "x", "actor": Actor(), "correction": "c"}
AT = datetime(2026, 1, 1, tzinfo=UTC)
PLACE = ORIGIN | {"actor": "{}", "offset": 0, "recorded_us": 99}
APPLIED = marks(
    PLACE | {"seq": 98}, CorrectionApplied(**COMMON, at=AT, selection=Selection(agent="faulty"))
)
LIFTED = marks(PLACE | {"seq": 99}, CorrectionLifted(**COMMON, at=AT))
FAULTY, SOUND = '{"agent": "faulty"}', "{}"


@st.composite
def by_two_agents(draw):
    statements = logged(draw(histories()))
    return [replace(s, actor=draw(st.sampled_from([FAULTY, SOUND]))) for s in statements]


def standing(statements):
    return [
        ([s.id for s in fact.statements], [(fact.status(m), fact.state(m)) for m in MOMENTS])
        for fact in timeline(statements)
        if not fact.retraction
    ]


@quick
@given(by_two_agents())
def test_it_is_as_if_the_agent_had_written_only_what_others_confirmed(statements):
    confirmed = {s.covers for s in statements if (s.verdict, s.actor) == ("confirmation", SOUND)}
    left = [
        s
        for s in statements
        if s.actor == SOUND or s.verdict == "doubt" or (s.id in confirmed and not s.verdict)
    ]

    assert standing([*statements, *APPLIED]) == standing(left)


@quick
@given(by_two_agents())
def test_an_undo_leaves_no_trace_even_if_it_overtakes_its_correction(statements):
    early = [replace(mark, seq=97) for mark in LIFTED]

    for undo in (LIFTED, early):
        assert standing([*statements, *APPLIED, *undo]) == standing(statements)
    assert present([*statements, *APPLIED, *LIFTED], 0) == present(statements, 0)
