"""Reads an unlabelled value as the answer to the agent's question."""

import re
from collections.abc import Sequence

from afterlog.projections.extraction.identifiers import phones
from afterlog.projections.extraction.identifiers.candidates import IDS, Candidate
from afterlog.projections.extraction.identifiers.found import Found
from afterlog.projections.extraction.identifiers.labels import LINK
from afterlog.projections.extraction.identifiers.shapes import fits, is_distinctive

_ONLY_LINKS = re.compile(rf"(?:{LINK}|[!。)]){{0,16}}+")
_STREET_NUMBER = re.compile(r"\b\d{1,5} \w")
_SHORT_REPLY = 40


def answer(
    folded: str, candidate: Candidate, wanted: Sequence[str], following: Candidate | None
) -> Found | None:
    kinds = [kind for kind in wanted if fits(candidate, kind)]
    if candidate.shape == "dialled":
        kinds = [kind for kind in kinds if kind == "phone"]
    if not kinds:
        return None
    if len(kinds) > 1 and following and _are_alike(candidate, following):
        kinds = kinds[:1]  # Only the order in which they were asked for tells them apart.
    kinds = _likeliest(candidate, kinds)
    if kinds[0] in (*IDS, "account") and not _is_likely_answer(
        folded, candidate, following, kinds[0]
    ):
        return None
    return Found(candidate, kinds[0], "answer" if len(kinds) == 1 else "guess")


def _are_alike(first: Candidate, second: Candidate) -> bool:
    return len(first.text) >= 5 and _looks(first) == _looks(second)


def _looks(candidate: Candidate) -> tuple[object, ...]:
    is_phone = phones.international(candidate.text) is not None
    return candidate.shape, candidate.has_letters, "-" in candidate.text, is_phone


def _is_likely_answer(
    folded: str, candidate: Candidate, following: Candidate | None, kind: str
) -> bool:
    """The shorter a value, the more it has to stand apart from the words around it."""
    if candidate.digit_count >= 6 or (candidate.has_letters and kind == "account"):
        return True
    if following and following.digit_count >= 6 and kind in IDS and "-" not in candidate.text:
        return False
    if candidate.has_letters and candidate.digit_count >= 2 and is_distinctive(candidate):
        return True
    if len(candidate.text) >= 3 and _stands_alone(folded, candidate):
        return True
    return is_distinctive(candidate) and _is_set_apart(folded, candidate)


def is_afterthought(folded: str, candidate: Candidate) -> bool:
    """A second id, or a corrected one, sent after the answer."""
    return (
        candidate.shape == "code"
        and (candidate.digit_count >= 6 or ("-" in candidate.text and is_distinctive(candidate)))
        and _stands_alone(folded, candidate)
    )


def _likeliest(candidate: Candidate, kinds: list[str]) -> list[str]:
    """Narrows the things asked for to those that usually look like this value."""
    usual: Sequence[str]
    if candidate.has_letters:
        usual = IDS if "-" in candidate.text else ("username", "account", "other")
    elif "postcode" in kinds:
        usual = ("postcode",)
    elif "phone" in kinds and phones.international(candidate.text):
        # Any ten digits may be a valid number by chance. Eleven, or a layout, seldom are.
        usual = ("phone",) if len(candidate.text) > 10 else ("phone", *IDS)
    else:
        usual = IDS if any(kind in IDS for kind in kinds) else ("phone",)
    return [kind for kind in kinds if kind in usual] or kinds


def _stands_alone(folded: str, candidate: Candidate) -> bool:
    return bool(
        _ONLY_LINKS.fullmatch(folded, 0, candidate.start)
        and _ONLY_LINKS.fullmatch(folded, candidate.end)
    )


def _is_set_apart(folded: str, candidate: Candidate) -> bool:
    """In a short reply or an item of a list, rather than the postcode that ends an address."""
    before = folded[max(0, candidate.start - 64) : candidate.start]
    return not _STREET_NUMBER.search(before) and (
        len(folded) <= _SHORT_REPLY or bool(_ONLY_LINKS.fullmatch(before.rpartition(",")[2]))
    )
