"""The words of a message that a help desk or a mail program kept as HTML."""

import re
from html import unescape
from html.parser import HTMLParser

# Not `<mei@example.com>`, nor `a < b`: some desks put plain text in the same field.
_TAG = re.compile(r"</[a-z][a-z0-9]*>|<(?:br|hr|img|p|div)(?:\s[^<>]*)?/?>", re.IGNORECASE)
_SPACES = re.compile(r"[ \t\r\n\f\xa0]+")
_UNSEEN = ("style", "script", "title")
_PARAGRAPHS = ("p", "blockquote", "pre", "table", "ul", "ol", "h1", "h2", "h3", "h4", "h5", "h6")
_LINES = ("div", "li", "tr", "hr", "dt", "dd", "address", "section", "header", "footer")


def html_text(html: str) -> str:
    """A quotation's lines start with `>`, as in plain mail. A link is followed by its target."""
    if not _TAG.search(html):
        return unescape(html).strip()
    reader = _Reader()
    # The parser takes any `<![` for a marked section, and fails on one that it does not know.
    reader.feed(html.replace("<![", "<!-["))
    reader.close()
    reader.end_line()
    return re.sub(r"\n{3,}", "\n\n", "\n".join(reader.lines)).strip()


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[str] = []
        self._line: list[str] = []
        self._open = dict.fromkeys((*_UNSEEN, "blockquote", "pre"), 0)
        self._link, self._link_words = "", ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if "@" in tag:  # As in "Ana <ana@shop.example>".
            self.handle_data(self.get_starttag_text() or "")
        self._edge_of(tag)
        if tag in self._open:
            self._open[tag] += 1
        elif tag == "br":
            self.end_line(even_if_empty=True)
        elif tag == "a":
            self._link, self._link_words = dict(attrs).get("href") or "", ""

    def handle_endtag(self, tag: str) -> None:
        self._edge_of(tag)
        if self._open.get(tag):
            self._open[tag] -= 1
        elif tag == "a":
            words = self._link_words.strip()
            if words and self._link.startswith("http") and words not in self._link:
                self._line.append(f" ({self._link})")
            self._link = ""

    def handle_data(self, data: str) -> None:
        if any(self._open[tag] for tag in _UNSEEN):
            return
        if self._link:
            self._link_words += data
        *finished, rest = data.split("\n") if self._open["pre"] else [data]
        for line in finished:
            self._line.append(line)
            self.end_line(even_if_empty=True)
        self._line.append(rest)

    def end_line(self, even_if_empty: bool = False) -> None:
        line, self._line = _SPACES.sub(" ", "".join(self._line)).strip(), []
        if line or even_if_empty:
            self.lines.append(("> " * min(self._open["blockquote"], 10) + line).rstrip())

    def _edge_of(self, tag: str) -> None:
        if tag in ("td", "th"):
            self._line.append(" ")
        elif tag in _LINES or tag in _PARAGRAPHS:
            self.end_line()
            if tag in _PARAGRAPHS:
                self.lines.append("")
