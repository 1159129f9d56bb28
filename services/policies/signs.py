"""What a conversation shows, in the terms that triggers are written in. Pure."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice

import orjson

from afterlog.projections.extraction.folding import fold
from afterlog.projections.extraction.intents import support_intent
from afterlog.projections.extraction.model import Turn
from afterlog.projections.facts import value_key
from afterlog.projections.facts.values import value_text
from afterlog.projections.rows import Episode
from afterlog.projections.rulebook.reading import read
from afterlog.projections.rulebook.rulebook import Rulebook
from afterlog.projections.sessions import Session
from afterlog.services.policies.triggers import Signs, entity_keys, words_of
from afterlog.services.retrieval.reads import Reading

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
