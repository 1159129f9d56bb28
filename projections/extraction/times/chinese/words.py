"""Chinese words for time, and the patterns that match them."""

import re

from afterlog.projections.extraction.money.language import any_of
from afterlog.projections.extraction.money.numbers import parse_range
from afterlog.projections.extraction.times.terms import holidays
from afterlog.projections.extraction.times.terms.lengths import Length, Unit, length_of

NEAR = {"大前": -3, "前": -2, "昨": -1, "去": -1, "今": 0, "本": 0, "明": 1, "后": 2, "大后": 3}
"""How far away the day or the year is that follows."""
OFFSETS = {"上上": -2, "上": -1, "这": 0, "本": 0, "下": 1, "下下": 2}
UNITS: dict[str, Unit] = {
    "分钟": "minute", "小时": "hour", "钟头": "hour", "天": "day", "日": "day", "自然日": "day",
    "工作日": "working day", "周": "week", "星期": "week", "礼拜": "week", "月": "month",
    "季度": "quarter", "年": "year",
}  # fmt: skip
WEEKDAYS = dict(zip("一二三四五六日天123456", [*range(7), 6, *range(6)], strict=True))
DAYPARTS = {
    "凌晨": (0, 6), "清晨": (5, 8), "早晨": (5, 10), "早上": (5, 10), "一早": (5, 10),
    "早间": (5, 10),
    "上午": (6, 12), "中午": (11, 14), "午后": (12, 16), "下午": (12, 18), "傍晚": (17, 20),
    "晚上": (18, 24), "晚间": (18, 24), "夜里": (18, 30), "夜间": (18, 30), "深夜": (22, 26),
    "半夜": (22, 28), "早": (5, 10), "晨": (5, 10), "晚": (18, 24), "夜": (18, 30),
}  # fmt: skip
THIRDS = {"初": 0, "上旬": 0, "中": 1, "中旬": 1, "底": 2, "末": 2, "下旬": 2}
SEASONS = {"春": 3, "夏": 6, "秋": 9, "冬": 12}
HOLIDAYS = {
    "元旦": holidays.on(1, 1), "除夕": holidays.lunar_new_year(-1),
    "大年三十": holidays.lunar_new_year(-1), "大年初一": holidays.lunar_new_year(),
    "春节": holidays.lunar_new_year(-1, 8), "过年": holidays.lunar_new_year(-1, 8),
    "元宵节": holidays.lunar_new_year(14), "情人节": holidays.on(2, 14),
    "妇女节": holidays.on(3, 8), "清明": holidays.QINGMING, "五一": holidays.on(5, 1, 5),
    "劳动节": holidays.on(5, 1, 5), "母亲节": holidays.MOTHERS_DAY, "儿童节": holidays.on(6, 1),
    "端午": holidays.DRAGON_BOAT, "父亲节": holidays.FATHERS_DAY, "教师节": holidays.on(9, 10),
    "中秋": holidays.MID_AUTUMN, "国庆": holidays.on(10, 1, 7),
    "十一假期": holidays.on(10, 1, 7), "十一长假": holidays.on(10, 1, 7),
    "双十一": holidays.on(11, 11),
    "双11": holidays.on(11, 11), "双十二": holidays.on(12, 12), "双12": holidays.on(12, 12),
    "感恩节": holidays.THANKSGIVING, "平安夜": holidays.on(12, 24), "圣诞": holidays.on(12, 25),
}  # fmt: skip
_VAGUE = {"几": (2, 5), "好几": (3, 7), "数": (2, 5), "十几": (11, 19), "半": (0.5, 0.5)}

_DIGIT = "[一二两三四五六七八九]"
FRESH = r"(?<![\d.零〇一二两三四五六七八九十百千万第])"
"""Holds where a number can start."""
SMALL = rf"(\d\d?|[二三四五]?十{_DIGIT}?|[零〇]?{_DIGIT}|零)"
WEEK = "(?:周|星期|礼拜)"
TO = r" ?[-~—到至]{1,2} ?"

_NUMBER = r"(?:\d{1,4}(?:\.\d)?|[一二两三四五六七八九十][一二两三四五六七八九十百零]{0,4})"
_COUNT = rf"{any_of(_VAGUE)}|{_NUMBER}(?:{TO}{_NUMBER})?"
# 三月 is March and 三个月 three months. A count of four digits before 年 is a year.
_PIECE = (
    rf"(?!\d{{4}} ?年)({_COUNT}) ?(多?个?[半多]?)(?:(?<=[个半多])|(?!月))({any_of(UNITS)})([半多]?)"
)
_PIECES = re.compile(_PIECE, re.ASCII)
LENGTH = rf"{FRESH}(?<!月)((?:{re.sub(r'[(](?![?])', '(?:', _PIECE)}[零又]?){{1,3}})"


def length(words: str) -> Length:
    pieces = []
    for count, before, unit, after in _PIECES.findall(words):
        ends = _VAGUE.get(count) or parse_range(count)
        if ends is None:
            raise ValueError("the range does not rise")
        least, most = (float(end) + 0.5 * ("半" in before + after) for end in ends)
        pieces.append((least, most + ("多" in before + after), UNITS[unit]))
    return length_of(pieces)
