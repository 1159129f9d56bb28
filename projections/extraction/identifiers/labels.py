"""Finds the words that name a type of identifier, and the values that they name."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from afterlog.projections.extraction.identifiers.candidates import IDS, Candidate
from afterlog.projections.extraction.identifiers.shapes import fits, is_distinctive
from afterlog.projections.extraction.languages import LANGUAGES, in_any_language


class Label(NamedTuple):
    kind: str
    certain: bool
    """A name such as "order number", rather than a mention such as "order"."""
    start: int
    end: int


def _groups(prefix: str, tables: Sequence[Mapping[str, str]]) -> str:
    kinds = dict.fromkeys(kind for table in tables for kind in table)
    return "|".join(
        f"(?P<{prefix}_{kind}>{'|'.join(table[kind] for table in tables if kind in table)})"
        for kind in kinds
    )


def _whole_words(pattern: str) -> re.Pattern[str]:
    """Only Latin letters need a boundary: Chinese has none, and runs straight into them."""
    edge = r"(?:(?<![a-z])|(?![a-z]))"
    return re.compile(rf"(?:(?<![a-z])(?=[a-z])|(?=[^\x00-\x7f]))(?:{pattern}){edge}")


_NAMES = _groups("name", [language.identifiers.names for language in LANGUAGES])
_MENTIONS = _groups("mention", [language.identifiers.mentions for language in LANGUAGES])
_NAME = _whole_words(_NAMES)
_LABEL = _whole_words(f"{_NAMES}|{_MENTIONS}")

COPULA = in_any_language(lambda language: language.grammar.copula)
_FILLER = in_any_language(lambda language: language.grammar.filler)
# Words come first: the patterns built on this never backtrack, and "'s" opens with a quote.
LINK = rf"{COPULA}|{_FILLER}|[\s:=#,.?\"'(\[*`>【「—-]"
_DIRECT = re.compile(rf"(?:{LINK}){{0,16}}+")
_SENTENCE_END = re.compile(r"[.?!。]\s")
# "The order number from the receipt is …"
_DISTANT = re.compile(
    rf"[^.?!。;\n]{{0,60}}(?:{COPULA}|:)(?<!\bto)(?<!\bat)(?<!\bon)[ :#\"]{{0,4}}"
)
NAMED_AFTER = re.compile(in_any_language(lambda language: language.identifiers.named_after))
_NUMBER_WORD = in_any_language(lambda language: language.identifiers.numbered)
_NUMBERED = re.compile(rf"[^\n]{{0,40}}{_NUMBER_WORD}(?:{LINK}){{0,6}}+")
_ROUND_OR_YEAR = re.compile(r"\d\d00|(?:19|20)\d\d")
REACH = 96


def find_names(folded: str) -> list[Label]:
    return [_label(match) for match in _NAME.finditer(folded)]


def labels_between(folded: str, start: int, end: int) -> list[Label]:
    return [_label(match) for match in _LABEL.finditer(folded, max(start, end - REACH), end)]


def _label(match: re.Match[str]) -> Label:
    strength, _, kind = (match.lastgroup or "").partition("_")
    return Label(kind, strength == "name", *match.span())


def label_before(folded: str, candidate: Candidate, unused: Sequence[Label]) -> Label | None:
    """The label that names the value, among those before it that have named no other."""
    nearby = [label for label in unused[-3:] if candidate.start - label.end <= REACH]
    if not nearby:
        return None
    name = next((label for label in reversed(nearby) if label.certain), None)
    last = nearby[-1]
    direct = _names_directly(folded, last, candidate)
    # In "the tracking number for my order is …", the order only says which one is meant.
    qualifies = not last.certain and folded[last.end : candidate.start].strip(" #")
    if name and (qualifies or not direct) and _names_from_afar(folded, name, candidate):
        return name
    return last if direct or _numbers(folded, last, candidate) else None


def _numbers(folded: str, label: Label, candidate: Candidate) -> bool:
    """As in "I opened a ticket yesterday, it's #4471"."""
    return (
        label.kind in IDS
        and candidate.shape == "code"
        and len(candidate.text) >= 4
        and _NUMBERED.fullmatch(folded, label.end, candidate.start) is not None
    )


def _names_directly(folded: str, label: Label, candidate: Candidate) -> bool:
    gap = folded[label.end : candidate.start]
    if not fits(candidate, label.kind) or not _DIRECT.fullmatch(gap):
        return False
    if label.certain and label.kind in IDS:
        return len(candidate.text) >= 3 or "#" in folded[label.end - 1 : candidate.start]
    if label.certain:
        return True
    if _SENTENCE_END.search(gap.replace("no. ", "")):
        return False
    if label.kind in IDS and candidate.shape == "dialled":
        return not gap.strip(" #:")
    if len(gap) <= 1 and len(candidate.text) == 4 and candidate.text.isdigit():
        return not _ROUND_OR_YEAR.fullmatch(candidate.text)
    return label.kind not in IDS or "#" in gap or is_distinctive(candidate)


def _names_from_afar(folded: str, label: Label, candidate: Candidate) -> bool:
    if label.kind in IDS and candidate.shape == "dialled":
        return False
    return (
        fits(candidate, label.kind)
        and is_distinctive(candidate)
        and _DISTANT.fullmatch(folded, label.end, candidate.start) is not None
    )


def label_after(folded: str, candidate: Candidate) -> Label | None:
    """As in "… is my order number"."""
    link = NAMED_AFTER.match(folded, candidate.end)
    match = link and _LABEL.search(folded, link.end(), link.end() + 32)
    if not link or not match or len(folded[link.end() : match.start()].split()) > 1:
        return None
    label = _label(match)
    return label if fits(candidate, label.kind) and is_distinctive(candidate) else None
