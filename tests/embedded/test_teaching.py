"""Teaching from conversations: what it changes, what it leaves alone, and what erases it."""

import gc
import json

import pytest

from afterlog import Memory
from afterlog.errors import ConfigurationError, ConflictError, InvalidInputError, NotFoundError
from afterlog.projections.reader.examples import ExampleMatcher
from afterlog.services.cli.main import run
from afterlog.services.views import reader_backlog
from tests.markers import files_holding

PLANS = {
    "ann": ("I'm on the Flex 20 plan", "Flex 20"),
    "bob": ("My plan is Unlimited Plus", "Unlimited Plus"),
    "cat": ("We are on the Family Share plan since May", "Family Share"),
}
LIKE = "I'm on the Mega Data 50 plan"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("store")


@pytest.fixture(scope="module")
def opened(folder):
    """The one store that is open, which a test may open anew."""
    stores = [Memory(folder, embedder="none")]
    yield stores
    stores.pop().close()


@pytest.fixture
def memory(opened, request):
    return opened[0].using(tenant=request.node.name)


def say(memory, user, text, session="s"):
    return memory.add(text, user=user, session=session).ids[0]


def teach_plans(memory):
    return [
        memory.teaching.add(say(memory, user, text), words, "plan", user=user)
        for user, (text, words) in PLANS.items()
    ]


def values(memory, user, attribute="plan", **options):
    return [fact.value for fact in memory.facts(user=user, attribute=attribute, **options)]


def everyones(memory, attribute="plan"):
    memory.sync()
    return {
        fact.customer[5:]: fact.value for fact in memory.tenant.facts(attribute=attribute).items
    }


def previewed(memory):
    pages = [memory.teaching.preview()]
    while pages[-1].cursor:
        pages.append(memory.teaching.preview(cursor=pages[-1].cursor))
    assert [page.progress for page in pages] == sorted(page.progress for page in pages)
    changes = [each for page in pages for each in page.changes]
    return sorted((c.subject[5:], c.change, c.after or c.before) for c in changes)


def test_a_preview_says_what_applying_does_and_a_roll_back_undoes_it(memory):
    other = memory.using(tenant="another")
    for each in (memory, other):
        say(each, "past", LIKE)
    say(memory, "wife", "My wife is on the Flex 20 plan")
    teach_plans(memory)
    before = memory.context("Which plan?", user="past")
    expected = {user: words for user, (_, words) in PLANS.items()} | {"past": "Mega Data 50"}
    assert previewed(memory) == [(user, "added", value) for user, value in sorted(expected.items())]
    assert everyones(memory) == {}

    applied = memory.teaching.apply(draft=memory.teaching.preview().draft)
    assert (applied.version, applied.draft, applied.roll_back_to) == (1, None, 0)
    assert everyones(memory) == expected
    assert memory.teaching.show().progress == 1
    for each in (memory, other):
        say(each, "new", "I am on the Go Lite plan")
    (evidence,) = memory.facts(user="new", attribute="plan")[0].evidence
    assert (evidence.quote, evidence.rule) == ("Go Lite", "teaching.like")
    assert everyones(other) == {}
    assert values(memory, "past", known_at=applied.changed_at) == []
    assert memory.replay(before.receipt).text == before.text

    with pytest.raises(ConflictError, match="nothing to roll back"):
        other.teaching.roll_back()
    rolled_back = memory.teaching.roll_back(to=0)
    assert memory.teaching.roll_back(to=0).changed_at == rolled_back.changed_at
    assert {example.status for example in rolled_back.examples} == {"new"}
    assert everyones(memory) == {}
    assert values(memory, "past", known_at=rolled_back.changed_at) == ["Mega Data 50"]
    assert memory.teaching.apply().version == 2
    assert values(memory, "new") == ["Go Lite"]


def test_a_large_tenant_is_previewed_in_pages_and_swept_in_steps(memory, monkeypatch):
    monkeypatch.setattr("afterlog.services.features.teaching._MESSAGES_A_PAGE", 2)
    monkeypatch.setattr(reader_backlog, "_SUBJECTS_AT_ONCE", 2)
    (first, *_), _ = teach_plans(memory), [say(memory, f"c{n}", LIKE) for n in range(2)]
    page = memory.teaching.preview()
    assert len(page.changes) == 2 and 0 < page.progress < 1
    assert len(previewed(memory)) == 5
    memory.teaching.apply()
    assert len(everyones(memory)) == 5

    removed = memory.teaching.remove(first.id, user="ann")
    assert [example.status for example in removed.examples] == ["applied", "applied", "removed"]
    with pytest.raises(ConflictError, match="have changed"):
        memory.teaching.preview(cursor=page.cursor)
    with pytest.raises(ConflictError, match="have changed"):
        memory.teaching.apply(draft=page.draft)


def test_built_in_attributes_are_taught_and_untaught(memory):
    misread = "I live in Denial"
    marked = say(memory, "ann", misread)
    for user, text in {"bob": f"Hello. {misread}.", "cat": "I live in Porto"}.items():
        say(memory, user, text)
    mail = say(memory, "dan", "<p>Hello,</p><p>😀 Zorbic gum &amp; me do not get on.</p>")
    assert values(memory, "ann", "home") == ["Denial"]
    assert values(memory, "dan", "allergy") == []
    memory.teaching.add(marked, "Denial", "home", user="ann", wrong=True)
    example = memory.teaching.add(mail, "zorbic gum", "allergy", user="dan")
    say(memory, "fay", "Zorbic gum and me do not get on")
    say(memory, "gus", "I drive a Skoda Octavia")
    assert example.quotation.after == " & me do not get on."
    memory.teaching.apply()
    say(memory, "eve", misread)
    assert everyones(memory, "home") == {"cat": "Porto"}
    assert everyones(memory, "allergy").keys() == {"dan", "fay"}
    (allergy,) = memory.facts(user="dan", attribute="allergy")
    assert (allergy.value, allergy.kind, allergy.status) == ("Zorbic gum", "constraint", "active")
    memory.teaching.roll_back()
    assert everyones(memory, "home").keys() == {"ann", "bob", "cat", "eve"}


def test_a_likeness_never_drops_a_constraint_or_what_a_person_confirmed(memory):
    ids = {user: say(memory, user, "I'm allergic to peanuts") for user in ("ann", "bob", "cat")}
    memory.confirm(memory.facts(user="cat")[0].id, user="cat")
    memory.teaching.add(ids["ann"], "peanuts", "allergy", user="ann", wrong=True)
    memory.teaching.apply()
    statuses = [[fact.status for fact in memory.facts(user=user, history=True)] for user in ids]
    assert statuses == [[], ["pending"], ["active"]]

    memory.teaching.add(ids["ann"], "peanuts", "allergy", user="ann")
    assert previewed(memory) == [("ann", "added", "peanuts"), ("bob", "changed", "peanuts")]


def test_verdicts_survive(memory):
    teach_plans(memory)
    say(memory, "yes", LIKE), say(memory, "no", LIKE)
    message = say(memory, "dan", "I live in Orange")
    memory.retract(memory.facts(user="dan")[0].id, user="dan")
    memory.teaching.add(message, "Orange", "carrier", user="dan")
    memory.teaching.apply()
    assert values(memory, "dan", "carrier") == ["Orange"]
    memory.confirm(memory.facts(user="yes", attribute="plan")[0].id, user="yes")
    memory.retract(memory.facts(user="no", attribute="plan")[0].id, user="no")
    memory.teaching.roll_back()
    assert everyones(memory) == {"yes": "Mega Data 50"}
    assert values(memory, "dan", "home") == []
    memory.teaching.apply()
    assert everyones(memory).keys() == {*PLANS, "yes"}


def test_a_confirmation_survives_a_reader_that_has_yet_to_see_it(memory, monkeypatch):
    """The background job reads from ClickHouse, which may lack the last few seconds."""
    teach_plans(memory)
    message = say(memory, "yes", LIKE)
    memory.teaching.apply()
    memory.confirm(memory.facts(user="yes", attribute="plan")[0].id, user="yes")
    read_turns = reader_backlog.read_turns

    def behind(runtime, rulebook, rows, *arguments, **options):
        earlier = [each for each in rows.statements if each.verdict != "confirmation"]
        rows = rows._replace(statements=earlier)
        return read_turns(runtime, rulebook, rows, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(reader_backlog, "read_turns", behind)
        memory.teaching.roll_back()
        assert everyones(memory) == {"yes": "Mega Data 50"}
    memory.teaching.apply()
    assert values(memory, "yes") == ["Mega Data 50"]
    memory.teaching.add(message, "Mega Data 50", "plan", user="yes", wrong=True)
    memory.teaching.apply()
    assert values(memory, "yes") == []


@pytest.mark.parametrize("what", ["subject", "message", "fact", "visitor"])
def test_an_example_goes_with_its_source(memory, what):
    def matchers():
        gc.collect()
        return sum(isinstance(each, ExampleMatcher) for each in gc.get_objects())

    message = say(memory, "guest" if what == "visitor" else "ann", PLANS["ann"][0])
    if what == "visitor":
        memory.link("guest", user="ann")
    memory.teaching.add(message, "Flex 20", "plan", user="ann")
    memory.teaching.apply()
    say(memory, "before", PLANS["ann"][0])
    assert everyones(memory) == {"ann": "Flex 20", "before": "Flex 20"}
    held = matchers()
    if what == "subject":
        assert "example-added" in json.dumps(memory.audit.export(user="ann"))
        memory.erase(user="ann")
    else:
        fact = memory.facts(user="ann", attribute="plan")[0]
        memory.forget(fact.id if what == "fact" else message, user="ann")
    assert matchers() == held - 1
    say(memory, "after", PLANS["ann"][0])
    assert memory.teaching.show().examples == []
    assert [values(memory, user) for user in ("ann", "before", "after")] == [[], ["Flex 20"], []]
    assert "example-added" not in json.dumps(memory.audit.export(user="ann"))


def test_a_reading_that_comes_late_from_earlier_teaching_is_read_over(memory, monkeypatch):
    """As from a worker that was still reading when the roll-back came."""
    teach_plans(memory)
    read_turns, stale = reader_backlog.read_turns, []

    async def remembered(runtime, *arguments, **options):
        events = await read_turns(runtime, *arguments, **options)
        stale.extend((runtime, each) for each in events)
        return events

    with monkeypatch.context() as patch:
        patch.setattr(reader_backlog, "read_turns", remembered)
        memory.teaching.apply()
        assert len(everyones(memory)) == 3
    memory.teaching.roll_back()
    assert everyones(memory) == {}
    again = [(e.model_copy(update={"id": f"{e.id}-late"}), key) for _, (e, key) in stale]
    memory._connection.run(stale[0][0].journal.append_under(again))
    assert everyones(memory) == {}


@pytest.mark.parametrize(
    ("message", "words", "options", "error", "cause"),
    [
        ("I am on Flex 20", "Flex 30", {}, InvalidInputError, "does not hold those words"),
        ("I am on Flex 20 ...", "...", {}, InvalidInputError, "a letter or a digit"),
        ("Yes\n> I am on Flex 20", "Flex 20", {}, InvalidInputError, "quoted mail"),
        ({"role": "assistant", "content": "Flex 20"}, "Flex 20", {}, InvalidInputError, "agent's"),
        ("Flex 20", "Flex 20", {"attribute": "name", "many": True}, ConflictError, "known already"),
        ("Flex 20", "Flex 20", {"user": "bob"}, NotFoundError, "no message"),
    ],
)
def test_what_cannot_be_taught_is_refused_with_its_cause(
    opened, message, words, options, error, cause
):
    memory = opened[0].using(tenant="refusals")
    with pytest.raises(error, match=cause):
        given = {"attribute": "plan", "user": "ann"} | options
        memory.teaching.add(say(memory, "ann", message), words, **given)
    assert memory.teaching.show().examples == []


def test_teaching_outlasts_generations_a_restore_and_the_model(opened, tmp_path, capsys):
    def facts(memory):
        return [memory.facts(user=user, history=True) for user in (*PLANS, "past", "new")]

    opened.pop().close()
    store, copy, backup = tmp_path / "store", tmp_path / "copy", tmp_path / "backup"
    try:
        with Memory(store, embedder="none") as memory:
            say(memory, "past", LIKE)
            teach_plans(memory)
            memory.reprocess({"entities": {"voucher": {"pattern": r"V\d{4}"}}})
            memory.teaching.apply()
            say(memory, "new", LIKE)
            taught = everyones(memory)
            assert len(taught) == 5
            memory.generations.roll_back()
            assert everyones(memory) == taught
            memory.reprocess({"categories": {"coffee": ["latte"]}})
            memory.teaching.roll_back()
            memory.generations.roll_back()
            assert everyones(memory) == {}
            memory.teaching.apply()
            assert everyones(memory) == taught
            live = facts(memory)
        assert files_holding([b"teaching-applied"], store) == [store / "log.sqlite"]
        assert store / "log.sqlite" not in files_holding([b"flex 20", b'"plan"'], store)

        with Memory(store, embedder="none", reader="none") as memory:
            memory.rebuild()
            assert facts(memory) == live
            with pytest.raises(ConfigurationError, match="needs the learned reader"):
                memory.teaching.roll_back()
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("AFTERLOG_EMBEDDER", "none")
            patch.setenv("AFTERLOG_MASTER_KEY_FILE", str(store / "master.key"))
            assert run(["--data", str(store), "export", str(backup)]) == 0
            assert run(["--data", str(copy), "restore", str(backup), "--no-ledger"]) == 0
            assert run(["--data", str(copy), "teaching", "show"]) == 0
            assert "I'm on the [Flex 20] plan" in capsys.readouterr().out
            with Memory(copy) as memory:
                say(memory, "later", LIKE)
                assert everyones(memory) == taught | {"later": "Mega Data 50"}
    finally:
        opened.append(Memory(tmp_path / "next", embedder="none"))
