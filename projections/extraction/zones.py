"""Finds the writer's own words in a mail, a page of HTML or a call's transcript.

Markup is taken out, quoted and forwarded text is set apart, and numbers and e-mail addresses that
were read out are written. A signature is the writer's own, and a legal footer is not. Every
character keeps its place in the message as given.
"""

import html
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from html.parser import HTMLParser
from itertools import accumulate, chain
from typing import NamedTuple

from afterlog.projections.text.spoken import spoken_emails, spoken_numbers

Edit = tuple[int, int, str]
"""A stretch, and what stands in its place."""


class Zone(NamedTuple):
    text: str
    starts: Sequence[int]
    ends: Sequence[int]
    """For each character, the stretch of the message that it stands for."""

    @classmethod
    def of(cls, text: str) -> "Zone":
        return cls(text, range(len(text)), range(1, len(text) + 1))

    def in_message(self, start: int, end: int) -> tuple[int, int]:
        if start >= end:
            return (self.ends[start - 1],) * 2 if start else (0, 0)
        return self.starts[start], self.ends[end - 1]

    def in_zone(self, start: int, end: int) -> tuple[int, int]:
        return bisect_right(self.ends, start), bisect_left(self.starts, end)

    def edited(self, edits: Iterable[Edit]) -> "Zone":
        """The edits are in order, and do not overlap."""
        parts, starts, ends, taken = list[str](), list[int](), list[int](), 0
        for start, end, written in edits:
            parts += self.text[taken:start], written
            starts += (*self.starts[taken:start], *[self.starts[start]] * len(written))
            ends += (*self.ends[taken:start], *[self.ends[end - 1]] * len(written))
            taken = end
        if not parts:
            return self
        text = "".join(parts) + self.text[taken:]
        return Zone(text, [*starts, *self.starts[taken:]], [*ends, *self.ends[taken:]])


class Zones(NamedTuple):
    own: Zone
    quoted: Zone | None = None


def zones_of(text: str) -> Zones:
    whole, quotes = Zone.of(text), list[tuple[int, int]]()
    if "<" in text and _TAG.search(text):
        page = _Page(text)
        whole = whole.edited(page.edits)
        quotes = _merged([whole.in_zone(*quote) for quote in page.quotes])
    if "\n" in whole.text:
        # What HTML quotes is shown to the rules for plain mail as they know it.
        marked = whole.edited((a, b, f"\n{'>' * (b - a)}"[: b - a - 1] + "\n") for a, b in quotes)
        quotes = _merged([*quotes, *_quoted_mail(marked.text)])
    own = whole.edited((start, end, "\n") for start, end in quotes)
    own = own.edited(spoken_emails(own.text))
    own = own.edited(spoken_numbers(own.text))
    if not quotes:
        return Zones(own)
    edges = [0, *(edge for quote in quotes for edge in quote), len(whole.text)]
    rest = zip(edges[::2], edges[1::2], strict=True)
    return Zones(own, whole.edited((start, end, "\n") for start, end in rest if start < end))


def _merged(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, end in sorted(span for span in spans if span[0] < span[1]):
        if merged and start <= merged[-1][1]:
            start, end = merged[-1][0], max(end, merged.pop()[1])
        merged.append((start, end))
    return merged


_TAG = re.compile(
    r"</(?:p|div|span|b|i|u|a|em|strong|font|li|td|h\d|blockquote|body|html)>|<(?:br ?/?|p|div)>",
    re.IGNORECASE,
)
_BLOCKS = re.compile(r"p|div|br|hr|li|tr|h\d|blockquote|table|ul|ol|pre|address")
_UNSEEN = frozenset(("head", "style", "script", "title"))
_QUOTING = re.compile(r"gmail_quote|yahoo_quoted|moz-forward|protonmail_quote|zmail_extra")
_QUOTES_THE_REST = re.compile(r"divRplyFwdMsg|appendonsend|OLK_SRC_BODY|reply-intro", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w{1,10};|\r?\n")


class _Page(HTMLParser):
    """What turns HTML into its text, and where the mail programs' quotations stand."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.edits: list[Edit] = []
        self.quotes: list[tuple[int, int]] = []
        self._text = text
        self._lines = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
        self._pieces: list[tuple[int, str | None]] = []
        """Where each begins, and what stands for it. None is for text."""
        self._unseen = ""
        self._quote: tuple[str, int] | None = None
        self._depth = 0
        # The parser raises on a marked section that it does not know, as Outlook's are.
        self.feed(text.replace("<![", "<!-"))
        self.close()
        if self._quote:
            self.quotes.append((self._quote[1], len(text)))
        ends = [*(start for start, _ in self._pieces[1:]), len(text)]
        for (start, written), end in zip(self._pieces, ends, strict=False):
            self.edits += self._plain(start, end) if written is None else [(start, end, written)]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if "@" in tag:  # As in "Ana <ana@shop.example>".
            return self._piece(None)
        names = " ".join(value or "" for name, value in attrs if name in ("class", "id"))
        if _QUOTES_THE_REST.search(names):
            self.quotes.append((self._place, len(self._text)))
        if self._quote:
            self._depth += tag == self._quote[0]
        elif tag == "blockquote" or _QUOTING.search(names):
            self._quote, self._depth = (tag, self._place), 1
        if tag in _UNSEEN or tag == "body":
            self._unseen = "" if tag == "body" else self._unseen or tag
        return self._piece("\n" if _BLOCKS.fullmatch(tag) else " " if tag == "td" else "")

    def handle_endtag(self, tag: str) -> None:
        if self._quote and tag == self._quote[0]:
            self._depth -= 1
            if not self._depth:
                self.quotes.append((self._quote[1], self._place))
                self._quote = None
        self._unseen = "" if tag == self._unseen else self._unseen
        self._piece("\n" if tag != "br" and _BLOCKS.fullmatch(tag) else "")

    def handle_data(self, data: str) -> None:
        self._piece("" if self._unseen else None)

    def handle_comment(self, data: str) -> None:
        self._piece("")

    handle_decl = handle_pi = handle_comment  # type: ignore[assignment]

    @property
    def _place(self) -> int:
        line, column = self.getpos()
        return self._lines[line - 1] + column

    def _piece(self, written: str | None) -> None:
        if not self._pieces or self._pieces[-1][0] < self._place:
            self._pieces.append((self._place, written))

    def _plain(self, start: int, end: int) -> Iterator[Edit]:
        for match in _ENTITY.finditer(self._text, start, end):
            yield *match.span(), html.unescape(match[0]).replace("\xa0", " ").replace("\r", "")


_QUOTED_LINE = r"[ \t]{0,4}[>＞](?![_.<＜])[^\n]*+(?:\n|\Z)"
_QUOTED_LINES = re.compile(rf"^(?:{_QUOTED_LINE})++", re.MULTILINE)
_MORE_QUOTED = re.compile(rf"\s*+(?={_QUOTED_LINE})")
_WROTE = re.compile(
    r"""^[ \t]{0,4}(?:
        (?:On|Am|El|Le|Em|No[ ]dia|Il|Op)[ ](?=[^\n]{0,60}\d)[^\n]{4,200}?(?:\n[^\n]{0,100}?)??
          \b(?:wrote|schrieb|escribi[óo]|a[ ][ée]crit|escreveu|ha[ ]scritto|schreef)\b[^\n:]{0,120}+
          (?:\n[^\n:]{0,80}+)?:
      | (?=[^\n]{0,120}[\d@]|[^\n]{4,120}+\s{1,4}[>＞])[^\n]{4,200}?
          (?:wrote|schrieb|escribi[óo]|a[ ][ée]crit|escreveu|写道|寫道|書きました|のメール)[ ]?[:：]
      | (?=[^\n]{0,80}\d:\d\d)[^\n<]{8,160}+<[^\n@]{1,64}+@[^\n>]{3,80}+>[^\n:]{0,30}+:
      | \d{4}[年/-]\d\d?[月/-]\d\d?[^\n]{0,100}@[^\n]{0,80}>[ ]?[:：]
    )[ \t\r]*$""",
    re.MULTILINE | re.VERBOSE,
)
_DIVIDER = re.compile(
    r"""^[ \t]{0,4}(?P<rule>[-_=*]{2,40}+[ ]?)?(?:
        (?:begin[ ])?forwarded[ ](?:message|mail|by[ ][^\n]{0,80}?) | original[ ](?:message|e?mail)
      | (?:anfang[ ]der[ ])?weitergeleiteten?[ ]nachricht | (?:ursprüngliche[ ]|original-?)nachricht
      | (?:inicio[ ]del[ ])?mensaje[ ](?:reenviado|original)
      | (?:début[ ]du[ ])?message[ ](?:transféré|réexpédié|d['’]origine|original)
      | (?:início[ ]da[ ])?mensagem[ ](?:(?:re)?encaminhada|original)
      | 原始[邮郵]件 | (?:下面是被)?[转轉][发寄]的?[邮郵]件(?:信息)? | 回复的原邮件
      | 転送(?:された)?メッセージ | 元のメッセージ
    )[ ]?(?:[-_=*]{2,40}+|[:：])?[ \t\r]*$""",
    re.MULTILINE | re.VERBOSE | re.IGNORECASE,
)
_FROM = "from|von|de|expéditeur|remetente|发件人|寄件者|差出人|送信者"
_SUBJECT = "subject|betreff|asunto|objet|assunto|主题|主旨|件名"
_HEADER = (
    "sent|date|to|cc|reply-to|gesendet|datum|an|enviado(?: el)?|fecha|para|envoyé|à|"
    "enviada(?: em)?|data|发送时间|时间|日期|收件人|抄送|寄件日期|收件者|送信日時|日時|宛先|"
    + _SUBJECT
)
_NAMED = r"[ \t*]{{0,4}}(?:{})[ *]{{0,2}}[:：][^\n]*+\n{{0,2}}"
_HEADERS = re.compile(
    rf"^{_NAMED.format(_FROM)}(?:{_NAMED.format(_HEADER)}){{1,8}}+", re.MULTILINE | re.IGNORECASE
)
_SENDER = r"(?![^\n:]{0,9}mail)[^\W\d]{2,12}+ ?: [^\n<@]{2,80}+<[^\n@]{1,64}+@[^\n>]{3,80}+>"
_HEADERS_OF_ANY_LANGUAGE = re.compile(
    rf"^(?:[-_]{{3}}[^\n]{{0,80}}+\s{{1,4}}+{_SENDER}|{_SENDER}\s{{1,3}}+[^\n:]{{2,20}}+:[^\n]*\d:\d\d)",
    re.MULTILINE | re.IGNORECASE,
)
_OF_A_MAIL = re.compile(rf"@|^[ \t*]*(?:{_SUBJECT})\b", re.MULTILINE | re.IGNORECASE)
_LEGAL_FOOTER = re.compile(
    r"""(?<=\n)[ \t*]{0,4}(?:
        (?:confidentiality[ ]notice|disclaimer|aviso[ ]legal|免责声明|保密声明)[ ]?[:：]
      | (?:(?:the[ ])?(?:information|contents?)[^\n.]{0,24}?)?
        (?:this|diese|este|esta|ce|cet)[ ]
        (?:e-?mail|message|nachricht|mensaje|correo|mensagem|courriel)
        [^\n]{0,120}?(?:confidenti[ae]l|privileged|vertraulich|confidencia[il])
      | (?:本|此|この)(?:电子)?(?:邮件|メール)[^\n]{0,60}?(?:保密|机密|機密)
      | (?:geschäftsführ\w{2,5}|vorstand|sitz[ ]der[ ]gesellschaft|registergericht)[ ]?:
      | amtsgericht[ ][^\n]{0,40}?HR[AB] | siège[ ]social[ ]?:
      | registered[ ](?:office[ ]?:|in[ ](?:england|scotland|ireland))
    )[^\n]*+(?:\n[^\n]{60,}+)*+""",
    re.VERBOSE | re.IGNORECASE,
)
_LINES_ABOVE_A_FOOTER = 3


def _quoted_mail(text: str) -> Iterator[tuple[int, int]]:
    """Where a quotation is marked line by line, the writer may answer between and below."""
    marked = [match.span() for match in _QUOTED_LINES.finditer(text)]
    yield from marked
    for match in _WROTE.finditer(text):
        is_marked = _MORE_QUOTED.match(text, match.end())
        yield match.start(), match.end() if is_marked else len(text)
    for match in _LEGAL_FOOTER.finditer(text):
        if text.count("\n", max(0, match.start() - 2000), match.start()) >= _LINES_ABOVE_A_FOOTER:
            yield match.span()
    if divider := _DIVIDER.search(text):
        yield divider.start(), len(text)
    for match in chain(_HEADERS.finditer(text), _HEADERS_OF_ANY_LANGUAGE.finditer(text)):
        # Headers with nothing above them are the mail's own. "From: Lyon, To: Rome" is a journey.
        if text[: match.start()].strip() and _OF_A_MAIL.search(match[0]):
            yield match.start(), len(text)
