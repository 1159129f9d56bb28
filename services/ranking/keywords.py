"""BM25 over an inverted index that only grows at its end, and the terms to seek in it."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np

from afterlog.projections.text import japanese
from afterlog.projections.text.languages import (
    ENGLISH_SIGNS,
    ENGLISH_TOO,
    GERMAN,
    SIGNS,
    SPECIAL_LETTER,
    Language,
    bare,
    is_stop_word,
    language_of,
    words_in,
)
from afterlog.projections.text.terms import Analyser, terms
from afterlog.services.ranking.model import Floats, Mask, Rows

_SATURATION = 0.9
_LENGTH_NORMALISATION = 0.6

_MAX_COUNT = 63
_ROW_BITS = 32
_BYTES_AN_OCCURRENCE = 5
_BYTES_A_TERM = 190

_AS_STOP_WORD = "·"
"""Marks a term where it is a stop word, so that an English "son" or "car" does not find French."""

_SIGN_TERMS = frozenset(terms(" ".join(SIGNS)))
_ENGLISH_TERMS = frozenset(terms(" ".join(ENGLISH_SIGNS)))
_SHORTEST_PART = 4
_LONGEST_WORD = 48
_PART_WEIGHT = 0.6
_BYTES_A_WORD = 500
_NO_PARTS = frozenset({"schaft", "heit", "keit", "lich", "isch", "ung", "chen", "lein", "ieren"})

_SHORTEST_MISTYPED = 5
_MOST_MISTYPED = 16
_RARE = 2
"""A spelling that a history has more often than this is a word of its own."""
_VOWELS = "aeiou"


@dataclass(frozen=True, slots=True)
class Matches:
    """Where a query's terms occur. The first three arrays have an entry for each posting."""

    rows: Rows
    terms: Rows
    counts: Floats
    weights: Floats
    """For each term of the query, found or not."""

    def grouped(self, group_of_row: Rows) -> "Matches":
        """The same matches, as if all the rows of a group were one document."""
        width = max(1, len(self.weights))
        totals = np.bincount(group_of_row[self.rows] * width + self.terms, self.counts)
        cells = np.flatnonzero(totals)
        groups, terms = np.divmod(cells, width)
        return Matches(groups, terms, totals[cells].astype(np.float64), self.weights)

    def without(self, rows: Mask) -> "Matches":
        kept = ~rows[self.rows]
        return Matches(self.rows[kept], self.terms[kept], self.counts[kept], self.weights)

    def frequencies(self) -> Rows:
        """How many documents hold each term."""
        return np.bincount(self.terms, minlength=len(self.weights))

    def term_values(self, documents: int) -> Floats:
        """Each term's weight times its inverse document frequency."""
        return self.weights * np.log((documents + 1) / (self.frequencies() + 0.5))

    def bm25(self, lengths: Floats) -> Floats:
        """BM25 over the norm of the query: about 1 for a full match of a one-word query.

        Terms that occur nowhere still count in the norm, so a weak best match stays weak.
        """
        values = self.term_values(len(lengths))
        values /= max(np.sqrt(np.square(values).sum()), 1e-9)
        relative = lengths[self.rows] * (len(lengths) / max(lengths.sum(), 1))
        damping = _SATURATION * (1 - _LENGTH_NORMALISATION + _LENGTH_NORMALISATION * relative)
        strength = self.counts * (_SATURATION + 1) / (self.counts + damping)
        return self.total(values[self.terms] * strength, len(lengths))

    def total(self, values: Floats, documents: int) -> Floats:
        """Sums a value of each posting by document."""
        return np.bincount(self.rows, values, documents).astype(np.float64, copy=False)


class KeywordIndex:
    """Keeps a row for each occurrence. Counting them is left to queries, which need few terms."""

    def __init__(self) -> None:
        self._occurrences: defaultdict[str, array[int]] = defaultdict(partial(array, "I"))
        self._size = 0

    @property
    def nbytes(self) -> int:
        return self._size * _BYTES_AN_OCCURRENCE + len(self._occurrences) * _BYTES_A_TERM

    def add(self, row: int, terms: Sequence[str]) -> None:
        occurrences = self._occurrences
        self._size += len(terms)
        for term in terms:
            occurrences[term].append(row)

    def count(self, term: str) -> int:
        return len(self._occurrences.get(term, ()))

    def among(self, terms: Iterable[str]) -> set[str]:
        return set(filter(self._occurrences.__contains__, terms))

    def match(self, weighted_terms: dict[str, float], forms: Mapping[str, list[str]]) -> Matches:
        """A term that has `forms` occurs wherever any of them does."""
        lists = [
            self._of_any(forms[term]) if term in forms else self._occurrences.get(term, b"")
            for term in weighted_terms
        ]
        rows = np.frombuffer(b"".join(lists), np.uint32)
        terms = np.arange(len(lists)).repeat(np.array([len(one) for one in lists], np.intp))
        # Repeats stand together. Each run of them is one posting.
        cells, is_edge = (terms << _ROW_BITS) + rows, np.ones(len(rows) + 1, np.bool_)
        np.not_equal(cells[1:], cells[:-1], out=is_edge[1:-1])
        (edges,) = is_edge.nonzero()
        starts = edges[:-1]
        return Matches(
            rows=rows[starts].astype(np.intp),
            terms=terms[starts],
            counts=np.minimum(edges[1:] - starts, _MAX_COUNT, dtype=np.float64),
            weights=np.array(list(weighted_terms.values()), np.float64),
        )

    def _of_any(self, terms: list[str]) -> "array[int]":
        return array("I", sorted(row for t in terms for row in self._occurrences.get(t, ())))


class Sought(NamedTuple):
    weights: dict[str, float]
    forms: dict[str, list[str]]
    """The indexed terms that a term of the query stands for, where that is not just itself."""


class Vocabulary:
    """One history's words, by which a query finds the other forms and spellings of its own.

    Every word is indexed under its English stem, whatever its language. A short query does not show
    its language, but the history does: each of the query's words is tried in each language that the
    history has, and stands for all the indexed terms that share a stem with it. The history is also
    the dictionary by which German compounds are split.
    """

    def __init__(self, keywords: KeywordIndex) -> None:
        self._keywords = keywords
        self._words: dict[Language, set[str]] = {}
        self._by_stem: defaultdict[tuple[Language, str], set[str]] = defaultdict(set)
        self._by_edge: defaultdict[str, set[str]] = defaultdict(set)
        """Long German stems, under their first letters and under their last."""
        self._foreign_rows = array("I")
        self._spoken: tuple[Language, ...] = ()
        """Of the last text that showed a language. One that shows none is taken to go on in it."""

    @property
    def nbytes(self) -> int:
        return sum(map(len, self._words.values())) * _BYTES_A_WORD

    def add(self, row: int, text: str, its_terms: list[str], analyser: Analyser) -> list[str]:
        """Takes texts in log order, and gives the terms to index each under."""
        if not self._spoken and not _may_be_foreign(text, its_terms):
            return its_terms
        shown = language_of(text)
        if shown.languages or shown.other:
            self._spoken = shown.languages
        languages = dict.fromkeys((*self._spoken, *shown.hinted))
        words = set(words_in(text)) if languages else ()
        if words and self._spoken:
            self._foreign_rows.append(row)
        grammar, content = set[str](), set[str]()
        for word in words:
            found = analyser.terms(word)
            if is_stop_word(word, self._spoken) and (shown.languages or word not in ENGLISH_TOO):
                grammar.update(found)
            else:
                content.update(found)
                for language in languages:
                    self._learn(word, found, language)
        grammar -= content
        return [_AS_STOP_WORD + term if term in grammar else term for term in its_terms]

    def seek(self, text: str, weights: Mapping[str, float]) -> Sought:
        """What to look for in this history, given a query's text and its weighted terms."""
        sought = self._in_each_language(text, weights)
        words = (t for t in sought.weights if len(t) >= _SHORTEST_MISTYPED and t.isalpha())
        for term in islice(filter(str.isascii, words), _MOST_MISTYPED):
            if len(term) <= _LONGEST_WORD and (spellings := self._spellings(term)):
                sought.forms[term] = sorted({*sought.forms.get(term, [term]), *spellings})
        return sought

    def _spellings(self, term: str) -> set[str]:
        """The history's mistypings of a term. If it lacks the term, that may be the mistyping."""
        count = self._keywords.count
        if count(term):
            return {slip for slip in self._keywords.among(_slips(term, "")) if count(slip) <= _RARE}
        return self._keywords.among(_slips(term, ascii_lowercase))

    def _in_each_language(self, text: str, weights: Mapping[str, float]) -> Sought:
        kana = filter(japanese.is_kana, weights)
        sought = Sought(dict(weights), {t: [t, japanese.in_other_kana(t)] for t in kana})
        if not self._words or (shown := language_of(text)).other:
            return sought
        analyser = Analyser()
        words = {t: word for word in words_in(text) for t in analyser.terms(word) if t in weights}
        for term, word in words.items():
            if is_stop_word(word, shown.languages) or (
                not shown.languages and self._is_grammar(word, term)
            ):
                del sought.weights[term]
            elif len(word) <= _LONGEST_WORD:
                sought.forms[term] = sorted({term, *self._forms(word)})
                self._split(word, term, sought)
        if sought.weights:
            return sought
        return Sought(dict(weights), {term: [term, _AS_STOP_WORD + term] for term in weights})

    def beyond_english(self, text: str, rows: int) -> Mask:
        """The rows whose likeness to this query an English model cannot judge."""
        shown = language_of(text)
        beyond = np.full(rows, bool(shown.languages) or japanese.is_japanese(text))
        if not shown.other:
            beyond[np.array(self._foreign_rows, np.intp)] = True
        return beyond

    def _learn(self, word: str, its_terms: list[str], language: Language) -> None:
        known = self._words.setdefault(language, set())
        if word in known or len(word) > _LONGEST_WORD:
            return
        known.add(word)
        for stem in language.stems(word):
            self._by_stem[language, stem].update(its_terms)
            if language is GERMAN and len(stem) >= 2 * _SHORTEST_PART - 1:
                self._by_edge[stem[:_SHORTEST_PART]].add(stem)
                self._by_edge[stem[-_SHORTEST_PART:]].add(stem)

    def _is_grammar(self, word: str, term: str) -> bool:
        """For a query that shows no language: whether this history has it as a stop word."""
        plain = self._keywords.count(term)
        if word in ENGLISH_TOO:
            return not plain and self._keywords.count(_AS_STOP_WORD + term) > 0
        return is_stop_word(word, self._words) and plain <= self._keywords.count(
            _AS_STOP_WORD + term
        )

    def _forms(self, word: str) -> Iterator[str]:
        for language in self._words:
            for stem in language.stems(word):
                yield from self._by_stem.get((language, stem), ())
                for compound in self._compounds(stem) if language is GERMAN else ():
                    yield from self._by_stem[GERMAN, compound]

    def _compounds(self, stem: str) -> Iterator[str]:
        """Those that start or end with it: "Rechnungsadresse", for "Rechnung" or "Adresse"."""
        if len(stem) >= _SHORTEST_PART and stem not in _NO_PARTS:
            for other in self._by_edge.get(stem[:_SHORTEST_PART], ()):
                if other.startswith(stem) and len(other) - len(stem) >= _SHORTEST_PART - 1:
                    yield other
            for other in self._by_edge.get(stem[-_SHORTEST_PART:], ()):
                if other.endswith(stem) and len(other) - len(stem) >= _SHORTEST_PART - 1:
                    yield other

    def _split(self, word: str, term: str, sought: Sought) -> None:
        """Looks for a compound's start and end too, where they are words of the history."""
        if GERMAN not in self._words:
            return
        cuts = range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1)
        start = next(filter(self._is_word, (word[:cut] for cut in reversed(cuts))), None)
        end = next(filter(self._is_word, (word[cut:] for cut in cuts)), None)
        weight = sought.weights[term]
        for part in filter(None, (start, end)):
            key = f"{term}+{part}"
            sought.weights[key] = weight * _PART_WEIGHT
            sought.forms[key] = sorted({term, *self._forms(part)})
        if start and end and not any(map(self._keywords.count, sought.forms[term])):
            del sought.weights[term]

    def _is_word(self, part: str) -> bool:
        if bare(part) in _NO_PARTS:
            return False
        stems = (stem for stem in GERMAN.stems(part) if len(stem) >= _SHORTEST_PART)
        return any((GERMAN, stem) in self._by_stem for stem in stems)


def _slips(term: str, added: str) -> Iterator[str]:
    """Letters swapped, dropped, doubled or `added`, or a wrong vowel. A slip spares both ends.

    In a short word, a letter more or less or another vowel mostly makes another word.
    """
    is_long = len(term) > _SHORTEST_MISTYPED
    for place in range(1, len(term)):
        start, letter, rest = term[:place], term[place], term[place + 1 :]
        yield from [start + other + letter + rest for other in letter + added]
        if rest:
            yield start + rest[0] + letter + rest[1:]
        if rest and is_long:
            yield start + rest
            yield from (start + other + rest for other in _VOWELS if letter in _VOWELS)


def _may_be_foreign(text: str, its_terms: list[str]) -> bool:
    """Spares nearly all English and Chinese the slower look at its words."""
    signs = len(_SIGN_TERMS.intersection(its_terms))
    if not signs:
        return not text.isascii() and SPECIAL_LETTER.search(text) is not None
    english = len(_ENGLISH_TERMS.intersection(its_terms))
    outnumber = signs > english if text.isascii() else signs >= english
    return outnumber or 2 * signs >= max(6, english - 1)
