"""What a context recalls in any language, what it says when unsure, and how it reads."""

import pytest

from afterlog import Memory
from afterlog.services.retrieval.context.brief import CAUTION, NOTHING_REMEMBERED
from benchmarks import made_histories as made

NOTICE = "Do not invent memories"
LANGUAGES = {each["language"]: each for each in made.labelled("tuning")}


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("recall")) as memory:
        yield memory


def told(memory, user, query, budget=400):
    return memory.context(query, user=user, session="new", budget=budget, now=made.NOW)


def said(text, role="user", day="01-10"):
    return {"role": role, "content": text, "at": f"2026-{day}T10:00Z"}


@pytest.mark.parametrize("language", ["zh", "de"])
def test_buried_turns_are_recalled_and_unrelated_queries_are_not(memory, language):
    written = LANGUAGES[language]
    history = made.buried(language, made.filler_of(written), made.remarks_of(written))
    memory.add(history.messages, user=language)
    for asked in ("query", "english"):
        found = [b["turn"] in told(memory, language, b[asked]).text for b in written["buried"]]
        assert sum(found) >= 13
    assert sum(NOTICE in told(memory, language, q).text for q in written["unrelated"]) >= 12


def test_no_notice_stands_under_the_allergy_that_answers(memory):
    memory.add([said("我对花生过敏"), said("发票抬头写个人就行")], user="li")
    text = told(memory, "li", "我有什么东西不能吃").text
    assert "花生" in text and NOTICE not in text


def test_a_doubtful_match_comes_with_caution_unless_the_caller_sets_a_threshold(memory):
    turn = "we foster greyhounds, there are four on the sofa right now"
    memory.add([said(turn), said("the invoice has the wrong date")], user="ivy")
    context = told(memory, "ivy", "What charity work does she do?")
    assert turn in context.text and context.text.endswith(CAUTION) and context.confidence < 0.3
    strict = memory.context("What charity work does she do?", user="ivy", min_confidence=0.31)
    assert NOTICE in strict.text and "recalled" not in {item.section for item in strict.items}
    assert told(memory, "ivy", "How far away is Saturn?").text.endswith(NOTHING_REMEMBERED)


@pytest.mark.parametrize(
    ("query", "points_back"),
    [
        ("und jetzt?", True),
        ("¿hay noticias?", True),
        ("どうなりましたか", True),
        ("je peux encore le modifier ?", True),
        ("so has anybody looked at this at all", True),
        ("Liefern Sie auch Gas?", False),
        ("Do they own a dog that might escape?", False),
    ],
)
def test_the_model_tells_what_points_back(memory, query, points_back):
    lamp = "Order ORD-55120, the desk lamp, has a cracked shade"
    memory.add(said(lamp) | {"id": "lamp"}, user="kai", session="a")
    assert (told(memory, "kai", query).confidence == 1) == points_back


def test_a_thought_in_fragments_is_recalled_whole(memory):
    fragments = ["ok so the cat", "swallowed a hair tie", "cost me 640"]
    memory.add([said("Can I help?", "assistant"), *map(said, fragments)], user="bo", session="a")
    text = told(memory, "bo", "What happened to the cat?").text
    assert all(fragment in text for fragment in fragments)


def test_a_promise_and_a_tools_use_read_as_sentences(memory):
    call = {"id": "c", "type": "function", "function": {"name": "get_order", "arguments": "{}"}}
    turns = [
        said("My kettle leaks"),
        said(None, "assistant") | {"tool_calls": [call]},
        said('{"status": "delivered"}', "tool") | {"tool_call_id": "c"},
        said("I'll send you a replacement", "assistant"),
    ]
    memory.add(turns, user="al", session="a")
    text = memory.context(user="al", session="new", now="2026-01-11T10:00Z").text
    assert "- The customer was promised a replacement — not done yet (agent's word, 2026" in text
    (hit,) = memory.search("kettle", user="al", kinds=["summary"], now="2026-01-11T10:00Z")
    assert "The agent called get_order. The customer was promised a replacement (not" in hit.text


def test_a_learned_fact_stands_with_its_sentence_until_that_is_erased(memory):
    memory.add(said("Hola. Soy celíaca, así que nada de pan.") | {"id": "m1"}, user="ana")
    context = told(memory, "ana", None)
    assert '2026-01-10). Their words: "Soy celíaca, así que nada de pan."' in context.text
    assert memory.replay(context.receipt).text == context.text
    assert "celíaca (customer's word" in told(memory, "ana", None, budget=30).text
    memory.erase(user="ana")
    assert "pan" not in told(memory, "ana", None).text


def test_without_its_model_a_search_goes_by_keywords_and_says_so(memory, monkeypatch):
    async def absent(self):
        return None

    memory.add("My parcel never arrived", user="mo")
    monkeypatch.setattr("afterlog.projections.embedding.vectorizer.Vectorizer.embedder", absent)
    hits = memory.search("parcel", user="mo")
    assert hits[0].text == "My parcel never arrived" and "keywords alone" in hits.warnings[0]
    assert any("keywords alone" in warning for warning in memory.status().warnings)


def test_yesterday_is_the_speakers_own_in_a_search_and_in_a_context(memory):
    """At midnight in UTC it is morning in Beijing, where the second turn was said today."""
    days = {"kettle": "05-31T07:00", "lamp": "06-01T02:00"}
    for thing, at in days.items():
        turn = {"role": "user", "content": f"The {thing} broke", "at": f"2026-{at}+08:00"}
        memory.add(turn, user="wen", session=thing)
    query = "What did we talk about yesterday?"
    hits = memory.search(query, user="wen", kinds=["message"], now=made.NOW)
    assert [hit.session for hit in hits if hit.relevance == 1] == ["kettle"]
    context = told(memory, "wen", query)
    assert "kettle" in context.text
    assert not any(
        "lamp" in item.text and context.trace.used[item.id] == "time asked about"
        for item in context.items
    )


def test_a_speakers_name_finds_their_words_and_not_those_that_greet_them(memory):
    turns = [("Omar", "Lovely to hear from you, Rosalind!"), ("Rosalind", "I took up kayaking")]
    for name, text in turns:
        memory.add(said(text) | {"name": name}, user="club", session=name)
    hits = memory.search("Which sport does Rosalind do?", user="club", kinds=["message"])
    meaning = {hit.session: hit.explanation["meaning"] for hit in hits}
    assert meaning["Rosalind"] > meaning["Omar"]
    assert told(memory, "club", "What is Rosalind into?").confidence >= 0.15
