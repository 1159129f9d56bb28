"""A subject's facts as a graph: each leads from what it is about to its value."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from afterlog.api.facts import MAX_HOPS
from afterlog.projections.facts.fact import Interval
from afterlog.projections.facts.values import USER, mentions, name_key, same_as


class Path(NamedTuple):
    """The facts that were followed, ending in the one that was reached."""

    facts: tuple[Interval, ...]

    @property
    def fact(self) -> Interval:
        return self.facts[-1]


class Graph:
    def __init__(self, facts: Iterable[Interval], aliases: Mapping[str, str] | None = None) -> None:
        """Takes the facts that hold, and the tenant's aliases as name keys."""
        held = list(facts)
        self._aliases = aliases or {}
        self._same = same_as(fact.latest for fact in held)
        self._from: dict[str, list[Interval]] = defaultdict(list)
        self._to: dict[str, list[Interval]] = defaultdict(list)
        for fact in held:
            self._from[self._node(fact.latest.about)].append(fact)
            self._to[self._node(fact.latest.value)].append(fact)

    def reached_by(self, text: str) -> list[Path]:
        """The facts within three hops of whomever or whatever a text mentions, nearest first.

        No path leads through the customer, who is a neighbour of everything.
        """
        # Here, so that a client, which needs only the shapes of facts, loads no language tables.
        from afterlog.projections.extraction.reader import roles_in

        key = name_key(text)
        roles = {name_key(role) for role in roles_in(text)}
        starts: dict[str, tuple[Interval, ...]] = {
            self._node(name): () for name in self._names if name in roles or mentions(key, name)
        }
        for node, role, is_relation in self._ends:
            if role in roles or (is_relation and (mentions(key, node) or mentions(key, role))):
                starts.setdefault(node, ())
        starts.pop(USER, None)
        return self._spread(starts, MAX_HOPS)

    @cached_property
    def _names(self) -> list[str]:
        return sorted({*self._from, *self._same, *self._aliases})

    @cached_property
    def _ends(self) -> list[tuple[str, str, bool]]:
        """Where each fact leads, by which attribute, and whether it is a relation."""
        return [
            (node, name_key(fact.latest.attribute), fact.kind.is_relation)
            for node, facts in self._to.items()
            for fact in facts
        ]

    def around(self, name: str, hops: int) -> list[Path]:
        """The facts within so many hops of a person or thing, nearest first."""
        return self._spread({self._node(name): ()}, hops)

    def follow(self, name: str, attributes: Sequence[str]) -> list[Path]:
        """The paths that start at a person or thing and take these attributes in turn."""
        ends: list[tuple[str, tuple[Interval, ...]]] = [(self._node(name), ())]
        for attribute in attributes:
            ends = [step for end in ends for step in self._steps(*end, attribute)]
        return [Path(facts) for node, facts in ends if facts]

    def _steps(
        self, node: str, facts: tuple[Interval, ...], attribute: str
    ) -> list[tuple[str, tuple[Interval, ...]]]:
        steps = [
            (self._node(fact.latest.value), (*facts, fact))
            for fact in self._from.get(node, ())
            if fact.latest.attribute == attribute
        ]
        # A relative who was never named is known by their role alone.
        role = self._node(name_key(attribute))
        if node == USER and role in self._from and all(role != end for end, _ in steps):
            steps.append((role, facts))
        return steps

    def _spread(self, frontier: dict[str, tuple[Interval, ...]], hops: int) -> list[Path]:
        paths: dict[Interval, Path] = {}
        visited = {USER, *frontier}
        for _ in range(hops):
            reached: dict[str, tuple[Interval, ...]] = {}
            for node, way in frontier.items():
                for fact, other in self._neighbours(node):
                    paths.setdefault(fact, Path((*way, fact)))
                    if other not in visited:
                        reached.setdefault(other, (*way, fact))
            visited.update(reached)
            frontier = reached
        return list(paths.values())

    def _neighbours(self, node: str) -> list[tuple[Interval, str]]:
        """Two things that merely share a value, such as two shipped orders, are not related."""
        out = [(fact, self._node(fact.latest.value)) for fact in self._from.get(node, ())]
        back = [(fact, self._node(fact.latest.about)) for fact in self._to.get(node, ())]
        if node in self._from:
            return [*out, *back]
        return [(fact, other) for fact, other in back if fact.kind.is_relation]

    def _node(self, name: str) -> str:
        key = name_key(name)
        key = self._aliases.get(key, key)
        return self._same.get(key, key)
