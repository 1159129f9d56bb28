"""Decides each candidate's type: by its label, its shape, its neighbour or the open question."""

import re
from collections.abc import Iterator, Sequence

from afterlog.projections.extraction.identifiers import answers, phones
from afterlog.projections.extraction.identifiers.candidates import IDS, Candidate
from afterlog.projections.extraction.identifiers.found import Found
from afterlog.projections.extraction.identifiers.labels import (
    LINK,
    Label,
    label_after,
    label_before,
    labels_between,
)
from afterlog.projections.extraction.identifiers.questions import Question
from afterlog.projections.extraction.identifiers.shapes import described_type, fits
from afterlog.projections.extraction.languages import in_any_language

_CONJUNCTION = in_any_language(lambda language: language.grammar.conjunction)
_LISTED = re.compile(rf"(?:[\s,/&#;]|{_CONJUNCTION}|{LINK}){{1,8}}+")


def resolve(folded: str, candidates: Sequence[Candidate], question: Question) -> list[Found]:
    """What the text settles comes first, so that it cannot use up the question's other parts."""
    stated = list(_stated(folded, candidates))
    given = {found.kind for found in stated}
    taken = {found.candidate.start for found in stated}
    rest = [candidate for candidate in candidates if candidate.start not in taken]
    wanted = [kind for kind in question.kinds if kind not in given]
    unstated = _unstated(folded, rest, wanted, question.answered)
    return sorted([*stated, *unstated], key=lambda found: found.candidate.start)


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


def _unstated(
    folded: str, candidates: Sequence[Candidate], wanted: list[str], answered: str
) -> Iterator[Found]:
    previous: Found | None = None
    for index, candidate in enumerate(candidates):
        following = candidates[index + 1] if index + 1 < len(candidates) else None
        answer = answers.answer(folded, candidate, wanted, following) if wanted else None
        if answer:
            wanted.remove(answer.kind)
        previous = answer or _listed(folded, candidate, previous) or _phone(candidate)
        if not previous and answered and answers.is_afterthought(folded, candidate):
            previous = Found(candidate, answered, "guess")
        if previous:
            yield previous


def _phone(candidate: Candidate) -> Found | None:
    """Ten bare digits could be anything, so they are a phone number only when called one."""
    if not fits(candidate, "phone"):
        return None
    if candidate.shape == "dialled" or (
        len(candidate.text) > 10 and phones.international(candidate.text)
    ):
        return Found(candidate, "phone", "shape")
    return None
