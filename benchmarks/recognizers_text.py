"""Scores the parsers against the test cases of Microsoft's Recognizers-Text.

Whether a case counts as a supported form depends on its label alone, never on our answer.
"""

import gzip
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import orjson

from afterlog.projections.extraction.money import Money, find_money
from afterlog.projections.extraction.times import TimeMention, find_times
from afterlog.projections.extraction.times.model import shift
from benchmarks.datasets import Json

VERDICTS = ("agrees", "overlaps", "wrong", "missing")
_DAY = timedelta(days=1)
_TIME_KINDS = {"date", "time", "datetime", "daterange", "timerange", "datetimerange"}
_UNSUPPORTED_TIMES = re.compile(
    r"\b(?:now|asap|as soon as|recently|previously|at the moment|to date)\b|现在|马上|刚"
    # Counted from something said earlier.
    r"|\b(?:that|same|following)\b|\bthe (?:next|previous|last) day|^the (?:day|week|month|year)$"
    r"|[当同次翌][年月日天]"
    # Other calendars and ways of counting.
    r"|fiscal|school|calendar|\b[fcs]y ?\d|centur|decade|\bweek \d"
    r"|世纪|年代|农历|正月|财年|初[一二三]"
    # A part of the day or a meal, with no day and no hour.
    r"|^(?:in the |at |early |late )*(?:morning|afternoon|evening|night)s?$"
    r"|breakfast|lunch|dinner|brunch|^[上中下]午$|^[早晚]上$"
)
_SUPPORTED_MONEY = re.compile(
    r"(?:(?:United States|Canadian|Australian|New Zealand|Hong Kong|Singapore|New Taiwan) d|D)ollar"
    r"|Euro|(?:British p|P)ound|Chinese yuan|Japanese yen|South Korean won|(?:Indian r|R)upee"
    r"|(?:Swiss f|F)ranc|(?:Mexican p|P)eso|(?:Russian r|R)uble|Thai baht|Cent|Pence|Penny|Jiao|Fen"
)
_HUNDREDTHS = {"Cent": 100, "Pence": 100, "Penny": 100, "Fen": 100, "Jiao": 10}


@dataclass(frozen=True)
class Outcome:
    """One labelled expression, or with the verdict "extra" one that we alone found."""

    verdict: str
    supported: bool
    held_out: bool
    """True at odd indexes of the file. The tables were not written from these."""
    case: Json
    label: Json | None = None


def outcomes(folder: Path, name: str) -> Iterator[Outcome]:
    """`name` is one of dates-en, dates-zh, money-en and money-zh."""
    content = gzip.decompress((folder / "recognizers-text" / f"{name}.json.gz").read_bytes())
    find, supported, judge = _DATES if name.startswith("dates") else _MONEY
    for index, case in enumerate(orjson.loads(content.decode("utf-8-sig"))):
        found, held_out = find(case), index % 2 == 1
        for label in case["Results"]:
            verdicts = [judge(one, label) for one in found if _touches(one, label, case)]
            verdict = min(verdicts, key=VERDICTS.index, default="missing")
            yield Outcome(verdict, supported(label), held_out, case, label)
        for one in found:
            if not any(_touches(one, label, case) for label in case["Results"]):
                yield Outcome("extra", False, held_out, case)


def _touches(found: TimeMention | Money, label: Json, case: Json) -> bool:
    start = label.get("Start", case["Input"].lower().find(label["Text"].lower()))
    return found.span[0] < start + len(label["Text"]) and start < found.span[1]


def _times(case: Json) -> list[TimeMention]:
    said = case.get("Context", {}).get("ReferenceDateTime", "2016-11-07")
    return find_times(case["Input"], datetime.fromisoformat(said).replace(tzinfo=UTC))


def _values(label: Json) -> list[Json]:
    """The readings that have a date or a time. Seasons, for one, have none."""
    values = (label.get("Resolution") or {}).get("values", [])
    return [
        value
        for value in values
        if value["type"] in _TIME_KINDS and any(_moment(value, key) for key in _EDGES)
    ]


_EDGES = ("value", "start", "end")


def _moment(value: Json, key: str, day: datetime = datetime(2000, 1, 1, tzinfo=UTC)):
    """A time with no date is put on `day`."""
    text = value.get(key) or ""
    try:
        full = f"{day:%Y-%m-%d} {text}" if text[2:3] == ":" else text
        return datetime.fromisoformat(full).replace(tzinfo=UTC)
    except ValueError:
        return None


def _is_supported_time(label: Json) -> bool:
    return bool(_values(label)) and not _UNSUPPORTED_TIMES.search(label["Text"].lower())


def _judge_time(found: TimeMention, label: Json) -> str:
    """Labels list a past and a future reading where the words have both. Either will do."""
    verdicts = [_compare(found, value) for value in _values(label)]
    return min(verdicts, key=VERDICTS.index, default="wrong")


def _compare(found: TimeMention, value: Json) -> str:
    point, start, end = (_moment(value, key, found.start) for key in _EDGES)
    if point:
        point = point.replace(second=0)
        start, end = point, point + (_DAY if value["type"] == "date" else timedelta(minutes=1))
        longest = _DAY if value["type"] == "date" else timedelta(hours=1)
        agrees = start <= found.start < end and found.end - found.start <= longest
    elif start and end:
        # Their "3 to 5 May" ends as the 5th begins, and ours as it ends.
        agrees = found.start == start and end in (found.end, shift(found.end, found.grain, -1))
    else:
        side = ("since", "after") if start else ("before", "by")
        start = end = start or end
        agrees = found.bound in side and start in (found.start, found.end, found.end - _DAY)
        return "agrees" if agrees else "overlaps" if found.start <= start <= found.end else "wrong"
    return (
        "agrees" if agrees else "overlaps" if found.start < end and start < found.end else "wrong"
    )


def _is_supported_money(label: Json) -> bool:
    sum_ = label.get("Resolution") or {}
    return bool(sum_.get("value") and _SUPPORTED_MONEY.fullmatch(sum_.get("unit") or ""))


def _judge_money(found: Money, label: Json) -> str:
    sum_ = label.get("Resolution") or {}
    if not sum_.get("value"):
        return "wrong"
    amount = Decimal(sum_["value"]) / _HUNDREDTHS.get(sum_["unit"], 1)
    code = sum_.get("isoCurrency")
    if amount not in (found.amount, found.up_to) or (found.currency or code) != (
        code or found.currency
    ):
        return "wrong"
    return "overlaps" if code and not found.currency else "agrees"


_DATES = (_times, _is_supported_time, _judge_time)
_MONEY = (lambda case: find_money(case["Input"]), _is_supported_money, _judge_money)
