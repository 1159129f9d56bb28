"""The policies that bear on a conversation, and those that changed since an answer was given."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import islice
from typing import NamedTuple

import orjson

from afterlog.projections.extraction.model import Turn
from afterlog.projections.extraction.patterns import fold
from afterlog.projections.extraction.reader import support_intent
from afterlog.projections.facts import value_key
from afterlog.projections.facts.values import value_text
from afterlog.projections.policies import Version
from afterlog.projections.rows import Episode, Source, Statement
from afterlog.projections.rulebook.reading import read
from afterlog.projections.rulebook.rulebook import Rulebook
from afterlog.projections.sessions import Session
from afterlog.services.core.runtime import Runtime, rulebook_of
from afterlog.services.retrieval.queries import Understood
from afterlog.services.views.policies import (
    InForce,
    PolicyCatalogue,
    Signs,
    entity_keys,
    telling_terms,
    words_of,
)
from afterlog.services.views.reads import Reading

_TURNS_OF_A_TOPIC = 6
_LONGEST_QUERY = 2000
_MOST_FACTS = 500


class SignReader:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._standing: dict[str, frozenset[str]] = {}

    def of_query(self, query: str, rulebook: Rulebook | None) -> Signs:
        """Without a rulebook, only its words."""
        if rulebook is None:
            return Signs(texts=(words_of(query),))
        found = read(Turn("user", query[:_LONGEST_QUERY], self._reading.now), {}, rulebook)
        entities = ((entity.type, entity.value) for entity in found.entities)
        return _signs(query, found.intent.name if found.intent else None, entities)

    def of_turn(self, turn: Episode) -> Signs:
        def signs() -> Signs:
            intent = orjson.loads(turn.intent)["name"] if turn.intent else None
            if turn.role == "assistant" and (spoken_of := support_intent(fold(turn.text))):
                intent = spoken_of.name
            entities = ((e["type"], e["value"]) for e in orjson.loads(turn.entities or "[]"))
            return _signs(turn.text, intent, entities)

        return self._reading.view.memo.get(("signs", turn.id), signs, 12 * len(turn.text[:4000]))

    def of_topic(self, latest: Signs, session: Session, turns: Iterable[Episode]) -> Signs:
        """Back through the customer's turns, the latest first, as long as they want the same."""
        signs = latest
        for turn in islice((turn for turn in turns if turn.role == "user"), _TURNS_OF_A_TOPIC):
            earlier = self.of_turn(turn)
            if signs.intents and earlier.intents - signs.intents:
                break
            signs |= earlier
        return signs | Signs(entities=self.standing(session))

    def standing(self, session: Session) -> frozenset[str]:
        """The entities that hold for a whole session, whatever its topic."""
        if session.id not in self._standing:
            named = (key for m in session.mentions.values() for key in entity_keys(m.type, m.value))
            self._standing[session.id] = self._facts.union(named, _state_keys(session))
        return self._standing[session.id]

    @cached_property
    def _facts(self) -> frozenset[str]:
        """Only as `attribute:value`. That a customer once gave an order id sets nothing off."""
        facts = (fact.latest for fact in self._reading.facts.active[:_MOST_FACTS])
        own = (fact for fact in facts if fact.about == "user")
        return frozenset(entity_keys(fact.attribute, fact.value)[-1] for fact in own)


def _state_keys(session: Session) -> Iterator[str]:
    for name, variable in session.lasting.items():
        if isinstance(variable.value, str | int):
            yield entity_keys(name, value_text(variable.value))[-1]


def _signs(text: str, intent: str | None, entities: Iterable[tuple[str, str]]) -> Signs:
    return Signs(
        frozenset([value_key(intent)] if intent else []),
        frozenset(key for entity in entities for key in entity_keys(*entity)),
        (words_of(text),),
    )


_MOST_BY_TEXT = 3
_NEAR_THE_BEST = 0.75


class Relevant(NamedTuple):
    version: Version
    reason: str
    score: float | None = None


def relevant_policies(
    runtime: Runtime,
    reading: Reading,
    query: str | None,
    session: str | None,
    asked: Understood | None,
    threshold: float,
) -> list[Relevant]:
    """By priority, and then those that the query itself sets off, and the most specific."""
    holders = [(each, held) for each in reading.all if (held := in_force(each)).versions]
    if not holders:
        return []
    reader, latest = SignReader(reading), Signs()
    if query:
        generation, tenant = reading.current.generation.number, reading.caller.tenant
        needed = any(held.needs_a_reading for _, held in holders)
        latest = reader.of_query(
            query, rulebook_of(runtime, generation, tenant) if needed else None
        )
    topic = _with_its_topic(latest, reader, reading, session)
    ranked: list[tuple[tuple[int, ...], Relevant]] = []
    for each, held in holders:
        ranked += [((0,), Relevant(held.versions[place], "always")) for place in held.always]
        direct = {fired.place for fired in held.fired(latest)}
        for place, reasons in held.fired(topic):
            found = Relevant(held.versions[place], ", ".join(reasons))
            ranked.append(((1 if place in direct else 3, -len(reasons)), found))
        if asked and held.by_text:
            ranked += [((2,), found) for found in _by_text(each, held, asked, threshold)]
    ranked.sort(key=lambda pair: (-pair[1].version.event.priority, pair[0]))
    return [found for _, found in ranked]


def in_force(reading: Reading) -> InForce:
    return PolicyCatalogue.of(reading.view).in_force(reading.now_us)


def _with_its_topic(latest: Signs, reader: SignReader, reading: Reading, name: str | None) -> Signs:
    """A customer who answers "which order?" with a number still wants the refund."""
    session = reading.session(name)
    signs = reader.of_topic(latest, session, reversed(session.turns))
    if signs.intents or not session.intents:
        return signs
    return signs | Signs(frozenset([value_key(session.intents[-1].name)]))


def _by_text(
    reading: Reading, held: InForce, asked: Understood, threshold: float
) -> Iterator[Relevant]:
    catalogue = reading.view.catalogue
    versions, allowed = catalogue.policy_rows(held.by_text)
    best = catalogue.index.rank(asked.for_included(), _MOST_BY_TEXT, allowed)
    least = max(threshold, _NEAR_THE_BEST * max((each.relevance for each in best), default=0))
    for scored in best:
        if scored.relevance >= least:
            yield Relevant(versions[scored.row], "matches the query", scored.score)


_STATES_SOMETHING = re.compile(r"[^\W_][^.!?。！？]{5,}(?:[.!。！]|$)|^[^?？]*$")
_LOOK_BACK = 20
_MOST_NAMED = 2


class Predating:
    """For the answers in one read's own subject."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._holders = [held for each in reading.all if (held := in_force(each)).versions]
        self._reader = SignReader(reading)

    def of(self, row: Source) -> list[Version]:
        """Of a turn, or of a statement that was read from one."""
        view = self._reading.view
        if not self._holders or row.subject_hash != view.subject_hash:
            return []
        turn = view.episode_by_id.get(row.message_id) if isinstance(row, Statement) else row
        if not (isinstance(turn, Episode) and (turn.role, turn.kind) == ("assistant", "message")):
            return []
        found = []
        for held in self._holders:
            if turn.at_us < held.latest_wording_us:
                standing = self._reader.standing(view.working.by_id[turn.session])
                key = "predates", turn.id, held.token, standing
                places = view.memo.get(key, partial(self._newer, turn, held), 0)
                found += [held.versions[place] for place in places]
        return found[:_MOST_NAMED]

    def _newer(self, answer: Episode, held: InForce) -> list[int]:
        """The answer sets it off, or the turn that it replies to does.

        Further from that turn, the answer must also share a term with the policy, or "goodbye"
        would be marked. A mere question states no rule.
        """
        if not _STATES_SOMETHING.search(answer.text[:2000]):
            return []
        session = self._reading.view.working.by_id[answer.session]
        exchanges = session.outline.exchanges
        if exchanges.of(answer).calls:
            return []
        place = exchanges.place[answer.id]
        before = [each.first for each in exchanges.all[max(place - _LOOK_BACK, 0) : place]][::-1]
        spoken = (
            t for t in before if t.role in ("user", "assistant") and not exchanges.of(t).calls
        )
        question = [turn for turn in islice(spoken, 1) if turn.role == "user"]
        near = self._reader.of_turn(answer)
        for turn in question:
            near |= self._reader.of_turn(turn)
        terms = telling_terms(answer.text)
        places = [fired.place for fired in sorted(held.fired(near), key=lambda f: -len(f.reasons))]
        places += [
            fired.place
            for fired in held.fired(self._reader.of_topic(Signs(), session, before))
            if not terms.isdisjoint(telling_terms(held.versions[fired.place].event.wording))
        ]
        places += held.about(sorted(terms.union(*(telling_terms(turn.text) for turn in question))))
        newer = [n for n in dict.fromkeys(places) if answer.at_us < held.versions[n].worded_us]
        return sorted(newer, key=lambda n: -held.versions[n].event.priority)[:_MOST_NAMED]
