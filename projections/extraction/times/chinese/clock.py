"""Chinese wordings for times of day."""

from afterlog.projections.extraction.money.language import any_of
from afterlog.projections.extraction.money.numbers import count_of
from afterlog.projections.extraction.times import digits
from afterlog.projections.extraction.times.chinese.words import DAYPARTS, SMALL, TO
from afterlog.projections.extraction.times.language import NEVER, Form
from afterlog.projections.extraction.times.terms.clock import clock, daypart, hours
from afterlog.projections.extraction.times.terms.term import Term

_QUARTERS = {"半": 30, "一刻": 15, "三刻": 45, "整": 0}
_FRESH = r"(?:(?<![\d.零一二两三四五六七八九十百第])|(?<=[周期拜][一二三四五六]))"
# 点 is also a decimal point, a point made, and "a little".
_HOUR = rf"{_FRESH}{SMALL} ?(?:点钟?|时(?![间候代尚期]))(?![点儿心评]|建议|意见|要求|原因|问题)"
_DIGIT = "[一二三四五六七八九]"
_MINUTES = (
    rf"(?:(半|[一三]刻|整)|(\d\d|[二三四五]?十{_DIGIT}?|零{_DIGIT}|\d(?=分))分?(?:\d\d?秒)?)?"
)


def _time(hour: str, quarter: str | None, minute: str | None) -> Term:
    minutes = _QUARTERS[quarter] if quarter else count_of(minute) if minute else None
    return clock(count_of(hour), minutes)


FORMS = (
    Form(rf"{_FRESH}{SMALL}{TO}{SMALL}点钟?",
         lambda first, last: hours(clock(count_of(first)), clock(count_of(last))), after=NEVER),
    Form(r"(?=.{1,3}点(?:钟|半|[一三]刻|整(?![\u4e00-\u9fff])|..分)"
         rf"|\d\d?(?:点(?!\d(?!\d))|时\d\d?分)){_HOUR}{_MINUTES}", _time),
    Form(rf"{_HOUR}{_MINUTES}(?![一二三四五六七八九\d])", _time,
         after=NEVER, before=r"(?<!一点)(?<=点)(?:之?前|以[前后]|之后|左右|准时|见|出发|开会)"),
    Form(digits.TIME_OF_DAY, digits.time_of_day, after="[在于]",
         before="之?前|以[前后]|左右|的时候"),
    Form(rf"({any_of(name for name in DAYPARTS if len(name) > 1)})(?![好茶])"
         r"|([早晚])(?:(?=[\d六七八九十]{1,2}[点:])|(?<=[日号].)(?![\u4e00-\u9fff]))",
         lambda name, short: daypart(*DAYPARTS[name or short]), after=NEVER),
)  # fmt: skip
