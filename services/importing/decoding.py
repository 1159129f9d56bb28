"""From bytes to text. Bytes that do not decode are marked, so that only their line is lost."""

import codecs
import io
import re
from collections.abc import Iterator

from afterlog.streams.errors import InvalidInputError

UNDECODABLE = "\udcff"
"""A lone surrogate, which no sound text holds."""

_MARK_ERRORS = "afterlog-mark"
codecs.register_error(_MARK_ERRORS, lambda error: (UNDECODABLE, error.end))

# A byte order mark, or the zero bytes that go with a first character in ASCII.
_SIGNATURES = {
    "utf-8": re.compile(rb"\xef\xbb\xbf"),
    "utf-32-le": re.compile(rb"\xff\xfe\0\0|[^\0]\0\0\0"),
    "utf-32-be": re.compile(rb"\0\0\xfe\xff|\0\0\0[^\0]"),
    "utf-16-le": re.compile(rb"\xff\xfe|[^\0]\0[^\0]\0"),
    "utf-16-be": re.compile(rb"\xfe\xff|\0[^\0]\0[^\0]"),
}
_THREE_BYTES_OR_MORE = re.compile("[^\0-\u07ff]")
_CONVINCING_CHARACTERS = 4


def choose_encoding(head: bytes, named: str | None, source: str) -> str | None:
    """What the input's first bytes prove, else what was named. None leaves UTF-8 as a guess."""
    encoding = _known(named) if named else None
    for signed, signature in _SIGNATURES.items():
        if signature.match(head):
            return signed
    if encoding and not encoding.startswith("utf-8") and _is_plainly_utf8(head):
        raise InvalidInputError(f"{source} is in UTF-8, not {named}. Leave out --encoding.")
    return encoding


def decoded(chunks: Iterator[bytes], encoding: str) -> Iterator[str]:
    """Every kind of line ending becomes a line feed."""
    decoder = io.IncrementalNewlineDecoder(
        codecs.getincrementaldecoder(encoding)(_MARK_ERRORS), translate=True
    )
    for chunk in chunks:
        yield decoder.decode(chunk)
    yield decoder.decode(b"", final=True)


def may_be_utf8_by_chance(text: str) -> bool:
    """Other encodings often make valid two-byte UTF-8: 谢谢 in GBK reads as лл."""
    return not text.isascii() and not _THREE_BYTES_OR_MORE.search(text)


def _known(name: str) -> str:
    try:
        "{}".encode(name, _MARK_ERRORS)  # Unlike a look-up, this refuses codecs such as base64.
    except (LookupError, ValueError):
        raise InvalidInputError(
            f"--encoding {name} is not known. Try utf-8, gb18030 (for GBK), big5 or cp1252."
        ) from None
    # Given no byte order mark, these two would fail rather than choose an order.
    encoding = codecs.lookup(name).name
    return f"{encoding}-le" if encoding in ("utf-16", "utf-32") else encoding


def _is_plainly_utf8(head: bytes) -> bool:
    try:
        text = codecs.getincrementaldecoder("utf-8")().decode(head)
    except UnicodeDecodeError:
        return False
    return len(_THREE_BYTES_OR_MORE.findall(text)) >= _CONVINCING_CHARACTERS
