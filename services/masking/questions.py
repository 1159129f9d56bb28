"""What one message asks for decides how a bare value in the next is read."""

import re
from collections.abc import Iterable, Iterator

from afterlog.services.masking.cards import CARD_WORD, IDENTIFIER_NAME
from afterlog.services.masking.labelled import CVV, KEY, PASSWORD, PIN, TOKEN
from afterlog.services.masking.spans import Span
from afterlog.services.masking.words import is_ordinary, looks_secret

# A question stands at the end of a message, and a long one must not cost more than a short one.
TAIL = 400

_SECRET = re.compile(
    rf"(?:(?P<password>{PASSWORD})|(?P<pin>{PIN})|(?P<cvv>{CVV})|(?P<key>{KEY}))(?![a-z])"
    r"(?! (?:reset|link|hint|question|answer|manager|policy|problem|issue)|重置|问题)",
    re.I,
)
_REQUEST = re.compile(
    r"\b(?:what|enter|type|provide|confirm|verify|tell|give|send|share|paste|choose|pick|need"
    r"|(?:i|you|we) (?:please |also )?(?:have|get|know)|here(?:['’]s| is)|and your)\b"
    r"|提供|输入|告诉|告知|确认|发|说|报|设置",
    re.I,
)
_ASKED_AFTER = re.compile(r"[, ]{0,2}(?:please\b|[:：?？]\s*\Z|是?(?:什么|多少|啥)|呢)", re.I)
_SPOKEN_OF = re.compile(
    r"(?:(?:reset|forg[eo]t|chang|recover|retriev|generat|creat|los[et]|never|not |n't )"
    r"[\w ]{0,20}|(?:重置|忘|找回|修改|不要|请勿)\w{0,6})\Z",
    re.I,
)
_SENTENCE_END = re.compile(r"[.!?。！？]")
_OTHER_FIELD = re.compile(
    r"user ?name|e-?mail|phone|zip|postcode|\bid\b|(?:order|account) number"
    r"|用户名|账号|邮箱|手机|电话|单号",
    re.I,
)
_IDENTIFIER = re.compile(rf"{IDENTIFIER_NAME}|(?:which|what) order|哪[一个笔]{{1,2}}订单", re.I)

_ANSWER = re.compile(
    r"\s*(?:(?:sure|yes|yeah|ok|okay|it['’]?s|it is|that['’]s|that is|i think|try|use)\b[ ,.:]*"
    r"|(?:好的|嗯|应该|就|是)[，,： ]*){0,4}"
    rf"(?:(?P<first>{TOKEN}++)(?: and | / | ))??[\"“]?(?P<value>\d(?: \d){{2,7}}|{TOKEN}++)[\"”]?"
    r"(?:,? (?:thanks|thank you|i think|please)|，?谢谢)?[.。\s]*",
    re.I,
)
LONGEST_ANSWER = 200


def asks_for_identifier(question: str) -> bool:
    tail = question[-TAIL:]
    starts = [name.start() for name in _IDENTIFIER.finditer(tail)]
    if not starts:
        return False
    sentence = _SENTENCE_END.split(tail[: starts[-1]])[-1] + tail[starts[-1] :]
    return not CARD_WORD.search(sentence)


def open_question(texts: Iterable[str]) -> str:
    """Given the assistant's messages, latest first, the one that a reply would answer."""
    return next(filter(None, texts), "")


def is_bare(text: str) -> bool:
    answer = _ANSWER.fullmatch(text)
    return answer is not None and (text[-1].isdigit() or not is_ordinary(answer["value"]))


def find_answer(text: str, question: str | None) -> Iterator[Span]:
    """The secret in a reply that holds little else."""
    if question is None:
        question = "" if text.isupper() else "What is your password and username?"
    kinds = _secrets_asked(question[-TAIL:])
    answer = _ANSWER.fullmatch(text) if kinds else None
    if answer is None:
        return
    others = len(_OTHER_FIELD.findall(question[-TAIL:]))
    value = answer["value"].rstrip(".,?")
    if answer["first"] and not (
        others and looks_secret(value) and not is_ordinary(answer["first"])
    ):
        return
    if not _SECRET.fullmatch(value) and any(_fits(value, kind, others) for kind in kinds):
        yield Span(answer.start("value"), answer.start("value") + len(value))


def _secrets_asked(question: str) -> set[str]:
    kinds = set()
    for label in _SECRET.finditer(question):
        lead = _SENTENCE_END.split(question[: label.start()])[-1]
        asked = _REQUEST.search(lead) or _ASKED_AFTER.match(question, label.end())
        if asked and not _SPOKEN_OF.search(lead):
            kinds.add(label.lastgroup or "")
    return kinds


def _fits(value: str, kind: str, others: int) -> bool:
    """The more other things were asked for, the less a value may resemble one of those."""
    digits = value.replace(" ", "")
    if kind == "cvv":
        return digits.isdigit() and len(digits) in (3, 4)
    if kind == "pin" or (others and digits.isdigit()):
        return digits.isdigit() and len(digits) in ((4, 6) if others else range(4, 9))
    if kind == "key":
        return len(value) >= 12 and looks_secret(value)
    if others > 1:
        return looks_secret(value) and value not in (value.lower(), value.upper())
    return looks_secret(digits) or (not others and len(value) >= 4 and not is_ordinary(value))
