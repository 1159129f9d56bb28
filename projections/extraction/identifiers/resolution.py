"""Decides each candidate's type: by its label, its shape, its neighbour or the open question."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from afterlog.projections.extraction.identifiers import phones
from afterlog.projections.extraction.identifiers.candidates import IDS, Candidate
from afterlog.projections.extraction.identifiers.labels import (
    LINK,
    Label,
    label_after,
    label_before,
    labels_between,
)
from afterlog.projections.extraction.identifiers.shapes import (
    described_type,
    fits,
    is_distinctive,
)
from afterlog.projections.extraction.languages import in_any_language

CONFIDENCE = {"labelled": 0.98, "shape": 0.95, "listed": 0.9, "answer": 0.9, "guess": 0.6}

_CONJUNCTION = in_any_language(lambda language: language.grammar.conjunction)
_LISTED = re.compile(rf"(?:[\s,/&#;]|{_CONJUNCTION}|{LINK}){{1,8}}+")
_ONLY_LINKS = re.compile(rf"(?:{LINK}|[!。)]){{0,16}}+")


class Found(NamedTuple):
    candidate: Candidate
    kind: str
    rule: str
    label: Label | None = None


def resolve(folded: str, candidates: Sequence[Candidate], asked: Sequence[str]) -> list[Found]:
    """What the text settles comes first, so that it cannot use up the question's other parts."""
    stated = list(_stated(folded, candidates))
    given = {found.kind for found in stated}
    taken = {found.candidate.start for found in stated}
    rest = [candidate for candidate in candidates if candidate.start not in taken]
    wanted = [kind for kind in asked if kind not in given]
    return sorted([*stated, *_unstated(folded, rest, wanted)], key=lambda f: f.candidate.start)


def _stated(folded: str, candidates: Sequence[Candidate]) -> Iterator[Found]:
    unused: list[Label] = []
    previous: Found | None = None
    scanned = 0
    for candidate in candidates:
        unused = unused[-2:] + labels_between(folded, scanned, candidate.start)
        previous = _by_text(folded, candidate, unused) or _listed(folded, candidate, previous)
        scanned = candidate.end
        if previous:
            yield previous
            if previous.label:
                unused = [label for label in unused if label.start < previous.label.start]
                scanned = max(scanned, previous.label.end)


def _by_text(folded: str, candidate: Candidate, unused: Sequence[Label]) -> Found | None:
    label = label_before(folded, candidate, unused) or label_after(folded, candidate)
    if candidate.shape == "email":
        return Found(candidate, "email", "labelled" if label else "shape", label)
    described = described_type(candidate)
    if described and not (label and label.kind == described):
        overruled = label and label.certain and label.kind not in IDS
        if not overruled:
            return Found(candidate, described, "shape")
    return Found(candidate, label.kind, "labelled", label) if label else None


def _listed(folded: str, candidate: Candidate, previous: Found | None) -> Found | None:
    """In "orders 10234 and 10567", the second is what the first is."""
    if not previous or previous.kind not in (*IDS, "phone") or not fits(candidate, previous.kind):
        return None
    first = previous.candidate
    alike = first.has_letters == candidate.has_letters and (
        abs(first.digit_count - candidate.digit_count) <= 1
        and (first.shape == candidate.shape or previous.kind == "phone")
    )
    if alike and _LISTED.fullmatch(folded, first.end, candidate.start):
        return Found(candidate, previous.kind, "listed")
    return None


def _unstated(folded: str, candidates: Sequence[Candidate], wanted: list[str]) -> Iterator[Found]:
    previous: Found | None = None
    for index, candidate in enumerate(candidates):
        following = candidates[index + 1] if index + 1 < len(candidates) else None
        answer = _answer(folded, candidate, wanted, following) if wanted else None
        if answer:
            wanted.remove(answer.kind)
        previous = answer or _listed(folded, candidate, previous) or _phone(candidate)
        if previous:
            yield previous


def _answer(
    folded: str, candidate: Candidate, wanted: Sequence[str], following: Candidate | None
) -> Found | None:
    alone = len(candidate.text) >= 3 and _stands_alone(folded, candidate)
    if not (alone or is_distinctive(candidate) or "username" in wanted):
        return None
    kinds = [kind for kind in wanted if fits(candidate, kind)]
    if candidate.shape == "dialled":
        kinds = [kind for kind in kinds if kind == "phone"]
    if not kinds:
        return None
    if len(kinds) > 1 and following and following.has_letters == candidate.has_letters:
        return Found(candidate, kinds[0], "answer")  # Several alike come in the order asked.
    kinds = _likeliest(candidate, kinds)
    if kinds[0] in IDS and not (alone or is_distinctive(candidate)):
        return None
    return Found(candidate, kinds[0], "answer" if len(kinds) == 1 else "guess")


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


def _phone(candidate: Candidate) -> Found | None:
    """Ten bare digits could be anything, so they are a phone number only when called one."""
    if not fits(candidate, "phone"):
        return None
    if candidate.shape == "dialled" or (
        len(candidate.text) > 10 and phones.international(candidate.text)
    ):
        return Found(candidate, "phone", "shape")
    return None
