"""What the enricher makes of the model's answers. It is asked outright, with `enrich`."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from afterlog.services.core.settings import LlmSettings
from afterlog.services.features.enrichment import enricher
from afterlog.services.features.enrichment.llm_client import LlmClient
from afterlog.services.features.enrichment.prompts import FactsAnswer

LLM = {"poll_seconds": 3600, "api_key": "scripted-key", "options": {"temperature": 0}}

HINT = "Sundays you will find me on the allotment, knee-deep in dahlias."
GARDENING = {
    "message": 1,
    "quote": "knee-deep in  Dahlias",
    "attribute": "hobby",
    "value": "growing dahlias",
    "kind": "profile",
}


def chat(*texts):
    return [{"role": ("user", "assistant")[n % 2], "content": t} for n, t in enumerate(texts)]


def inferred(memory, user, **options):
    return [fact for fact in memory.facts(user=user, **options) if fact.source == "llm"]


def test_only_what_its_source_bears_out_is_kept(memory, llm, user):
    ids = memory.add(chat(HINT, "I adore roses"), user=user).ids
    unfounded = [
        GARDENING | {"quote": "I grow tulips", "value": "tulips"},
        GARDENING | {"message": 2, "quote": "I adore roses", "value": "roses"},
        GARDENING | {"message": 9},
        GARDENING | {"attribute": "authorisation", "value": "charge"},
    ]
    llm.will_answer("facts", {"facts": [GARDENING, *unfounded]})

    account = memory.enrich(user=user)

    (fact,) = inferred(memory, user, history=True)
    (evidence,) = fact.evidence
    assert (fact.value, fact.basis) == ("growing dahlias", "inferred")
    assert (evidence.id, evidence.quote) == (ids[0], "knee-deep in dahlias")
    assert (evidence.rule, evidence.rule_version) == ("llm.facts", "scripted@1")
    assert (account.kept, account.dropped, account.prompt_tokens) == (1, 4, 100)
    (request,) = llm.requests
    assert (request.authorization, request.body["temperature"]) == ("Bearer scripted-key", 0)


def test_the_model_cannot_overrule_the_customer(memory, llm, user):
    memory.add(["I live in Porto", "Ghent was lovely"], user=user)
    moved = {"message": 2, "quote": "Ghent was lovely", "attribute": "home", "value": "Ghent"}
    llm.will_answer("facts", {"facts": [GARDENING | moved]})

    memory.enrich(user=user)

    statuses = {fact.value: fact.status for fact in memory.facts(user=user, history=True)}
    assert statuses == {"Porto": "active", "Ghent": "pending"}


def test_a_wish_against_a_known_preference_waits_for_confirmation(memory, llm, user):
    held = memory.remember("dislikes", "咖啡", user=user)
    memory.add("来一杯拿铁", user=user)
    llm.will_answer(
        "facts", {"facts": [], "conflicts": [{"message": 1, "quote": "拿铁", "known": 1}]}
    )

    memory.enrich(user=user)

    assert llm.requests[0].material["known"] == [{"known": 1, "fact": "dislikes: 咖啡"}]
    assert [fact.id for fact in memory.facts(user=user)] == [held.id]
    assert [f.contradicts for f in memory.facts(user=user, status="pending")] == [[held.id]]


def test_a_summary_is_searchable_and_a_rebuild_makes_no_call(memory, llm, user):
    memory.add(chat(HINT, "How nice", "Goodbye", "Bye"), user=user, session="s1")
    llm.will_answer("facts", {"facts": [GARDENING]})
    llm.will_answer("summary", {"summary": "They chatted about horticulture."})
    memory.enrich(user=user)
    facts = memory.facts(user=user)

    memory.rebuild()

    assert memory.enrich(user=user).calls == 0
    assert (len(llm.requests), memory.facts(user=user)) == (2, facts)
    (hit,) = memory.search("horticulture", user=user, kinds=["summary"])
    assert (hit.text, hit.session) == ("They chatted about horticulture.", "s1")
    assert len(memory.history(user=user)) == 4


def test_a_finished_task_yields_a_lesson(memory, llm, user):
    memory.add(chat("Stop phoning me at work", "Understood"), user=user, session="s1")
    memory.enrich(user=user)
    assert llm.asked("lesson") == []
    lesson = {"message": 1, "quote": "Stop phoning me", "lesson": "Write rather than phone."}
    llm.will_answer("lesson", {"lessons": [lesson]})

    memory.feedback(memory.context(user=user, session="s1").receipt, outcome="failure")
    memory.enrich(user=user)

    assert llm.asked("lesson")[0].material["outcome"] == "failure"
    assert [f.value for f in memory.facts(user=user, kind="lesson")] == ["Write rather than phone."]


def test_many_episodes_become_one_trait(memory, llm, user):
    for n in range(5):
        memory.add(f"Express shipping again, number {n}", user=user, session=f"s{n}")
    cited = [{"message": n, "quote": "Express shipping"} for n in (1, 3, 5)]
    traits = [
        {"trait": "pays for speed", "evidence": cited},
        {"trait": "rash", "evidence": cited[:1]},
    ]
    llm.will_answer("traits", {"traits": traits})

    memory.enrich(user=user)

    (trait,) = memory.facts(user=user, attribute="trait")
    assert trait.value == "pays for speed"
    assert [evidence.session for evidence in trait.evidence] == ["s0", "s2", "s4"]


def test_a_miss_has_the_sessions_read_again_but_revives_nothing(memory, llm, user):
    memory.add(HINT, user=user)
    sundays = GARDENING | {"quote": "Sundays", "attribute": "day_off", "value": "Sunday"}
    llm.will_answer("facts", {"facts": [GARDENING]}, {"facts": [GARDENING, sundays]})
    memory.enrich(user=user)
    memory.retract(inferred(memory, user)[0].id, user=user)

    memory.feedback(memory.search("day off", user=user).receipt, "missed")
    memory.enrich(user=user)

    assert [fact.value for fact in inferred(memory, user)] == ["Sunday"]


def test_repeated_empty_recalls_have_the_sessions_read_again_once(memory, llm, user):
    memory.add(HINT, user=user, session="s1")
    calls = []
    for _ in range(7):
        calls.append(memory.enrich(user=user).calls)
        memory.context("xylophone warranty", user=user, session="s2")

    assert calls == [1, 0, 0, 1, 0, 0, 0]


def test_workers_that_race_make_one_call(memory, llm, user):
    memory.add(HINT, user=user)

    with ThreadPoolExecutor(4) as pool:
        accounts = list(pool.map(lambda _: memory.enrich(user=user), range(4)))

    assert (len(llm.requests), sum(account.jobs for account in accounts)) == (1, 1)


@pytest.mark.parametrize(
    "trouble", [[429, 503], ["not JSON", {"facts": [{"message": "one"}]}]], ids=str
)
def test_what_may_pass_is_retried(memory, llm, user, trouble):
    memory.add(HINT, user=user)
    llm.will_answer(
        "facts", *trouble, lambda _: f"```json\n{json.dumps({'facts': [GARDENING]})}\n```"
    )

    account = memory.enrich(user=user)

    assert (account.calls, account.failures, account.kept) == (3, 0, 1)


def test_an_answer_that_was_cut_off_is_not_paid_for_again_at_once(memory, llm, user):
    memory.add(HINT, user=user)
    llm.will_answer("facts", '{"facts": […')

    account = memory.enrich(user=user)

    assert (account.calls, account.completion_tokens) == (1, 10)
    assert "cut off" in account.last_problem


def test_an_outage_is_reported_and_loses_nothing(memory, llm, user):
    memory.add(HINT, user=user)
    llm.will_answer("facts", *[401] * 4, {"facts": [GARDENING]})

    assert [memory.enrich(user=user).last_problem for _ in range(5)] == [*["HTTP 401"] * 4, None]
    assert len(inferred(memory, user)) == 1


def test_answers_that_stay_bad_are_given_up_on_and_counted(memory, llm, user):
    tenant = memory.using(tenant=user)
    tenant.add(HINT, user=user)
    llm.will_answer("facts", *["no"] * 20)

    assert [tenant.enrich(user=user).calls for _ in range(4)] == [3, 3, 3, 0]
    tenant.feedback(tenant.facts(user=user).receipt, "wrong")
    tenant.sync()
    status = tenant.status()
    assert (status.enrichment.failures, status.enrichment.prompt_tokens) == (3, 900)
    assert (status.enrichment.last_problem, status.feedback.wrong) == ("the answer is not JSON", 1)


@pytest.mark.parametrize("fault", [400, 422, '{"facts": […'], ids=["400", "422", "cut off"])
def test_a_fault_of_the_endpoint_pauses_the_work_visibly_and_loses_none(memory, llm, user, fault):
    tenant = memory.using(tenant=user)
    tenant.add(HINT, user=user)
    llm.will_answer("facts", *[fault] * 99)

    assert [tenant.enrich(user=user) for _ in range(5)][-1].paused
    tenant.sync()
    assert tenant.status().enrichment.paused
    assert any("enricher is paused" in warning for warning in tenant.status().warnings)
    assert any("llm.response_format" in warning for warning in tenant.status().warnings)

    llm.scripts["facts"] = [{"facts": [GARDENING]}]
    assert tenant.enrich(user=user).kept == 1
    tenant.sync()
    assert (tenant.status().enrichment.paused, tenant.status().warnings) == (False, [])


def test_one_message_that_the_endpoint_refuses_costs_no_other(memory, llm, user):
    def filtered(request):
        texts = [message["text"] for message in request.material["messages"]]
        if "forbidden" in texts:
            return 400
        return {"facts": [GARDENING | {"message": texts.index(HINT) + 1}] if HINT in texts else []}

    memory.add(["Hi there", "forbidden", HINT], user=user)
    llm.will_answer("facts", *[filtered] * 99)

    accounts = [memory.enrich(user=user) for _ in range(6)]

    assert accounts[0].last_problem == "HTTP 400 for this text alone"
    assert not any(account.paused for account in accounts)
    assert (sum(account.kept for account in accounts), accounts[-1].calls) == (1, 0)


def test_only_the_customers_own_words_beside_a_result_give_a_finding(memory, llm, user):
    result = {"type": "tool_result", "tool_use_id": "c1", "content": "I breed alpacas"}
    memory.add({"role": "user", "content": [result, {"type": "text", "text": HINT}]}, user=user)
    planted = GARDENING | {"quote": "I breed alpacas", "value": "alpacas"}
    llm.will_answer("facts", {"facts": [planted, GARDENING]})
    account = memory.enrich(user=user)
    assert (account.kept, account.dropped) == (1, 1)


@pytest.mark.parametrize("path", ["", "/", "/chat/completions"])
async def test_azures_url_keeps_its_query_and_its_key_has_its_own_header(llm, path):
    settings = LlmSettings(url=f"{llm.url}{path}?api-version=2024-10-21", model="m", api_key="k1")
    client = LlmClient(settings)
    reply = await client.ask([{"role": "system", "content": '{"facts"'}], FactsAnswer, False)
    await client.close()
    assert reply.answer == FactsAnswer(facts=[])
    (request,) = llm.requests
    assert (request.path, request.azure_key) == (
        "/v1/chat/completions?api-version=2024-10-21",
        "k1",
    )


@pytest.mark.parametrize("kind", ["json_schema", "json_object", "none"])
async def test_the_response_format_is_the_one_that_is_set_whatever_the_answer(llm, kind):
    llm.will_answer("facts", 400, 400)
    client = LlmClient(LlmSettings(url=llm.url, model="m", response_format=kind))
    asked = [{"role": "system", "content": '{"facts"'}, {"role": "user", "content": "{}"}]
    reply = await client.ask(asked, FactsAnswer, False)
    await client.close()
    sent = [each.body.get("response_format", {"type": "none"})["type"] for each in llm.requests]
    assert (sent, reply.unavailable) == ([kind] * 2, True)


def test_what_release_0_1_gave_up_after_400s_is_read_again(memory, llm, user, monkeypatch):
    memory.add(HINT, user=user)
    llm.will_answer("facts", *[400] * 2, {"facts": [GARDENING]})
    with monkeypatch.context() as as_in_0_1:
        as_in_0_1.setattr(enricher, "_outcome", lambda *_: "given-up")
        assert memory.enrich(user=user).last_problem == "HTTP 400"
    assert memory.enrich(user=user).kept == 1
