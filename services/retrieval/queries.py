"""Works out what a query asks for: its vector, its time, and what its pronouns stand for."""

import asyncio
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from afterlog.projections.text.terms import topic_terms
from afterlog.services.api.recency import Recency
from afterlog.services.retrieval.follow_ups import says_little_but_it
from afterlog.services.retrieval.ranking import Begun, Query
from afterlog.services.retrieval.reads import Reading
from afterlog.services.retrieval.references import Reference, only_chases, resolve
from afterlog.services.retrieval.times import Asked, matter_taken_up, time_asked
from afterlog.services.retrieval.view_vectors import embed_missing, load_vectors
from afterlog.services.runtime import Runtime
from afterlog.streams.errors import UnavailableError
from afterlog.streams.threads import meanwhile

_ENOUGH_TO_TELL = 200
_ENGLISH_MODEL = "all-minilm"
"""Part of its name on the hub and at endpoints. Any other model is trusted in every language."""


@dataclass(frozen=True, slots=True)
class Understood:
    query: Query
    """For the subject read."""
    reference: Reference | None
    time: Asked | None
    text: str
    """As it was asked."""
    begun: Begun | None

    @property
    def is_idle(self) -> bool:
        """It asks for nothing, as "hello" and "yes, please" do."""
        return not (self.reference or self.time or topic_terms(self.text[:_ENOUGH_TO_TELL]))

    def for_included(self) -> Query:
        """Another subject has its own sessions and entities."""
        return replace(self.query, text=self.text, session=None, echo=None)


async def understand(
    runtime: Runtime,
    reading: Reading,
    text: str,
    session: str | None,
    recency: Recency | None,
    as_turn: bool = False,
) -> Understood:
    """`as_turn` is for what a user has said, as against keywords.

    It may have been added as a message, which is no memory, and may leave its topic unsaid.
    """

    def read() -> Understood:
        settings, catalogue = runtime.settings, reading.view.catalogue
        chases = as_turn and only_chases(text)
        reference = resolve(text, reading, session, chases)
        time = time_asked(text, reading, session)
        if not time and (chases or (as_turn and not reference and says_little_but_it(text))):
            time = matter_taken_up(text, reading, session)
        meant = reference.candidates[0].value if reference and reference.leans else None
        query = Query(
            f"{text} {meant}" if meant else text,
            None,
            reading.now,
            session,
            time.window if time else None,
            _echo(text, reading, session) if as_turn else None,
            recency=recency or settings.recency,
            decay_per_day=settings.decay_per_day,
        )
        begun = catalogue.index.begin(query) if catalogue.rows else None
        return Understood(query, reference, time, text, begun)

    head = reading.view.head
    vector, understood = await meanwhile(_embed(runtime, reading, text), read)
    if reading.view.head != head:  # Another read has brought in more since.
        understood = read()
    embedder = None if vector is None else await runtime.vectorizer.embedder()
    english = embedder is not None and _ENGLISH_MODEL in embedder.label.lower()
    query = replace(understood.query, vector=vector, english_model=english)
    return replace(understood, query=query)


def _echo(text: str, reading: Reading, session: str | None) -> int | None:
    turns = reversed(reading.session(session).turns)
    last = next((turn for turn in turns if turn.role == "user"), None)
    is_echo = last and last.text.strip() == text.strip()
    return reading.view.catalogue.place_of(last) if last and is_echo else None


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
        missing = sum(
            [await embed_missing(runtime, embedder, e.view.catalogue) for e in reading.all]
        )
    except UnavailableError as error:
        reading.warnings.append(f"{error} This read matched by keywords alone.")
        return None
    if missing:
        reading.warnings.append(
            f"{missing} items have no vectors yet, and were matched by keywords alone. "
            "sync() waits for them."
        )
    return vector
