"""What must hold of a fact's history, whatever was said and in whichever order it arrived."""

from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from afterlog.projections.facts import present, timeline, word_fact
from afterlog.projections.rows import Head, Rows, Statement
from afterlog.services.views.api_results import describe_fact
from afterlog.services.views.view import View

ORIGIN = dict.fromkeys(("subject_hash", "key_id", "tenant", "subject", "session", "actor"), "x")
MOMENTS = range(0, 260, 13)
quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)

TOPICS = [
    {"attribute": "home", "kind": "profile"},
    {"attribute": "status", "kind": "state", "ttl_us": 40},
    {"attribute": "likes", "kind": "preference", "many": True, "opposes": ["dislikes"]},
    {"attribute": "dislikes", "kind": "preference", "many": True, "opposes": ["likes"]},
    {"attribute": "request", "kind": "request", "many": True},
]


@st.composite
def histories(draw) -> list[Statement]:
    """Each statement has a time of its own: between equal times, the log's order decides."""
    statements: list[Statement] = []
    for n, at in enumerate(
        draw(st.lists(st.integers(1, 20), unique=True, min_size=2, max_size=12))
    ):
        topic = draw(st.sampled_from(TOPICS))
        is_task = topic["kind"] == "request"
        statement = Statement(
            **ORIGIN,
            **topic,
            seq=0,
            offset=0,
            recorded_us=0,
            n=0,
            id=f"s{n}",
            about="user",
            value=draw(st.sampled_from(["refund R1", "refund R2", "refund"])),
            at_us=at * 10,
            utc_offset=0,
            valid_from_us=at * 10,
            source=draw(st.sampled_from(["user", "user", "application", "llm"])),
            confidence=draw(st.sampled_from([0.5, 0.9])),
            correction=draw(st.booleans()),
            ends=not is_task and draw(st.integers(0, 5)) == 0,
            held=draw(st.integers(0, 7)) == 0,
            state=draw(st.sampled_from(["open", "approved", "refused"])) if is_task else "",
        )
        if statements and draw(st.integers(0, 4)) == 0:
            on = draw(st.sampled_from(statements))
            verdict = draw(st.sampled_from(["retraction", "confirmation", "doubt"]))
            times = {"at_us": at * 10, "valid_from_us": at * 10}
            statement = replace(on, id=f"s{n}", verdict=verdict, covers=on.id, **times)
        statements.append(statement)
    return statements


def logged(statements: list[Statement]) -> list[Statement]:
    return [replace(s, seq=seq, recorded_us=seq) for seq, s in enumerate(statements, 1)]


def valid_time_history(statements: list[Statement]) -> list[object]:
    return sorted(
        (
            [s.id for s in fact.statements],
            (fact.valid_from_us, fact.valid_to_us),
            [(fact.status(moment), word_fact(fact, moment).text) for moment in MOMENTS],
        )
        for fact in timeline(logged(statements))
    )


def view_of(statements: list[Statement]) -> View:
    view = View("x")
    view.extend(
        Rows.of([])._replace(statements=statements), Head(len(statements), "", len(statements))
    )
    return view


@quick
@given(st.data(), histories())
def test_the_order_of_arrival_does_not_change_the_valid_time_history(data, statements):
    shuffled = data.draw(st.permutations(statements))

    assert valid_time_history(shuffled) == valid_time_history(statements)


@quick
@given(st.data(), histories())
def test_nothing_recorded_later_changes_what_was_known(data, statements):
    log = logged(statements)
    cut = data.draw(st.integers(1, len(log)))
    then, now = view_of(log[:cut]), view_of(log)
    _ = now.facts  # Resolved first, so that anything cached from the whole log could leak.
    looking_back = now.as_known_at(cut)

    for moment in (50, 150, 250):
        answer = [describe_fact(fact, then, moment) for fact in then.facts]
        assert [describe_fact(fact, looking_back, moment) for fact in looking_back.facts] == answer


@quick
@given(histories())
def test_values_that_exclude_each_other_never_hold_together(statements):
    facts = timeline(logged(statements))

    for moment in MOMENTS:
        active = [fact.latest for fact in facts if fact.status(moment) == "active"]
        assert sum(s.attribute == "home" for s in active) <= 1
        assert sum(s.attribute == "status" for s in active) <= 1
        tastes = [s.value for s in active if s.kind == "preference"]
        assert len(tastes) == len(set(tastes))


@quick
@given(histories())
def test_one_date_far_in_the_future_does_not_age_the_other_facts(statements):
    stray = replace(statements[0], at_us=10**15, valid_from_us=10**15)

    assert present(logged([*statements, stray]), 0) == present(logged(statements), 0)
    assert present(logged([stray]), 0) == stray.at_us
