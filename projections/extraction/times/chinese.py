"""Chinese wordings of dates, times and periods."""

import re

from afterlog.projections.extraction.money.model import any_of
from afterlog.projections.extraction.money.numbers import count_of, parse_range
from afterlog.projections.extraction.times import grammar, terms
from afterlog.projections.extraction.times.grammar import NEVER, Form, Language
from afterlog.projections.extraction.times.terms import (
    Length,
    Term,
    Unit,
    away,
    beside,
    clock,
    daypart,
    hours,
    length_of,
    pinned,
    relative,
    stretch,
    these_days,
    through,
)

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
    "元旦": terms.on(1, 1), "除夕": terms.lunar_new_year(-1),
    "大年三十": terms.lunar_new_year(-1), "大年初一": terms.lunar_new_year(),
    "春节": terms.lunar_new_year(-1, 8), "过年": terms.lunar_new_year(-1, 8),
    "元宵节": terms.lunar_new_year(14), "情人节": terms.on(2, 14),
    "妇女节": terms.on(3, 8), "清明": terms.QINGMING, "五一": terms.on(5, 1, 5),
    "劳动节": terms.on(5, 1, 5), "母亲节": terms.MOTHERS_DAY, "儿童节": terms.on(6, 1),
    "端午": terms.DRAGON_BOAT, "父亲节": terms.FATHERS_DAY, "教师节": terms.on(9, 10),
    "中秋": terms.MID_AUTUMN, "国庆": terms.on(10, 1, 7),
    "十一假期": terms.on(10, 1, 7), "十一长假": terms.on(10, 1, 7),
    "双十一": terms.on(11, 11),
    "双11": terms.on(11, 11), "双十二": terms.on(12, 12), "双12": terms.on(12, 12),
    "感恩节": terms.THANKSGIVING, "平安夜": terms.on(12, 24), "圣诞": terms.on(12, 25),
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


_QUARTERS = {"半": 30, "一刻": 15, "三刻": 45, "整": 0}
_FRESH = r"(?:(?<![\d.零一二两三四五六七八九十百第])|(?<=[周期拜][一二三四五六]))"
# 点 is also a decimal point, a point made, and "a little".
_HOUR = rf"{_FRESH}{SMALL} ?(?:点钟?|时(?![间候代尚期]))(?![点儿心评]|建议|意见|要求|原因|问题)"
_ONES = "[一二三四五六七八九]"
_MINUTES = rf"(?:(半|[一三]刻|整)|(\d\d|[二三四五]?十{_ONES}?|零{_ONES}|\d(?=分))分?(?:\d\d?秒)?)?"


def _time(hour: str, quarter: str | None, minute: str | None) -> Term:
    minutes = _QUARTERS[quarter] if quarter else count_of(minute) if minute else None
    return clock(count_of(hour), minutes)


_CLOCK_FORMS = (
    Form(rf"{_FRESH}{SMALL}{TO}{SMALL}点钟?",
         lambda first, last: hours(clock(count_of(first)), clock(count_of(last))), after=NEVER),
    Form(r"(?=.{1,3}点(?:钟|半|[一三]刻|整(?![\u4e00-\u9fff])|..分)"
         rf"|\d\d?(?:点(?!\d(?!\d))|时\d\d?分)){_HOUR}{_MINUTES}", _time),
    Form(rf"{_HOUR}{_MINUTES}(?![一二三四五六七八九\d])", _time,
         after=NEVER, before=r"(?<!一点)(?<=点)(?:之?前|以[前后]|之后|左右|准时|见|出发|开会)"),
    Form(grammar.TIME_OF_DAY, grammar.time_of_day, after="[在于]",
         before="之?前|以[前后]|左右|的时候"),
    Form(rf"({any_of(name for name in DAYPARTS if len(name) > 1)})(?![好茶])"
         r"|([早晚])(?:(?=[\d六七八九十]{1,2}[点:])|(?<=[日号].)(?![\u4e00-\u9fff]))",
         lambda name, short: daypart(*DAYPARTS[name or short]), after=NEVER),
)  # fmt: skip


# 号 also numbers lines, buildings, exits and sizes.
_DAY = (
    r" ?(?:日(?![元币游内均常])"
    r"|号(?![线楼院门馆口厅房桌床位店码色机车柜窗电球选航仓公]|[出站]口|站台))"
)
WEEKDAY = (
    r"([一二三四五六日天1-6末])(?![次]|(?<=\d)[\d个天]|"
    r"(?<=一)(?:起(?!床)|[些样直般共]|定要)|(?<=天)气)"
)
_SEASON = r"([春夏秋冬])[天季]"


def _month(number: str) -> Term:
    return terms.month(count_of(number))


def _day(number: str) -> Term:
    return terms.day(count_of(number))


def _place(number: str | None) -> int:
    return count_of(number) if number else -1


def _season(name: str) -> Term:
    return terms.months(SEASONS[name], 3)


def weekday(name: str) -> Term:
    return terms.weekend() if name == "末" else terms.weekday(WEEKDAYS[name])


_DATE_FORMS = (
    Form(r"(?:农历|阴历|正月|腊月)[\d一二三四五六七八九十闰正腊年月初廿日号]{0,12}", lambda: ()),
    Form(rf"{FRESH}(?<=[\u4e00-\u9fff])[元一二三四五六七八九十]{{1,3}}年{SMALL}月", lambda _: ()),
    Form(rf"{FRESH}(\d{{4}}){TO}(\d{{4}}) ?年",
         lambda first, last: through(terms.year(int(first)), terms.year(int(last)))),
    Form(rf"{FRESH}(\d{{4,6}}|[一二][零〇一二三四五六七八九]{{3}}) ?年(?!代)(?:度)?",
         lambda number: terms.year(count_of(number))),
    Form(rf"{FRESH}(\d\d) ?年(?:(?<=0\d年)|(?= ?[\d一二三四五六七八九十]{{1,2}} ?月|[初底]))",
         lambda number: terms.year(int(number))),
    Form(rf"{FRESH}{SMALL}{TO}{SMALL} ?月份?",
         lambda first, last: through(_month(first), _month(last))),
    Form(rf"{FRESH}{SMALL}{TO}{SMALL}{_DAY}", lambda first, last: through(_day(first), _day(last)),
         after=NEVER),
    Form(rf"{FRESH}{SMALL} ?月 ?{SMALL}(?:{_DAY}|(?![\d.:\u4e00-\u9fff~—-])|(?=[的上下早晚前]))",
         lambda month, day: [_month(month), _day(day)]),
    Form(rf"{FRESH}{SMALL} ?月份?(?![饼亮光球季租薪卡]|天(?!气)|[一两]次)", _month),
    Form(rf"{FRESH}(?<![路街道巷弄里村院甲乙区楼-]){SMALL}{_DAY}(?<!一日)(?!\d{{3}})", _day,
         after=r"(?:预计|最晚|最迟|截止到?|截至|等到|改到|改成|推迟到)",
         before=r"之?[前后]|以[前后]|那天|当天|就?能?到|发货|下的?单|买的|送[到达]|入住|出发|收到"
                r"|(?<=\d日)[我你他她]"),
    Form(rf"(?<=月){SMALL}{_DAY}", _day),
    Form(rf"(?:第{SMALL}|最后一)个{WEEK}{WEEKDAY}",
         lambda number, name: terms.nth_weekday(
             _place(number), WEEKDAYS.get(name, 5), 1 + (name == "末"))),
    Form(rf"(?:第{SMALL}|最后一)个?({WEEK}|天)",
         lambda number, unit: terms.nth(_place(number), "day" if unit == "天" else "week")),
    # Opening hours, as a listing gives them.
    Form(rf"(?:周.{TO})?周[一二三四五六日](?: \d\d?:\d\d-\d\d?:\d\d){{1,3}}", lambda: ()),
    Form(rf"(?<![\d一两三四五六七八九十几半]){WEEK}{WEEKDAY}", weekday),
    Form(r"(?:第|(?<![\d上下这本]))([一二三四1-4])季度|q([1-4])\b",
         lambda word, digit: terms.quarter(count_of(word or digit))),
    Form(r"([上下]|(?<=年)[前后])半年", lambda side: terms.months(1 if side in "上前" else 7, 6)),
    Form(r"(?<=[月的])([上下])半个?月", lambda side: terms.half(side == "下")),
    Form(r"([上下])半个?月", lambda side: [terms.some("month"), terms.half(side == "下")]),
    Form(r"(?<=[年月度])[年月]?(初(?![一二三四五六七八九十中次步级])|底(?![下部薪])|末"
         r"|中(?:(?![\u4e00-\u9fff])|(?=[的就会能再])))|([上中下]旬)",
         lambda edge, ten_days: terms.third(THIRDS[edge or ten_days])),
    Form(r"(?<![当那每同次成老青少童个])([年月])(初(?![一二三四五六七八九十中])|底|末)",
         lambda unit, edge: [
             terms.some("year" if unit == "年" else "month"), terms.third(THIRDS[edge])]),
    Form(rf"(上个|这个|下个){_SEASON}",
         lambda side, name: pinned(_season(name), OFFSETS[side[0]])),
    Form(_SEASON, _season, after=NEVER),
    Form(rf"({any_of(HOLIDAYS)})(?:节|佳节)?(?:假期|长假|期间)?(?![快愉路街礼树]|广场|大道)",
         lambda name: HOLIDAYS[name], after="[在趁于]",
         before=r"(?<=[节假间夕])|(?<=假期|初一|三十)|之?[前后]|以[前后]|的?时|[那当]天|放假|买的"),
)  # fmt: skip


# Chinese wordings that count from now.
# Chinese has no spaces, so most of the work is in refusing characters that belong to the word
# before or after: 目前天气 holds no 前天, and 看一下周边 no 下周.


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
    return [relative("week", OFFSETS[side]), *([weekday(name)] if name else [])]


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


_RELATIVE_FORMS = (
    Form(rf"(大前|大后|昨|{_THIS}|{_NEXT}|{_BEFORE}|{_AFTER})(?:天{_NOT_DAILY}|儿个?)",
         lambda word: relative("day", NEAR[word])),
    Form(rf"(昨|{_THIS}|(?<![说证表注写标声])(?:{_NEXT}))日(?![期常本子报]|头条|美术|说法)",
         lambda word: relative("day", NEAR[word])),
    Form(rf"(昨|{_THIS}|{_NEXT}|{_BEFORE})([早晨晚夜])(?![餐饭点期])[上间里]?",
         lambda word, part: [relative("day", NEAR[word]), daypart(*DAYPARTS[part])]),
    Form(rf"(大前|大后|(?<![过失])去|{_THIS}|{_NEXT}|{_BEFORE}|{_AFTER}|(?<![基根日成])本)"
         r"年度?(?![轻龄纪代级费卡货]|年(?![初底末中]))",
         lambda word: relative("year", NEAR[word])),
    Form(rf"(?:过去|最近|(?<![将接附靠])近(?!.{{1,4}}?(?:小时|分钟)))的?这?{LENGTH}(?:[之以]?[内来])?",
         lambda count: stretch(length(count), -1)),
    Form(rf"(?:未来|接下来|今后)的?{LENGTH}(?:[之以]?内)?",
         lambda count: stretch(length(count), 1)),
    Form(rf"{_OFFSET}一?个?{WEEK}(?:{WEEKDAY}(?![点]))?{_NOT_A_WEEK}", _week),
    Form(rf"{_OFFSET}一?个?(月|季度)份?(?![饼亮光球子卡租])",
         lambda side, unit: relative("month" if unit == "月" else "quarter", OFFSETS[side])),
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


_FORMS = (*grammar.DATES, *_RELATIVE_FORMS, *_CLOCK_FORMS, *_DATE_FORMS)
_CHARACTERS = {char for form in _FORMS for char in form.pattern if not char.isascii()}
_FUTURE = r"[将要想能]|(?<![开机约聚一])会(?![议员])|预计|计划|打算|准备|安排|记得|[改推延]到"

CHINESE = Language(
    forms=_FORMS,
    words=(),
    # One character first, and then a look around it, is far quicker than a list of words.
    marks=(
        r"[天日年月号周期拜旬季节午晚早晨夜儿点时钟旦夕庆秋诞双历明一:/.-]"
        r"(?:(?<=[年月旬节午晚晨夜夕历])|(?<=[\d一二两三四五六七八九十零][号点时天日季])"
        r"|(?<=[今明昨前后几半多数作然][天日早儿])|(?<=[春夏秋冬][天季])|(?<=\d [号点天日])"
        r"|(?<=星期|礼拜|小时|分钟|个钟|清明|五一|元旦|国庆|中秋|圣诞|一早)"
        r"|(?<=周)(?![边围])|(?<=季)度"
        r"|(?<=早)[上间\d六七八九十]|(?<=十一)[长假]|(?<=双)[1十]|(?<=\d:)\d"
        r"|(?<=\d[-/.])\d\d?[-/.]\d)"
    ),
    idle=r"(?<=小)时 ?[-~]",
    lead=12,
    sequel="[初底末中早的第最前后之q]",
    edge=rf"(?=[\dq{''.join(sorted(_CHARACTERS))}])",
    glue=r" ?[的(]?\)? ?",
    link=TO,
    pair="[和与](?=[^,。]{1,16}?间)",
    pair_opening="",
    bounds_before={"by": "截[至止]到?|最[晚迟]|不晚于|直到", "since": "自从"},
    bounds_after={
        "before": r"[之以]前|前(?![往台面后来去])",
        "by": "为止|[或及][之以]前",
        "since": r"以来|至今|到现在|开始|[或及][之以]后|起(?![床飞来诉])",
        "after": r"[之以过]后|后(?![面台悔来])",
    },
    leans_before={"future": _FUTURE, "past": "已经?[于在]|曾"},
    leans_after={
        "future": _FUTURE,
        "past": r"(?<![为好除定])了(?!解)|(?<![不通超经难])过(?![来去年])|已经|[买订发到下寄单]的",
    },
    clause_end=r"[,!?;。\n]",
    habit=r"(?:每个?[天日周月年晚]?的?|每逢|平时|通常|一般|(?:营业|开放|工作|上班|服务)时间.{0,6})",
    not_a_time=r"营业|开放|闭馆|(?<=:\d\d)[ ,;]+\d\d:\d\d-",
    occasions={
        "latest": r"最近的?一[次回笔单]|最后一[次回笔单]|最新",
        "previous_session": r"(?<![马晚早加以网线])上一?[次回](?![复答来去家])|前一次",
        "first": r"第一[次回笔单]|首次|初次|最早|最初|头一[次回]|一开始",
    },
)  # fmt: skip
