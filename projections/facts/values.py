"""How values are compared, and found in text."""

import re
import unicodedata
from collections.abc import Iterator

import orjson
from pydantic import JsonValue

_WORD_CHARACTER = re.compile("[0-9A-Za-z\u00c0-\u024f]")


def value_text(value: JsonValue) -> str:
    return value if isinstance(value, str) else orjson.dumps(value).decode()


def value_key(value: str) -> str:
    """Equal for two spellings of one value."""
    return " ".join(unicodedata.normalize("NFKC", value).casefold().split())


def find_word(text: str, word: str) -> tuple[int, int] | None:
    """Where a text first holds a word or its English plural, in any case."""
    return next(_whole_words(f"{re.escape(word)}(?:e?s)?", text), None)


def find_words(text: str, name: str) -> Iterator[tuple[int, int]]:
    """Wherever a text holds a name, in any case, and with or without its spaces and hyphens."""
    parts = re.findall(r"[^\s-]+", name)
    if parts and parts[0].casefold() in text.casefold():
        yield from _whole_words(r"[\s-]?".join(map(re.escape, parts)), text)


def _whole_words(pattern: str, text: str) -> Iterator[tuple[int, int]]:
    for match in re.finditer(pattern, text, re.IGNORECASE):
        if not any(_splits_a_word(text, place) for place in match.span()):
            yield match.span()


def mentions(text_key: str, name_key: str) -> bool:
    """Whether a text holds a name, and not just a longer word. Both are given as value keys."""
    start = text_key.find(name_key) if name_key else -1
    while start >= 0:
        if not (_splits_a_word(text_key, start) or _splits_a_word(text_key, start + len(name_key))):
            return True
        start = text_key.find(name_key, start + 1)
    return False


def _splits_a_word(text: str, place: int) -> bool:
    return 0 < place < len(text) and all(map(_WORD_CHARACTER.match, text[place - 1 : place + 1]))
