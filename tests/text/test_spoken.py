import pytest

from afterlog.projections.text.spoken import number_words, spelled, spoken_email, spoken_numbers


@pytest.mark.parametrize(
    ("text", "digits"),
    [
        ("um six one seven five five five zero one nine four", "6175550194"),
        ("it's oh seven seven double oh, nine hundred, uh, four six one thanks", "07700900461"),
        ("null eins sieben eins fünf fünf fünf zwo vierundzwanzig", "0171555224"),
        ("c'est le zéro six douze trente-quatre cinquante et un soixante-dix-huit", "0612345178"),
        ("seis doce treinta y cuatro cincuenta y seis setenta y ocho", "612345678"),
        ("é onze nove oito meia cinco um dois", "11986512"),
        ("我手机号幺三八零零幺三八零零零", "13800138000"),
        ("ゼロキュウゼロのイチニーサンヨンのゴーロクナナハチです", "09012345678"),
    ],
)
def test_a_number_that_is_read_out_is_found_whole(text, digits):
    assert [each.digits for each in spoken_numbers(text)] == [digits]


@pytest.mark.parametrize(
    "text",
    [
        "one or two days",
        "born in nineteen eighty five",
        "ciento cincuenta y cinco euros",
        "一五一十",
    ],
)
def test_sums_and_years_are_left_as_words(text):
    assert spoken_numbers(text) == []


@pytest.mark.parametrize(
    ("words", "address"),
    [
        ("ivo underscore maes at post dot example", "ivo_maes@post.example"),
        ("ana punto ruiz ocho dos arroba correo punto example", "ana.ruiz82@correo.example"),
        ("li 点 wei 艾特 mail 点 example", "li.wei@mail.example"),
        ("Dot.One@at.example", "dot.one@at.example"),
        ("at home", None),
    ],
)
def test_an_address_that_is_read_out_is_written(words, address):
    assert spoken_email(words) == address


def test_a_code_that_is_read_out_is_written():
    assert spelled("P L four W nine Z") == "PL4W9Z"


@pytest.mark.parametrize(
    "words",
    [
        "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
        "fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy",
        "null eins zwei drei vier fünf sechs sieben acht neun zehn elf zwölf zwanzig dreißig zwo",
        "zéro deux trois quatre cinq six sept huit neuf dix onze douze treize quatorze quinze "
        "seize vingt trente quarante cinquante soixante",
        "cero uno dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce quince "
        "dieciséis veinte treinta cuarenta cincuenta sesenta setenta ochenta noventa",
        "dois três quatro sete oito nove dez doze treze vinte trinta quarenta sessenta meia",
    ],
)
def test_every_number_word_is_found_by_itself(words):
    assert [word for word in words.split() if not number_words(f"({word})")] == []


def test_a_sum_is_read_where_any_run_is_wanted():
    (found,) = number_words("um, it is seven thousand one hundred and ninety-three")
    assert found.digits == "7193"
