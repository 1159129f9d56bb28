import json
from zoneinfo import ZoneInfo

import pytest

from afterlog.api.times import parse_time
from afterlog.errors import InvalidInputError

SHANGHAI, NEW_YORK = ZoneInfo("Asia/Shanghai"), ZoneInfo("America/New_York")
FINE = "2026-01-01T00:00:00Z"


def file_of(*times):
    lines = ({"user": "mei", "role": "user", "content": "Hi", "at": at} for at in times)
    return "\n".join(map(json.dumps, lines))


@pytest.mark.parametrize(
    "written",
    [
        "2026-04-13 21:30",
        "2026/4/13 21:30:00",
        "13.04.2026 21:30",
        "4/13/2026 9:30 PM",
        "13-Apr-26 9:30pm",
        "April 13th, 2026 at 9:30 p.m.",
        "Mon, 13 Apr 2026 13:30:00 GMT",
        "Mon Apr 13 13:30:00 +0000 2026",
        "Mon Apr 13 2026 21:30:00 GMT+0800 (China Standard Time)",
        "2026-04-13 13:30:00 UTC",
        "2026-04-13 09:30:00 -0400",
        "2026-04-13 09:30 EDT",
        "2026-04-13 21:30:00 CST",
        "2026-04-13 14:30 Europe/London",
        "2026-04-13 21:30 UTC+8",
        "2026年4月13日 21时30分",
        "2026年4月13日 星期一 晚上9:30",
        "2026/4/13 下午9:30:00",
        "２０２６／４／１３ ２１：３０",
        "20260413213000",
        "202604132130",
        "20260413T133000Z",
        "20260413T133000.000Z",
        "2026-04-13T21:30:00,000+08",
        "2026-04-13t13:30:00z",
        "1776087000",
        "46125.895833333",
        *(1776087000, 1776087000.0, 1776087000000, 1776087000000000, 1776087000000000000),
    ],
)
def test_the_usual_spellings_give_the_same_instant(read, written):
    times, bad = read(file_of(written), "at", timezone=SHANGHAI)
    assert (list(map(parse_time, times)), bad) == ([parse_time("2026-04-13T13:30:00Z")], {})


@pytest.mark.parametrize(
    ("written", "hour"), [("12:05 AM", 0), ("12:05 PM", 12), ("凌晨12:05", 0), ("中午1:05", 13)]
)
def test_noon_and_midnight(read, written, hour):
    assert read(file_of(f"2026/4/3 {written}"), "at", timezone=SHANGHAI)[0] == [
        f"2026-04-03T{hour:02}:05:00+08:00"
    ]


@pytest.mark.parametrize(
    ("written", "option"),
    [
        (
            "03/04/2026 09:30 UTC",
            "2026-03-04 or 2026-04-03; say which with --date-order dmy or mdy",
        ),
        ("13/04/26 09:30 UTC", "--date-order dmy or ymd"),
        ("2026-04-03 09:30", "no time zone.*--timezone"),
        ("2026-04-03 09:30 CST", "several time zones.*--timezone"),
    ],
)
def test_what_is_ambiguous_names_the_option_that_settles_it(read, written, option):
    with pytest.raises(InvalidInputError, match=f"line 1: .*{option}"):
        read(file_of(written))


def test_a_date_far_down_the_file_proves_the_order_of_all(read, remarks):
    times, bad = read(file_of(*["03/04/2026"] * 2000, "13/04/2026"), "at", timezone=SHANGHAI)
    assert (times[0], bad) == ("2026-04-03T00:00:00+08:00", {})
    assert "day first" in remarks.notes[0]


def test_dates_in_both_orders_prove_nothing(read):
    data = file_of("03/04/2026", "13/04/2026", "04/13/2026")
    assert list(read(data, timezone=SHANGHAI)[1]) == [1]
    assert list(read(data, timezone=SHANGHAI, date_order="dmy")[1]) == [3]


@pytest.mark.parametrize(
    ("written", "reason"),
    [
        ("2026-11-01 01:30", "came twice"),
        ("2026-03-08 02:30", "never came"),
        *((w, "not a date") for w in ("2026-02-30", "April 13", "09:30", "soon", 0, 2026, True)),
        ("2026-04-13 9:30 or later", "not a date"),
        *((f"2026-04-02 {w}", "use colons") for w in ("21.30", "21,30Z", "21:30.15", "09-15")),
        *((f"2026年4月13日 晚上{w}:30", "or on the next") for w in (12, 0, 1, 4)),
        *((f"2026/4/13 {w}", "not a date") for w in ("25:00 PM", "中午9:00")),
    ],
)
def test_what_is_no_one_time_is_rejected(read, written, reason):
    times, bad = read(file_of(FINE, written), "at", timezone=NEW_YORK)
    assert times == [FINE]
    assert reason in bad[2]
