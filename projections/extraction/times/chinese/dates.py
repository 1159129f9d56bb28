"""Chinese wordings that name a place in the calendar."""

from afterlog.projections.extraction.money.language import any_of
from afterlog.projections.extraction.money.numbers import count_of
from afterlog.projections.extraction.times.chinese import words
from afterlog.projections.extraction.times.chinese.words import FRESH, SMALL, TO, WEEK
from afterlog.projections.extraction.times.language import NEVER, Form
from afterlog.projections.extraction.times.terms import dates, parts
from afterlog.projections.extraction.times.terms.occurrences import pinned
from afterlog.projections.extraction.times.terms.term import Term, through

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
    return dates.month(count_of(number))


def _day(number: str) -> Term:
    return dates.day(count_of(number))


def _place(number: str | None) -> int:
    return count_of(number) if number else -1


def _season(name: str) -> Term:
    return dates.months(words.SEASONS[name], 3)


def weekday(name: str) -> Term:
    return dates.weekend() if name == "末" else dates.weekday(words.WEEKDAYS[name])


FORMS = (
    Form(r"(?:农历|阴历|正月|腊月)[\d一二三四五六七八九十闰正腊年月初廿日号]{0,12}", lambda: ()),
    Form(rf"{FRESH}(?<=[\u4e00-\u9fff])[元一二三四五六七八九十]{{1,3}}年{SMALL}月", lambda _: ()),
    Form(rf"{FRESH}(\d{{4}}){TO}(\d{{4}}) ?年",
         lambda first, last: through(dates.year(int(first)), dates.year(int(last)))),
    Form(rf"{FRESH}(\d{{4,6}}|[一二][零〇一二三四五六七八九]{{3}}) ?年(?!代)(?:度)?",
         lambda number: dates.year(count_of(number))),
    Form(rf"{FRESH}(\d\d) ?年(?:(?<=0\d年)|(?= ?[\d一二三四五六七八九十]{{1,2}} ?月|[初底]))",
         lambda number: dates.year(int(number))),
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
         lambda number, name: parts.nth_weekday(
             _place(number), words.WEEKDAYS.get(name, 5), 1 + (name == "末"))),
    Form(rf"(?:第{SMALL}|最后一)个?({WEEK}|天)",
         lambda number, unit: parts.nth(_place(number), "day" if unit == "天" else "week")),
    # Opening hours, as a listing gives them.
    Form(rf"(?:周.{TO})?周[一二三四五六日](?: \d\d?:\d\d-\d\d?:\d\d){{1,3}}", lambda: ()),
    Form(rf"(?<![\d一两三四五六七八九十几半]){WEEK}{WEEKDAY}", weekday),
    Form(r"(?:第|(?<![\d上下这本]))([一二三四1-4])季度|q([1-4])\b",
         lambda word, digit: dates.quarter(count_of(word or digit))),
    Form(r"([上下]|(?<=年)[前后])半年", lambda side: dates.months(1 if side in "上前" else 7, 6)),
    Form(r"(?<=[月的])([上下])半个?月", lambda side: parts.half(side == "下")),
    Form(r"([上下])半个?月", lambda side: [dates.some("month"), parts.half(side == "下")]),
    Form(r"(?<=[年月度])[年月]?(初(?![一二三四五六七八九十中次步级])|底(?![下部薪])|末"
         r"|中(?:(?![\u4e00-\u9fff])|(?=[的就会能再])))|([上中下]旬)",
         lambda edge, ten_days: parts.third(words.THIRDS[edge or ten_days])),
    Form(r"(?<![当那每同次成老青少童个])([年月])(初(?![一二三四五六七八九十中])|底|末)",
         lambda unit, edge: [
             dates.some("year" if unit == "年" else "month"), parts.third(words.THIRDS[edge])]),
    Form(rf"(上个|这个|下个){_SEASON}",
         lambda side, name: pinned(_season(name), words.OFFSETS[side[0]])),
    Form(_SEASON, _season, after=NEVER),
    Form(rf"({any_of(words.HOLIDAYS)})(?:节|佳节)?(?:假期|长假|期间)?(?![快愉路街礼树]|广场|大道)",
         lambda name: words.HOLIDAYS[name], after="[在趁于]",
         before=r"(?<=[节假间夕])|(?<=假期|初一|三十)|之?[前后]|以[前后]|的?时|[那当]天|放假|买的"),
)  # fmt: skip
