"""The `history` call."""

from bisect import bisect_left, bisect_right

from afterlog.projections.rows import Episode
from afterlog.services.api.messages import History, Message
from afterlog.services.api.reading import Listing
from afterlog.services.caller import Caller
from afterlog.services.problems import bad_cursor
from afterlog.services.retrieval.lines import Line, Quote
from afterlog.services.retrieval.reads import Reads
from afterlog.streams.errors import NotFoundError
from afterlog.streams.times import from_micros


class HistoryService:
    def __init__(self, reads: Reads) -> None:
        self._reads = reads

    async def history(self, call: History, caller: Caller) -> Listing[Message]:
        after = _read_cursor(call.cursor) if call.cursor else None
        reading = await self._reads.begin(call, caller)
        view = reading.view
        episodes = view.sessions.get(call.session, []) if call.session else view.episodes
        if call.ids is not None:
            wanted = set(call.ids)
            episodes = [episode for episode in episodes if episode.id in wanted]
        messages = sorted((e for e in episodes if e.kind == "message"), key=_order)
        rest = _remaining(messages, call, after)
        page = rest[: call.limit]
        lines = [Line([Quote(episode, quoted=False)], episode.id, episode.kind) for episode in page]
        return Listing[Message](
            items=[describe_message(episode) for episode in page],
            cursor=_cursor(page[-1]) if len(page) < len(rest) else None,
            **await self._reads.finish(reading, lines, session=call.session),
        )


def _remaining(
    messages: list[Episode], call: History, after: tuple[int, ...] | None
) -> list[Episode]:
    """From where the page starts to the far end, in the order asked for."""
    if after and call.newest_first:
        return messages[: bisect_left(messages, after, key=_order)][::-1]
    if after:
        return messages[bisect_right(messages, after, key=_order) :]
    ordered = messages[::-1] if call.newest_first else messages
    if call.start is None:
        return ordered
    for n, episode in enumerate(ordered):
        if episode.id == call.start:
            return ordered[n:]
    raise NotFoundError(f"{call.whose} has no message with the id {call.start}.")


def _order(episode: Episode) -> tuple[int, ...]:
    return episode.order


def _cursor(last: Episode) -> str:
    """Names a place in the order, so messages that arrive between pages shift nothing."""
    return "c" + "_".join(f"{number:x}" for number in last.order)


def _read_cursor(cursor: str) -> tuple[int, ...]:
    try:
        at_us, seq, n = (int(number, 16) for number in cursor.removeprefix("c").split("_"))
    except ValueError:
        raise bad_cursor() from None
    return at_us, seq, n


def describe_message(episode: Episode) -> Message:
    message = episode.message
    return Message(
        id=episode.id,
        role=episode.role,
        content=message.get("content"),
        at=from_micros(episode.at_us, episode.utc_offset),
        session=episode.session,
        subject=episode.subject,
        recorded_at=from_micros(episode.recorded_us),
        message=message,
    )
