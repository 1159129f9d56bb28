"""Chinese wordings that count from now.

Chinese has no spaces, so most of the work is in refusing characters that belong to the word
before or after: 目前天气 holds no 前天, and 看一下周边 no 下周.
"""

from afterlog.projections.extraction.times.chinese import words
from afterlog.projections.extraction.times.chinese.dates import WEEKDAY, weekday
from afterlog.projections.extraction.times.chinese.words import LENGTH, NEAR, WEEK, length
from afterlog.projections.extraction.times.language import Form
from afterlog.projections.extraction.times.terms.clock import daypart
from afterlog.projections.extraction.times.terms.dates import relative
from afterlog.projections.extraction.times.terms.distances import away, beside, stretch, these_days
from afterlog.projections.extraction.times.terms.lengths import Length
from afterlog.projections.extraction.times.terms.term import Term

_BEFORE = r"(?<![目之以提当从此眼面空先生年天月日周])前"
_AFTER = r"(?<![以之然最随此今往背前落售稍午饭年天月日周])后"
_THIS = r"(?<![如至当现])今"
_NEXT = r"(?<![聪文光透发黎清昆照鲜失])明"
_NOT_DAILY = r"(?!天(?![气亮黑津猫坛]|安门)|[赋生然性]|(?<=说明天)气)"
_OFFSET = (
    r"(上上|下下|(?<![马晚早加以网线身路楼])上|这|(?<![基根日成原资版样课剧])本"
    r"|(?<![一以线楼剩留私])下)"
)
_NOT_A_WEEK = r"(?![边围到期岁年转全密杰])"
_FROM_NOW = r"(?<![-~到至] )(?<!时间[在是])(?<![后起每])(?<![后起]的)(?<!收货|签收|购买|时间)"
"""Holds unless a length counts from some event, or is how long a thing takes."""


def _week(side: str, name: str | None) -> list[Term]:
    return [relative("week", words.OFFSETS[side]), *([weekday(name)] if name else [])]


def _within(count: str) -> list[Term]:
    """三天内 looks ahead in a promise, and back in a question about what happened."""
    ahead, back = (stretch(length(count), sign) for sign in (1, -1))
    return [ahead._replace(only="future"), back._replace(only="past")]


def _lately(count: str) -> Term:
    """前几天 and 前两天 are loose, like "the other day"."""
    found = length(count)
    if count in ("两天", "几天"):
        found = Length(1, 7, "day")
    return stretch(found, -1)


FORMS = (
    Form(rf"(大前|大后|昨|{_THIS}|{_NEXT}|{_BEFORE}|{_AFTER})(?:天{_NOT_DAILY}|儿个?)",
         lambda word: relative("day", NEAR[word])),
    Form(rf"(昨|{_THIS}|(?<![说证表注写标声])(?:{_NEXT}))日(?![期常本子报]|头条|美术|说法)",
         lambda word: relative("day", NEAR[word])),
    Form(rf"(昨|{_THIS}|{_NEXT}|{_BEFORE})([早晨晚夜])(?![餐饭点期])[上间里]?",
         lambda word, part: [relative("day", NEAR[word]), daypart(*words.DAYPARTS[part])]),
    Form(rf"(大前|大后|(?<![过失])去|{_THIS}|{_NEXT}|{_BEFORE}|{_AFTER}|(?<![基根日成])本)"
         r"年度?(?![轻龄纪代级费卡货]|年(?![初底末中]))",
         lambda word: relative("year", NEAR[word])),
    Form(rf"(?:过去|最近|(?<![将接附靠])近(?!.{{1,4}}?(?:小时|分钟)))的?这?{LENGTH}(?:[之以]?[内来])?",
         lambda count: stretch(length(count), -1)),
    Form(rf"(?:未来|接下来|今后)的?{LENGTH}(?:[之以]?内)?",
         lambda count: stretch(length(count), 1)),
    Form(rf"{_OFFSET}一?个?{WEEK}(?:{WEEKDAY}(?![点]))?{_NOT_A_WEEK}", _week),
    Form(rf"{_OFFSET}一?个?(月|季度)份?(?![饼亮光球子卡租])",
         lambda side, unit: relative("month" if unit == "月" else "quarter", words.OFFSETS[side])),
    Form(rf"(?<=[节日号旦夕诞庆秋])之?([前后])的?{LENGTH}",
         lambda side, count: beside(length(count), -1 if side == "前" else 1)),
    Form("这([两几])天", lambda count: these_days(2 if count == "两" else 4)),
    Form(rf"(?:{_BEFORE}|这)(?=[两几]){LENGTH}(?![的]?[之以]?后)", _lately),
    Form(rf"{LENGTH}[之以]?前(?![往台面])", lambda count: away(length(count), -1)),
    Form(rf"{_FROM_NOW}{LENGTH}[之以]?后(?![面台悔])",
         lambda count: away(length(count), 1)._replace(only="future")),
    Form(rf"(?:再过|(?<![超不经度路通难错去用住玩来])过){LENGTH}",
         lambda count: away(length(count), 1)._replace(only="future")),
    Form(rf"{_FROM_NOW}(?<![-~到至]){LENGTH}[之以]?内(?![容部])", _within),
    Form(rf"(?:(?<=预计|[将会]在)|(?<=预计需要)){LENGTH}",
         lambda count: away(length(count), 1)._replace(only="future")),
    Form(rf"{_FROM_NOW}{LENGTH}(?=(?:左右)?[就会能可以]{{0,3}}(?:到账|送达|送到|到货|退回))",
         lambda count: away(length(count), 1)._replace(only="future")),
)  # fmt: skip
