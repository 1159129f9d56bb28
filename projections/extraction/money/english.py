"""English numbers and currencies, and the signs that all languages use."""

from afterlog.projections.extraction.money.model import Currencies, Numerals, any_of

_ONES = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
_TEENS = [
    "ten", "eleven", "twelve", "thirteen", "fourteen",
    "fifteen", "sixteen", "seventeen", "eighteen", "nineteen",
]  # fmt: skip
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_SCALES = {
    "hundred": 100, "thousand": 10**3, "grand": 10**3, "lakh": 10**5, "million": 10**6,
    "crore": 10**7, "billion": 10**9, "trillion": 10**12,
}  # fmt: skip
_SHORT_SCALES = {"k": 10**3, "m": 10**6, "mn": 10**6, "mil": 10**6, "b": 10**9, "bn": 10**9}

GROUPED = r"[1-9]\d{0,2}(?:(?:\.\d{3}){2,4}|(?:[ \u202f]\d{3}){1,3}(?:,\d\d)?(?= ?(?:€|eur|chf)))"
"""Thousands as in 1.200.000 and 1 200 €."""
DIGITS = (
    r"(?:\d{1,3}(?:,\d{2,3}){0,4},\d{3}(?:\.\d{1,8})?"
    r"|\d{1,3}(?:\.\d{3}){0,4},\d\d"  # As on the Continent: 1.299,50.
    rf"|{GROUPED}"
    r"|\d{1,15}(?:\.\d{1,8})?|\.\d\d?)(?!\d)"
)
BELOW_HUNDRED = rf"(?:{any_of(_TENS)}(?:[ -]{any_of(_ONES)})?|{any_of(_ONES + _TEENS)})\b"
_SCALE = rf"{any_of(_SCALES)}\b"
_TAIL = rf"(?: {_SCALE}| (?:and )?{BELOW_HUNDRED}(?= {_SCALE})){{0,6}}"

NUMERALS = Numerals(
    values={
        **{word: value for value, word in enumerate(["zero", *_ONES, *_TEENS])},
        **{word: 10 * value for value, word in enumerate(_TENS, 2)},
        "half": 0.5,
    },
    scales=_SCALES | _SHORT_SCALES,
    clipped=False,
    point="point",
    number=(
        rf"(?:{DIGITS} ?|(?:{BELOW_HUNDRED}(?: and a half| point {any_of(_ONES)})?|half a|a) )"
        rf"{_SCALE}{_TAIL}(?: (?:and )?{BELOW_HUNDRED}(?! cents?\b))?"
        rf"|{DIGITS}(?: ?(?:k|mn|mil|bn)|[mb])\b|{BELOW_HUNDRED}|zero\b"
    ),
    link=r" ?[-~—] ?| (?:to|or) ",
    changed=(
        r"\b(?:chang|mov|rais|increas|jump|reschedul|postpon|push|switch|delay|updat|extend|shift"
        r"|went|gone|rose|grew)[a-z]*\b[^.!?]*\bfrom (?:the )?$"
    ),
    idiom=r"one|zero|[\d.]+[mb]",
)

_CODES = [
    "usd", "eur", "gbp", "cny", "jpy", "cad", "aud", "nzd", "hkd", "sgd", "twd", "inr", "krw",
    "chf", "sek", "nok", "dkk", "pln", "czk", "mxn", "brl", "zar", "aed", "thb", "myr", "idr",
    "vnd",
]  # fmt: skip
_SIGNS = {code: code.upper() for code in _CODES} | {
    "$": "$", "¥": "¥", "￥": "¥", "€": "EUR", "£": "GBP", "￡": "GBP", "₹": "INR", "₩": "KRW",
    "₽": "RUB", "₺": "TRY", "₫": "VND", "₱": "PHP", "฿": "THB", "₪": "ILS", "rmb": "CNY",
    "us$": "USD", "us $": "USD", "c$": "CAD", "ca$": "CAD", "a$": "AUD", "au$": "AUD",
    "nz$": "NZD", "hk$": "HKD", "s$": "SGD", "nt$": "TWD", "r$": "BRL", "mx$": "MXN",
}  # fmt: skip
_NAMES = {
    "dollar": "$", "buck": "$", "us dollar": "USD", "u.s. dollar": "USD", "american dollar": "USD",
    "united states dollar": "USD", "canadian dollar": "CAD", "australian dollar": "AUD",
    "new zealand dollar": "NZD", "hong kong dollar": "HKD", "singapore dollar": "SGD",
    "taiwan dollar": "TWD", "euro": "EUR", "pound": "GBP", "british pound": "GBP", "quid": "GBP",
    "pound sterling": "GBP", "pounds sterling": "GBP", "yuan": "CNY", "chinese yuan": "CNY",
    "renminbi": "CNY", "kuai": "CNY",
    "yen": "JPY", "japanese yen": "JPY", "korean won": "KRW", "rupee": "Rs",
    "indian rupee": "INR", "peso": "peso", "mexican peso": "MXN", "franc": "Fr",
    "swiss franc": "CHF", "ruble": "RUB", "rouble": "RUB", "baht": "THB", "ringgit": "MYR",
    "dólar": "$", "dólare": "$", "franken": "CHF", "libra": "GBP", "reais": "BRL",
}  # fmt: skip

CURRENCIES = Currencies(
    before=_SIGNS | {"rs": "Rs", "rs.": "Rs"},
    after=_SIGNS | _NAMES | {f"{name}s": unit for name, unit in _NAMES.items()},
    fractions={
        "cent": ("$", 100), "cents": ("$", 100), "¢": ("$", 100),
        "pence": ("GBP", 100), "penny": ("GBP", 100),
    },
    change=(
        rf",? (?:and )?(?:\d\d?|{BELOW_HUNDRED}) (?:cents?|pence)\b"
        rf"|(?<=[sd]) (?:[1-9]\d|{any_of(_TENS)}(?:[ -]{any_of(_ONES)})?)(?=$|[.,!?](?!\d))"
    ),
    filler=r"[ -]?",
    doubtful=r".*(?<!british )pounds?",
    cue=(
        r"\b(?:costs?|pa(?:y|id|ying)|price[ds]?|refund\w*|charged?|spen[dt]|budget|worth|owed?"
        r"|fees?|bill(?:ed)?|pence|salary|earn\w*|credit\w*|voucher|discount|deposit)\b"
    ),
    mistaken=(
        r"(?<=\bmy )(?:two|2) cents|[\d.]+ [a-z]{3} [mb]illion"
        # The tail of a number that is not read: "a third of a million", "3 1/2", "10 000".
        r"|(?:(?<=third of )|(?<=quarter of )|(?<=quarters of ))a "
        r"|(?<=\d/)|(?:(?<=\b\d )|(?<=\b\d\d )|(?<=\b\d\d\d ))\d{3}\b"
    ),
)  # fmt: skip
