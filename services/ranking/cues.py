"""Signs in the wording of a turn, or of a query, of what is worth recalling."""

import re
from collections.abc import Collection
from enum import IntEnum

from afterlog.projections.text.terms import terms

_CHINESE_QUESTION = re.compile(r"？|[吗呢][。\s]*$")
_QUESTION_TAIL = 120
"""A question further from the end of a turn than this is not what the next turn answers."""

HEAD = 2000
"""Cues are looked for in this many characters of a text."""

FIRST_PERSON_TERMS = frozenset(terms("I me my we our 我"))

_TIME_TERMS = frozenset(
    terms("yesterday today tonight tomorrow ago last next recently weekend week month year")
) | {"昨天", "今天", "明天", "前天", "昨晚", "今晚", "上周", "下周", "周末", "去年", "最近"}
_NUMBER_TERMS = frozenset(terms("two three four five six seven eight nine ten twelve twenty 两"))
_DIGIT = re.compile(r"\d")
_NAME = re.compile(r" (?<=[a-z] )[A-Z][a-z]{2}")
_DEED = re.compile(
    r"[IiWw](?<!\w.)(?:(?<=[Ii])|(?<=[Ww])e)"  # "I" or "we". A leading \b is thrice as slow.
    r"(?:['’]ve| have)? (?:(?:just|recently|also|finally|even|already) )?"
    r"(?:\w+[^e\W]ed|went|got|had|took|made|bought|met|saw|did|was|were|paid|sent|lost|found)\b"
)
_CHINESE_DEED = re.compile("我[^，。！？]{0,8}?[了过]")
_CAPITALISED = re.compile(r"\b([^\W\d_a-z][^\W\d_]+)\b(?:['’]s\b)?")


class Detail(IntEnum):
    """What a question may ask for, and a turn may give. Each is one bit."""

    TIME = 1
    NUMBER = 2
    NAME = 4


_ASKS_FOR = {
    Detail.TIME: re.compile(
        r"\bwhen (?:did|do|does|is|was|were|are|will|has|have)\b|how long"
        r"|(?:what|which) (?:year|month|day|date|time)\b"
        r"|哪一?[天年]|什么时[候间]|几[号月点]|何时|多久"
    ),
    Detail.NUMBER: re.compile(r"how (?:many|much|long|old)\b|多少|几[个次件岁天]"),
    Detail.NAME: re.compile(r"\b(?:where|who|which|names?|called)\b|谁|叫什么"),
}
_ASSISTANT_MEANT = re.compile(
    r"\bdid you\b|\byou(?:['’]ve| have| had)? (?:said|told|gave|sent|wrote|made|\w+[^e\W]ed)\b"
    r"|[你您](?:们|之前|刚才|上次|当时)*(?:说|提到|答应|承诺|(?:推荐|建议|给)我?[的过了])"
)
_USER_MEANT = re.compile(r"\bi\b|(?<![帮给诉替])我(?![的们])")
_ADVICE = re.compile(
    r"recommend|suggest|should i\b|\b(?:ideas?|tips|advice)\b|推荐|建议|适合|什么好"
)


def asks(text: str) -> bool:
    tail = text[-_QUESTION_TAIL:]
    return "?" in tail or (not tail.isascii() and _CHINESE_QUESTION.search(tail) is not None)


def tells_deed(text: str) -> bool:
    return bool(_DEED.search(text, 0, HEAD) or _CHINESE_DEED.search(text, 0, HEAD))


def details_given(text: str, its_terms: Collection[str]) -> int:
    time = not _TIME_TERMS.isdisjoint(its_terms)
    number = not _NUMBER_TERMS.isdisjoint(its_terms) or _DIGIT.search(text, 0, HEAD) is not None
    name = _NAME.search(text, 0, HEAD) is not None or text.find("《", 0, HEAD) >= 0
    return Detail.TIME * time + Detail.NUMBER * number + Detail.NAME * name


def details_asked(query: str) -> int:
    """`query` is in lower case, here and below."""
    return sum(detail for detail, pattern in _ASKS_FOR.items() if pattern.search(query))


def role_meant(query: str) -> str | None:
    """Whose words "what did you promise?" and "where did I park?" are after."""
    if _ASSISTANT_MEANT.search(query):
        return "assistant"
    return "user" if _USER_MEANT.search(query) else None


def without_names(query: str, names: Collection[str]) -> str:
    """The text to embed. People seldom say their own name, so it would find whoever greets them."""
    if not names:
        return query
    rest = _CAPITALISED.sub(lambda word: "" if word[1] in names else word[0], query)
    return rest if any(map(str.isalpha, rest)) else query


def seeks_advice(query: str) -> bool:
    return _ADVICE.search(query) is not None
