"""Finds secrets by what they are called: "my password is …", "api_key=…", 密码是…

A label is followed by a link and a value. The weaker the link, the more the value itself has to
look like a secret: anything follows "=", a word that ends its clause follows "is", and only what
cannot be a word follows a mere space.
"""

import re
from collections.abc import Iterator

from afterlog.services.masking.spans import MASK, Span
from afterlog.services.masking.words import GRAMMAR, is_inflected, is_ordinary, looks_secret

# Matched against lower-cased text. Every label holds one of these.
HINT = r"p(?:ass|w|in(?!g))|cv[vcn]|y code|key|token|secret|密|秘|私|口令|令牌|码|背面"

PASSWORD = (
    r"pass[ _-]?(?:word|code|phrase)|passwd|(?<![a-z])pwd?|密[码碼]|口令"
    r"|(?:^|(?<=\n)|(?<=[/,] ))pass(?= ?[:=])"
)
PIN = r"(?<![a-z])pin(?:[ _-]?(?:number|code|no\.?|#|码))?"
CVV = r"(?<![a-z])cv[vcn]2?(?: code| number|码)?|security code|安全码|背面的?后?[三3]位(?:数字?)?"
KEY = (
    r"(?:api|access|secret|private|auth|app|signing|encryption)[ _-]?key"
    r"|(?<!page)(?<!page_)(?<!next)(?<!next_)token|secret|[密秘私]钥|令牌"
)
_LABEL = re.compile(
    rf"(?:(?P<password>{PASSWORD})|(?P<pin>{PIN})|(?P<cvv>{CVV})|(?P<key>{KEY}))"
    r"(?:(?<![a-z])|(?![a-z]))",
    re.I,
)

# "… for my account", "… I use", but not running on into "… and my username".
_WHICH = (
    r"(?: (?:for|on|of|to|at|i|you|that|we)"
    r"(?: (?!(?:and|but|so|because|username|e-?mail|id|name|number|is|was)\b)[\w@.'’-]{1,40}+"
    r"(?<!\.)){1,6}?)?"
)
_IS = (
    r"(?:['’]s| {1,3}(?:is|was|will be|would be|should be|has been))"
    r"(?: (?:now|still|just|actually|currently|probably|(?:re)?set to|changed to))?\b"
)
_LINK = re.compile(
    r"(?:[\"”*]{1,2}|'(?!s\b))?(?:"
    r"(?P<assigned>=| = )"
    rf"|(?P<stated>{_WHICH}(?:{_IS}(?: ?[:：])?| ?[:：](?!//)(?:\*\* )?)"
    r"| ?(?:就|应该|好像|还|已经?|现在)?"
    r"(?:是|[为為]|(?:修改|更改|改|换|设置|设|重置)了?[成为為]了?)[:：]?)"
    rf"|(?P<hinted>{_WHICH} (?:to|as|from)\b| [-–—] |从| ?[(（]| (?:is not|isn['’]t) "
    r"|(?: (?:to|for|that)\b[\w ]{0,48})?[.,?] {1,2}it(?:['’]?s| is| was)\b|)"
    r")\s{0,4}",
    re.I,
)
_PRESENTED = re.compile(r"\b(?:here|this)(?:['’]s| is)\b[\w ]{0,30}\Z", re.I)
_AFTER_PRESENTING = re.compile(r"(?:, [\w. ]{1,24}:|[.,])\s{1,4}")
_REPLACED_BY = re.compile(r" to |\s?[改换][成为]\s?")

_WIDE = r"\u2018-\u201f\u2026\u2600-\u27bf\u3000-\u9fff\U0001f000-\U0001faff，；：？（）"
TOKEN = rf"[^\s\"`{_WIDE}]"
_TOKEN = re.compile(rf"{TOKEN}{{1,128}}")
_REST_OF_TOKEN = re.compile(rf"{TOKEN}*")
_NEXT_PARAMETER = re.compile(r"[&;,]\w+[=:]")
_QUOTED = re.compile(r"\"([^\"\n]{1,256})\"|'([^'\n]{1,256})'|[`“‘「]([^`”’」\n]{1,256})[`”’」]")
_DIGITS = re.compile(
    r"\d(?:[ -]\d){2,11}(?!\d)|\d{3,12}+(?![A-Za-z/-])|[零〇一幺二三四五六七八九]{4,12}"
)
_NUMBERED = re.compile(r"#\d+")
_UNIT = re.compile(r" ?(?:[位个次天年月分秒]|(?:times|characters|digits|days|tokens)\b)", re.I)
_CLAUSE_END = re.compile(
    r" {0,3}(?:$|[\n.,;!)|，。；！、\U0001f000-\U0001faff])|[\u4e00-\u9fff](?<![的里上吗])"
    r"| {1,3}(?:(?:and|but|please|thanks?|if|so|btw|i|can|could)\b|\w{1,20}:)",
    re.I,
)
_PHRASE = re.compile(r"[a-z]{2,16}(?: [a-z]{2,16}){3,7}(?=$|[\n.,;])|[a-z]+(?:-[a-z]+){3,7}\b")
_NAMED_AFTER = re.compile(
    rf"(?<!{TOKEN})({TOKEN}{{3,128}}+)"
    r"(?: (?:is|was|as) (?:my|your|the) (?:\w{1,12} )?| ?就?是[我你您]?的?\w{0,2})\Z",
    re.I,
)
_LABEL_ENDS_CLAUSE = re.compile(r" ?(?:$|[\n.,;!，。；！]|(?:and|but|for|now|if)\b)")


def find_labelled(text: str) -> Iterator[Span]:
    done = 0
    for label in _LABEL.finditer(text):
        if label.start() >= done:
            for span in _secrets_of(text, label):
                done = max(done, span.end)
                if text[span.start : span.end] != MASK:
                    yield span


def _secrets_of(text: str, label: re.Match[str]) -> Iterator[Span]:
    kind = label.lastgroup or ""
    link = _LINK.match(text, label.end())
    span = None
    if link and (link[0] or kind in ("pin", "cvv") or not label[0].isascii()):
        span = _value_at(text, link.end(), kind, link.lastgroup or "")
    span = span or _presented(text, label, kind) or _named_after(text, label, kind)
    if span:
        yield span
        change = _REPLACED_BY.match(text, span.end)
        if change and (new := _value_at(text, change.end(), kind, "hinted")):
            yield new


def _presented(text: str, label: re.Match[str], kind: str) -> Span | None:
    """As in "Here is your new password, Ms Wu: …"."""
    pause = _AFTER_PRESENTING.match(text, label.end())
    if pause and _PRESENTED.search(text[max(0, label.start() - 40) : label.start()]):
        return _value_at(text, pause.end(), kind, "hinted")
    return None


def _named_after(text: str, label: re.Match[str], kind: str) -> Span | None:
    """As in "… is my password"."""
    if not _LABEL_ENDS_CLAUSE.match(text, label.end()):
        return None
    start = label.start()
    match = _NAMED_AFTER.search(text, max(0, start - 160), start)
    return _value_at(text, match.start(), kind, "hinted") if match else None


def _value_at(text: str, start: int, kind: str, link: str) -> Span | None:
    if quoted := _QUOTED.match(text, start):
        inside = Span(quoted.start() + 1, quoted.end() - 1)
        return inside if _accepts_quoted(quoted[0][1:-1], kind, link) else None
    if kind in ("pin", "cvv"):
        return _digits_at(text, start, kind)
    if kind == "password" and link != "hinted" and (phrase := _phrase_at(text, start)):
        return phrase
    token, end = _token_at(text, start)
    if token and not _UNIT.match(text, end) and _accepts(token, text, end, kind, link):
        return Span(start, end)
    return _digits_at(text, start, kind) if kind == "password" and len(token) < 2 else None


def _token_at(text: str, start: int) -> tuple[str, int]:
    """At most 128 characters are judged, but a longer value is masked to its end."""
    match = _TOKEN.match(text, start)
    if not match:
        return "", start
    token = match[0]
    if parameter := _NEXT_PARAMETER.search(token):
        token = token[: parameter.start()]
    elif len(token) == 128 and looks_secret(token) and (rest := _REST_OF_TOKEN.match(text, start)):
        return token, rest.end()
    token = token.rstrip(".,;:?)'！")
    return token, start + len(token)


def _digits_at(text: str, start: int, kind: str) -> Span | None:
    match = _DIGITS.match(text, start)
    if not match or _UNIT.match(text, match.end()):
        return None
    count = sum(character not in " -" for character in match[0])
    fits = count <= 4 if kind == "cvv" else count >= 4
    return Span(*match.span()) if fits else None


def _phrase_at(text: str, start: int) -> Span | None:
    """Four or more words with no grammar between them are a passphrase."""
    match = _PHRASE.match(text, start, start + 160)
    if not match or any(
        word in GRAMMAR or is_inflected(word) for word in re.split("[ -]", match[0])
    ):
        return None
    return Span(*match.span())


def _accepts_quoted(value: str, kind: str, link: str) -> bool:
    if kind in ("pin", "cvv"):
        return value.isdigit()
    if link == "hinted":
        return " " not in value and looks_secret(value)
    return link == "assigned" or value.isdigit() or not all(map(is_ordinary, value.split()))


def _accepts(token: str, text: str, end: int, kind: str, link: str) -> bool:
    if token.startswith(("[masked", "[card")):
        return token == MASK
    if link == "assigned":
        return looks_secret(token) or not is_ordinary(token) or token.isdigit()
    if kind == "key":
        shortest = 6 if link == "stated" else 12
        return len(token) >= shortest and (looks_secret(token) or _is_long_word(token))
    if looks_secret(token):
        return link == "stated" or not _NUMBERED.fullmatch(token)
    if link == "hinted" or not _CLAUSE_END.match(text, end):
        return False
    return not is_ordinary(token) or (len(token) == 3 and token.isdigit())


def _is_long_word(token: str) -> bool:
    return len(token) >= 16 and token.isalpha()
