from datetime import UTC, datetime

import pytest

from afterlog.projections.extraction.times import query_time
from afterlog.projections.text.languages import language_of
from afterlog.projections.text.terms import topic_terms
from afterlog.services.ranking import Document, Query, SearchIndex

NOW = datetime(2026, 6, 17, 12, tzinfo=UTC)


def matched(texts, query):
    index = SearchIndex()
    index.extend([Document("message", t, "user", None, str(n), n) for n, t in enumerate(texts)])
    coverage = index.evidence(Query(query, None, NOW)).coverage
    return {text: round(share, 2) for text, share in zip(texts, coverage, strict=True) if share}


MIXED = [
    "Nos mudamos por el trabajo de mi marido",
    "Las devoluciones son para la tienda",
    "Die Rechnungsadresse ist die von meinem Büro",
    "Die Stühle sind nicht gekommen",
    "Ich warte auf die Lieferung",
    "J'ai résilié son abonnement car il est cher",
    "Ma sœur ne boit que du thé",
    "Paguei com os cartões da minha irmã",
    "Kühlschränke defekt",
    "My son has a new car",
    "注文した靴がまだ届かないのですが",
    "娘はエビが食べられません",
]


@pytest.mark.parametrize(
    ("query", "row"),
    [
        ("mudé", 0),
        ("devolucion", 1),
        ("la devolución", 1),
        ("Adresse", 2),
        ("Wo ist meine Rechnung?", 2),
        ("Stuhl", 3),
        ("Stuehle", 3),
        ("résiliation", 5),
        ("soeur", 6),
        ("Qu'est-ce que j'ai dit du thé ?", 6),
        ("cartao", 7),
        ("Schrank", 8),
        ("son", 9),
        ("Where is the car?", 9),
        ("靴は届きましたか？", 10),
        ("えびはどうですか", 11),
    ],
)
def test_a_query_finds_other_forms_of_its_words_and_nothing_by_its_stop_words(query, row):
    assert matched(MIXED, query) == {MIXED[row]: 1}


def test_a_compound_finds_its_parts():
    assert set(matched(MIXED, "Lieferschein")) == {"Ich warte auf die Lieferung"}


def test_a_query_of_stop_words_alone_still_finds_them():
    assert matched(MIXED, "nicht") == {"Die Stühle sind nicht gekommen": 1}


@pytest.mark.parametrize(
    "text",
    ["my son's car", "die cast war toys", "Las Vegas and Los Angeles", "5 pm est", "mei@web.de"],
)
def test_english_is_not_taken_for_another_language(text):
    assert not language_of(text).languages


def test_a_topic_among_the_librarys_stop_words_is_kept():
    assert list(topic_terms("¿Dónde está mi cuenta?")) == ["cuenta"]


@pytest.mark.parametrize(
    ("query", "english"),
    [
        ("letzten Monat", "last month"),
        ("Was war vor fünf Tagen?", "5 days ago"),
        ("seit letzter Woche", "since last week"),
        ("im März 2025", "in March 2025"),
        ("¿Qué pedí el año pasado?", "last year"),
        ("hace unos días", "a few days ago"),
        ("el 3 de mayo", "3 May"),
        ("Qu'ai-je dit hier ?", "yesterday"),
        ("il y a deux mois", "2 months ago"),
        ("há três semanas", "3 weeks ago"),
        ("na sexta-feira", "on Friday"),
        ("先週", "last week"),
        ("三ヶ月前の注文", "3 months ago"),
        ("去年の5月から", "since May 2025"),
        ("letztes Mal", "last time"),
        ("前回の話", "last time"),
    ],
)
def test_a_time_means_what_it_does_in_english(query, english):
    found, expected = query_time(query, NOW), query_time(english, NOW)
    assert (found.windows, found.occasion) == (expected.windows, expected.occasion)


@pytest.mark.parametrize(
    "query", ["Ich bin hier", "Guten Morgen", "por la mañana", "a segunda via", "hace buen día"]
)
def test_words_that_only_look_like_times(query):
    assert query_time(query, NOW) is None


TYPED = ["the dishwahser leaks", "its my bday tmrw", "I need a new mattress", "we plan a trip"]


@pytest.mark.parametrize(
    ("query", "rows"), [("dishwasher", [0]), ("birthday", [1]), ("matress", [2]), ("plant", [])]
)
def test_typing_mistakes_and_short_forms_match_on_either_side(query, rows):
    assert list(matched(TYPED, query)) == [TYPED[row] for row in rows]
