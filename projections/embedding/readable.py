"""Which text a model can read.

An English model maps all Chinese to nearly the same vector, so that any two Chinese texts would
look alike. Such text is better left to keywords.
"""

import re
from collections.abc import Iterable

_LATIN = "A-Za-z\u00c0-\u024f\u1e00-\u1eff"
_LATIN_WORD = re.compile(f"[{_LATIN}]{{2,}}")
_OTHER_LETTERS = re.compile(rf"[^\W\d_{_LATIN}]+")

# English BERT has about 1,400 such entries, all single letters. Chinese BERT has ten times more.
_MULTILINGUAL_ENTRIES = 5000
_LETTERS_IN_A_WORD = 2
_WORDS_THAT_STAND_ALONE = 30


def is_multilingual(vocabulary: Iterable[str]) -> bool:
    foreign = sum(1 for entry in vocabulary if not entry.isascii() and _OTHER_LETTERS.search(entry))
    return foreign >= _MULTILINGUAL_ENTRIES


def readable_part(text: str, *, multilingual: bool) -> str:
    """Empty if there are no words, or too few that the model knows to carry the meaning."""
    text = text.encode(errors="ignore").decode()  # Tokenizers and JSON refuse lone surrogates.
    if multilingual or text.isascii():
        return text if _LATIN_WORD.search(text) or _OTHER_LETTERS.search(text) else ""
    words = len(_LATIN_WORD.findall(text))
    foreign_words = sum(map(len, _OTHER_LETTERS.findall(text))) / _LETTERS_IN_A_WORD
    if words == 0 or words < min(foreign_words, _WORDS_THAT_STAND_ALONE):
        return ""
    return _OTHER_LETTERS.sub(" ", text)
