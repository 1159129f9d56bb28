"""Numbers and e-mail addresses as a call's transcript has them, in seven languages."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache, partial
from typing import NamedTuple

from text_to_num import alpha2digit


class Spoken(NamedTuple):
    start: int
    end: int
    digits: str


_NUMBER_WORDS = {
    "en": "zero|oh|nought|one|two|three|(?:four|six|seven|nine)(?:teen|ty)?|five|eight(?:een|y)?|"
    "ten|eleven|twelve|(?:thir|fif)(?:teen|ty)|twenty|forty|hundred|double|triple|treble",
    "de": "(?:null|eins?|zwei|zwo|drei|vier|fünf|fuenf|sechs?|sieben|sieb|acht|neun|zehn|elf|zwölf|"
    "zwan|hundert)(?:und|eins?|zwei|drei|vier|fünf|sechs?|sieben|sieb|acht|neun|zehn|zwan|zig|ßig|"
    "ssig|hundert){0,6}",
    "fr": "z[ée]ro|un|deux|trois|quatre|cinq|six|sept|huit|neuf|dix|onze|douze|treize|quatorze|"
    "quinze|seize|vingts?|trente|(?:quar|cinqu|soix|sept|huit|non)ante|cents?",
    "es": "cero|uno|dos|tres|cuatro|cinco|seis|siete|ocho|nueve|diez|once|doce|trece|catorce|"
    r"quince|dieci\w{4,5}|veint\w{1,7}|treinta|(?:cuar|cincu|ses|set|och|nov)enta|cien(?:to)?|"
    "(?:dosc|tresc|cuatroc|quin|seisc|setec|ochoc|novec)ientos|doble|triple",
    "pt": "zero|um|dois|tr[êe]s|quatro|cinco|seis|meia|sete|oito|nove|dez|onze|doze|treze|"
    r"(?:ca|qua)torze|quinze|dez[aeo]\w{3,5}|vinte|trinta|(?:quar|cinqu|sess|set|oit|nov)enta",
}
_OF_SUMS = {
    "en": "thousand|(?<=hundred )and",
    "de": r"[a-zü]{0,6}tausend[a-zöüß]{0,40}",
    "fr": "mille",
    "es": "mil",
    "pt": "mil|cento|(?:duz|trez|quatroc|quinh|seisc|setec|oitoc|novec)entos",
}
# How every number word begins. Counting these is ten times as quick as looking for a run.
_STEM = re.compile(
    r"[^a-zäéêü](?:z[eéw][reoaöh]|oh\b|on[ecz]|t(?:wo|hree|hir|hous|en\b|we[ln]|r[eêio][sicznpb]|au)"
    r"|f(?:our|orty|i[vf]|ü|uen)|s(?:ix|e[vcipts][ehstaez]?\w?|ie[bt]|oix)|ei(?:ght|n)|el(?:ev|f)|n(?:ine"
    r"|ought|ull|eu[nf]|uev|ov[e]|onan)|hu(?:nd|it)|d(?:rei|eux|ix|o[suicbz]|ie[zc]|ez|uz)|vi(?:er|n[gt])"
    r"|acht|uno?\b|um\b|qu(?:a[tr]|in)|c(?:in[cq]|e[rn]|ua[tr]|ato|ien)|och|oit|vein|meia|mil)"
)
_BETWEEN = {"en": "uh|um|erm?", "de": "ähm?", "fr": "et|euh", "es": "y|eh", "pt": "e"}
_FILLER = re.compile(r"\b(?:uh|um|erm?|ähm?|euh|eh)\b")
_OTHER_NAMES = {
    "oh": "zero",
    "nought": "zero",
    "meia": "seis",
    "fuenf": "fünf",
    "hundred": "hundred,",  # "Nine hundred four six" is 90046.
}
_REPEATED = re.compile(r"\b(?:(double|doble)|triple|treble)[ ,-]+(\w+)")
_AS_IN = re.compile(r"(?<=\b[^\W\d]) (?:as in|like|for|wie|comme|como|de) [^\W\d]{3,}")
_LETTER = re.compile(
    r"\b(?=(\w))(?:al(?:ph|f)a|bravo|charlie|delta|echo|foxtrot|golf|hotel|india|juliett?|kilo|lima"
    "|mike|november|oscar|papa|quebec|romeo|sierra|tango|uniform|victor|whiske?y|x-?ray|yankee|zulu"
    "|anton|berta|cäsar|dora|emil|friedrich|gustav|heinrich|ida|julius|kaufmann|ludwig|martha"
    r"|nordpol|otto|paula|quelle|richard|siegfried|theodor|ulrich|viktor|wilhelm|zeppelin)\b",
    re.IGNORECASE,
)
"""The English and German spelling alphabets."""
_WORD = re.compile(r"\w+")
_NAMES_OF_DIGITS = (
    *("零 〇 ゼロ ぜろ レイ れい まる マル", "一 幺 イチ いち", "二 两 ニー にー にい ニ に"),
    *("三 サン さん", "四 ヨン よん", "五 ゴー ごー ゴ ご", "六 ロク ろく", "七 ナナ なな"),
    *("八 ハチ はち", "九 キュウ きゅう キュー"),
)
_SYLLABLES = {name: str(n) for n, names in enumerate(_NAMES_OF_DIGITS) for name in names.split()}
_SYLLABLE = re.compile("|".join(sorted(_SYLLABLES, key=len, reverse=True)))
_PAUSE = "の?[ 、，,]?(?:[呃嗯额]|然后|えーと?|えっと|ええと|あのー?|あー)[ 、，,]?|の[ 、,]"
_LONGEST = 40

_PLAINLY_AT = "at sign|ät|klammeraffe|arroba|arobase|艾特|アットマーク"
SIGNS = {
    "@": f"{_PLAINLY_AT}|at|アット",
    ".": "dot|period|punkt|punto|ponto|point|点|點|ドット",
    "_": "underscore|unterstrich|gui[oó]n bajo|barra baja|underline|tiret du bas|tiret bas|下划线|"
    "アンダーバー|アンダースコア",
    "-": "dash|hyphen|minus|bindestrich|gui[oó]n|tra[çc]o|h[íi]fen|tiret|横杠|ハイフン",
}
_ADDRESS = re.compile(r"[a-z0-9][a-z0-9._%+-]{0,63}@(?:[a-z0-9-]{1,63}\.){1,6}[a-z]{2,24}")
_UNSPACED = r"[^\0-\u2e7f]"
_JOINS = "|".join(sorted("|".join(SIGNS[sign] for sign in "._-").split("|"), key=len, reverse=True))
_LEADS_IN = (
    "is|it'?s|to|use|u[hm]|erm?|ist|an|lautet|ähm?|ja|es|eh|sería|c'est|est|euh|oui|é|pra|para|sim"
)


def spoken_emails(text: str) -> list[tuple[int, int, str]]:
    """Each address that is read out, and that has a clear start. Its place, and its written form.

    English says "at" of shops too, so there the name must have a sign in it, or be spelled out.
    """
    if "@" in text or not _pattern(f"(?:{SIGNS['@']}).{{1,70}}(?:{SIGNS['.']})").search(text):
        return []
    part = r"(?:[a-z](?: [a-z]\b){1,30}|[a-z0-9]{1,30}+)"
    join = rf"(?:,? (?:{_JOINS}) |(?={_UNSPACED})(?:{_JOINS}))"
    address = _pattern(
        rf"(?:^|[,.:?] |{_UNSPACED}|\b(?:{_LEADS_IN}),? )"
        rf"(?P<address>(?P<name>{part}(?:{join}{part}){{0,4}})[,，]? ?"
        rf"(?:(?P<sign>{_PLAINLY_AT}) ?|(?<= )at ){part}(?:{join}{part}){{1,4}})"
    )
    return [
        (*found.span("address"), written)
        for found in address.finditer(text)
        if (found["sign"] or " " in found["name"]) and (written := spoken_email(found["address"]))
    ]


def spoken_numbers(text: str, shortest: int = 5) -> list[Spoken]:
    """Each run of number words that is read out as an id or a phone number is, in order.

    It has at least `shortest` digits, and is no sum or year: most of it is said digit by digit, or
    it is too long for those.
    """
    return _longest(each for each in _runs(text) if len(each.digits) >= shortest)


def number_words(text: str, fewest: int = 1) -> list[Spoken]:
    """Each run of at least so many number words, in order, sums and years too.

    It is for a reader that knows from the words around a run what it is.
    """
    found = list(_syllable_runs(text))
    if len(_STEM.findall(f" {text.lower()}")) < fewest:
        return found
    for language, words in _NUMBER_WORDS.items():
        written = cache(partial(_written, language=language, is_sum=True))
        for match in _run_of(f"{words}|{_OF_SUMS[language]}", language, fewest).finditer(text):
            digits = written(match[0]).replace(" ", "")
            if digits.isdigit() and not _FILLER.fullmatch(match[0].lower()):  # "Um" is also 1.
                found.append(Spoken(*match.span(), digits))
    return _longest(found)


def _longest(runs: Iterable[Spoken]) -> list[Spoken]:
    """Of those that overlap, as readings in two languages may."""
    found: list[Spoken] = []
    for each in sorted(runs, key=lambda each: (each.start, -each.end, -len(each.digits))):
        if not found or each.start >= found[-1].end:
            found.append(each)
        elif each.end - each.start > found[-1].end - found[-1].start:
            found[-1] = each
    return found


def _runs(text: str) -> Iterator[Spoken]:
    has_words = len(_STEM.findall(f" {text.lower()}")) > 1
    if has_words and _pattern(f"{_any_word()}(?:[ ,-]+{_any_word()})").search(text):
        for language, words in _NUMBER_WORDS.items():
            for match in _run_of(words, language, 3).finditer(text):
                digits = _written(match[0], language).split()
                joined = "".join(digits)
                if joined.isdigit() and (2 * len(digits) > len(joined) or len(joined) > 6):
                    yield Spoken(*match.span(), joined)
    yield from _syllable_runs(text)


def _run_of(words: str, language: str, fewest: int) -> re.Pattern[str]:
    gap = rf"[ ,-]{{1,3}}(?:(?:{_BETWEEN[language]})[ ,-]{{1,3}})?"
    return _pattern(rf"\b(?:{words})\b(?:{gap}(?:{words})\b){{{fewest - 1},{_LONGEST}}}")


def _syllable_runs(text: str) -> Iterator[Spoken]:
    if not text.isascii():
        one = f"(?:{_SYLLABLE.pattern})"
        for match in _pattern(f"{one}(?:(?:[ の、，,-]|{_PAUSE})?{one}){{2,{_LONGEST}}}").finditer(
            text
        ):
            syllables = _SYLLABLE.findall(match[0])
            # In "…きゅうにお願いします", the last syllable is a particle.
            cut = syllables[-1] in "にご" and text[match.end() : match.end() + 1].isalpha()
            digits = [_SYLLABLES[each] for each in syllables[: len(syllables) - cut]]
            yield Spoken(match.start(), match.end() - cut, "".join(digits))


def _written(words: str, language: str, is_sum: bool = False) -> str:
    """Its number words as digits, with only spaces between."""
    words = words.lower() if language == "pt" else _FILLER.sub(" ", words.lower())
    words = _REPEATED.sub(lambda match: f"{match[2]}, " * (2 if match[1] else 3), words)
    names = _OTHER_NAMES | {"hundred": "hundred"} if is_sum else _OTHER_NAMES
    words = _WORD.sub(lambda word: names.get(word[0], word[0]), words)
    return re.sub("[,-]", " ", alpha2digit(words, language, threshold=0))


def spelled(words: str) -> str:
    """A code that is read out, as it is written: "P L four W" is PL4W."""
    words = _AS_IN.sub("", unicodedata.normalize("NFKC", words))
    for language, number in _NUMBER_WORDS.items():
        run = rf"\b(?:{number})\b(?:[ ,-]+(?:{number})\b){{0,{_LONGEST}}}"
        for match in reversed(list(_pattern(run).finditer(words))):
            words = words[: match.start()] + _written(match[0], language) + words[match.end() :]
    return re.sub(r"[\s,、]+", "", words)


def spelled_code(words: str) -> str:
    """In a code, unlike an e-mail address, a word may stand for its first letter."""
    words = _FILLER.sub(lambda found: found[0] * (found[0] == "um"), words)  # That is also 1.
    words = _LETTER.sub(r"\1", _AS_IN.sub("", words))
    return spelled(_pattern(rf"\b(?:{SIGNS['-']})\b").sub("-", words))


def spoken_email(words: str) -> str | None:
    """The address that these words are, typed or read out, if they are one."""
    words = unicodedata.normalize("NFKC", words).lower()
    if not _ADDRESS.fullmatch(words):
        for sign, names in SIGNS.items():
            apart = rf"(?<![a-z._@-])(?:{names})(?![a-z._@-])|(?={_UNSPACED})(?:{names})"
            words = _pattern(apart).sub(sign, words)
        words = spelled(words)
    return words if _ADDRESS.fullmatch(words) else None


def _any_word() -> str:
    return rf"\b(?:{'|'.join(_NUMBER_WORDS.values())})\b"


@cache
def _pattern(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)
