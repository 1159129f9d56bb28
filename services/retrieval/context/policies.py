"""The policies and playbooks that bear on the conversation."""

from afterlog.services.policies.relevant import Relevant
from afterlog.services.policies.wording import policy_parts
from afterlog.services.retrieval.context.brief import Brief
from afterlog.services.retrieval.context.packer import OVER_BUDGET, Group, Packer
from afterlog.services.retrieval.context.sections import POLICIES
from afterlog.services.retrieval.context.wording import key_of
from afterlog.services.retrieval.lines import Line

_MOST_REFUSALS = 3
_MOST_OFFERED = 50


class Policies:
    def __init__(self, brief: Brief, packer: Packer) -> None:
        self._relevant = brief.policies[:_MOST_OFFERED]
        self._packer = packer

    def offer(self, most: int | None = None) -> None:
        """A policy goes in whole or not at all, since half of a rule is another rule."""
        refusals = 0
        for found in self._relevant[:most]:
            if self._packer.shows(key := key_of(found.version.row)):
                continue
            if refusals >= _MOST_REFUSALS:
                self._packer.omit(key, "policy", OVER_BUDGET)
            elif not self._packer.offer(policy_group(found, POLICIES)):
                refusals += 1


def policy_group(found: Relevant, section: str) -> Group:
    row, event = found.version.row, found.version.event
    line = Line(["- ", *policy_parts(found.version)], row.id, "policy", section, found.score)
    return Group(key_of(row), [line], (-event.priority, row.seq, 0), found.reason)
