"""A tenant's own rules, from the settings file."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from afterlog import Memory
from afterlog.errors import ConfigurationError, InvalidInputError
from afterlog.projections.rulebook.schema import spans
from afterlog.projections.sessions.tool_calls import parsed
from afterlog.services.core.settings import load_settings, read_rules

RULES = r"""
embedder = "none"

[rules]
ttl = { preference = "30d" }
aliases = { "Aurora X2" = ["X2", "极光X2"] }
categories = { "咖啡" = ["拿铁"], coffee = ["latte"] }
intents = { upgrade = ['(?i)\bupgrade\b'] }
states = { approved = ["OK_TO_PAY"] }

[rules.entities.member_id]
pattern = '\bM-\d{6}\b'

[rules.attributes.plan]
patterns = ['(?i)billed (\w+)']
aliases = ["tariff"]
importance = 8

[rules.attributes.employer]
extract = false

[[rules.tools]]
tool = "list_orders"
each = "orders"
when = { ok = true }
about = "order:{id}"
attribute = "status"
value = "{status}"
reference = "shop:{id}"

[[rules.events]]
type = "case_update"
attribute = "request"
value = "refund {case.id}"
state = "{outcome}"
due = "{pay_by}"

[rules.tenants.careful]
confirmed_only = true

[rules.tenants.strict]
strict = true
entities.voucher = { pattern = 'V\d{4}', confidence = 0.8 }
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rules")
    (folder / "afterlog.toml").write_text(RULES)
    return folder


@pytest.fixture(scope="module")
def memory(folder):
    with Memory(folder / "data", config=folder / "afterlog.toml") as memory:
        yield memory


@pytest.fixture
def user(request):
    return request.node.name


def known(memory, user, **options):
    return {(f.about, f.attribute, f.value) for f in memory.facts(user=user, **options)}


def test_patterns_make_facts_that_name_their_rule(memory, user):
    memory.add("I'm member M-204816 and we are billed Yearly. I work at Norvik.", user=user)
    memory.add("Are we billed monthly?", user=user)
    memory.add({"role": "assistant", "content": "Try M-999999"}, user=user)

    member, plan = memory.facts(user=user, history=True)
    assert (member.value, member.evidence[0].rule) == ("M-204816", "entities.member_id")
    assert (plan.value, plan.importance, plan.evidence[0].quote) == ("Yearly", 8, "Yearly")
    assert "+" in plan.evidence[0].rule_version


def test_aliases_name_one_thing_and_one_attribute(memory, user):
    memory.remember("tariff", "basic", about="x2", user=user)
    memory.remember("plan", "gold", about="极光X2", user=user)

    assert known(memory, user) == {("Aurora X2", "plan", "gold")}
    assert [fact.value for fact in memory.related("X2", user=user)] == ["gold"]


def test_time_to_live_is_the_tenants(memory, user):
    said = datetime.now(UTC) - timedelta(days=31)

    assert memory.remember("likes", "jazz", user=user, at=said).status == "expired"


@pytest.mark.parametrize(
    ("refusal", "order", "harmless"),
    [
        ("我不喝咖啡", "来一杯拿铁", "我不要拿铁"),
        ("I don't like coffee", "Two lattes, please", "Do you sell a latte?"),
    ],
)
def test_a_wish_against_a_preference_waits_for_confirmation(memory, user, refusal, order, harmless):
    memory.add(order, user=user)
    memory.add([refusal, harmless], user=user)
    assert memory.facts(user=user, status="pending") == []

    memory.add(order, user=user)
    (wish,) = memory.facts(user=user, status="pending")
    assert wish.contradicts[0] in {fact.id for fact in memory.facts(user=user)}

    memory.confirm(wish.id, user=user)
    assert wish.contradicts[0] not in {fact.id for fact in memory.facts(user=user)}


def test_a_mapping_promotes_a_tools_result_which_the_customer_cannot_overrule(memory, user):
    orders = [{"id": "ORD-1001", "status": "delivered"}, {"id": "ORD-1002"}]
    for call_id, tool, ok in [
        ("c1", "list_orders", True),
        ("c2", "list_orders", False),
        ("c3", "other", True),
    ]:
        call = {"id": call_id, "type": "function", "function": {"name": tool, "arguments": "{}"}}
        memory.add({"role": "assistant", "tool_calls": [call]}, user=user)
        result = json.dumps({"ok": ok, "orders": orders})
        memory.add({"role": "tool", "tool_call_id": call_id, "content": result}, user=user)
    memory.add("Order ORD-1001 hasn't arrived", user=user)

    (fact,) = memory.facts(user=user, kind="state")
    assert (fact.about, fact.value, fact.reference) == (
        "order:ORD-1001",
        "delivered",
        "shop:ORD-1001",
    )
    assert (fact.source, len(fact.evidence), fact.claim.value) == ("tool", 1, "not delivered")


def test_a_long_number_in_a_tools_result_keeps_its_digits(memory, user):
    result = json.dumps({"ok": True, "orders": [{"id": 9400111899223197428491, "status": "lost"}]})
    memory.add({"role": "tool", "name": "list_orders", "content": result}, user=user)
    assert memory.facts(user=user)[0].about == "order:9400111899223197428491"
    assert parsed(result)["orders"][0]["id"] == "9400111899223197428491"


@pytest.mark.parametrize("pattern", [r"acct (\d+)", r"IBAN (\w+)|acct (\d+)", r"(#)?\d{6}"])
def test_a_pattern_gives_its_first_group_that_took_part_or_else_the_match(pattern):
    text = "my acct 123456"
    assert [text[start:end] for start, end in spans(pattern, text)] == ["123456"]


def test_a_mapping_makes_a_request_of_a_business_event(memory, user):
    entities = {"case": {"id": "R17"}, "pay_by": "2020-01-31"}
    memory.record("case_update", entities, "OK_TO_PAY", "2020-01-20T10:00+08:00", user=user)

    (fact,) = memory.facts(user=user, now="2020-01-31T23:00+08:00")
    assert (fact.value, fact.state, fact.basis) == ("refund R17", "approved", "verified")
    assert memory.facts(user=user)[0].state == "overdue"


def test_each_tenant_has_its_own_rules(memory, user):
    careful, strict = memory.using(tenant="careful"), memory.using(tenant="strict")
    for each in (memory, careful, strict):
        each.add("I live in Porto. My numbers are M-204816 and V1234.", user=user)

    assert known(strict, user) == known(memory, user) == known(careful, user, status="pending")
    assert len(known(memory, user)) == 2
    assert known(careful, user) == set()
    (home,) = careful.facts(user=user, status="pending", attribute="home")
    assert careful.confirm(home.id, user=user).basis == "confirmed"


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("entities.id.pattern = '(?<=a)b'", r"rules\.entities\.id\.pattern is not an RE2 pattern"),
        ("entities.id.pattern = 'a*'", r"rules\.entities\.id\.pattern matches the empty text"),
        ("tenants.acme.ttl.state = 'soon'", r"rules\.tenants\.acme\.ttl\.state must be"),
        ("attributes.plan.knd = 'profile'", r"rules\.attributes\.plan\.knd is not known"),
        (
            "tools = [{tool='t', attribute='a', value='{x'}]",
            r"rules\.tools\[0\]\.value has a stray",
        ),
        ("aliases = {a=['x'], b=['X']}", r"aliases\.b lists 'X', which already means 'a'"),
    ],
)
def test_a_mistake_is_reported_with_its_place(tmp_path, text, problem):
    (tmp_path / "bad.toml").write_text(f"[rules]\n{text}")

    with pytest.raises(ConfigurationError, match=problem):
        load_settings(tmp_path / "bad.toml")
    with pytest.raises(InvalidInputError, match=problem):
        read_rules(text)


def test_rules_read_alike_from_toml_and_json(folder):
    rules = load_settings(folder / "afterlog.toml").generation_rules()

    assert read_rules(RULES) == read_rules(json.dumps(rules)) == read_rules(rules["rules"]) == rules
