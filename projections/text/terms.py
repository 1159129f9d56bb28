"""The terms under which a text is indexed, and those that a query looks for.

| In the text | Terms |
|---|---|
| A word | Its English stem, without case or Latin accents |
| Chinese, and other scripts without spaces | Each character, and each pair of neighbours |
| An identifier (KX-2291, an e-mail address) | Its parts, and the whole without separators |

Indexing is the same for every language. What a query leaves out depends on the one that it shows.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import chain
from operator import add

import Stemmer

from afterlog.projections.text import japanese, word_lists
from afterlog.projections.text.languages import Language, is_stop_word, language_of, words_in
from afterlog.projections.text.word_lists import BASE_FORMS

# Thai, Lao, Myanmar, Khmer, kana and Han; and Hangul, whose particles are glued to their words.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3041-\u30fa\u30fc-\u30ff"
    "\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U000323af"
)
# Python's \w leaves out combining marks, which would cut Indic and Arabic words into pieces.
_MARKS = "\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0970-\u0dff"
_WORD = rf"(?:[^\W_{_UNSPACED}]|[{_MARKS}])++"
_TOKENS = re.compile(rf"([{_UNSPACED}]++)|({_WORD}(?:[-_.@+/]{_WORD})*+)")
_SEPARATORS = re.compile(r"[-_.@+/]")
_DIGIT = re.compile(r"\d")
_DIGITS_OR_LETTERS = re.compile(r"\d+|\D+")
_THOUSANDS = re.compile(r",(?<=\d,)(?=\d{3}(?!\d))")
_DECIMAL = re.compile(r"\d+\.\d+")
_UNSPACED_START = re.compile(f"[{_UNSPACED}]")
_ACCENTED = re.compile("[\u00c0-\u024f\u1e00-\u1eff]")
_INVISIBLE = re.compile("[\u00ad\u0300-\u036f\u200b-\u200d\u2060\ufeff]")
_FILLERS = re.compile("|".join(word_lists.CHINESE_FILLERS))
_HYPHENATED = re.compile(r"\b[^\W\d]++(?:-[^\W\d]++)++")
_NFKC_BLOCK = 512
_HYPHENS = re.compile("[\u2010-\u2013\u2212]")

_CHARACTER_WEIGHT = 0.8
"""A lone character is a weaker sign than a pair, but many Chinese words are just one."""

_STRADDLING_WEIGHT = 0.4
"""A pair with one character of grammar mostly straddles two words, as 的猫 does."""

_EVERYDAY_WEIGHT = 0.4

_IDENTIFIER_LENGTH = 5
"""Anything shorter is more often a year, a price or a size."""


class Analyser:
    """Finds the terms of many texts, working each distinct word out once. For one thread.

    Make one for each batch and drop it: a lasting cache would keep the words of erased messages.
    """

    def __init__(self) -> None:
        self._pieces = _Pieces()

    def terms(self, text: str) -> list[str]:
        return list(chain.from_iterable(map(self._pieces.__getitem__, normalise(text).split())))


class _Pieces(dict[str, list[str]]):
    """The terms of each space-delimited piece of text seen so far."""

    def __init__(self) -> None:
        self._stem = Stemmer.Stemmer("english", 0).stemWord

    def __missing__(self, piece: str) -> list[str]:
        word = piece.rstrip(".,!?")
        plain = word.isascii() and word.isalpha()
        found = self[piece] = [self._stemmed(word)] if plain else self._split(piece)
        return found

    def _stemmed(self, word: str) -> str:
        return str(self._stem(BASE_FORMS.get(word, word)))

    def _split(self, piece: str) -> list[str]:
        found: list[str] = []
        for run, token in _TOKENS.findall(piece):
            found += self._token_terms(token) if token else [*run, *map(add, run, run[1:])]
        return found

    def _token_terms(self, token: str) -> list[str]:
        if token.isalpha():
            return [self._stemmed(token)]
        if token.isdigit():
            return [token]
        found = [self._stemmed(part) for part in _parts(token)]
        return [*found, *sorted(set(_wholes(token)).difference(found))]


def terms(text: str) -> list[str]:
    """What a text is indexed under, with repeats."""
    return Analyser().terms(text)


def query_terms(text: str) -> dict[str, float]:
    """What a query looks for, with weights. Stop words count only if there is nothing else."""
    return topic_terms(text) or {term: _weight(term) for term in terms(text)}


def topic_terms(text: str, within: str = "") -> dict[str, float]:
    """Never stop words. If the text is what is left of a query, that shows the language better."""
    whole = within or text
    if not whole.isascii() and japanese.is_japanese(normalise(whole)):
        others = (t for t in terms(text) if not (japanese.is_written_in(t) or _is_stop_term(t)))
        return {term: _weight(term) for term in others} | japanese.topic_terms(normalise(text))
    found = terms(_FILLERS.sub(" ", text))
    weights = _weights_in(language_of(whole).languages, text)
    usual = {term: 0 if _is_stop_term(term) else _weight(term) for term in found}
    return {term: x for term in usual if (x := weights.get(term, usual[term]))}


def topic_words(text: str, within: str = "") -> list[str]:
    """Without the pairs of Chinese characters, as they straddle words."""
    found = topic_terms(text, within)
    return [term for term in found if term.isascii() or len(term) == 1 or japanese.is_kana(term)]


def is_telling(text: str, within: str = "") -> bool:
    """Whether a text has any word that points to a topic."""
    rest = topic_terms(_EVERYDAY_CHINESE.sub(" ", _FILLERS.sub(" ", text)), within or text)
    return any(
        term not in _EVERYDAY_TERMS and (weight > _EVERYDAY_WEIGHT or not term.isascii())
        for term, weight in rest.items()
    )


def identifiers(text: str) -> list[str]:
    """The terms of a text that stand for whole identifiers: codes, long numbers, addresses."""
    tokens = (token for _, token in _TOKENS.findall(normalise(text)))
    wholes = (_whole(token) for token in tokens if "@" in token or _DIGIT.search(token))
    return list(dict.fromkeys(whole for whole in wholes if len(whole) >= _IDENTIFIER_LENGTH))


def normalise(text: str) -> str:
    """Removes the differences of width, case, accent and digit grouping that a reader ignores."""
    if not text.isascii():
        text = _INVISIBLE.sub("", _nfkc(text).casefold())
        text = _HYPHENS.sub("-", _ACCENTED.sub(_bare_letter, text))
    return _THOUSANDS.sub("", text.lower())


def _nfkc(text: str) -> str:
    """In blocks, since Python takes quadratic time over a run of combining marks."""
    blocks = (text[start : start + _NFKC_BLOCK] for start in range(0, len(text), _NFKC_BLOCK))
    return "".join(unicodedata.normalize("NFKC", block) for block in blocks)


def _bare_letter(match: re.Match[str]) -> str:
    return unicodedata.normalize("NFD", match[0])[0]


def _parts(token: str) -> list[str]:
    return [part for word in _SEPARATORS.split(token) for part in _DIGITS_OR_LETTERS.findall(word)]


def _whole(token: str) -> str:
    """Codes lose their separators, so that KX2291 finds KX-2291. In 12.50 the point matters."""
    return token if "@" in token or _DECIMAL.fullmatch(token) else _SEPARATORS.sub("", token)


def _wholes(token: str) -> Iterator[str]:
    """The token as one term, and so each code inside it, as in a URL's path or a file's name."""
    yield _whole(token)
    for segment in token.split("/"):
        if "@" in segment or _DIGIT.search(segment):
            yield _whole(segment)
            yield from (_whole(name) for name in segment.split(".") if _DIGIT.search(name))


def _weights_in(languages: Sequence[Language], text: str) -> dict[str, float]:
    """What the terms of a text's words weigh in these languages. A stop word weighs nothing."""
    if not languages:
        return {}
    analyser, weights = Analyser(), dict[str, float]()
    for word in words_in(text):
        weight = _EVERYDAY_WEIGHT if any(word in each.everyday for each in languages) else 1.0
        if is_stop_word(word, languages) or word in word_lists.ENGLISH_STOP_WORDS:
            weight = 0
        for term in analyser.terms(word):
            weights[term] = max(weight, weights.get(term, 0))
    for joined in _HYPHENATED.findall(text.lower()):  # "est-ce" and "faut-il" are no codes.
        if is_stop_word(joined.rpartition("-")[2], languages):
            weights.setdefault(analyser.terms(joined)[-1], 0)
    return weights


def _weight(term: str) -> float:
    if term in _EVERYDAY_TERMS:
        return _EVERYDAY_WEIGHT
    if not _UNSPACED_START.match(term):
        return 1.0
    if len(term) == 1:
        return _CHARACTER_WEIGHT
    return 1.0 if word_lists.CHINESE_STOP_WORDS.isdisjoint(term) else _STRADDLING_WEIGHT


_STOP_TERMS = frozenset(terms(" ".join(word_lists.ENGLISH_STOP_WORDS)))
_EVERYDAY_TERMS = frozenset(
    [*terms(word_lists.EVERYDAY_ENGLISH), *word_lists.EVERYDAY_CHINESE.split()]
)
_EVERYDAY_CHINESE = re.compile("|".join(word_lists.EVERYDAY_CHINESE.split()))


def _is_stop_term(term: str) -> bool:
    return term in _STOP_TERMS or word_lists.CHINESE_STOP_WORDS.issuperset(term)
