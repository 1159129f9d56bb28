"""Times in Spanish, German, French, Portuguese and Japanese, for search.

Each phrase is put into English and read by the English rules, so "letzten Monat" is the whole
month that "last month" is. dateparser would give one instant, and takes short words for dates.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import cache
from typing import NamedTuple

from text_to_num import text2num

from afterlog.projections.extraction.times.mentions import find_times
from afterlog.projections.extraction.times.model import Bound, Lean, Occasion, TimeMention
from afterlog.projections.text.japanese import is_japanese
from afterlog.projections.text.languages import bare, language_of

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_UNITS = "hour day weekend week month quarter year"
_JAPANESE_TIME = re.compile("[先今来々]週|先々?月|昨年|^前回|週間前|ヶ月|曜日")
"""A query may be no more than one of these, with no kana to show its language."""
_ACCENTED_NUMBERS = {
    "de": {"funf": "fünf", "fuenf": "fünf", "zwolf": "zwölf", "zwoelf": "zwölf"},
    "pt": {"tres": "três"},
}
_NOT_ASCII = re.compile("[À-ɏ０-９’]")
_KANJI_DIGITS = "一二三四五六七八九"


class _Wording(NamedTuple):
    """Patterns, without accents. In a list, spaces part the entries and `_` stands for a space."""

    code: str
    months: str
    weekdays: str
    units: str
    one: str
    phrases: dict[str, str]
    """A pattern and its English. The longest match wins. The slots are in `_slots`."""
    bounds: dict[Bound, str]
    occasions: dict[Occasion, str]
    ambiguous: str = ""
    """Phrases that count only in a text that shows the language: "hier" is also German."""


_DATE = "{day} {month} {year}"
_WORDINGS = {
    "spanish": _Wording(
        "es",
        "enero febrero marzo abril mayo junio julio agosto sep?tiembre octubre noviembre diciembre",
        "lunes martes miercoles jueves viernes sabado domingo",
        "horas? dias? fin_de_semana semanas? mes(?:es)? trimestres? anos?",
        "una?",
        {
            "anteayer|antier|antes de ayer": "the day before yesterday",
            "ayer": "yesterday",
            "anoche": "last night",
            "hoy": "today",
            "esta manana": "this morning",
            "(?<!la )manana": "tomorrow",
            "{unit} (?:pasad[oa]|anterior)": "last {unit}",
            "(?:pasad[oa]|ultim[oa]) {unit}": "last {unit}",
            "est[ea] {unit}": "this {unit}",
            "proxim[oa] {unit}": "next {unit}",
            "{unit} que viene": "next {unit}",
            "hace {count} {unit}": "{count} {unit}s ago",
            "hace (?:un[oa]s|poc[oa]s) {unit}": "a few {unit}s ago",
            "ultim[oa]s {count} {unit}": "the last {count} {unit}s",
            "el (?:pasado )?{weekday}(?: pasado)?": "on {weekday}",
            "{day} de {month}(?: del? {year})?": _DATE,
            "(?:en|de|(?<=desde )|(?<=hasta )) ?{month}(?: (?:del? )?{year})?": "in {month} {year}",
            "en (?:el )?{year}": "in {year}",
        },
        {
            "since": "desde",
            "before": "antes(?: del?)?",
            "after": "despues(?: del?)?",
            "by": "hasta",
        },
        {
            "latest": "cuando fue la ultima vez|mas reciente",
            "previous_session": "(?:ultima|otra) vez|vez (?:pasada|anterior)"
            "|ultima (?:conversacion|llamada)|conversacion anterior",
            "first": "primera vez",
        },
    ),
    "german": _Wording(
        "de",
        "januar februar mae?rz april mai juni juli august september oktober november dezember",
        "montag dienstag mittwoch donnerstag freitag samstag|sonnabend sonntag",
        "stunden? tag(?:en?)? wochenende wochen? monat(?:en?|s)? quartals? jahr(?:e[ns]?)?",
        "eine[mr]",
        {
            "vorgestern": "the day before yesterday",
            "gestern": "yesterday",
            "heute(?: morgen)?": "today",
            "(?<!guten )(?<!am )(?<!jeden )morgen": "tomorrow",
            "(?:letzt|vergangen|vorig)e[mnrs]? {unit}": "last {unit}",
            "vorletzte[mnrs]? {unit}": "2 {unit}s ago",
            "diese[mnrs]? {unit}": "this {unit}",
            "(?:nae?chst|kommend)e[mnrs]? {unit}": "next {unit}",
            "vor {count} {unit}": "{count} {unit}s ago",
            "vor (?:ein paar|einigen|wenigen) {unit}": "a few {unit}s ago",
            "(?:letzten|vergangenen) {count} {unit}": "the last {count} {unit}s",
            "(?:am|letzten|vergangenen|(?<=seit )) ?{weekday}": "on {weekday}",
            r"{day}\. ?{month}(?: {year})?": _DATE,
            "(?:im|vom|letzten|(?<=seit )|(?<=bis )) ?{month}(?: {year})?": "in {month} {year}",
            "im jahre? {year}": "in {year}",
        },
        {"since": "seit", "before": "vor", "after": "nach", "by": "bis"},
        {
            "latest": "zuletzt|neueste[mnrs]?",
            "previous_session": "(?:letzt|vorig)e[mns]? (?:mal|gesprae?ch|chat|anruf)",
            "first": "erste[ns]? mal",
        },
    ),
    "french": _Wording(
        "fr",
        "janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre",
        "lundi mardi mercredi jeudi vendredi samedi dimanche",
        "heures? jours? week-?end semaines? mois trimestres? an(?:nee)?s?",
        "une?",
        {
            "avant-hier": "the day before yesterday",
            "hier": "yesterday",
            "aujourd'hui": "today",
            "ce matin": "this morning",
            "demain": "tomorrow",
            "{unit} (?:derniere?|passee?)": "last {unit}",
            "ce(?:tte)? {unit}(?:-ci)?": "this {unit}",
            "{unit} prochaine?": "next {unit}",
            "il y a {count} {unit}": "{count} {unit}s ago",
            "il y a quelques {unit}": "a few {unit}s ago",
            "{count} derniere?s {unit}": "the last {count} {unit}s",
            "(?<!le ){weekday}(?: dernier)?": "on {weekday}",
            "{day}(?:er)? {month}(?: {year})?": _DATE,
            "(?:en |de |d'|(?<=depuis )|(?<=avant )|(?<=apres )){month}(?: {year})?": (
                "in {month} {year}"
            ),
            "en {year}": "in {year}",
        },
        {"since": "depuis", "before": "avant", "after": "apres", "by": "jusqu'(?:au?)?"},
        {
            "latest": "pour la derniere fois|plus recente?",
            "previous_session": "derniere (?:fois|conversation|discussion)"
            "|dernier (?:appel|echange)",
            "first": "premiere fois",
        },
        ambiguous="hier",
    ),
    "portuguese": _Wording(
        "pt",
        "janeiro fevereiro marco abril maio junho julho agosto setembro outubro novembro dezembro",
        "segunda terca quarta quinta sexta sabado domingo",
        "horas? dias? fi(?:m|nal)_de_semana semanas? mes(?:es)? trimestres? anos?",
        "uma?",
        {
            "anteontem": "the day before yesterday",
            "ontem": "yesterday",
            "hoje": "today",
            "amanha": "tomorrow",
            "{unit} (?:passad[oa]|anterior)": "last {unit}",
            "{unit} retrasad[oa]": "2 {unit}s ago",
            "ultim[oa] {unit}": "last {unit}",
            "[nd]?es[st][ea] {unit}": "this {unit}",
            "proxim[oa] {unit}": "next {unit}",
            "{unit} que vem": "next {unit}",
            "(?:ha|faz) {count} {unit}(?: atras)?": "{count} {unit}s ago",
            "{count} {unit} atras": "{count} {unit}s ago",
            "ha (?:alguns|algumas|uns|umas|pouc[oa]s) {unit}": "a few {unit}s ago",
            "ultim[oa]s {count} {unit}": "the last {count} {unit}s",
            "{weekday}(?:[- ]feira(?: passada)?| passad[oa])": "on {weekday}",
            r"n[oa] {weekday}(?= *(?:[?.,!]|$))": "on {weekday}",
            "{day} de {month}(?: de {year})?": _DATE,
            "(?:em|de|(?<=desde )|(?<=ate )) ?{month}(?: (?:de )?{year})?": "in {month} {year}",
            "em {year}": "in {year}",
        },
        {
            "since": "desde",
            "before": "antes(?: d[eoa])?",
            "after": "depois(?: d[eoa])?",
            "by": "ate",
        },
        {
            "latest": "quando foi a ultima vez|mais recente",
            "previous_session": "(?:ultima|outra) vez|vez passada"
            "|ultima conversa|conversa anterior",
            "first": "primeira vez",
        },
    ),
}
_JAPANESE = _Wording(
    "ja",
    " ".join(
        f"(?:{number}|{kanji})月"
        for number, kanji in enumerate([*_KANJI_DIGITS, "十", "十一", "十二"], 1)
    ),
    "月曜日? 火曜日? 水曜日? 木曜日? 金曜日? 土曜日? 日曜日?",
    "時間 日間? 週末 週間? [ヶケかカヵ箇]?月間? 四半期 年間?",
    "ひと",
    {
        "一昨日|おととい": "the day before yesterday",
        "昨日|きのう": "yesterday",
        "昨夜|昨晩": "last night",
        "今日|本日": "today",
        "今朝": "this morning",
        "明日|あした": "tomorrow",
        "先日|この間|このあいだ": "a few days ago",
        "先(?=[週月]){unit}": "last {unit}",
        "先[々先](?=[週月]){unit}": "2 {unit}s ago",
        "今(?=[週月年]){unit}": "this {unit}",
        "来(?=[週月年]){unit}": "next {unit}",
        "去年|昨年": "last year",
        "一昨年|おととし": "2 years ago",
        "{count}{unit}(?:ほど|くらい|ぐらい)?前": "{count} {unit}s ago",
        "数{unit}前": "a few {unit}s ago",
        "(?:過去|ここ|直近){count}{unit}": "the last {count} {unit}s",
        "{weekday}": "on {weekday}",
        "先週の?{weekday}": "{weekday} last week",
        "(?:去年|昨年)の?{month}": "{month} last year",
        r"(?<![\d十])(?:{year}年)?{month}": "in {month} {year}",
        r"(?<![\d十])(?:{year}年)?{month}{day}日": _DATE,
    },
    {"since": "から|以降|以来", "before": "より前|以前", "after": "より後", "by": "まで"},
    {"latest": "最後に|最新", "previous_session": "前回|この前", "first": "初めて|最初に"},
)


def times_in_any_language(
    text: str, anchor: datetime, prefer: Lean | None = None
) -> list[TimeMention]:
    """The times that a text names in any of the seven languages, in order."""
    translated = _translated(text, anchor, prefer)
    others = (
        one
        for one in find_times(text, anchor, prefer=prefer)
        if not any(one.span[0] < t.span[1] and t.span[0] < one.span[1] for t in translated)
    )
    return sorted([*translated, *others], key=lambda one: one.span)


def translated_occasion(text: str) -> tuple[Occasion, tuple[int, int]] | None:
    plain = _plain(text)
    for wording, _ in _wordings(text):
        for occasion, pattern in wording.occasions.items():
            if match := re.search(_whole(pattern, wording), plain):
                return occasion, match.span()
    return None


def _translated(text: str, anchor: datetime, prefer: Lean | None) -> list[TimeMention]:
    plain, found = _plain(text), []
    for wording, sure in _wordings(text):
        for pattern, english in _phrases(wording.code):
            for match in pattern.finditer(plain):
                if sure or match[0] != wording.ambiguous:
                    found.append((match, english, wording))
    mentions: list[TimeMention] = []
    # The longest, and then the most literal: in "hace unos días", "unos" is no number.
    found.sort(key=lambda each: (each[0].start(), -each[0].end(), each[0].re.groups))
    for match, english, wording in found:
        if mentions and match.start() < mentions[-1].span[1]:
            continue
        try:
            phrase = english.format_map(_in_english(match, wording))
        except ValueError:  # The word in the place of a number is none.
            continue
        for mention in find_times(phrase, anchor, prefer=prefer)[:1]:
            mentions.append(replace(mention, span=match.span(), bound=_bound(match, wording)))
    return mentions


def _wordings(text: str) -> Iterator[tuple[_Wording, bool]]:
    """Those to try, and whether the text shows that language alone."""
    if is_japanese(text) or _JAPANESE_TIME.search(text):
        yield _JAPANESE, True
    shown = language_of(text)
    names = [language.name for language in shown.languages]
    if names or not shown.other:
        for name in names or _WORDINGS:
            yield _WORDINGS[name], names == [name]


def _plain(text: str) -> str:
    """In lower case and without accents, with every character in its place."""

    def one(match: re.Match[str]) -> str:
        letter = match[0]
        return str(int(letter)) if letter.isdigit() else "'" if letter == "’" else bare(letter)[0]

    return _NOT_ASCII.sub(one, text).lower()


def _whole(pattern: str, wording: _Wording) -> str:
    return pattern if wording is _JAPANESE else rf"\b(?:{pattern})\b"


def _entries(listed: str) -> list[str]:
    return [entry.replace("_", " ") for entry in listed.split()]


def _slots(wording: _Wording) -> dict[str, str]:
    spelt = f"[{_KANJI_DIGITS}十]{{1,3}}|ひと" if wording is _JAPANESE else "[a-z]{2,20}"
    return {
        "month": "|".join(_entries(wording.months)),
        "weekday": "|".join(_entries(wording.weekdays)),
        "unit": "|".join(_entries(wording.units)),
        "count": rf"\d{{1,3}}|{spelt}",
        "day": r"\d\d?",
        "year": r"(?:19|20)\d\d",
    }


@cache
def _phrases(code: str) -> list[tuple[re.Pattern[str], str]]:
    wording = next(each for each in (*_WORDINGS.values(), _JAPANESE) if each.code == code)
    slots = {name: f"(?P<{name}>{pattern})" for name, pattern in _slots(wording).items()}
    return [
        (re.compile(_whole(pattern.format_map(slots), wording)), english)
        for pattern, english in wording.phrases.items()
    ]


def _in_english(match: re.Match[str], wording: _Wording) -> dict[str, str]:
    def named(theirs: str, ours: str) -> Callable[[str], str]:
        pairs = list(zip(_entries(theirs), ours.split(), strict=True))
        return lambda word: next(name for entry, name in pairs if re.fullmatch(entry, word))

    readers: dict[str, Callable[[str], str]] = {
        "month": named(wording.months, _MONTHS),
        "weekday": named(wording.weekdays, _WEEKDAYS),
        "unit": named(wording.units, _UNITS),
        "count": lambda word: str(_number(word, wording)),
    }
    return {slot: readers.get(slot, str)(word) for slot, word in match.groupdict("").items()}


def _number(word: str, wording: _Wording) -> int:
    if word.isdigit():
        return int(word)
    if re.fullmatch(wording.one, word):
        return 1
    if wording is not _JAPANESE:
        return int(text2num(_ACCENTED_NUMBERS.get(wording.code, {}).get(word, word), wording.code))
    tens, ten, ones = word.rpartition("十")
    value = (_KANJI_DIGITS.index(tens) + 1 if tens else 1) * 10 if ten else 0
    return value + (_KANJI_DIGITS.index(ones) + 1 if ones else 0)


def _bound(match: re.Match[str], wording: _Wording) -> Bound | None:
    """Japanese puts its word after the time, and the others before it and its article."""
    before = match.string[max(match.start() - 20, 0) : match.start()]
    for bound, word in wording.bounds.items():
        if wording is _JAPANESE:
            if re.match(word, match.string[match.end() :]):
                return bound
        elif re.search(rf"\b(?:{word}) ?(?:(?:el|l[ae]|de[mr]|zum|[oa]) |l')?$", before):
            return bound
    return None
