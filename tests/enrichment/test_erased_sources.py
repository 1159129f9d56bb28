"""What the model made of a text goes when the text does."""

import gc

from afterlog.services.views.cache import Views
from tests.erasure.cracking import recoverable

LLM = {"poll_seconds": 3600}

TURNS = ["I run a tiny bakery", "with my twin", "in the old town", "since the spring"]
SUMMARY = {"summary": "They run a bakery."}


def found(value):
    return {
        "message": 1,
        "quote": "tiny bakery",
        "attribute": value,
        "value": value,
        "kind": "profile",
    }


def derived(memory, user):
    summaries = memory.search("bakery", user=user, kinds=["summary"], record=False)
    facts = memory.facts(user=user, history=True, record=False)
    by_the_model = {hit.text for hit in summaries} & set(SUMMARY.values())
    return by_the_model | {f.value for f in facts if f.source == "llm"}


def test_forgetting_a_message_takes_all_but_what_stands_word_for_word_in_another(memory, llm, user):
    ids = memory.add(TURNS, user=user, session="s1").ids
    llm.will_answer("facts", {"facts": [found("bakery"), found("baker_and_twin")]})
    llm.will_answer("summary", SUMMARY)
    memory.enrich(user=user)
    assert derived(memory, user) == {"bakery", "baker_and_twin", "They run a bakery."}
    receipt = memory.search("bakery", user=user, kinds=["summary"]).receipt
    assert "baker_and_twin" in recoverable(memory)

    memory.forget(ids[1], user=user, wait=True)

    left = recoverable(memory)
    assert "twin" not in left and "they run a bakery" not in left
    assert derived(memory, user) == {"bakery"}
    assert SUMMARY["summary"] not in memory.replay(receipt).text
    memory.rebuild()
    assert derived(memory, user) == {"bakery"}


def test_a_trait_goes_with_any_one_of_its_sessions(memory, llm, user):
    for n in range(5):
        memory.add("Express shipping again", user=user, session=f"s{n}")
    cited = [{"message": n, "quote": "Express shipping"} for n in (1, 2, 3)]
    llm.will_answer("traits", {"traits": [{"trait": "pays for speed", "evidence": cited}]})
    memory.enrich(user=user)
    listed = memory.facts(user=user, attribute="trait")
    assert memory.confirm(listed[0].id, user=user).basis == "confirmed"

    memory.erase_session("s4", user=user)

    assert derived(memory, user) == set()
    assert "speed" not in memory.replay(listed.receipt).text
    assert "pays for speed" not in str(memory.audit.export(user=user))
    memory.rebuild()
    assert derived(memory, user) == set()


def test_an_answer_that_comes_after_an_erasure_is_not_kept(memory, llm, user):
    def erase_first(_):
        memory.erase_session("s1", user=user)
        return SUMMARY

    memory.add(TURNS, user=user, session="s1")
    memory.add("Hello again", user=user, session="s2")
    llm.will_answer("summary", erase_first)

    memory.enrich(user=user)

    assert len(llm.asked("summary")) == 1
    assert derived(memory, user) == set()


def test_nothing_of_a_job_stays_cached_after_it(memory, llm, user):
    def views():
        gc.collect()
        return sum(type(each) is Views for each in gc.get_objects())

    memory.add(TURNS, user=user)
    llm.will_answer("summary", SUMMARY)
    before = views()
    assert memory.enrich(user=user).jobs
    assert views() <= before
