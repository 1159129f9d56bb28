"""The part of the fold that depends on a generation's rules: what an event means."""

from collections.abc import Sequence

from afterlog.projections.episodes import fold_event, fold_messages
from afterlog.projections.facts.corrections import marks
from afterlog.projections.late_readings import fold_reading
from afterlog.projections.rows import Entry, RecordRow
from afterlog.projections.rulebook.findings import fold_findings
from afterlog.projections.rulebook.rulebook import Rulebooks
from afterlog.projections.rulebook.statements import Origin, assertion, verdicts
from afterlog.streams.events import Event
from afterlog.streams.events.corrections import CorrectionApplied, CorrectionLifted
from afterlog.streams.events.enrichment import Enriched
from afterlog.streams.events.facts import EventRecorded, FactAsserted, FactJudged
from afterlog.streams.events.messages import MessagesAdded
from afterlog.streams.events.readings import TurnsRead


class Interpreter:
    def __init__(self, rulebooks: Rulebooks) -> None:
        self._rulebooks = rulebooks

    def entry(
        self,
        record: RecordRow,
        origin: Origin,
        event: Event,
        fresh: list[int],
        dialogue: str,
        texts: Sequence[str],
    ) -> Entry:
        """`fresh` gives the places, among the event's unique ids, of those that are no repeat.

        `texts` are the event's sealed texts, opened.
        """
        rulebook, entry = self._rulebooks[event.tenant], Entry(record)
        match event:
            case MessagesAdded():
                messages = [(n, event.messages[n]) for n in fresh]
                entry = fold_messages(record, origin, messages, dialogue, rulebook)
            case EventRecorded():
                entry = fold_event(record, origin, event, rulebook)
            case FactAsserted():
                entry.statements = [assertion(origin, event, rulebook)]
            case FactJudged():
                entry.statements = verdicts(origin, event, rulebook)
            case CorrectionApplied() | CorrectionLifted():
                entry.statements = marks(origin, event)
            case TurnsRead():
                entry = fold_reading(record, origin, event, rulebook)
            case Enriched():
                entry = fold_findings(record, origin, event, texts[0], rulebook)
        for n, statement in enumerate(entry.statements):
            statement.n = n
        return entry
