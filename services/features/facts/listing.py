"""The `facts` and `related` calls."""

from afterlog.api.base import Listing
from afterlog.api.facts import Fact, Facts, Related, RelatedFact
from afterlog.api.times import to_micros
from afterlog.projections.facts import Graph, Interval, value_key, word_fact
from afterlog.services.core.dispatch import Caller
from afterlog.services.core.runtime import rulebook_of
from afterlog.services.views.api_results import describe_fact, is_staff_only
from afterlog.services.views.lines import Line, Said
from afterlog.services.views.reads import Reads


class FactListing:
    def __init__(self, reads: Reads) -> None:
        self._reads = reads

    async def facts(self, call: Facts, caller: Caller) -> Listing[Fact]:
        reading = await self._reads.begin(call, caller)
        moment = to_micros(call.valid_at) if call.valid_at else reading.moment_us
        rulebook = rulebook_of(
            self._reads.runtime, reading.current.generation.number, caller.tenant
        )
        about = call.about and value_key(rulebook.name(call.about))
        attribute = call.attribute and rulebook.attribute(call.attribute)
        status = call.status or (None if call.history else "active")
        found = [
            fact
            for fact in reading.view.facts
            if status in (None, fact.status(moment))
            and about in (None, value_key(fact.latest.about))
            and attribute in (None, fact.latest.attribute)
            and call.kind in (None, fact.latest.kind)
            and not is_staff_only(fact, caller)
        ]
        return Listing[Fact](
            items=[describe_fact(fact, reading.view, moment) for fact in found],
            **await self._reads.finish(reading, [_line(fact, moment) for fact in found]),
        )

    async def related(self, call: Related, caller: Caller) -> Listing[RelatedFact]:
        reading = await self._reads.begin(call, caller)
        moment = reading.moment_us
        rulebook = rulebook_of(
            self._reads.runtime, reading.current.generation.number, caller.tenant
        )
        graph = Graph(
            (f for f in reading.facts.active if not is_staff_only(f, caller)), rulebook.aliases
        )
        if call.path:
            paths = graph.follow(call.about, [rulebook.attribute(step) for step in call.path])
        else:
            paths = graph.around(call.about, call.hops)
        items = [
            RelatedFact(
                **dict(describe_fact(path.fact, reading.view, moment)),
                via=[fact.id for fact in path.facts[:-1]],
            )
            for path in paths
        ]
        lines = [_line(path.fact, moment) for path in paths]
        return Listing[RelatedFact](items=items, **await self._reads.finish(reading, lines))


def _line(fact: Interval, moment_us: int) -> Line:
    return Line([Said(*word_fact(fact, moment_us))], fact.id, "fact")
