"""A backup's control log, opened in memory, and made ready for the store that it will start."""

from collections.abc import Sequence

from afterlog.services.backup.summary import Summary
from afterlog.streams.control.events import GenerationDropped
from afterlog.streams.control.events.restore import RestoreFinished, RestoreStarted
from afterlog.streams.control.log import ControlLog
from afterlog.streams.ids import new_id
from afterlog.streams.log import Position, Record, Stored
from afterlog.streams.master_key import MasterKey
from afterlog.streams.times import Clock


class ControlCopy:
    def __init__(self, control: ControlLog, records: list[Record], summary: Summary) -> None:
        self.secret = control.secret
        self._control = control
        self._records = records
        self._summary = summary
        self._id = new_id()
        self._clock = Clock()

    @classmethod
    async def open(
        cls, records: list[Record], master: MasterKey, summary: Summary
    ) -> "ControlCopy":
        """Refuses a wrong master key, just as the store itself would."""
        control = await ControlLog.open(_ListLog(records), master, summary.partitions, Clock())
        return cls(control, records, summary)

    async def opening(self, partitions: int) -> list[Record]:
        """All that goes in before the events. The mark that the store is not whole comes early."""
        control, now, length = self._control, self._clock.now(), len(self._records)
        await control.append(control.created.model_copy(update={"partitions": partitions}))
        await control.append(RestoreStarted(at=now, id=self._id))
        # Only the live generation's projections will be built.
        for state in list(control.state.generations.values()):
            if state.status in ("building", "kept"):
                await control.append(GenerationDropped(at=now, number=state.number))
        created, started, *drops = self._records[length:]
        return [created, started, *self._records[1:length], *drops]

    async def closing(self) -> Record:
        await self._control.append(
            RestoreFinished(
                at=self._clock.now(),
                id=self._id,
                taken_at=self._summary.taken_at,
                old_partitions=self._summary.partitions,
            )
        )
        return self._records[-1]


class _ListLog:
    """The log port on a list that stays the caller's."""

    partitions = 1

    def __init__(self, records: list[Record]) -> None:
        self._records = records

    async def append(self, records: Sequence[Record]) -> list[Position]:
        start = len(self._records)
        self._records += records
        return [Position(0, offset) for offset in range(start, len(self._records))]

    async def read(self, partition: int, start: int, limit: int) -> list[Stored]:
        some = self._records[start : start + limit]
        return [Stored(offset, *record) for offset, record in enumerate(some, start)]

    async def end(self, partition: int) -> int:
        return len(self._records)

    async def wait(self, partition: int, offset: int, timeout: float) -> bool:
        return offset < len(self._records)
