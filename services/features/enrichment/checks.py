"""Holds the model's answer against its sources, and keeps only what they bear out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from pydantic import BaseModel

from afterlog.api.chat_formats import rendering_of, segments_of
from afterlog.api.ids import RESERVED_PREFIX, derived_id
from afterlog.api.times import from_micros
from afterlog.projections.facts.values import value_key
from afterlog.projections.kinds import kind_of
from afterlog.projections.rows import Episode, Statement
from afterlog.projections.rulebook.reading import WANTS
from afterlog.projections.rulebook.rulebook import Rulebook
from afterlog.services.features.enrichment import prompts
from afterlog.services.features.enrichment.prompts import PROMPT_VERSION, Work
from afterlog.streams.crypto.sealing import Keys, seal_text
from afterlog.streams.events import Actor
from afterlog.streams.events.base import SealedText
from afterlog.streams.events.enrichment import Enriched, Finding, Findings
from afterlog.streams.keyring import Keyring

TRAIT_FROM_EPISODES = 3
_ATTRIBUTE = re.compile("[a-z][a-z0-9_]*")


@dataclass(slots=True)
class Checked:
    findings: Findings = field(default_factory=Findings)
    conflicts: list[tuple[Statement, Finding]] = field(default_factory=list)
    """Each with the statement that it speaks against, whose value it repeats."""
    kept: int = 0
    dropped: int = 0

    def count(self, passed: bool) -> None:
        self.kept += passed
        self.dropped += not passed


class Checker:
    def __init__(self, work: Work, statements: Sequence[Statement], rulebook: Rulebook) -> None:
        self._work, self._rulebook = work, rulebook
        ids = {episode.id for episode in work.sources}
        self._stated = [statement for statement in statements if statement.message_id in ids]
        self._checked = Checked()

    def check(self, answer: BaseModel) -> Checked:
        checked = self._checked
        match answer:
            case prompts.FactsAnswer():
                for fact in answer.facts:
                    self._fact(fact)
                for conflict in answer.conflicts:
                    self._conflict(conflict)
            case prompts.LessonAnswer():
                for found in answer.lessons:
                    self._keep([self._finding(found, "lesson", found.lesson, "lesson")])
            case prompts.TraitsAnswer():
                for trait in answer.traits:
                    self._trait(trait)
            case prompts.SummaryAnswer():
                checked.findings.summary = answer.summary
                checked.count(True)
        return checked

    def _fact(self, found: prompts.FoundFact) -> None:
        attribute = self._rulebook.attribute("_".join(found.attribute.casefold().split()))
        finding = self._finding(found, attribute, found.value, found.kind)
        if finding is None or not self._is_allowed(finding, found):
            self._keep([])
            return
        text, about = value_key(self._source(found).text), found.about.strip() or "user"
        finding.about = "user" if about.casefold() in ("user", "customer", "i", "me") else about
        finding.many = kind_of(found).llm_adds
        finding.verbatim = value_key(found.value) in text and (
            finding.about == "user" or value_key(about) in text
        )
        if not self._is_stated(finding):
            self._keep([finding])

    def _is_allowed(self, finding: Finding, found: prompts.FoundFact) -> bool:
        source, value = self._source(found), value_key(found.value)
        known = (value_key(statement.value) for statement in self._work.known)
        # An echo of a known fact would copy another session's text into this one.
        echoes = any(key in value and key not in value_key(source.text) for key in known)
        return (
            _is_the_customers(finding, source)
            and bool(
                self._rulebook.knows(finding.attribute) or _ATTRIBUTE.fullmatch(finding.attribute)
            )
            and not kind_of(self._rulebook.shape(finding.attribute)).is_action
            and not echoes
        )

    def _is_stated(self, finding: Finding) -> bool:
        """Whether the rules, or an earlier reading, made this of the same message."""
        value = value_key(finding.value)
        return any(
            s.message_id == finding.source
            and s.attribute == finding.attribute
            and (not s.many or value in value_key(s.value) or value_key(s.value) in value)
            for s in self._stated
        )

    def _conflict(self, found: prompts.FoundConflict) -> None:
        known = (
            self._work.known[found.known - 1] if 0 < found.known <= len(self._work.known) else None
        )
        finding = known and self._finding(found, WANTS, known.value, "preference")
        if (
            not (known and finding)
            or finding.source == known.message_id
            or not _is_the_customers(finding, self._source(found))
        ):
            self._checked.count(False)
        elif not self._is_stated(finding):
            finding.contradicts = known.attribute
            self._checked.conflicts.append((known, finding))
            self._checked.count(True)

    def _trait(self, found: prompts.FoundTrait) -> None:
        cited = (self._finding(each, "trait", found.trait, "profile") for each in found.evidence)
        by_source = {finding.source: finding for finding in cited if finding}
        sessions = {episode.session for episode in self._work.sources if episode.id in by_source}
        recurs = len(by_source) >= TRAIT_FROM_EPISODES and len(sessions) > 1
        self._keep(list(by_source.values()) if recurs else [])

    def _keep(self, evidence: Sequence[Finding | None]) -> None:
        found = [finding for finding in evidence if finding]
        self._checked.findings.facts += found
        self._checked.count(bool(found))

    def _source(self, cited: prompts.Cited) -> Episode:
        return self._work.sources[cited.message - 1]

    def _finding(
        self, cited: prompts.Cited, attribute: str, value: str, kind: str
    ) -> Finding | None:
        """None unless the quote is in the message that it is said to be from."""
        if not (value and cited.quote and 0 < cited.message <= len(self._work.sources)):
            return None
        source = self._source(cited)
        words = r"\s+".join(map(re.escape, cited.quote.split()))
        match = re.search(words, source.text[: self._work.characters], re.IGNORECASE)
        if match is None or sum(map(str.isalnum, match[0])) < 2:
            return None
        return Finding(
            about="user",
            attribute=attribute,
            value=value,
            kind=kind,
            many=True,
            source=source.id,
            start=match.start(),
            end=match.end(),
            at=from_micros(source.at_us, source.utc_offset),
        )


def _is_the_customers(finding: Finding, source: Episode) -> bool:
    """Not the agent's, nor a tool's result or a document that came in the customer's message."""
    message = source.message
    return any(
        role == "user" and start <= finding.start and finding.end <= end
        for role, start, end in segments_of(message, rendering_of(message, source.text))
    )


ACTOR = Actor(agent="afterlog-enricher", version=str(PROMPT_VERSION))


async def outputs_of(
    work: Work, checked: Checked, model: str, instructions: str, keyring: Keyring
) -> list[Enriched]:
    """A conflict is an event of its own, so that the rest outlives the fact that it is with."""
    by_id = {episode.id: episode for episode in work.sources}
    parts: list[tuple[Findings, Sequence[Episode | Statement]]] = [
        (Findings(facts=[finding]), [by_id[finding.source], known])
        for known, finding in checked.conflicts
    ]
    if checked.findings.facts or checked.findings.summary:
        parts.append((checked.findings, work.sources))
    last, events = work.sources[-1], []
    for findings, sources in parts:
        keys = await keyring.for_opening(sorted({source.key_id for source in sources}))
        if not all(keys.values()):
            continue
        verbatim = [fact for fact in findings.facts if fact.verbatim and work.session]
        rest = [fact for fact in findings.facts if fact not in verbatim]
        version = work.task, str(PROMPT_VERSION), instructions, work.round
        ids = [source.id for source in sources]
        event = Enriched(
            tenant=last.tenant,
            subject=last.subject,
            session=work.session,
            actor=ACTOR,
            id=derived_id(f"{RESERVED_PREFIX}e", *version, *ids),
            at=from_micros(last.at_us, last.utc_offset),
            task=work.task,
            model=model,
            prompt_version=PROMPT_VERSION,
            instructions=instructions,
            sources=[i for source in sources for i in _rests_on(source)],
            findings=_sealed(findings.model_copy(update={"facts": rest}), sources, keys),
            verbatim=[_sealed(Findings(facts=[f]), [by_id[f.source]], keys) for f in verbatim],
        )
        events.append(event)
    return events


def _sealed(findings: Findings, sources: Sequence[Episode | Statement], keys: Keys) -> SealedText:
    items = [
        (key, [item for each in sources if each.key_id == key.id for item in _rests_on(each)])
        for key in keys.values()
        if key
    ]
    return seal_text(findings.model_dump_json(), [each for each in items if each[1]])


def _rests_on(source: Episode | Statement) -> list[str]:
    return [source.id] if isinstance(source, Episode) else [source.evidence_id, *source.sources]
