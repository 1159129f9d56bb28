"""Fits a brief's sections into a budget, which counts all that is rendered. Pure."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from afterlog.services.api.recall import Omission
from afterlog.services.retrieval.context.packer import OVER_BUDGET
from afterlog.services.retrieval.lines import Line, text_of

_OWED = ("promises", "requests")


class Section(NamedTuple):
    name: str
    heading: str
    lines: Sequence[Line]
    """The one that matters most comes first."""
    each_round: int = 1
    reversed: bool = False
    """Whether it is shown the other way round, as what is chosen latest first reads best."""


Place = tuple[int, int]
"""A section's, and a line's within it."""


def fit(
    sections: Sequence[Section], budget: int, count: Callable[[str], int]
) -> tuple[list[Line], list[Omission]]:
    """The sections take turns, so that a long one cannot crowd the others out."""
    taken: list[Place] = []
    spent, begun = 0, set()
    for s, n in _in_turn(sections):
        heading = 0 if s in begun else count(sections[s].heading + "\n")
        cost = heading + count(sections[s].lines[n].text + "\n")
        if spent + cost <= budget + 1:  # The last line has no break.
            taken.append((s, n))
            begun.add(s)
            spent += cost
    # Tokens can merge across lines, and the note on what is left out takes room too.
    while count(text_of(lines := _render(sections, set(taken)))) > budget:
        if not taken:
            return [], _omissions(sections, set())
        taken.pop()
    return lines, _omissions(sections, set(taken))


def _in_turn(sections: Sequence[Section]) -> list[Place]:
    places = ((s, n) for s, section in enumerate(sections) for n in range(len(section.lines)))
    return sorted(places, key=lambda place: place[1] // sections[place[0]].each_round)


def _render(sections: Sequence[Section], taken: set[Place]) -> list[Line]:
    lines = []
    for s, section in enumerate(sections):
        if own := [line for n, line in enumerate(section.lines) if (s, n) in taken]:
            lines.append(Line([section.heading], section=section.name))
            lines += reversed(own) if section.reversed else own
    # Or a promise that did not fit would pass for one that was never made.
    names = (
        line.section if line.section in _OWED else "other" for line in _left_out(sections, taken)
    )
    if counts := Counter(names):
        missing = ", ".join(f"{name} {counts[name]}" for name in (*_OWED, "other") if counts[name])
        lines.append(Line([f"Not shown: {missing}."], section="notice"))
    return lines


def _left_out(sections: Sequence[Section], taken: set[Place]) -> Iterator[Line]:
    for s, section in enumerate(sections):
        yield from (line for n, line in enumerate(section.lines) if (s, n) not in taken)


def _omissions(sections: Sequence[Section], taken: set[Place]) -> list[Omission]:
    return [
        Omission(id=line.id or "", kind=line.kind, reason=OVER_BUDGET)
        for line in _left_out(sections, taken)
    ]
