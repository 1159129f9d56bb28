"""Works out what a query asks for: its vector, its time, and what its pronouns stand for."""

import asyncio
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from afterlog.projections.sessions import Session
from afterlog.projections.text.terms import topic_terms
from afterlog.services.api.recency import Recency
from afterlog.services.retrieval.ranking import Query
from afterlog.services.retrieval.reads import Reading
from afterlog.services.retrieval.references import Reference, resolve
from afterlog.services.retrieval.times import Asked, time_asked
from afterlog.services.retrieval.view_vectors import embed_missing, load_vectors
from afterlog.services.runtime import Runtime
from afterlog.streams.errors import UnavailableError

_ENOUGH_TO_TELL = 200


@dataclass(frozen=True, slots=True)
class Understood:
    query: Query
    """For the subject read."""
    reference: Reference | None
    time: Asked | None
    text: str
    """As it was asked."""

    @property
    def is_idle(self) -> bool:
        """It asks for nothing, as "hello" and "yes, please" do."""
        return not (self.reference or self.time or topic_terms(self.text[:_ENOUGH_TO_TELL]))

    def without_echo(self, reading: Reading, session: Session) -> "Understood":
        """The query may have been added as a message already, and that is no memory."""
        last = next((turn for turn in reversed(session.turns) if turn.role == "user"), None)
        if last is None or last.text.strip() != self.text.strip():
            return self
        return replace(self, query=replace(self.query, echo=reading.view.catalogue.place_of(last)))

    def for_included(self) -> Query:
        """Another subject has its own sessions and entities."""
        return replace(self.query, text=self.text, session=None, echo=None)


async def understand(
    runtime: Runtime, reading: Reading, text: str, session: str | None, recency: Recency | None
) -> Understood:
    settings = runtime.settings
    vector = await _embed(runtime, reading, text)
    reference = resolve(text, reading, session)
    time = time_asked(text, reading, session)
    meant = reference.candidates[0].value if reference and reference.leans else None
    query = Query(
        f"{text} {meant}" if meant else text,
        vector,
        reading.now,
        session,
        time.window if time else None,
        recency=recency or settings.recency,
        decay_per_day=settings.decay_per_day,
    )
    return Understood(query, reference, time, text)


async def _embed(runtime: Runtime, reading: Reading, text: str) -> NDArray[np.float32] | None:
    """Gives the documents their vectors too."""
    held = [(each.view.catalogue, each.family.hashes) for each in reading.all]
    try:
        embedder = await runtime.vectorizer.embedder() if any(c.rows for c, _ in held) else None
        if embedder is None:
            return None
        vector, *_ = await asyncio.gather(
            runtime.vectorizer.embed_query(text),
            *(load_vectors(runtime, embedder, *each) for each in held if each[0].without_vectors),
        )
        if vector is None:
            return None
        missing = sum([await embed_missing(runtime, embedder, e.view.catalogue) for e in reading.all])
    except UnavailableError as error:
        reading.warnings.append(f"{error} This read matched by keywords alone.")
        return None
    if missing:
        reading.warnings.append(
            f"{missing} items have no vectors yet, and were matched by keywords alone. "
            "sync() waits for them."
        )
    return vector
