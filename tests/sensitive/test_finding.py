"""What is cut from a text, and what is left."""

import json
import random

import orjson
import pytest

from afterlog.projections.rows import Episode, Rows, Statement
from afterlog.services.masking.spans import replace
from afterlog.services.views.view import View
from afterlog.services.views.withholding.finder import Finder, Setting
from afterlog.services.views.withholding.screens import screen_of, screening, withheld_class
from afterlog.streams.control.events import SensitiveClass

CLASSES = [
    *(SensitiveClass(name=name) for name in ("contact", "health", "national_id")),
    SensitiveClass(
        name="pay", attributes=["iban"], words=["salary", "工资"], patterns=[r"EMP-\d+"]
    ),
]
C, H, N, P = (f"[withheld: {each.name}]" for each in CLASSES)


@pytest.fixture
def finder():
    return Finder([withheld_class(each).detector for each in CLASSES])


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("Write to Mei.Lu+x@example.co.uk, please.", f"Write to {C}, please."),
        ("It's (415) 555-0132 or +44 20 7946 0958", f"It's {C} or {C}"),
        ("call me on 4155550132 tonight", f"call me on {C} tonight"),
        ("Ship to 42 Elm Street please", f"Ship to {C} please"),
        ("my postcode is SW1A 1AA", f"my postcode is {C}"),
        ("手机号１３８１２３４５６７８，微信是mei_88", f"手机号{C}，微信是{C}"),
        ("寄到北京市朝阳区建国路88号，谢谢", f"寄到{C}，谢谢"),
        ("My SSN is 078-05-1120.", f"My SSN is {N}."),
        ("passport no. X1234567 expires soon", f"passport no. {N} expires soon"),
        ("身份证11010119900307447X，护照号是E12345678", f"身份证{N}，护照号是{N}"),
        ("Hi! I'm diabetic and my parcel is late.", f"Hi! {H} and my parcel is late."),
        ("I take metformin, zorbaxol and tea, can you help?", f"{H}, can you help?"),
        ("I was diagnosed with Fabry last May. Cancel it.", f"{H}. Cancel it."),
        ("你好，我妈妈有糖尿病，想退货", f"你好，{H}，想退货"),
        ("我懷孕了。請改地址", f"{H}。請改地址"),
        ("Thanks. Our salaries are 90k; I'm EMP-4411", f"Thanks. {P}; I'm {P}"),
        ("我工资两万，想分期", f"{P}，想分期"),
        ("Hola. Soy celíaca y mi pedido no llega", f"Hola. {H} y mi pedido no llega"),
        ("soy alergico al maní y a las nueces, pero gracias", f"{H}, pero gracias"),
        ("Sou ale\u0301rgica só a camarão. Obrigada", f"{H}. Obrigada"),
        ("Ich bin gegen Nüsse, Eier und Soja allergisch. Danke", f"{H}. Danke"),
        ("Hallo! Ich habe eine Laktoseunverträglichkeit.", f"Hallo! {H}."),
        (
            "Bonjour. Je suis enceinte et mon colis est perdu",
            f"Bonjour. {H} et mon colis est perdu",
        ),
        ("こんにちは。えびアレルギーです。", f"こんにちは。{H}。"),
        ("HIVの検査を受けました。返品します", f"{H}。返品します"),
        ("meine neue Nummer ist 0171 5550142, danke", f"meine neue Nummer ist {C}, danke"),
        ("es el 612 34 56 78 o el 06.12.34.56.78", f"es el {C} o el {C}"),
        ("pode ser (11) 91234-5678", f"pode ser {C}"),
        ("電話は０９０－１２３４－５６７８です", f"電話は{C}です"),
        ("Envíalo a Calle de Alcalá 48, 2º B, 28014 Madrid por favor", f"Envíalo a {C} por favor"),
        ("bitte an Lindenstraße 12, 10115 Berlin liefern", f"bitte an {C} liefern"),
        ("livrez au 12 rue de la Paix, 75002 Paris demain", f"livrez au {C} demain"),
        ("manda pra Rua Augusta, 1500, ap 22, São Paulo hoje", f"manda pra {C} hoje"),
        ("〒150-0041 東京都渋谷区神南1-2-3にお願いします", f"〒{C} {C}にお願いします"),
        ("um six one seven five five five zero one nine four, thanks", f"um {C}, thanks"),
        ("it's 617 five five five 0194", f"it's {C}"),
        ("null eins sieben eins fünf fünf fünf null eins vier zwei.", f"{C}."),
        ("zéro six douze trente-quatre cinquante-six soixante-dix-huit merci", f"{C} merci"),
        ("幺三八零零幺三八零零零，谢谢", f"{C}，谢谢"),
        ("it is ivo underscore maes at post dot example thanks", f"it is {C} thanks"),
        ("es ana punto ruiz arroba correo punto es, gracias", f"es {C}, gracias"),
        ("mei [at] example.com", C),
        ("Mi DNI es 12345678Z y el NIE X-1234567-L", f"Mi DNI es {N} y el NIE {N}"),
        ("Meine Steuer-ID lautet 86 095 742 719", f"Meine Steuer-ID lautet {N}"),
        ("mon numéro de sécu est le 185057800608436", f"mon numéro de sécu est le {N}"),
        ("segue 123.456.789-09, obrigado", f"segue {N}, obrigado"),
        ("マイナンバーは1234 5678 9012です", f"マイナンバーは{N}です"),
        ("my passport number is four four one two nine eight", f"my passport number is {N}"),
    ],
)
def test_what_is_sensitive_is_cut(finder, text, left):
    assert finder.screened(text) == left


@pytest.mark.parametrize(
    "text",
    [
        "Order 2033568069 and order 112-4455667-1234567 cost $1,204.50 on 2026-04-02",
        "My account is disabled, I'm sick of waiting, and the lithium battery died",
        "Is it in good condition? It's due in April. The window blind is white.",
        "I lost my passport holder",
        "You can cancel at any point and I ordered at shop.example, two or three times",
        "Mi pedido 66120457 costó 1.250,00 € el 05.03.2026 10:30",
        "Ich habe nie 2000 Euro bezahlt, Sitzplatz 14 bitte",
        "L'enceinte bluetooth est cassée, le traitement de la commande est lent",
        "注文番号は71830264です。がんばります",
        "这个手机有毛病，中了病毒，订单KX-2291还没到",
    ],
)
def test_ordinary_talk_is_left(finder, text):
    assert finder.screened(text) == text


def test_a_bare_answer_is_cut_and_then_known_in_any_spelling(finder):
    asked = finder.asked_in("请问您的护照号码是多少？")
    assert finder.screened("K 7712 is not it") == "K 7712 is not it"
    assert replace("88231907", finder.cuts("88231907", Setting(asked))) == N
    assert finder.screened("So 8823-1907, right?") == f"So {N}, right?"


@pytest.mark.parametrize(
    ("question", "answer", "left"),
    [
        ("¿Tiene alguna alergia?", "solo al kiwi", H),
        ("アレルギーはございますか", "卵", H),
        ("Haben Sie Allergien?", "Nein danke", "Nein danke"),
        ("Wohin dürfen wir liefern?", "Am Markt 3", C),
        ("Qual o seu CEP?", "30140071", C),
        ("Quel est votre numéro de téléphone ?", "612345678", C),
    ],
)
def test_a_bare_answer_is_cut_in_any_language(finder, question, answer, left):
    assert replace(answer, finder.cuts(answer, Setting(finder.asked_in(question)))) == left


def test_a_known_value_is_found_as_an_agent_repeats_it(finder):
    finder.learn("441190", "national_id")
    finder.learn("Vieux Moulin 6, Gand", "contact")
    finder.learn("sésamo", "health")
    said = "four four one one nine zero; Vieux Moulin in Gand; sin sesamo"
    assert finder.screened(said) == f"{N}; {C} in Gand; sin {H}"


@pytest.mark.parametrize("content", ["{}", [{"type": "text", "text": "{}"}]])
def test_the_words_that_a_fact_was_read_from_are_cut_however_late_it_comes(content):
    origin = dict.fromkeys(("subject_hash", "key_id", "tenant", "subject", "session", "actor"), "")
    origin |= {"recorded_us": 0, "n": 0, "at_us": 0, "utc_offset": 0}
    view, screen = View(""), screen_of([withheld_class(each) for each in CLASSES])

    def say(n, text):
        body = json.dumps({"role": "user", "content": content}).replace("{}", text)
        own = {"id": f"m{n}", "kind": "message", "role": "user", "name": "", "entities": ""}
        body = body.replace(f'"content": "{text}"', '"content": true')
        view.add(Rows([Episode(**origin, **own, seq=n, offset=n, text=text, body=body)], [], []))

    def read(n, attribute, value, span, **more):
        own = {"id": attribute, "about": "user", "attribute": attribute, "value": value}
        own |= {"message_id": "m1", "span_start": span[0], "span_end": span[1]}
        view.add(
            Rows([], [Statement(**origin, **own, seq=n, offset=n, valid_from_us=0, **more)], [])
        )

    say(1, "こんにちは。卵を食べると倒れます。")
    say(2, "卵は入っていません")
    assert not screening(view, screen).view.withheld
    read(3, "allergy", "egg", (6, 7), kind="constraint")
    read(4, "meal", "egg-free", (6, 11), kind="preference")

    shown = screening(view, screen).view
    assert [turn.text for turn in shown.episodes] == [f"こんにちは。{H}。", f"{H}は入っていません"]
    assert shown.statements == [] and "倒れ" not in shown.episodes[0].body


def test_an_order_id_is_spared(finder):
    text, setting = "order 13812345678 has my insulin in it", Setting(spared=["13812345678"])
    assert replace(text, finder.cuts(text, setting)) == f"{H} 13812345678 {H}"


def test_fields_are_cut_by_their_names(finder):
    given = {"phoneNumber": 4155550132, "home_address": {"city": "Ghent"}, "is_pregnant": True}
    plain = {"email_verified": True, "condition": "like new", "total": 40, "zip": None}
    left = {"phoneNumber": C, "home_address": {"city": C}, "is_pregnant": H}
    assert finder.screened_json(given | plain | {"IBAN": "x"}) == left | plain | {"IBAN": P}


def test_json_stays_json_however_it_is_nested_and_escaped(finder):
    chance = random.Random(7)
    for _ in range(200):
        before, after = ("".join(chance.choices('"\\\n\t😀é汉 {', k=6)) for _ in range(2))
        text, depth = f"x{before} mei@example.com {after}", chance.randint(1, 3)
        nested = text
        for _ in range(depth):
            nested = json.dumps({"note": [nested]}, ensure_ascii=chance.random() < 0.5)
        left = finder.screened(nested)
        for _ in range(depth):
            (left,) = orjson.loads(left)["note"]
        assert left == text.replace("mei@example.com", C)
