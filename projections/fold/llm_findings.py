"""Folds what an LLM has found, which was logged as an event, into a summary and statements."""

from collections.abc import Sequence

import orjson

from afterlog.api.ids import FACT_PREFIX, derived_id
from afterlog.api.times import to_micros, utc_offset_of
from afterlog.projections.fold.episodes import PLACES_A_PART, numbered
from afterlog.projections.rows import CONTENT_IS_TEXT, Entry, Episode, RecordRow, Statement
from afterlog.projections.rulebook.rulebook import Rulebook, Shape, must_be_confirmed, passes
from afterlog.projections.rulebook.statements import Origin
from afterlog.streams.events.enrichment import Enriched, Finding, Findings

_VERBATIM_CONFIDENCE = 0.85
_PARAPHRASE_CONFIDENCE = 0.7


def fold_findings(
    record: RecordRow,
    origin: Origin,
    event: Enriched,
    texts: Sequence[str | None],
    rulebook: Rulebook,
) -> Entry:
    """`texts` are the event's sealed texts, with None for each that is erased."""
    entry = Entry(record)
    for n, text in enumerate(texts if event.instructions == rulebook.instructions else ()):
        findings = Findings.model_validate_json(text or "{}")
        statements = [_statement(origin, event, finding, rulebook) for finding in findings.facts]
        passing = [s for s in statements if passes(s.attribute, s.confidence, rulebook)]
        entry.statements += numbered(passing, n * PLACES_A_PART)
        entry.episodes += [_summary(origin, event, findings.summary)] if findings.summary else []
    return entry


def _summary(origin: Origin, event: Enriched, text: str) -> Episode:
    made_by = {"model": event.model, "prompt_version": event.prompt_version}
    body = {"role": "summary", "content": CONTENT_IS_TEXT, "metadata": made_by}
    return Episode(
        **origin,
        n=0,
        id=event.id,
        kind="summary",
        role="summary",
        name="",
        text=text,
        at_us=to_micros(event.at),
        utc_offset=utc_offset_of(event.at),
        body=orjson.dumps(body).decode(),
        entities="[]",
        sources=event.sources,
    )


def _statement(origin: Origin, event: Enriched, finding: Finding, rulebook: Rulebook) -> Statement:
    attribute = rulebook.attribute(finding.attribute)
    own = None if rulebook.knows(attribute) else Shape(finding.kind, many=finding.many)
    shape = rulebook.shape(attribute, own)
    about, value = rulebook.name(finding.about), rulebook.name(finding.value)
    opposes = finding.contradicts or shape.opposes
    return Statement(
        **origin,
        n=0,
        id=derived_id(FACT_PREFIX, origin["subject_hash"], finding.source, about, attribute, value),
        about=about,
        attribute=attribute,
        value=value,
        at_us=to_micros(finding.at),
        utc_offset=utc_offset_of(finding.at),
        valid_from_us=to_micros(finding.at),
        ttl_us=rulebook.ttl_us(attribute, shape.kind, ""),
        kind=shape.kind,
        source="llm",
        rule=f"llm.{event.task}",
        rule_version=f"{event.model}@{event.prompt_version}+{event.instructions}".removesuffix("+"),
        many=shape.many,
        opposes=[opposes] if opposes else [],
        confidence=_VERBATIM_CONFIDENCE if finding.verbatim else _PARAPHRASE_CONFIDENCE,
        importance=shape.importance,
        held=must_be_confirmed(shape.kind, False, rulebook),
        implied=finding.contradicts is not None,
        message_id=finding.source,
        span_start=finding.start,
        span_end=finding.end,
        # An event made from several sessions cannot be opened once any of them is erased.
        sources=[] if finding.verbatim and event.session else event.sources,
    )
