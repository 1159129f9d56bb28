"""When each version of one policy holds. Pure.

At any moment it is the version that took effect last, and of two that took effect together, the
later one. A version that ends brings no earlier one back.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from afterlog.api.policies import PolicyStatus
from afterlog.api.times import to_micros
from afterlog.projections.rows import NoteRow
from afterlog.streams.events.policies import PolicyNote, PolicyPublished, PolicyWithdrawn


class Logged(NamedTuple):
    row: NoteRow
    event: PolicyNote


class End(NamedTuple):
    at_us: int
    status: PolicyStatus


@dataclass(eq=False, slots=True)
class Version:
    row: NoteRow
    event: PolicyPublished
    start_us: int
    worded_us: int
    """Since when the policy has read so. A version that only changes triggers keeps it."""
    end: End | None = None

    @property
    def id(self) -> str:
        return self.row.id

    def status(self, now_us: int) -> PolicyStatus:
        if self.end and (self.end.at_us <= now_us or self.end.at_us <= self.start_us):
            return self.end.status
        return "in force" if self.start_us <= now_us else "scheduled"

    def end_by(self, end: End) -> None:
        if self.end is None or end.at_us < self.end.at_us:
            self.end = end


def wording_of(row: NoteRow) -> str | None:
    """What the note is searched by, if it is a version of a policy."""
    event = row.event if row.type == PolicyPublished.type else None
    return event.wording if isinstance(event, PolicyPublished) else None


def versions_of(notes: Sequence[Logged]) -> list[Version]:
    """Of one policy's notes, in log order."""
    versions: list[Version] = []
    for row, event in notes:
        if isinstance(event, PolicyPublished):
            start = to_micros(event.effective_from)
            end = End(to_micros(event.effective_to), "expired") if event.effective_to else None
            versions.append(Version(row, event, start, start, end))
        elif isinstance(event, PolicyWithdrawn):
            for version in versions:
                version.end_by(End(to_micros(event.effective_from), "withdrawn"))
    ever = [each for each in versions if not each.end or each.start_us < each.end.at_us]
    ever.sort(key=lambda version: version.start_us)
    for version, following in pairwise(ever):
        unbroken = not version.end or following.start_us <= version.end.at_us
        if unbroken and _says(version) == _says(following):
            following.worded_us = version.worded_us
        version.end_by(End(following.start_us, "superseded"))
    return versions


def _says(version: Version) -> tuple[str, list[str]]:
    return version.event.text, version.event.steps
