"""The things that a subject has spoken of, the latest first."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from afterlog.projections.facts import value_key
from afterlog.projections.rows import Episode, Statement
from afterlog.services.retrieval.reads import Reading


class Referent(NamedTuple):
    type: str
    value: str
    confidence: float
    source: Episode | Statement

    @property
    def key(self) -> tuple[str, str]:
        return self.type, value_key(self.value)


def latest_referents(
    reading: Reading, session: str | None, fits: Callable[[str], bool]
) -> Iterator[Referent]:
    """Each once, session by session from this one back, and none that has been corrected."""
    seen: set[tuple[str, str]] = set()
    facts = reading.facts
    for referent in _all(reading, session, fits):
        if (key := referent.key) not in seen and not facts.is_withdrawn(*key):
            seen.add(key)
            yield referent


def _all(reading: Reading, session: str | None, fits: Callable[[str], bool]) -> Iterator[Referent]:
    working = reading.view.working
    own = working.by_id.get(session or "")
    asserted = _asserted(reading, fits)
    for each in [own, *working.before(session)] if own else working.before(session):
        found = [Referent(*mention) for mention in each.mentions.values() if fits(mention.type)]
        while asserted and asserted[-1].source.at_us >= each.first.at_us:
            found.append(asserted.pop())
        yield from sorted(found, key=_when, reverse=True)
    yield from reversed(asserted)


def _asserted(reading: Reading, fits: Callable[[str], bool]) -> list[Referent]:
    """What the application has stated, oldest first. No message need have named it."""
    stated = (fact.latest for fact in reading.facts.active)
    found = [
        Referent(s.attribute, s.value, s.confidence, s)
        for s in stated
        if not s.message_id and s.about == "user" and fits(s.attribute)
    ]
    return sorted(found, key=_when)


def _when(referent: Referent) -> tuple[int, int, int]:
    return referent.source.at_us, referent.source.seq, referent.source.n
