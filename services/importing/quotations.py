"""Marks what a message holds of other people's words: quoted mail, or all of a third party's.

They become parts of the type `quote`. Such a part is searched and shown like any text, but like a
document it is no claim of the speaker's, so another person's name or address gives no fact.
"""

import re
from collections.abc import Iterator
from itertools import groupby

_QUOTED = re.compile(r"\s{0,3}>(?![\d=])")
_DIVIDER = re.compile(
    r"(?i)\W*(?:--+ ?(?:original(?: message)?|forwarded (?:message|by .*)|ursprüngliche nachricht"
    r"|weitergeleitete nachricht|mensaje (?:original|reenviado)|message (?:d'origine|transféré)"
    r"|mensagem (?:original|encaminhada)|原始邮件|转发的?邮件|回复的原邮件|元のメッセージ"
    r"|転送メッセージ) ?--+|begin forwarded message:)\W*"
)
_FROM = re.compile(r"(?i)\*?(?:from|von|de|发件人|寄件者|差出人)\s?[:：]")
_SENT = re.compile(
    r"(?i)\*?(?:sent|date|gesendet|datum|enviad[oa](?: el| em)?|fecha|envoyé|data|发送时间|日期"
    r"|时间|送信日時|日付)\s?[:：]"
)
_SUBJECT = re.compile(r"(?i)\*?(?:subject|betreff|asunto|objet|assunto|主题|主旨|件名)\s?[:：]")
_ATTRIBUTION = re.compile(
    r"(?=.*\d:\d\d|.*\d{4})(?:(?:On|Am|Le|El|Em) .*\b(?:wrote|schrieb .*|a écrit|escribió|escreveu)"
    r"|.*写道|\d{4}\D.*@.*>)\s?[:：]"
)
_LONGEST_LINE = 300
_HEADER_LINES = 6


def with_quotes_marked(text: str) -> str | list[dict[str, str]]:
    """The parts, joined by line breaks, are the text."""
    if "\n" not in text:
        return text
    lines = text.split("\n")
    runs = groupby(zip(_are_quoted(lines), lines, strict=True), lambda each: each[0])
    parts = [
        {"type": "quote" if is_quoted else "text", "text": "\n".join(line for _, line in run)}
        for is_quoted, run in runs
    ]
    return parts if any(part["type"] == "quote" for part in parts) else text


def from_third_party(content: object, name: object) -> object:
    """The label is for whoever reads the conversation, to whom this is the user's turn."""
    label = f"[From {name or 'someone else'}, not the customer]"
    if isinstance(content, str):
        return [{"type": "quote", "text": f"{label} {content}"}]
    if isinstance(content, list):
        parts = [
            part | {"type": "quote"} if isinstance(part, dict) and "text" in part else part
            for part in content
        ]
        return [{"type": "quote", "text": label}, *parts]
    return content


def _are_quoted(lines: list[str]) -> Iterator[bool]:
    """A quotation has > before each line, or else runs from its heading to the end."""
    is_quoted, heading_ends, to_the_end = False, 0, False
    for n, line in enumerate(lines):
        if not to_the_end and n >= heading_ends and line.strip():
            is_quoted = bool(_QUOTED.match(line))
            if not is_quoted:
                near = [each[:_LONGEST_LINE].strip() for each in lines[n : n + _HEADER_LINES]]
                if length := _attribution_in(near):
                    is_quoted, heading_ends = True, n + length
                    to_the_end = not _QUOTED.match(next(filter(None, near[length:]), ""))
                # At the very start, headers are those of a contact form.
                elif _DIVIDER.fullmatch(near[0]) or (n and _are_headers(near)):
                    is_quoted = to_the_end = True
        yield is_quoted


def _attribution_in(lines: list[str]) -> int:
    """How many lines "On Monday, Ann wrote:" takes at the start of these, if it is there."""
    if _ATTRIBUTION.fullmatch(lines[0]):
        return 1
    is_wrapped = len(lines) > 1 and lines[1] and not _ATTRIBUTION.fullmatch(lines[1])
    return 2 if is_wrapped and _ATTRIBUTION.fullmatch(" ".join(lines[:2])) else 0


def _are_headers(lines: list[str]) -> bool:
    """From and Date alone may as well be those of a journey."""
    if not _FROM.match(lines[0]) or not any(map(_SENT.match, lines)):
        return False
    return "@" in lines[0] or any(map(_SUBJECT.match, lines))
