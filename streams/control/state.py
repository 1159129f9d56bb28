"""The pure fold of the control log.

Two nodes may race to append, so an event that no longer makes sense has no effect.
"""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from afterlog.streams.control.events import (
    ControlEvent,
    GenerationDropped,
    GenerationPromoted,
    GenerationStarted,
)


@dataclass(slots=True)
class GenerationState:
    number: int
    rules: dict[str, Any]
    started_at: datetime
    status: Literal["building", "live", "kept", "dropped"] = "building"


@dataclass(slots=True)
class ControlState:
    generations: dict[int, GenerationState] = field(default_factory=dict)
    switches: list[tuple[datetime, int]] = field(default_factory=list)
    """When each generation became the live one, oldest first."""

    @property
    def live(self) -> GenerationState:
        return self.generations[self.switches[-1][1]]

    def apply(self, event: ControlEvent) -> None:
        match event:
            case GenerationStarted() if event.number not in self.generations:
                self.generations[event.number] = GenerationState(
                    event.number, event.rules, event.at
                )
                if not self.switches:
                    self._promote(event.number, event.at)
            case GenerationPromoted() if self._is_spare(event.number):
                self.live.status = "kept"
                self._promote(event.number, event.at)
            case GenerationDropped() if self._is_spare(event.number):
                self.generations[event.number].status = "dropped"

    def _is_spare(self, number: int) -> bool:
        generation = self.generations.get(number)
        return generation is not None and generation.status in ("building", "kept")

    def _promote(self, number: int, at: datetime) -> None:
        self.generations[number].status = "live"
        self.switches.append((at, number))
