"""A shared subject's policies, folded from its notes. Pure."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from afterlog.projections.policies import Logged, Version, versions_of
from afterlog.services.policies.triggers import InForce
from afterlog.services.retrieval.view import View
from afterlog.streams.events.policies import PolicyNote, PolicyPublished, PolicyWithdrawn

_TYPES = (PolicyPublished.type, PolicyWithdrawn.type)
_NONE = InForce([])


class Shelf:
    def __init__(self) -> None:
        self.versions: dict[str, list[Version]] = {}
        """By the policy's name, each in log order."""
        self.nbytes = 0
        self._notes: dict[str, list[Logged]] = defaultdict(list)
        self._seen = 0
        self._changes: list[int] | None = None
        self._held: tuple[int, InForce] | None = None

    @classmethod
    def of(cls, view: View) -> "Shelf":
        shelf = view.memo.attached("policies", cls)
        if shelf._seen < len(view.notes):
            shelf._catch_up(view)
        return shelf

    def in_force(self, now_us: int) -> InForce:
        """Worked out once for all reads, until a version is logged, begins or ends."""
        if not self.versions:
            return _NONE
        if self._changes is None:
            ends = (version.end.at_us for version in self._all() if version.end)
            self._changes = sorted({*ends, *(version.start_us for version in self._all())})
        stretch = bisect_right(self._changes, now_us)
        if self._held is None or self._held[0] != stretch:
            holding = [each for each in self._all() if each.status(now_us) == "in force"]
            self._held = stretch, InForce(holding)
        return self._held[1]

    def _all(self) -> Iterator[Version]:
        return chain.from_iterable(self.versions.values())

    def _catch_up(self, view: View) -> None:
        changed = []
        for row in view.notes[self._seen :]:
            if row.type in _TYPES and isinstance(event := row.event, PolicyNote):
                self._notes[event.name].append(Logged(row, event))
                self.nbytes += 3000 + 3 * len(row.body)
                changed.append(event.name)
        self._seen = len(view.notes)
        for name in dict.fromkeys(changed):
            self.versions[name] = versions_of(self._notes[name])
            self._changes = self._held = None
