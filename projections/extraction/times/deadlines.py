"""The moment that a promise names, in any of the reader's languages.

The learned reader has found the words. English and Chinese ones go to the rules for times, and
others to dateparser, which knows no working days and takes a week for a day of it.
"""

import re
import unicodedata
from datetime import datetime, time, timedelta

from afterlog.projections.extraction.times.mentions import find_times
from afterlog.projections.text.spoken import spelled

_UNITS = {
    "business days": r"(?:jours? ouvr|(?:werk|arbeits)tag|営業日"
    r"|d[ií]as? (?:h[áa]bil|labora|[úu]te?i))",
    "days": r"(?:jours?\b|tag(?:en?)?\b|d[ií]as?\b|日(?:以内|後|間|ほど|程度|で))",
    "weeks": r"(?:semaines?\b|wochen?\b|semanas?\b|週間)",
    "hours": r"(?:heures?\b|stunden?\b|horas?\b|時間|(?<=24|48|72) ?h\b)",
    "minutes": r"(?:minut|分(?:以内|後|ほど))",
}
_LENGTH = re.compile(
    r"(?<![\d月:])(?P<count>\d{1,3}|(?<!\w)[^\W\d]{2,9}(?= )) ?(?:"
    + "|".join(f"(?P<u{n}>{unit})" for n, unit in enumerate(_UNITS.values()))
    + ")"
)
_ONE = re.compile(r"une|una|uma|eine[rs]?|einem")
_AT_AN_HOUR = re.compile(r"(?:[àa]s?|las|avant|vers|até)\s\Z")
_NEXT_WEEK = re.compile(
    r"semaine prochaine|(?:nächste|kommende)[rn]? woche|pr[óo]xima semana|semana que v[ie]|来週"
)
_THIS_WEEK = re.compile(
    r"cette semaine|fin de (?:la )?semaine|(?:diese[r]?|der) woche|esta semana|今週"
)
_TODAY = re.compile(
    r"ce (?:soir|matin)|cet après-midi|dans la journée|heute|hoy|hoje|"
    r"esta (?:tarde|noche|noite)|本日|今日"
)
_PART_OF_DAY = re.compile(r"(?:por|de|en) la mañana|(?<=tag )morgen|(?<=\w)(?:vor|nach)mittag")
_SUNDAY = 6
_OTHERS = ("es", "de", "fr", "pt", "ja")


def deadline(words: str, at: datetime, language: str) -> datetime | None:
    """The last moment of the time to come that the words name, if they name one."""
    if language not in _OTHERS and ((moment := _by_the_rules(words, at)) or language):
        return moment
    words = unicodedata.normalize("NFKC", words).lower()
    if length := _length(words):
        return _by_the_rules(length, at)
    # A short turn does not show its language.
    days = (
        _day(words, at.replace(tzinfo=None), each) for each in _OTHERS if language in ("", each)
    )
    day = next(filter(None, days), None)
    return day and datetime.combine(day, time.max, at.tzinfo)


def _by_the_rules(words: str, at: datetime) -> datetime | None:
    times = [each for each in find_times(words, at, prefer="future") if each.end > at]
    return times[0].end - timedelta(microseconds=1) if times else None


def _length(words: str) -> str | None:
    """As the English for it. Of "3 to 5 days", the promise is the 5."""
    for match in _LENGTH.finditer(words):
        count = "1" if _ONE.fullmatch(match["count"]) else spelled(match["count"])
        unit = list(_UNITS)[int(str(match.lastgroup)[1:])]
        is_hour = unit == "hours" and _AT_AN_HOUR.search(words, 0, match.start())
        if count.isdecimal() and not (is_hour and int(count) < 24):
            return f"within {count} {unit}"
    return None


def _day(words: str, now: datetime, language: str) -> datetime | None:
    from dateparser.search import search_dates  # It loads slowly.

    if _TODAY.search(words):
        return now
    week = _NEXT_WEEK.search(words) or _THIS_WEEK.search(words)
    base = now
    if week and week.re is _NEXT_WEEK:
        base = now + timedelta(_SUNDAY - now.weekday())
    rest = _PART_OF_DAY.sub(" ", words.replace(week[0], " ").lstrip(" の") if week else words)
    settings = {"RELATIVE_BASE": base, "PREFER_DATES_FROM": "future"}
    for said, day in search_dates(rest, [language], settings) or ():
        # The library takes a lone number for a month, and the German "so" for Sunday.
        if not re.fullmatch(r"(?:[a-z]{1,3} )?\d+|[a-z]{1,3}", said) and now.date() <= day.date():
            return datetime(day.year, day.month, day.day)  # noqa: DTZ001
    if week:
        return now + timedelta(_SUNDAY - now.weekday() + 7 * (week.re is _NEXT_WEEK))
    return None
