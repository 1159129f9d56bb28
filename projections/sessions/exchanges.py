"""Groups a session's turns, so that a tool call stays together with its results."""

from dataclasses import dataclass, field

from afterlog.projections.rows import Episode
from afterlog.projections.sessions.tools import ToolCall, call_id_of, calls_in, is_result


@dataclass(slots=True)
class Exchange:
    """One turn, or a turn that calls tools and then their results."""

    first: Episode
    calls: list[ToolCall]
    results: list[Episode] = field(default_factory=list)

    @property
    def turns(self) -> list[Episode]:
        return [self.first, *self.results]

    @property
    def uses_a_tool(self) -> bool:
        return bool(self.calls) or is_result(self.first)

    def call_for(self, result: Episode) -> ToolCall | None:
        call_id = call_id_of(result)
        return next((call for call in self.calls if call_id in (call.id, None)), None)


class Exchanges:
    def __init__(self) -> None:
        self.all: list[Exchange] = []
        self.place: dict[str, int] = {}
        """For each turn's id, where its exchange stands."""
        self._waiting: dict[str, int] = {}

    def add(self, turn: Episode) -> None:
        """Takes turns in the order in which they happened."""
        place = self._answered_by(turn)
        if place is None:
            place = len(self.all)
            self.all.append(Exchange(turn, calls_in(turn)))
            self._waiting |= {call.id: place for call in self.all[place].calls if call.id}
        else:
            self.all[place].results.append(turn)
        self.place[turn.id] = place

    def of(self, turn: Episode) -> Exchange:
        return self.all[self.place[turn.id]]

    def _answered_by(self, turn: Episode) -> int | None:
        if not is_result(turn) or not self.all:
            return None
        if call_id := call_id_of(turn):
            return self._waiting.pop(call_id, None)
        last = self.all[-1]
        return len(self.all) - 1 if len(last.results) < len(last.calls) else None
