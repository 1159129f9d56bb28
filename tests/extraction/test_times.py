from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterlog.projections.extraction.times import Window, find_times, query_time

WEDNESDAY = datetime.fromisoformat("2026-03-18T10:30+08:00")


def at(text):
    """A time in the anchor's offset. The year may be left out."""
    full = f"2026-{text}" if text[2] == "-" else text
    return datetime.fromisoformat(full).replace(tzinfo=WEDNESDAY.tzinfo)


def only(text, anchor=WEDNESDAY, **options):
    [mention] = find_times(text, anchor, **options)
    return mention


@pytest.mark.parametrize(
    ("marked", "start", "end"),
    [
        ("I'll refund the $40 by [Friday]", "03-20", "03-21"),
        ("I ordered it on [Friday]", "03-13", "03-14"),
        ("I was told that it will come on [Monday]", "03-23", "03-24"),
        ("I ordered it for [March 25]", "03-25", "03-26"),
        ("[Friday the 13th]", "03-13", "03-14"),
        ("[the day after tomorrow]", "03-20", "03-21"),
        ("[a week from Monday]", "03-30", "03-31"),
        ("[last month]", "02-01", "03-01"),
        ("[this summer]", "06-01", "09-01"),
        ("[last winter]", "2025-12-01", "03-01"),
        ("[earlier this week]", "03-16", "03-19"),
        ("[two weeks ago]", "03-01", "03-08"),
        ("[2 weekends ago]", "03-07", "03-09"),
        ("[2 hours and 30 minutes ago]", "03-18 08:00", "03-18 08:01"),
        ("in [the past 3 days]", "03-15", "03-18 10:30"),
        ("[within 3-5 business days]", "03-18 10:30", "03-26"),
        ("It should arrive [in 5-7 business days]", "03-25", "03-28"),
        ("[the first week of May 2023]", "2023-05-01", "2023-05-08"),
        ("[the first Monday of next month]", "04-06", "04-07"),
        ("[two weeks before August 11, 2023]", "2023-07-28", "2023-07-29"),
        ("between [August 11 and August 15 2023]", "2023-08-11", "2023-08-16"),
        ("from [Dec 28 to Jan 3, 2024]", "2023-12-28", "2024-01-04"),
        ("[3-5 May]", "05-03", "05-06"),
        ("[tomorrow from 9 to 5pm]", "03-19 09:00", "03-19 17:00"),
        ("by [5pm on Friday]", "03-20 17:00", "03-20 17:01"),
        ("by [end of day]", "03-18 17:00", "03-19"),
        ("I'll call at [8:30]", "03-18 20:30", "03-18 20:31"),
        ("[tomorrow at 5pm EST]", "03-20 06:00", "03-20 07:00"),
        ("[2026-03-18T10:00:00Z]", "03-18 18:00", "03-18 18:01"),
        ("[25/12/2025]", "2025-12-25", "2025-12-26"),
        ("[last Easter]", "2025-04-20", "2025-04-21"),
        ("[上个月]的退款", "02-01", "03-01"),
        ("[前天晚上]", "03-16 18:00", "03-17"),
        ("[下周三]", "03-25", "03-26"),
        ("[下週三]", "03-25", "03-26"),
        ("[周五]前给您退款", "03-20", "03-21"),
        ("我[周五]买的", "03-13", "03-14"),
        ("[三天内]", "03-18 10:30", "03-22"),
        ("[一个半小时后]", "03-18 12:00", "03-18 12:01"),
        ("[两周后的周五]", "04-03", "04-04"),
        ("[去年国庆]", "2025-10-01", "2025-10-08"),
        ("[去年中秋节]", "2025-10-06", "2025-10-07"),
        ("[去年年底]", "2025-10-01", "01-01"),
        ("[5月初]", "05-01", "05-11"),
        ("[3月到5月]", "03-01", "06-01"),
        ("[2025年3月18号下午]", "2025-03-18 12:00", "2025-03-18 18:00"),
        ("[二〇二五年三月十八日]", "2025-03-18", "2025-03-19"),
        ("[明天下午3点到5点]", "03-19 15:00", "03-19 17:00"),
        ("[明天]天气怎么样", "03-19", "03-20"),
        ("[今晚八点半]", "03-18 20:30", "03-18 20:31"),
        ("好的，[next Monday]见", "03-23", "03-24"),
    ],
)
def test_words_name_their_interval(marked, start, end):
    mention = only(marked.replace("[", "").replace("]", ""))
    assert mention.span == (marked.index("["), marked.index("]") - 1)
    assert (mention.start, mention.end) == (at(start), at(end))


@pytest.mark.parametrize(
    "text",
    [
        "May I help?", "First, may I have your name?", "we march on", "this may take a while",
        "a gift for April", "I sat in the sun", "How can I help you today?", "order 2024-123456",
        "call 555-123-4567", "it costs $20.25", "rated 4/5", "size 10 1/2", "version 1.2.3",
        "on the 2nd floor", "our codes last 7 days", "for 3 days", "every Monday and Thursday",
        "open 9am-5pm Monday to Friday", "within 30 days of purchase", "I finished it in 2 hours",
        "31 February", "May 5, 99999", "2026-13-45", "at 27:00",
        "王明天天来店里", "目前天气不错", "看一下周边", "评分4.5分", "便宜一点", "坐3号线",
        "建国路18号", "42号的鞋", "保修两年", "签收后7天内", "每周三", "五一广场", "王国庆",
        "营业时间是周一至周日 10:00-22:00", "农历八月十五", "2月30日", "99999年5月",
    ],
)  # fmt: skip
def test_look_alikes_hold_no_time(text):
    assert find_times(text, WEDNESDAY) == []


def test_days_are_those_of_the_anchors_own_offset():
    leap_day = only("The parcel came yesterday", datetime(2024, 3, 1, tzinfo=UTC))
    assert leap_day.start == datetime(2024, 2, 29, tzinfo=UTC)
    assert only("今天收到货了", at("04-02 00:30")).start.isoformat() == "2026-04-02T00:00:00+08:00"


def test_the_offset_holds_across_a_change_of_the_clocks():
    anchor = datetime(2026, 3, 28, tzinfo=ZoneInfo("Europe/London"))
    assert only("next week", anchor).start.utcoffset() == timedelta(0)


def test_an_anchor_with_no_offset_is_refused():
    with pytest.raises(ValueError, match="no UTC offset"):
        find_times("today", WEDNESDAY.replace(tzinfo=None))


def test_a_preference_outweighs_the_tense():
    assert only("I said Friday", prefer="future").start == at("03-20")
    assert only("三天内的退款", prefer="past").start == at("03-15")


def test_both_readings_of_an_ambiguous_date_are_given():
    mention = only("03/04/2026")
    assert mention.ambiguous
    assert (mention.start, mention.alternative.start) == (at("03-04"), at("04-03"))
    assert not only("04/04/2026").ambiguous


def test_an_old_and_a_new_date_are_not_a_range():
    mentions = find_times("Please move it from May 3 to May 5", WEDNESDAY)
    assert [mention.start for mention in mentions] == [at("05-03"), at("05-05")]


@pytest.mark.parametrize(
    ("question", "start", "end"),
    [
        ("上个月的退款", "02-01", "03-01"),
        ("What did I buy in May?", "2025-05-01", "2025-06-01"),
        ("What will we do on Friday?", "03-13", "03-14"),
        ("Where did I live before 2020?", None, "2020-01-01"),
        ("What changed after March 3?", "03-04", None),
        ("2月以来的订单", "02-01", None),
        ("my plan as of December 2023", None, "2024-01-01"),
    ],
)
def test_a_question_has_a_window(question, start, end):
    assert query_time(question, WEDNESDAY).windows == (
        Window(start and at(start), end and at(end)),
    )


def test_a_month_with_no_year_may_be_that_of_the_year_before():
    assert query_time("3月份", WEDNESDAY).alternatives == (
        Window(at("2025-03-01"), at("2025-04-01")),
    )
    assert query_time("2026年3月", WEDNESDAY).alternatives == ()


@pytest.mark.parametrize(
    ("question", "occasion"),
    [
        ("What did I ask last time?", "previous_session"),
        ("In our previous conversation you named a hotel", "previous_session"),
        ("上次说的那个订单", "previous_session"),
        ("When was the last time I flew?", "latest"),
        ("Where is my most recent order?", "latest"),
        ("最近一次退款", "latest"),
        ("When did I first complain?", "first"),
        ("我第一次买的是什么", "first"),
    ],
)
def test_a_question_has_an_occasion(question, occasion):
    found = query_time(question, WEDNESDAY)
    assert (found.occasion, found.windows) == (occasion, ())


@pytest.mark.parametrize("question", ["王明天天来店里", "What is my last name?", "my first name"])
def test_other_questions_say_nothing_about_time(question):
    assert query_time(question, WEDNESDAY) is None


WORDS = """
    0 5 12 31 2024 9999 1.5 - / : , to and of the in at from between last next ago before within
    half feb may friday week days years hours pm noon first late est christmas tonight a
    年 月 日 号 点 半 个 天 周 前 后 内 到 上 下 初 底 十 三 两 零 几 第 春节 晚上 工作日 İ \ud800
"""
FRAGMENTS = WORDS.split()
TEXTS = st.builds(
    str.join, st.sampled_from(["", " "]), st.lists(st.sampled_from(FRAGMENTS), max_size=10)
)


@given(TEXTS, st.datetimes(timezones=st.just(UTC)), st.sampled_from([None, "past", "future"]))
def test_any_text_gives_ordered_spans_and_rising_intervals(text, anchor, prefer):
    mentions = find_times(text, anchor, prefer=prefer)
    edges = [edge for mention in mentions for edge in mention.span]
    assert edges == sorted(edges)
    assert all(mention.start < mention.end and mention.span[1] <= len(text) for mention in mentions)
    query_time(text, anchor)
