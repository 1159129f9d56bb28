"""What a key is not allowed reaches it by no call."""

import json
from contextlib import ExitStack
from datetime import UTC, datetime

import pytest
from langgraph.graph import START, MessagesState, StateGraph
from pydantic import BaseModel

from afterlog.api.base import Access, Addressed, Call, Result
from afterlog.api.protocol import route_of
from afterlog.errors import ForbiddenError, InvalidInputError, NotFoundError
from afterlog.integrations.langgraph import AfterlogSaver
from afterlog.services.core.dispatch import Caller
from tests.connections.test_mcp import over_http, use
from tests.http.arguments import valid_body
from tests.http.conftest import OPERATOR

CLASSES = ["contact", "health", "national_id", "pay"]
SECRETS = [
    *("mei.lu@example.com", "555-0132", "5550132", "13812345678", "Elm Street", "Ghentville"),
    *("peanut", "diabet", "metformin", "哮喘", "lactose", "K8823190", "11010119900307447X", "90k"),
]
CALL = {"name": "get_user", "arguments": json.dumps({"email": "mei.lu@example.com"})}
PROFILE = {"order_id": "ORD-789012", "phone": 4155550132, "address": {"city": "Ghentville"}}
TALK = [
    ("user", "Order ORD-789012 is late. My email is mei.lu@example.com"),
    ("assistant", "What is your passport number?"),
    ("user", "K8823190"),
    ("user", "I'm allergic to peanuts. I'm diabetic. I'm intolerant to lactose. I like jazz."),
    ("assistant", "Noted: no peanuts. I'll refund the $40 by Friday and ring (415) 555-0132."),
    ("user", [{"type": "text", "text": "我有哮喘，手机号13812345678，身份证11010119900307447X"}]),
    ("user", "My salary is 90k. Ship it to 42 Elm Street"),
]
DESTRUCTIVE = ("erase", "forget", "privacy.", "retract", "unlink", "admin.revoke")
HERE = {"user": "mei", "session": "s1"}


@pytest.fixture(scope="module")
def server(keyed_server):
    return keyed_server


@pytest.fixture(scope="module")
def operator(server):
    with server.memory(OPERATOR) as memory:
        calls = [{"id": "c1", "type": "function", "function": CALL}]
        memory.add(
            [{"role": role, "content": text} for role, text in TALK[:3]], user="v", session="s0"
        )
        memory.link("v", user="mei")
        memory.add([{"role": role, "content": text} for role, text in TALK[3:]], **HERE)
        memory.add({"role": "assistant", "tool_calls": calls}, **HERE)
        memory.add({"role": "tool", "tool_call_id": "c1", "content": json.dumps(PROFILE)}, **HERE)
        memory.set_state({"callback": "13812345678", "step": 2}, **HERE)
        memory.sessions.update_task(
            goal="Send metformin", pending=["mail mei.lu@example.com"], **HERE
        )
        memory.record("shipped", entities={"order": "ORD-789012", "address": "Ghentville"}, **HERE)
        memory.remember("lesson", "Mail mei.lu@example.com first", kind="lesson", **HERE)
        memory.documents.put({"x": {"note": "ring 13812345678"}}, user="mei")
        receipt = memory.context("Is mei.lu@example.com my email?", **HERE).receipt
        memory.feedback(receipt, "wrong", comment="It missed the peanuts")
        for name in CLASSES[:3]:
            memory.sensitive.withhold(name)
        memory.sensitive.withhold("pay", words=["salary"])
        memory.sync()
        yield memory


@pytest.fixture(scope="module")
def key(server, operator):
    with ExitStack() as stack:

        def key(role="agent", grants=()):
            secret = operator.admin.create_key(role, grants=grants).secret
            return stack.enter_context(server.memory(secret))

        yield key


@pytest.fixture(scope="module")
def agent(key):
    return key()


def secrets_in(text):
    return {secret for secret in SECRETS if secret.lower() in str(text).lower()}


def test_the_rest_is_served_and_the_receipt_says_what_was_not(operator, agent, key):
    context = agent.context("Where is my order?", **HERE)
    assert not secrets_in(context) and not secrets_in(context.messages)
    assert all(kept in context.text for kept in ("ORD-789012", "jazz", "$40", "withheld from you"))
    assert context.withheld == CLASSES and operator.context(**HERE).withheld == []
    result = json.loads(context.messages[-1]["content"])
    assert result["order_id"] == "ORD-789012" and result["phone"] == "[withheld: contact]"
    (likes,) = agent.facts(user="mei", attribute="likes")
    assert "jazz" in likes.evidence[0].quote and "[" not in likes.evidence[0].quote
    assert agent.documents.get(["x"], user="mei")[0].value == {"note": "ring [withheld: contact]"}
    nurse = key(grants=["sensitive:health"]).history(user="mei")
    assert secrets_in(nurse) == {"peanut", "diabet", "lactose", "哮喘"}
    assert nurse.withheld == ["contact", "national_id", "pay"]
    assert not secrets_in(agent.history(user="mei", known_at=datetime.now(UTC)))


@pytest.mark.parametrize("budget", [60, 150, 400, 3000])
def test_the_budget_holds_and_anyone_replays_what_was_served(operator, agent, budget):
    context = agent.context("email and passport", budget=budget, **HERE)
    assert context.tokens <= budget
    for replayer in (agent, operator):
        replayed = replayer.replay(context.receipt)
        assert (replayed.text, replayed.messages) == (context.text, context.messages)
        assert replayed.exact and replayed.withheld == CLASSES


def test_a_fuller_receipt_is_screened_for_a_key_that_sees_less(operator, agent):
    for budget in (300, 3000):
        served = operator.context("Is mei.lu@example.com on the order?", budget=budget, **HERE)
        replayed = agent.replay(served.receipt)
        assert secrets_in(served) and not secrets_in(replayed.model_dump())
        assert not replayed.exact
    assert "ORD-789012" in replayed.text


def test_search_cannot_tell_one_withheld_value_from_another(operator, agent):
    at = "2026-01-01T00:00:00Z"
    for whose, ailment in (("a", "asthma"), ("b", "epilepsy")):
        texts = [f"I have {ailment}. Write to {ailment}@example.com", "My lamp is broken"]
        operator.add(
            [{"id": str(n), "content": t, "role": "user", "at": at} for n, t in enumerate(texts)],
            user=whose,
        )
    for query in ("asthma", "asthma@example.com", "write about asthma and my lamp"):
        a, b = ([(h.text, h.score) for h in agent.search(query, user=u, now=at)] for u in "ab")
        assert a == b
    assert a and agent.context(user="a", required=["asthma"]).warnings


def test_a_value_that_is_learnt_late_is_cut_from_earlier_turns_but_not_from_receipts(
    operator, agent
):
    operator.add("Bring the kumquats", user="late")
    first = agent.history(user="late")
    assert (first[0].content, first.withheld) == ("Bring the kumquats", [])
    operator.remember("allergy", "kumquat", user="late")
    assert agent.history(user="late")[0].content == "Bring the [withheld: health]"
    assert agent.replay(first.receipt).exact


def test_a_visitors_id_is_no_way_round_what_is_known_of_the_customer(operator, agent):
    operator.add("I was put on Zorblaxin", user="guest", session="s1")
    operator.link("guest", user="noor")
    assert "Zorblaxin" in agent.history(user="guest")[0].content
    operator.remember("medication", "Zorblaxin", user="noor")
    served = agent.history(user="guest")
    assert served[0].content == "I was put on [withheld: health]"
    assert agent.replay(served.receipt).exact
    assert "Zorblaxin" not in agent.replay(operator.history(user="guest").receipt).text


def test_the_past_is_no_way_round_a_value_that_was_learnt_later(operator, agent):
    operator.add("Best one for me is 5551234567, thanks", user="kim")
    then = operator.history(user="kim")[0].recorded_at
    operator.remember("phone", "5551234567", user="kim")
    (message,) = agent.history(user="kim", known_at=then)
    assert message.content == "Best one for me is [withheld: contact], thanks"


def test_a_withheld_value_leaves_a_tools_field_missing(operator, agent):
    class Ring(BaseModel):
        callback: str

    assert operator.bind(Ring, **HERE).values == {"callback": "13812345678"}
    assert agent.bind(Ring, **HERE).missing == ["callback"]


def test_a_key_erases_what_it_cannot_see(operator, agent):
    (said,) = operator.add("I'm diabetic", user="gone").ids
    served = agent.history(user="gone")
    agent.forget(said, user="gone")
    assert operator.facts(user="gone") == []
    assert agent.replay(served.receipt).text == "[redacted]"


def test_a_document_of_several_records_stays_json(operator, agent):
    rows = [{"phone": 4155550000 + n, "pad": "x" * 4800} for n in range(150)]
    operator.documents.put({"big": rows}, user="big")
    (served,) = agent.documents.get(["big"], user="big")
    assert served.value == [row | {"phone": "[withheld: contact]"} for row in rows]
    assert agent.replay(agent.documents.get(["big"], user="big").receipt).exact


def test_writing_a_document_back_loses_nothing_that_was_withheld(operator, agent):
    whole = {"step": 1, "to": {"phone": "4155550132"}, "log": ["mail a@example.com"]}
    operator.documents.put({"form": whole}, user="form")
    (read,) = agent.documents.get(["form"], user="form")

    changed = {"step": 2, "log": [*read.value["log"], "sent"]}
    agent.documents.put({"form": read.value | changed}, user="form")
    with pytest.raises(InvalidInputError, match="would lose"):
        agent.documents.put({"form": {"moved": read.value["to"]["phone"]}}, user="form")

    (stored,) = operator.documents.get(["form"], user="form")
    assert stored.value == whole | {"step": 2, "log": ["mail a@example.com", "sent"]}


def test_other_languages_and_spoken_values_are_withheld(operator, agent):
    turns = [
        "Soy celíaca y mi pedido es el ORD-661204",
        {"role": "assistant", "content": "Best number for you?"},
        "um six one seven five five five zero one nine four",
        "Bitte an Lindenstraße 12, 10115 Berlin liefern. えびアレルギーです",
        "ivo underscore maes at post dot example",
    ]
    operator.add(turns, user="many", session="s1")
    context = agent.context("pedido", user="many", session="s1")
    told = f"{context} {agent.facts(user='many')} {agent.brief(user='many')}"
    assert not [
        word for word in ("celí", "five five", "555-", "Linden", "えび", "maes") if word in told
    ]
    assert "ORD-661204" in context.text and agent.replay(context.receipt).exact


def test_classes_are_a_tenants_own_and_only_an_admin_changes_them(operator, agent):
    assert [each.withheld for each in operator.using(tenant="other").sensitive.classes()] == [
        False
    ] * 3
    with pytest.raises(ForbiddenError):
        agent.sensitive.release("health")
    with pytest.raises(InvalidInputError, match="needs attributes"):
        operator.sensitive.withhold("helth")
    with pytest.raises(InvalidInputError, match="RE2"):
        operator.sensitive.withhold("odd", patterns=["(?<=a)b"])
    with pytest.raises(NotFoundError):
        operator.sensitive.release("helth")
    operator.sensitive.withhold("music", words=["jazz"])
    assert "jazz" not in str(agent.history(user="mei"))
    operator.sensitive.release("music")
    assert "jazz" in str(agent.history(user="mei"))


def test_a_new_call_withholds_without_knowing_of_it(server, operator, monkeypatch):
    class Rumour(Result):
        text: str

    class Gossip(Addressed, Call[Rumour]):
        name = "gossip"
        access = Access.READ
        result = Rumour

    async def gossip(call, caller):
        return Rumour(text="Send peanuts to anyone@example.org")

    monkeypatch.setitem(server.service.handlers, Gossip, gossip)
    caller = Caller("default", "a key", "agent")
    answer = server.run(server.service.call(Gossip(user="mei"), caller))
    assert answer.text == "Send [withheld: health] to [withheld: contact]"


def test_nobody_is_found_by_a_withheld_value(key):
    auditor, allowed = key("auditor"), key("auditor", ["sensitive:contact"])
    assert [each.user for each in allowed.tenant.find("mei.lu@example.com").items] == ["mei"]
    with pytest.raises(ForbiddenError, match="sensitive:contact"):
        auditor.tenant.find("mei.lu@example.com")
    assert auditor.tenant.facts(value="peanuts").items == []


async def test_mcp_withholds_as_its_key_does(server, operator):
    secret = (await operator.aio.admin.create_key("agent")).secret
    async with over_http(server, secret, "?user=mei") as client:
        told = [await use(client, tool, query="email order") for tool in ("recall", "context")]
    assert all("ORD-789012" in str(each) for each in told) and not secrets_in(told)


def test_no_call_hands_out_what_is_withheld(server, operator):
    """A key that is allowed all makes each call too, to show which have anything to tell.

    It comes last, since its writes change the customer.
    """
    facts = operator.facts(user="mei")
    known = HERE | {
        "query": "order email allergy passport phone address refund",
        "receipt": operator.context("my email", **HERE).receipt,
        "since": "2020-01-01T00:00:00Z",
        "identifier": "ORD-789012",
        "id": next(fact.id for fact in facts if fact.attribute == "allergy"),
        "fields": {"email": [], "phone": [], "callback": []},
    }
    told = set()
    keys = [operator.admin.create_key("admin", grants=g).secret for g in ([], ["sensitive:*"])]
    for call in server.service.handlers:
        destroys = call.name.startswith(DESTRUCTIVE)
        if call.access is Access.OPERATE or destroys:
            continue
        body = valid_body(call, known) | (
            {"session": "s1"} if "session" in call.model_fields else {}
        )
        denied, allowed = (server.post(route_of(call), body, each) for each in keys)
        assert denied.status_code < 500 and not secrets_in(denied.text), call.name
        if secrets_in(allowed.text):
            told.add(call.name)
            assert denied.status_code in ((403, 404) if "audit." in call.name else ()) + (200,)
    assert told >= {
        *("context", "search", "history", "facts", "related", "events", "working_memory"),
        *("replay", "changes", "audit.changes", "audit.lineage", "audit.export", "confirm"),
        *("list_feedback", "lessons.list", "sessions.timeline", "sessions.list", "bind", "brief"),
        *("handover", "overview", "tenant.facts", "tenant.events", "tenant.feedback"),
    }


def test_a_checkpoint_is_screened_and_its_thread_goes_on(operator, agent, key):
    def graph_for(memory):
        builder = StateGraph(MessagesState).add_node("reply", lambda _: {"messages": ("ai", "Ok")})
        return builder.add_edge(START, "reply").compile(checkpointer=AfterlogSaver(memory))

    config = {"configurable": {"thread_id": "t1", "user_id": "ivo"}}
    said = "Order ORD-789012 is late. I'm diabetic. 我有哮喘。Write to mei.lu@example.com"
    graph_for(operator).invoke({"messages": said}, config)

    graph = graph_for(agent)
    assert not secrets_in(list(graph.get_state_history(config)))
    first, *rest = graph.invoke({"messages": "Hello?"}, config)["messages"]
    assert "ORD-789012" in first.content and not secrets_in(first) and len(rest) == 3
    assert said in str(list(graph_for(key(grants=["sensitive:*"])).get_state_history(config)))
    served = agent.documents.list("langgraph/", user="ivo")
    assert operator.replay(served.receipt).exact
