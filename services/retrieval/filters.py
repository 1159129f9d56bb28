"""Which documents a search's filters let through."""

from collections.abc import Callable

from afterlog.projections.facts import Interval
from afterlog.projections.rows import Episode, Source, Statement
from afterlog.services.api.filters import compile_filter
from afterlog.services.api.recall import Search
from afterlog.services.retrieval.catalogue import PolicyText, Row, TaskNote
from afterlog.services.retrieval.view import View
from afterlog.streams.times import to_micros

Filter = Callable[[Row | Interval, View], bool]


def filter_of(call: Search) -> Filter | None:
    """A fact passes if any one piece of its evidence does."""
    if not (call.since or call.until or call.role or call.session or call.metadata):
        return None
    start = to_micros(call.since) if call.since else -(2**63)
    end = to_micros(call.until) if call.until else 2**63
    condition = compile_filter(call.metadata) if call.metadata else None

    def passes(row: Source, view: View) -> bool:
        return (
            start <= row.at_us < end
            and (not call.session or row.session in call.session)
            and (not call.role or _role(row) in call.role)
            and (condition is None or condition(_metadata(row, view)))
        )

    return lambda found, view: any(passes(row, view) for row in _evidence(found))


def _evidence(found: Row | Interval) -> list[Source]:
    if isinstance(found, Interval):
        return list(found.statements)
    return [found.note if isinstance(found, TaskNote | PolicyText) else found]


def _role(row: Source) -> str | None:
    if isinstance(row, Statement):
        return row.source
    return row.role if isinstance(row, Episode) else None


def _metadata(row: Source, view: View) -> object:
    episode = view.episode_by_id.get(row.message_id) if isinstance(row, Statement) else row
    if isinstance(episode, Episode) and '"metadata"' in episode.body:
        return episode.message.get("metadata")
    return None
