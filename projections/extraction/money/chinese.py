"""Chinese numbers and currencies."""

from afterlog.projections.extraction.money.model import Currencies, Numerals

_VALUES = {
    digit: value
    for digits in ("零一二三四五六七八九", "〇壹贰叁肆伍陆柒捌玖")
    for value, digit in enumerate(digits)
} | {"两": 2, "兩": 2}
_SCALES = {
    "十": 10, "拾": 10, "百": 100, "佰": 100, "千": 1000, "仟": 1000,
    "万": 10**4, "萬": 10**4, "w": 10**4, "亿": 10**8, "億": 10**8,
}  # fmt: skip
_DIGIT = f"[{''.join(_VALUES)}]"
_SCALE = "[十拾百佰千仟万萬亿億]"
_NUMERAL = f"[{''.join(_VALUES)}{_SCALE[1:]}"

NUMERALS = Numerals(
    values=_VALUES,
    scales=_SCALES,
    clipped=True,
    point="点",
    number=(
        rf"(?:\d[\d,]{{0,12}}(?:\.\d{{1,4}})? ?多?(?:{_SCALE}{{1,2}}|w(?![a-z]))零?){{1,4}}"
        rf"(?:\d{{1,4}}(?![\d.])|{_DIGIT}(?![个件次天年人张台晚]))?"
        rf"|(?<!{_NUMERAL})(?<![几数])(?:{_DIGIT}|[十拾百千]){_NUMERAL}{{0,20}}+"
        rf"(?:点{_DIGIT}{{1,4}}[万亿]?|多[万亿])?"
    ),
    link=r" ?[到至] ?",
    changed=r"(?:改|调|推迟|延期|涨价)[^;,。]{0,6}从$",
    idiom=rf"{_DIGIT}+(?:点.+)?|{_SCALE}+|[十百千]{_DIGIT}{_SCALE}.*|.*[零〇]",
)

_NAMES = {
    "人民币": "CNY", "美元": "USD", "美金": "USD", "美圆": "USD",
    "美刀": "USD", "欧元": "EUR", "英镑": "GBP",
    "円": "JPY", "ユーロ": "EUR", "ドル": "$",
    "日元": "JPY", "日币": "JPY", "港元": "HKD", "港币": "HKD", "台币": "TWD", "新台币": "TWD",
    "韩元": "KRW", "澳元": "AUD", "加元": "CAD", "加币": "CAD", "新加坡元": "SGD", "新币": "SGD",
    "澳门元": "MOP", "泰铢": "THB", "卢布": "RUB", "瑞士法郎": "CHF", "法郎": "Fr", "卢比": "Rs",
}  # fmt: skip
_YUAN = ("元", "圆", "块", "块钱", "元钱", "塊", "塊錢")
_SUM_ENDS = r"(?:[^\u4e00-\u9fff]|$|[钱多的吧吗呢啊呀了就也都还是能可以左上之到至每一起整或和给])"

CURRENCIES = Currencies(
    before=_NAMES,
    after=(
        _NAMES
        | dict.fromkeys(_YUAN, "CNY")
        | {yuan + name: unit for yuan in "元块" for name, unit in _NAMES.items()}
    ),
    fractions={
        "毛钱": ("CNY", 10), "毛": ("CNY", 10), "角钱": ("CNY", 10), "角": ("CNY", 10),
        "分钱": ("CNY", 100), "美分": ("USD", 100), "便士": ("GBP", 100),
    },
    change=(
        rf"(?<=[元块圆])(?:零?(?:\d|{_DIGIT})[毛角](?:(?:\d|{_DIGIT})(?:分|(?={_SUM_ENDS})))?钱?"
        rf"|零(?:\d|{_DIGIT})分钱?|(?:\d\d?|{_DIGIT})(?![\d.:])(?={_SUM_ENDS}))"
        rf"|又?(?:\d\d?|{_NUMERAL}{{1,3}})美分"
    ),
    filler=r" ?[多余来]?",
    # 块 also counts pieces, and 角 corners.
    doubtful=rf"(?:\d|{_DIGIT}{{1,2}}|十) ?块|.*[毛角]",
    cue=r"[花付价费贵退赔收卖]|便宜|优惠|预算|只要|才",
    mistaken=(
        rf"(?<=大)三元|一块(?![钱二三四五六七八九\d])"
        rf"|[\d一二两三四五六七八九十]{{1,2}}[块毛角](?!{_SUM_ENDS}|{_DIGIT})"
        rf"|{_NUMERAL}{{1,2}}(?:元(?:[桥里路村店宫化论素旦宵]|[东西南北]桥|[一二]次)|圆(?!整)"
        r"|角(?!钱))"
        r"|[一十]分钱?[一也都没不]|十分(?!钱)"
    ),
)  # fmt: skip
