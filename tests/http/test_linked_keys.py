"""What keys may do with links, and links and erasures that are cut short."""

import pytest

from afterlog.api.erasure import Erase, Share
from afterlog.errors import AfterlogError, ForbiddenError, NotFoundError, UnavailableError
from afterlog.services.core.dispatch import Caller
from afterlog.services.views.cache import Views
from afterlog.services.views.link_groups import LinkGroups
from afterlog.streams.control.events import ErasureRequested
from afterlog.streams.events.facts import FactAsserted
from afterlog.streams.events.links import LinkMade
from tests.markers import MARKER, files_holding

OPERATOR = "o" * 32


@pytest.fixture(scope="module")
def server(start_server):
    with start_server(operator_key=OPERATOR) as server:
        yield server


@pytest.fixture(scope="module")
def operator(server):
    with server.memory(OPERATOR) as memory:
        yield memory


def bound(server, operator, user):
    return server.memory(operator.admin.create_key("agent", user=user).secret)


def said(memory, user, **arguments):
    return [message.content for message in memory.history(user=user, **arguments)]


def test_a_bound_key_neither_links_nor_reads_up_a_link(server, operator):
    operator.add("the visitor's", user="v1", session="s")
    operator.add("the customer's", user="mei", session="s")
    with bound(server, operator, "v1") as visitor, bound(server, operator, "mei") as mei:
        for key in (visitor, mei):
            with pytest.raises(ForbiddenError):
                key.link("v1", user="mei")
        operator.link("v1", user="mei")
        for key in (visitor, mei):
            with pytest.raises(ForbiddenError):
                key.unlink("v1", user="mei")
        assert said(mei, "mei") == ["the visitor's", "the customer's"]
        assert said(visitor, "v1") == ["the visitor's"] and visitor.links(user="v1") == []
        assert "customer's" not in visitor.brief(user="v1").text
        with pytest.raises(ForbiddenError):
            visitor.replay(mei.history(user="mei").receipt)
        visitor.erase_session("s", user="v1")
        assert said(mei, "mei") == ["the customer's"]


def test_after_an_unlink_only_an_auditor_reaches_the_wrong_person(server, operator):
    operator.add("somebody else's", user="v2")
    operator.add("Li's own", user="li")
    operator.link("v2", user="li")
    auditor = server.memory(operator.admin.create_key("auditor").secret)
    with bound(server, operator, "li") as li, auditor:
        served = li.history(user="li")
        then = li.replay(served.receipt).served_at
        assert said(li, "li", known_at=then) == ["somebody else's", "Li's own"]
        operator.unlink("v2", user="li")

        assert said(li, "li", known_at=then) == ["Li's own"]
        assert li.replay(served.receipt).text == "[redacted]\nLi's own"
        assert said(auditor, "li", known_at=then) == ["somebody else's", "Li's own"]
        assert auditor.replay(served.receipt).exact
        reached = auditor.audit.receipts(user="v2", served=served[0].id).items
        assert served.receipt in [each.receipt for each in reached]


def test_a_link_that_is_cut_short_has_no_effect_and_blocks_nothing(server, operator, monkeypatch):
    journal = server.service.runtime.journal
    append = journal.append

    async def failing(events, *rest):
        if any(isinstance(event, LinkMade) for event in events):
            raise RuntimeError("the process died")
        return await append(events, *rest)

    for name in "ab":
        operator.add(name, user=name)
    with monkeypatch.context() as patch, pytest.raises(AfterlogError):
        patch.setattr(journal, "append", failing)
        operator.link("a", user="b")
    assert said(operator, "b") == ["b"]
    operator.link("b", user="a")
    assert (said(operator, "a"), said(operator, "b")) == (["a", "b"], ["b"])


@pytest.mark.parametrize("logged", [1, 2, 3])
def test_an_erasure_that_is_cut_short_loses_no_visitor(server, operator, monkeypatch, logged):
    control = server.service.runtime.control
    append, requests = control.append_for, []

    async def failing(events):
        await append(events := list(events))
        if isinstance(events[0][1], ErasureRequested):
            requests.extend(events)
            if len(requests) == logged:
                raise UnavailableError("the process died")

    chain = [f"{MARKER}-{logged}-{n}" for n in range(3)]
    for name in chain:
        operator.add(f"I am {name}", user=name, session="s")
    operator.link(chain[0], user=chain[1])
    operator.link(chain[1], user=chain[2])
    assert MARKER in operator.context(user=chain[2], session="s").text
    monkeypatch.setattr(control, "append_for", failing)
    assert server.post("/v1/erase", {"user": chain[2]}, OPERATOR).status_code == 503

    assert operator.erase(user=chain[2], wait=True).state == "done"
    for name in chain:
        assert {job.state for job in operator.privacy.erasures(user=name).items} == {"done"}
        assert said(operator, name, record=False) == []
    assert files_holding([MARKER.encode()], server.folder) == []


def test_what_is_withheld_from_a_key_is_withheld_of_both_halves(server, operator):
    operator.admin.create_tenant("clinic")
    clinic = operator.using(tenant="clinic")
    clinic.sensitive.withhold("contact")
    for user, text in (("mei", "Hello there"), ("v3", "My email is mei@example.com, I am stuck")):
        clinic.add({"id": "1", "role": "user", "content": text}, user=user, session="s")
    clinic.link("v3", user="mei")
    with server.memory(clinic.admin.create_key("agent").secret) as agent:
        brief = agent.handover("Dana", "write to mei@example.com", user="mei")
        for served in (brief, agent.context(user="mei", session="s")):
            assert "I am stuck" in served.text and "mei@example" not in served.model_dump_json()
            assert clinic.replay(served.receipt).text == served.text


def test_a_narrower_link_bars_what_a_wider_one_served(server, operator):
    for session in "ab":
        operator.add(f"said in {session}", user="tablet", session=session)
    operator.link("tablet", user="noor")
    with bound(server, operator, "noor") as noor:
        receipt = noor.history(user="noor").receipt
        operator.unlink("tablet", user="noor")
        operator.link("tablet", user="noor", session="b")
        assert noor.replay(receipt).text == "[redacted]\nsaid in b"


def test_reads_stop_looking_at_visitors_that_are_gone(server, operator):
    for name in ("unlinked", "erased", "kept"):
        operator.add("Hello", user=name)
        operator.link(name, user="omar")
    operator.unlink("unlinked", user="omar")
    operator.erase(user="erased")
    runtime = server.service.runtime
    omar = runtime.journal.secret.subject_hash("default", "user:omar")
    assert len(server.run(LinkGroups(runtime, Views(runtime)).of(omar)).currents) == 2


@pytest.mark.parametrize("unseen", ["the copy", "the trail"])
def test_a_copy_that_races_an_erasure_goes_too(server, operator, monkeypatch, unseen):
    user, to = f"racing {unseen}", f"shared:{unseen}"
    lesson = operator.remember("tip", "pack it twice", kind="lesson", user=user)
    runtime = server.service.runtime

    def meanwhile(writer, kind, call):
        append, calls = writer.append, [call]

        async def racing(*arguments):
            events = arguments[0] if isinstance(arguments[0], list) else arguments
            if calls and any(isinstance(event, kind) for event in events):
                await server.service.call(calls.pop(), Caller("default"))
            return await append(*arguments)

        monkeypatch.setattr(writer, "append", racing)

    if unseen == "the copy":
        meanwhile(runtime.journal, FactAsserted, Erase(user=user))
        with pytest.raises(NotFoundError, match="erased"):
            operator.privacy.share(lesson.id, to=to, user=user)
    else:
        meanwhile(runtime.control, ErasureRequested, Share(user=user, id=lesson.id, to=to))
        operator.erase(user=user, wait=True)
    assert operator.facts(subject=to, history=True) == []


def test_a_reply_that_names_anothers_receipt_gives_a_bound_key_no_way_to_it(server, operator):
    operator.add("I live in Ghent", user="owner")
    receipt = operator.history(user="owner").receipt
    reply = {"id": "r1", "role": "assistant", "content": "Hello", "receipt": receipt}
    with server.memory(operator.admin.create_key("agent", user="other").secret) as bound:
        bound.add(reply, user="other")
        with pytest.raises(ForbiddenError):
            bound.replay(message="r1", user="other")
    assert "Ghent" in operator.replay(message="r1", user="other").text
    assert operator.audit.actions(user="owner").items[1].call == "replay"
