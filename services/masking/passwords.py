"""Finds secrets by what they are called: "my password is …", "api_key=…", 密码是…

A label is followed by a link and a value. The weaker the link, the more the value itself has to
look like a secret: anything follows "=", a word that ends its clause follows "is", and after a mere
space comes what cannot be a word, unless the label and the word are all that the clause holds.
"""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from afterlog.services.masking.languages import (
    PASSWORD_ELSEWHERE,
    SPACED,
    UNSPACED,
    Language,
    any_of,
    holds,
    search_before,
    word,
)
from afterlog.services.masking.spans import MASK, Span
from afterlog.services.masking.words import (
    BANKS,
    GRAMMAR,
    is_description,
    is_inflected,
    is_listed,
    is_ordinary,
    looks_chosen,
    looks_secret,
    looks_strong,
)

# A PIN's "code secret" must be tried before a key's "secret", and "clave api" before "clave".
_KINDS = ("password", "pin", "cvv", "key", "vague")
LABEL = re.compile(
    f"(?:{'|'.join(f'(?P<{kind}>{any_of(kind)})' for kind in _KINDS)})(?:(?<![a-z])|(?![a-z]))"
)
hints_at_label = holds(any_of("hint"))
INDIRECT = rf"(?P<elsewhere>{PASSWORD_ELSEWHERE})|{any_of('signing_in')}"
_INDIRECT, _has_indirect = re.compile(INDIRECT), holds(INDIRECT)
_STRETCH = 256
_LONGEST_LABEL = 64
_PASSWORD_IN = {language: re.compile(language.password) for language in SPACED}

# "… for my account", "… I use", but not running on into "… and my username".
_STOP = (
    f"(?:{any_of('conjunction')}|{any_of('copula', SPACED)}"
    "|because|username|e-?mail|id|name|number)"
)
_WHICH = (
    rf"(?: {any_of('adjective')})?(?:, (?:if|in case|by the way|btw)[a-z' ]{{0,24}},|, which)?"
    rf"(?: {any_of('which')}(?: (?!{_STOP}\b)[\w@.'-]{{1,40}}+(?<!\.)){{1,6}}?)?"
)
_FILLERS = rf"(?:[ ,、.…]{{0,4}}{word('filler')}){{0,3}}"
_IS = (
    rf"(?:'s\b|(?:,(?= c'))? {{1,3}}{any_of('copula', SPACED)}\b| ?{any_of('copula', UNSPACED)})"
    rf"{_FILLERS}(?: ?:|[,、…]|\.\.\.)?"
)
_LINK = re.compile(
    r"(?:[\"”*]{1,2}|'(?!s\b))?(?:"
    r"(?P<assigned>=(?!>)| = )"
    rf"|(?P<stated>{_WHICH}(?:{_IS}| ?:(?!//)(?:\*\* )?| ?(?:[-=]>|→)))"
    rf"|(?P<changed>(?:{_WHICH})?? {any_of('changed_to', SPACED)}\b"
    rf"|{any_of('changed_to', UNSPACED)})"
    r"|(?P<hinted> - |、(?=\d)|\? (?=\d{4,6}\W*$)| ?\(| (?:is not|isn't) "
    r"|(?: (?:to|for|that)\b[\w ]{0,48})?[.,?] {1,2}it(?:'?s| is| was)\b)"
    r"|(?P<spaced>)"
    r")\s{0,4}"
)
_SENDING = re.compile(rf"\b{any_of('sending')}[^.!?,]*\Z")
_SINCE = re.compile(r" [ie]n (?:19|20)\d\d\b")
_PRESENTED = re.compile(r"\b(?:here|this)(?:'s| is)\b[\w ]{0,30}\Z")
_AFTER_PRESENTING = re.compile(r"(?:, [\w. ]{1,24}:|[.,])\s{1,4}")
_NEXT_VALUE = re.compile(
    rf",? (?:{any_of('changed_to', SPACED)}|or|oder|ou?|(?:and |but )?now it(?:'s| is)) "
    r"|\s?(?:[改换][成为]|或者?|から)\s?"
)

_WIDE = (
    r"«»\u2018-\u201f\u2026\u2600-\u27bf\u3000-\u9fff\uac00-\ud7a3\U0001f000-\U0001faff，；：？（）"
)
TOKEN = rf"[^\s\"`{_WIDE}]"
_TOKEN = re.compile(rf"{TOKEN}{{1,128}}")
_REST_OF_TOKEN = re.compile(rf"{TOKEN}*")
_NEXT_PARAMETER = re.compile(r"[&;,]\w+[=:]")
QUOTED = re.compile(
    r"\"([^\"\n]{1,256})\"|'([^'\n]{1,256})'|[`“‘「『]([^`”’」』\n]{1,256})[`”’」』]"
    r"|„([^“”\"\n]{1,256})[“”\"]|«\s?([^»\n]{1,256}?)\s?»"
)
DIGITS = re.compile(
    r"\d(?:(?:, |[ ,.、-])\d(?!\d)){2,11}|\d\d(?:[ -]\d\d?(?!\d)){1,3}(?![/:-])|\d{3} \d{3}(?!\d)"
    r"|\d{3,12}+(?![a-z/-])"
)
_NUMBERED = re.compile(r"#\d+")
UNIT = re.compile(rf" ?(?:{any_of('unit', SPACED)}\b|{any_of('unit', UNSPACED)}|[%€$£])")
_CLAUSE_END = re.compile(
    r" {0,3}(?:$|[\n.,;!)|。、\U0001f000-\U0001faff])|[\u4e00-\u9fff](?<![的里上吗])|です(?!か)|だ"
    rf"| {{1,3}}(?:{any_of('conjunction')}\b|\w{{1,20}}:)"
)
_PHRASE = re.compile(r"[a-z]{2,16}(?: [a-z]{2,16}){3,23}(?=$|[\n.,;])|[a-z]+(?:-[a-z]+){3,7}\b")
_PIECE = re.compile(
    rf"(?:(?P<sign>{any_of('spelling')})|(?P<letter>[a-z])|(?P<number>\d{{1,8}})"
    r"|(?P<word>[a-z]{2,24}))(?![\w'@])(?P<gap>, |[ -])?"
)
_MOST_PIECES = 48
_MOST_WORDS = 4
_NAMED_AFTER = re.compile(
    rf"(?<!{TOKEN})(?P<value>\d(?: \d){{2,11}}|{TOKEN}{{3,128}}+){any_of('is_my')}\Z"
)
_IS_MY = re.compile(rf"{any_of('is_my')}\Z")
_LABEL_ENDS_CLAUSE = re.compile(
    rf" ?(?:$|[\n.,;!。]|です|(?:for|now|i mean|{any_of('conjunction')})\b)"
)
_LAST_WORD = re.compile(rf" [a-z]{{5,32}}+(?:{_CLAUSE_END.pattern})")
_STANDS_ALONE = re.compile(
    r"(?:(?:^|[\n.,;:/])\s?(?:(?:my|new|and|mein|mi|mon|minha) ){0,2}"
    rf"|(?:user|login|{any_of('other_field')})(?: is|:)? \S{{2,64}} (?:and )?)\Z"
)
_AS_OBJECT = re.compile(r"\w (?:my|the|your|mein|das|mi|la|mon|le|minha|a) \Z")
_LOGIN = re.compile(
    r"(?:credentials|login details|zugangsdaten)(?: are| sind|:) ?\S{2,64}?(?: ?[/:] ?| and | und )"
)

_NEAR = 48
_NOT_A_LETTER = re.compile(r"[\d!#$%&*+=?@^~]")
_LOST = re.compile(rf"(?:forg[eo]t|reset|los[et]|olvid|oubli|esquec|{any_of('sending')})[\w ]*\Z")
_APART = re.compile(
    rf"[.!?。\n/=&]|{word('other_field')}|{word('thing')}|{any_of('spoken_of_after')}|忘"
    rf"|\b(?:{any_of('which')}|{any_of('conjunction')}|in|with|by|from|via|user|account|error|code"
    r"|version|model|the|my|an?|like|mit|con|avec|com|an|a)[ :]+\Z"
)
_OTHER_SENTENCE = re.compile(r"[.!?] |。|voucher|coupon|code")
_IS_MY_NEXT = re.compile(any_of("is_my"))
_PRODUCT = re.compile(
    r"(?:i(?:phone|pad|os)|win(?:dows)?|android|sha|md|base|utf|v)-?[\d.]+\w{0,4}", re.I
)

_NOT_FOR_SECURITY = re.compile(
    r"\b(?:lapel|enamel|safety|rolling|hair|bowling|map|location|gpio|connector|hinge|cotter|dowel"
    r"|split|firing|drawing|push|tie|hat|\d+)[ _-]\Z"
)
_GOODS = re.compile(word("goods"))
_A_KIND_OF = re.compile(r"\b(?:the|an?|this|that|one) (?P<kind>[a-z]{3,20}) \Z")
_LOCKED = re.compile(
    rf"i?phone|mobile|voicemail|door|gate|lock|alarm|app|tablet|debit|credit|visa|amex|{BANKS}"
    r"|existing|following|original|previous|parental|\w+ed"
)
# Forms take no such password, but a person may have one to say on the phone.
_UNSPACED = re.compile(
    r"(?!こ[れち]|そ[れち]|あ[れり]|ど[れこのちう]|な[にんい]|い[くつ]|わか|わす|まだ|もう|おなじ|ひみつ)"
    r"[ぁ-ゖ]{4,16}?(?<!ない|ます|せん|した|った|てる|いる|しい|はず|うぶ)(?=です(?!か))"
    r"|(?!エラー|ロック|リセット|メール|デフォルト|ランダム|オーケー|オッケー|オペレータ|キャンセル|ダメ|ナシ|パス|ログイン)"
    r"[ァ-ヺー]{3,16}+(?=です(?!か)|[。.!\s]*$)"
    # Chinese has no endings to go by, but a remark seldom does without one of these.
    r"|(?:(?![不没沒的了吗嗎呢吧啊么麼啥哪谁几幾多少错錯对對忘改设設过過被很太位个個是要请請等稍谢好你您这這那在有和就码碼"
    r"默认初始空新旧舊样樣随机数字母失效简单复杂正确人工客服保密隐私知"
    r"看找查记想必英文给发用])[一-鿿]){2,16}+(?=[。.!,，\s]*$|[。，,])"
)
POSTCODE = re.compile(r"[1-8]\d\d ?\d{3}")
ADDRESS = re.compile(
    r"address|deliver|shipping|postal|street|road|\blane|nagar|colony|sector|district|city|\barea"
    r"|locality|village|india|delhi|mumbai|bengaluru|bangalore|chennai|kolkata|hyderabad|\bpune"
)
BANKING = re.compile(r"card|\batm\b|\bupi\b|bank|log ?in|unlock|\bsim\b|security|secret|wallet")


class _Label(NamedTuple):
    text: str
    folded: str
    start: int
    end: int
    kind: str

    @property
    def languages(self) -> list[Language]:
        return languages_of(self.folded[self.start : self.end])


def languages_of(folded: str) -> list[Language]:
    """Those whose word for a password it holds."""
    return [each for each, label in _PASSWORD_IN.items() if label.search(folded)]


def may_have_label(folded: str) -> bool:
    if any(_labels(folded)) or _has_indirect(folded):
        return True
    return hints_at_label(folded) and bool(_LOGIN.search(folded))


def _labels(folded: str) -> Iterator[re.Match[str]]:
    """Trying every label at every place is slow, so stretches with no hint are passed over."""
    done = 0
    for start in range(0, len(folded), _STRETCH):
        end = start + _STRETCH
        if hints_at_label(folded[start : end + _LONGEST_LABEL]):
            for match in LABEL.finditer(folded, max(start, done), end + _LONGEST_LABEL):
                if match.start() < end:
                    done = match.end()
                    yield match


def find_labelled(text: str, folded: str) -> Iterator[Span]:
    done = 0
    for match in _labels(folded):
        if match.start() >= done:
            for span in _secrets_of(_Label(text, folded, *match.span(), match.lastgroup or "")):
                done = max(done, span.end)
                if text[span.start : span.end] != MASK:
                    yield span
    for login in _LOGIN.finditer(folded):
        token, end = token_at(text, login.end())
        if looks_chosen(token):
            yield Span(login.end(), end)
    for cue in _INDIRECT.finditer(folded) if _has_indirect(folded) else ():
        yield from _near_indirect(text, folded, cue)


def _near_indirect(text: str, folded: str, cue: re.Match[str]) -> Iterator[Span]:
    """A user name may follow "I log in with" too, so there a value needs more than a digit."""
    fits = looks_chosen if cue["elsewhere"] else looks_strong
    # Chinese and Japanese say "with …" before the verb.
    start = cue.end() if cue["elsewhere"] or cue[0].isascii() else max(cue.start() - _NEAR // 2, 0)
    for match in _TOKEN.finditer(text, start, cue.end() + _NEAR):
        token, end = token_at(text, match.start())
        if token == MASK or _OTHER_SENTENCE.search(folded, cue.end(), match.start()):
            return
        if fits(token) and not _PRODUCT.fullmatch(token.rstrip("!")):
            yield Span(match.start(), end)
            return


def is_postcode(label: str, digits: str, around: str) -> bool:
    """India calls its postcodes PIN codes. Those of its cities have 0 for their fourth digit."""
    if not (label.startswith("pin") and POSTCODE.fullmatch(digits)) or BANKING.search(around):
        return False
    is_city = label.endswith("code") and digits[-3] == "0"
    return label == "pincode" or is_city or ADDRESS.search(around) is not None


def _secrets_of(label: _Label) -> Iterator[Span]:
    if _is_a_thing(label):
        return
    if span := _linked(label) or _presented(label) or _named_after(label) or _nearby(label):
        yield span
        change = _NEXT_VALUE.match(label.folded, span.end)
        if change and (new := _value_at(label, change.end(), "hinted")):
            yield new


def _is_a_thing(label: _Label) -> bool:
    """A pin is also a badge or a part, and a senha a ticket for a queue."""
    text, folded, start, end, _ = label
    if not folded.startswith(("pin", "senha"), start):
        return False
    if label.kind == "pin" and search_before(_NOT_FOR_SECURITY, folded, start, 12):
        return True
    around = folded[max(0, start - _NEAR) : end + _NEAR]
    is_numbered = folded[end + 1 : end + 2].isdigit()
    if not is_numbered or text[start:end].isupper() or BANKING.search(around):
        return False
    named = search_before(_A_KIND_OF, folded, start, 28)
    is_a_kind = named and not (is_listed(named["kind"]) or _LOCKED.fullmatch(named["kind"]))
    is_mine = folded.endswith(("my ", "mein ", "meine ", "mi ", "mon ", "minha ", "meu "), 0, start)
    return bool(is_a_kind or (_GOODS.search(around) and not is_mine))


def _linked(label: _Label) -> Span | None:
    text, folded, start, end, kind = label
    link = _LINK.match(folded, end)
    if not link or not (link[0] or kind in ("pin", "cvv") or not folded[end - 1].isascii()):
        return None
    strength = link.lastgroup or ""
    if strength == "changed" and (
        search_before(_SENDING, folded, start, 48) or _SINCE.match(folded, link.end() - 4)
    ):
        return None
    if strength == "spaced" and kind == "password":
        is_last = _LAST_WORD.match(folded, end)
        is_alone = is_last and search_before(_STANDS_ALONE, folded, start, 96)
        strength = "alone" if is_alone else "hinted"
    elif strength not in ("assigned", "stated") or text[end : link.end()].endswith(" e "):
        strength = "hinted"  # Without its accent, Portuguese "is" may be "and".
    return _value_at(label, link.end(), strength)


def _presented(label: _Label) -> Span | None:
    """As in "Here is your new password, Ms Wu: …"."""
    pause = _AFTER_PRESENTING.match(label.folded, label.end)
    if pause and search_before(_PRESENTED, label.folded, label.start, 40):
        return _value_at(label, pause.end(), "hinted")
    return None


def _named_after(label: _Label) -> Span | None:
    """As in "… is my password"."""
    folded = label.folded
    if _LABEL_ENDS_CLAUSE.match(folded, label.end) and search_before(
        _IS_MY, folded, label.start, 32
    ):
        match = search_before(_NAMED_AFTER, folded, label.start, 160)
        return _value_at(label, match.start(), "hinted") if match else None
    return None


def _nearby(label: _Label) -> Span | None:
    """However the sentence is built, what looks like a password soon after its label is one."""
    text, folded, start, end, kind = label
    if kind != "password" or not _NOT_A_LETTER.search(folded, end, end + _NEAR):
        return None
    if search_before(_LOST, folded, start, 32):
        return None
    for match in _TOKEN.finditer(text, end, end + _NEAR):
        token, stop = token_at(text, match.start())
        if token == MASK:
            return None
        if looks_chosen(token):
            is_apart = match.start() == end and token[0].isascii() and folded[end - 1].isascii()
            is_apart |= bool(
                _APART.search(folded, end, match.start()) or _IS_MY_NEXT.match(folded, stop)
            )
            return None if is_apart or _PRODUCT.fullmatch(token) else Span(match.start(), stop)
    return None


def _value_at(label: _Label, start: int, link: str) -> Span | None:
    text, folded, kind = label.text, label.folded, label.kind
    if quoted := QUOTED.match(text, start):
        inside = Span(*quoted.span(quoted.lastindex or 0))
        return inside if _accepts_quoted(text[inside.start : inside.end], label, link) else None
    if kind in ("pin", "cvv"):
        return _digits_at(label, start)
    if kind == "password" and link == "stated" and (said := unspaced_at(text, start)):
        return said
    token, end = token_at(text, start)
    follows = start == label.end + 1 and not search_before(_AS_OBJECT, folded, label.start, 12)
    if kind == "password" and (link != "hinted" or follows):
        # After a mere space, words count only with a number among them: "password raj 123".
        fewest = 2 if link in ("stated", "assigned") else _MOST_PIECES
        if words := words_at(text, folded, start, label.languages, fewest):
            return words
    if token and not UNIT.match(folded, end) and _accepts(label, token, end, link):
        return Span(start, end)
    return _digits_at(label, start) if kind != "key" else None


def unspaced_at(text: str, start: int) -> Span | None:
    match = _UNSPACED.match(text, start)
    return Span(*match.span()) if match else None


def token_at(text: str, start: int) -> tuple[str, int]:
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


def _digits_at(label: _Label, start: int) -> Span | None:
    folded = label.folded
    match = DIGITS.match(folded, start)
    if not match or UNIT.match(folded, match.end()):
        return None
    around = folded[max(0, label.start - 120) : match.end() + 60]
    if is_postcode(folded[label.start : label.end], match[0], around):
        return None
    count = sum(map(str.isdigit, match[0]))
    fits = 3 <= count <= 8 if label.kind == "cvv" else count >= 4
    return Span(*match.span()) if fits else None


def words_at(
    text: str, folded: str, start: int, among: Collection[Language], fewest: int = 2
) -> Span | None:
    """A password of several words, or one that is spelled out. `fewest` is of plain words alone."""
    phrase = _PHRASE.match(folded, start, start + 240) if fewest < _MOST_PIECES else None
    if phrase and not any(
        each in GRAMMAR or is_inflected(each, among) for each in re.split("[ -]", phrase[0])
    ):
        return Span(*phrase.span())
    pieces: list[re.Match[str]] = []
    while len(pieces) < _MOST_PIECES and (piece := _PIECE.match(folded, start)):
        if piece["word"] and (
            is_ordinary(text[slice(*piece.span("word"))], among)
            or (pieces and pieces[-1]["gap"] == ", ")
            or UNIT.match(folded, start)
            or (pieces and LABEL.match(folded, start))
            or sum(bool(each["word"]) for each in pieces) == _MOST_WORDS
        ):
            break
        pieces.append(piece)
        start = piece.end()
        if not piece["gap"]:
            break
    while pieces and pieces[-1]["letter"] in ("i", "a", "y", "e") and pieces[-1]["gap"] == " ":
        pieces.pop()  # It begins the next clause.
    if len(pieces) < 2:
        return None
    span = Span(pieces[0].start(), pieces[-1].end() - len(pieces[-1]["gap"] or ""))
    letters, words = (sum(bool(piece[kind]) for piece in pieces) for kind in ("letter", "word"))
    if letters >= 3 or (letters and len(pieces) - words >= 4):
        return span
    has_number = any(piece["number"] for piece in pieces)
    is_enough = (has_number and (words or letters)) or (not letters and words >= fewest)
    opening = pieces[0]["number"] or pieces[0]["letter"] or ""
    if opening == "a" or (len(opening) == 1 and opening.isdigit() and len(pieces) == 2):
        return None  # As in "a 6 digit" and "one word".
    return span if is_enough and _CLAUSE_END.match(folded, span.end) else None


def _accepts_quoted(value: str, label: _Label, link: str) -> bool:
    if label.kind in ("pin", "cvv"):
        return value.isdigit()
    if link == "hinted" or label.kind == "vague":
        return " " not in value and looks_secret(value)
    is_remark = all(is_ordinary(each, label.languages) for each in value.split())
    return link == "assigned" or value.isdigit() or not is_remark


def _accepts(label: _Label, token: str, end: int, link: str) -> bool:
    if token.startswith(("[masked", "[card")):
        return token == MASK
    if link == "assigned":
        return looks_secret(token) or not is_ordinary(token) or token.isdigit()
    if label.kind == "vague":
        return looks_chosen(token)
    if label.kind == "key":
        shortest = 6 if link == "stated" else 12
        return len(token) >= shortest and (looks_secret(token) or _is_long_word(token))
    if looks_secret(token):
        return link == "stated" or not _NUMBERED.fullmatch(token)
    if link == "hinted" or not _CLAUSE_END.match(label.folded, end):
        return False
    if link == "alone":
        return not is_ordinary(token, label.languages)
    if token.istitle() and token.isalpha() and label.text[label.start : label.end].islower():
        return not is_listed(token)  # A description has no capital.
    return not is_description(token, label.languages) or (len(token) == 3 and token.isdigit())


def _is_long_word(token: str) -> bool:
    return len(token) >= 16 and token.isalpha()
