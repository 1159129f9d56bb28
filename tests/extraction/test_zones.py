from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from afterlog.projections.extraction.model import Turn
from afterlog.projections.extraction.reader import read_turn
from afterlog.projections.extraction.times.deadlines import deadline
from afterlog.projections.extraction.zones import zones_of

MONDAY = datetime(2026, 3, 2, 9, tzinfo=UTC)
OWN, THEIRS = "My email is ola@post.example", "My email is dana@shop.example. I live in York."


def said(text):
    claims = read_turn(Turn("user", text, MONDAY), {}).claims
    return [(claim.value, text[claim.start : claim.end]) for claim in claims]


@pytest.mark.parametrize(
    "below",
    [
        "> {}",
        "On Mon, 2 Mar 2026 at 10:00, Dana <dana@shop.example> wrote:\n{}",
        "On Mon, 2 Mar 2026 at 10:00, Dana Price <dana@shop.example>\r\nwrote:\r\n> {}",
        "From: Dana\nSent: Monday, 2 March\nTo: Ola\nSubject: RE: lamp\n\n{}",
        "On Thu, 2 Apr 2026 at 09:31, Dana <\ndana@shop.example> wrote:\n\n{}",
        "Le jeu. 2 avr. 2026 à 09:31, Dana a écrit\xa0:\n{}",
        "Dana <dana@shop.example> 于2026年4月2日周四 09:31写道：\n{}",
        "------------------ 原始邮件 ------------------\n{}",
        "Von: Dana <dana@shop.example>\nGesendet: Donnerstag\n\n{}",
        "El lunes, Dana Price escribió:\n> {}",
        "-----Original Message-----\n{}",
        "---------- Forwarded message ---------\nFrom: Dana\n\n{}",
        "Begin forwarded message:\n\n{}",
        "---------- Messaggio inoltrato ----------\nDa: Dana <dana@shop.example>\n{}",
        "Van: Dana <dana@shop.example>\nVerzonden: 2 maart 2026 09:14\n\n{}",
        "pon., 2 mar 2026 o 09:14 Dana <dana@shop.example> napisał(a):\n{}",
        "Am 02.03.2026 um 10:00 schrieb Dana <dana@shop.example>:\n{}",
        "Von: Dana\nGesendet: Montag\nAn: Ola\nBetreff: Lampe\n\n{}",
        "Le 2 mars 2026 à 10:00, Dana a écrit :\n{}",
        "El lun, 2 mar 2026 a las 10:00, Dana escribió:\n{}",
        "Em seg., 2 de mar. de 2026, Dana escreveu:\n{}",
        "在 2026年3月2日，Dana 写道：\n{}",
        "-------- 转发邮件 --------\n{}",
        "2026年3月2日(月) 10:00 Dana <dana@shop.example>:\n{}",
        "<blockquote><div>{}</div></blockquote>",
        '<div class="gmail_quote"><div>Dana wrote:</div><div>{}</div></div>',
        '<hr><div id="divRplyFwdMsg">Dana</div><div>{}</div>',
    ],
)
def test_what_is_quoted_or_forwarded_gives_no_fact(below):
    assert said(f"{OWN}\n\n{below.format(THEIRS)}") == [("ola@post.example",) * 2]


def test_an_answer_below_a_marked_quotation_counts():
    text = f"On 2 March 2026, Dana wrote:\n> {THEIRS}\n\n{OWN}"
    assert said(text) == [("ola@post.example",) * 2]


@pytest.mark.parametrize(
    "above", ["From: Ola\nSubject: lamp\n\n", "Hi\nFrom: Lyon\nTo: Rome\n", "On Monday I wrote:\n"]
)
def test_a_mails_own_headers_and_a_journey_quote_nothing(above):
    assert said(above + OWN) == [("ola@post.example",) * 2]


def test_a_quoted_id_is_still_an_entity():
    text = "Thanks\n> Your order ORD-789012 has shipped"
    (entity,) = read_turn(Turn("user", text, MONDAY), {}).entities
    assert text[entity.start : entity.end] == entity.value == "ORD-789012"


def test_html_is_read_as_its_text_and_spans_point_into_the_message():
    page = "<html><head><style>p{}</style></head><p>My name is <b>Tom O&#39;Neil</b></p></html>"
    assert said(page) == [("Tom O'Neil", "Tom O&#39;Neil")]


def test_a_number_that_is_read_out_is_written():
    words = "six one seven five five five zero one nine four"
    assert said(f"my phone number is {words}") == [("+16175550194", words)]


PIECES = ["<p>", "</p>", "<blockquote>", "</div>", "<![x", "<!--", "&amp;", "\n", "> ", "a", "<"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*PIECES, "one two three four five ", "From: a@b\nTo: c\n"])))
def test_every_character_of_a_zone_has_its_place_in_the_message(pieces):
    text = "".join(pieces)
    for zone in filter(None, zones_of(text)):
        assert len(zone.text) == len(zone.starts) == len(zone.ends)
        assert list(zone.starts) == sorted(zone.starts)
        assert all(0 <= a < b <= len(text) for a, b in zip(zone.starts, zone.ends, strict=True))


@pytest.mark.parametrize(
    ("language", "words", "day"),
    [
        ("fr", "d'ici vendredi", "03-06"),
        ("fr", "sous 3 à 5 jours ouvrés", "03-09"),
        ("fr", "demain à 10 heures", "03-03"),
        ("de", "innerhalb von drei Werktagen", "03-05"),
        ("de", "am Donnerstag morgen", "03-05"),
        ("de", "nächste Woche", "03-15"),
        ("de", "am 12. März", "03-12"),
        ("es", "el jueves por la mañana", "03-05"),
        ("es", "mañana por la mañana", "03-03"),
        ("es", "en 48 horas", "03-04"),
        ("pt", "em até 7 dias úteis", "03-11"),
        ("pt", "ainda hoje", "03-02"),
        ("ja", "3営業日以内", "03-05"),
        ("ja", "来週の水曜日", "03-11"),
        ("ja", "金曜日までに", "03-06"),
        ("de", "so bald wie möglich", None),
    ],
)
def test_a_deadline_is_read_in_its_language(language, words, day):
    found = deadline(words, MONDAY, language)
    assert (found and found.strftime("%m-%d")) == day


@pytest.mark.parametrize(
    ("words", "written"),
    [
        ("it's j l p at post dot co dot uk thanks", "it's jlp@post.co.uk thanks"),
        ("an, äh, k punkt weiss ät post punkt de. Danke", "an, äh, k.weiss@post.de. Danke"),
        ("m tiret roux arobase poste point fr", "m-roux@poste.fr"),
        ("es lucia arroba correo punto es gracias", "es lucia@correo.es gracias"),
        ("é ana ponto lima arroba correio ponto com ponto br", "é ana.lima@correio.com.br"),
        ("邮箱是wang点li艾特qq点com", "邮箱是wang.li@qq.com"),
        ("I bought it at shop dot example", None),
        ("ana lima arroba correio ponto com", None),
    ],
)
def test_an_address_that_is_read_out_is_written_if_its_start_is_clear(words, written):
    assert zones_of(words).own.text == (written or words)


@pytest.mark.parametrize(
    "footer",
    [
        "This e-mail is confidential. If it is not for you, tell dana@shop.example.",
        "Diese Nachricht enthält vertrauliche Informationen. Kontakt: dana@shop.example",
        "Geschäftsführerin: Dana Price, dana@shop.example",
        "本邮件含有保密信息，误收请联系 dana@shop.example",
    ],
)
def test_a_legal_footer_is_not_the_writers_own(footer):
    own = zones_of(f"Hello,\n\n{OWN}\n\nOla\n{footer}").own.text
    assert "ola@" in own and "dana@" not in own
    assert zones_of(footer).own.text == footer
