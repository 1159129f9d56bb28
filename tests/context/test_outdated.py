"""Which texts repeat a replaced value. The examples are model-written."""

import json

import pytest

from afterlog.projections.facts import timeline
from afterlog.projections.rows import Statement
from afterlog.services.views.outdated import ReplacedValues

ORIGIN = {"subject_hash": "", "offset": 0, "recorded_us": 0, "key_id": "", "tenant": ""}
ORIGIN |= {"subject": "", "session": "", "actor": "{}", "n": 0, "utc_offset": 0}


def replaced(attribute, *values, kind="profile", about="user", also=()):
    said = [*((attribute, value) for value in values), *also]
    statements = [
        Statement(
            **ORIGIN,
            **{"seq": n, "id": str(n), "at_us": n, "valid_from_us": n, "kind": kind},
            about=about,
            attribute=name,
            value=value if isinstance(value, str) else json.dumps(value),
            value_json="" if isinstance(value, str) else json.dumps(value),
        )
        for n, (name, value) in enumerate(said)
    ]
    return ReplacedValues(timeline(statements), 100, {})


CASES = [
    (
        replaced("address", "10 Oak Road, Derby", "5 Elm Street, York"),
        "It goes to 10 OAK ROAD DERBY|sent to oak road|10 Oak Rd.|On its way to Derby|derby it is"
        '|the house on Oak, then|{"line1": "10 Oak Road"}|Ihr Paket geht an die Oak Road',
        "within 10 days|an oak table|The road is closed|Your Oak Dining Table|to 5 Elm St, York"
        "|Which address?",
    ),
    (
        replaced("address", "10 Oak Road, Derby", "12 Oak Rd, Derby"),
        "to 10 Oak Road|to 10 Oak Road, Derby",
        "to 12 Oak Road, Derby|on Oak Road|the Derby depot",
    ),
    (
        replaced(
            "address", "Flat 2, 6 Tanner Row, York YO1 6JB", "Flat 9, 1 Kings Way, York Y10 4D"
        ),
        "postcode YO16JB|to Flat 2|Tanner Row",
        "2 items|in York|a flat rate",
    ),
    (
        replaced("address", "Lindenstraße 12, 10115 Berlin", "Am Markt 3, 80331 München"),
        "geht an Lindenstr. 12|in die Lindenstrasse|nach Berlin|PLZ 10115",
        "am 12. Mai|nach München",
    ),
    (
        replaced("address", "Calle de Alcalá 48, Madrid", "Calle de Colón 3, Valencia"),
        "Lo enviamos a Alcala 48|va a Madrid",
        "a la calle de Colón|en 48 horas",
    ),
    (
        replaced("address", "12 rue de la Paix, Paris", "3 rue de la Gare, Lille"),
        "livré rue de la Paix",
        "de la part de Marie|rue de la Gare",
    ),
    (
        replaced("address", "北京市朝阳区建国路88号", "上海市浦东新区世纪大道100号"),
        "包裹会寄到建国路88号|寄到朝阳区|发往北京|" + json.dumps({"a": "建国路"}),
        "寄到世纪大道100号|这个市区|88元",
    ),
    (
        replaced("address", "東京都渋谷区神南1-2-3", "大阪市北区梅田4-5-6"),
        "渋谷区にお届けします|神南1-2-3ですね",
        "梅田にお届けします|3日かかります",
    ),
    (
        replaced("address", {"street": "Rua Augusta 20", "city": "Lisboa"}, {"city": "Porto"}),
        "vai para a Rua Augusta|para Lisboa",
        "Which street and city?",
    ),
    (
        replaced("phone", "+14155550132", "+14155550199", kind="identifier"),
        "I'll ring (415) 555-0132|the number ending in 0132|on 555 0132|ending zero one three two",
        "I'll ring (415) 555-0199|area code 415|1 moment",
    ),
    (
        replaced("phone", "+491715550142", "+491715550977", kind="identifier"),
        "Wir rufen 0171 5550142 an",
        "Wir rufen 0171 5550977 an",
    ),
    (
        replaced("order_id", "ORD-789012", "ORD-789021", kind="identifier"),
        "order ord789012|order #789012|订单ＯＲＤ－７８９０１２",
        "ORD-789021|ORD-555555",
    ),
    (
        replaced("email", "mei.lu@old.example", "mei@new.example", kind="identifier"),
        "Sent to Mei.Lu@old.example.|your old.example address|m***@old.example",
        "Hi Mei Lu|to mei@new.example|ask ana@old.example",
    ),
    (replaced("name", "Ola Brandt", "Ola Reyes"), "Thanks, Mrs Brandt", "Thanks, Ola|Ola Reyes"),
    (replaced("budget", "10000", "20000"), "under $10,000|bis 10.000 €", "100000|10 laptops"),
    (replaced("size", "M", "L"), "Size M is in stock", "I'm sorry|size L"),
    (replaced("diet", "えび", "かに"), "えびは入っていません", "かには入っていません"),
    (
        replaced("status", "shipped", "lost", kind="state", about="order:A-1234"),
        "A-1234 has shipped",
        "B-9876 has shipped",
    ),
    (
        replaced(
            "shipping_address",
            "3 Mill Lane",
            "9 High St",
            also=[("billing_address", "3 Mill Lane")],
        ),
        "Shipping to 3 Mill Lane",
        "Your billing address is 3 Mill Lane",
    ),
    (replaced("home", "Lyon", "Ghent", "Lyon"), "in Ghent", "in Lyon"),
]


@pytest.mark.parametrize(("values", "repeats", "others"), CASES, ids=range(len(CASES)))
def test_a_value_or_a_telling_part_of_it_is_found(values, repeats, others):
    texts = [*repeats.split("|"), *others.split("|")]
    assert [text for text in texts if values.repeated_in(text)] == repeats.split("|")


def test_a_text_that_gives_both_values_is_outdated_only_in_part():
    (stale,) = replaced("home", "Lyon", "Bern", "Ghent").repeated_in("From Lyon to Ghent")
    assert stale.label == "only the earlier home, since superseded"
    assert [fact.latest.value for fact in stale.current] == ["Ghent"]
