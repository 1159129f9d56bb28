"""One tenant's rules, ready to apply."""

from typing import Any, NamedTuple

import orjson

from afterlog.projections.extraction.reader import RULES_VERSION
from afterlog.projections.extraction.vocabulary import ATTRIBUTES, SINCE
from afterlog.projections.facts.kinds import TASK_KINDS, UNSETTLED_STATES
from afterlog.projections.facts.names import name_key
from afterlog.projections.facts.values import value_key
from afterlog.projections.rulebook.durations import NEVER, duration_us
from afterlog.projections.rulebook.schema import AttributeRule, Rules, Schema
from afterlog.streams.ids import derived_id

DEFAULT_TTL = {"preference": "1y", "state": "1w", "authorisation": "1d", "settled": "30d"}
"""By kind, and for a request or commitment that is settled. All else lasts."""

_NO_RULE = AttributeRule()
_TEACHING = ("patterns", "examples", "counter_examples", "values")


class Shape(NamedTuple):
    """What follows from an attribute's name."""

    kind: str = "profile"
    importance: int = 5
    many: bool = False
    opposes: str = ""


class Rulebook:
    def __init__(self, schema: Schema, built_in: int = RULES_VERSION) -> None:
        self.schema = schema
        own = schema.model_dump(mode="json", exclude_defaults=True)
        self.version = f"{built_in}+{digest_of(own)}" if own else str(built_in)
        self.instructions = digest_of(schema.llm_instructions) if schema.llm_instructions else ""
        self.edition = _edition(own, built_in)
        self._built_in = built_in
        self._names = {
            value_key(alias): name
            for name, aliases in schema.aliases.items()
            for alias in (name, *aliases)
        }
        self.aliases = {name_key(alias): name_key(name) for alias, name in self._names.items()}
        self._attributes = {
            alias: name for name, rule in schema.attributes.items() for alias in rule.aliases
        }
        self._ttl = {kind: duration_us(ttl) for kind, ttl in (DEFAULT_TTL | schema.ttl).items()}

    def name(self, text: str) -> str:
        """The name that an alias stands for. In `thing:x2`, the alias is `x2`."""
        if not self._names:
            return text
        key = value_key(text)
        return self._names.get(key) or self._names.get(key.removeprefix("thing:"), text)

    def attribute(self, name: str) -> str:
        return self._attributes.get(name, name)

    def rule(self, attribute: str) -> AttributeRule:
        return self.schema.attributes.get(attribute, _NO_RULE)

    def knows(self, attribute: str) -> bool:
        return attribute in ATTRIBUTES or self.rule(attribute).kind is not None

    def shape(self, attribute: str, otherwise: Shape | None = None) -> Shape:
        """The tenant's word on an attribute, over `otherwise` or the built-in vocabulary."""
        is_known = self._built_in >= SINCE.get(attribute, 0)
        base = otherwise or Shape(*ATTRIBUTES.get(attribute, ()) if is_known else ())
        rule = self.rule(attribute)
        if rule is _NO_RULE:
            return base
        many = base.many if rule.many is None else rule.many
        importance, opposes = rule.importance or base.importance, rule.opposes or base.opposes
        return Shape(rule.kind or base.kind, importance, many, opposes)

    def ttl_us(self, attribute: str, kind: str, state: str) -> int:
        if kind in TASK_KINDS and state not in UNSETTLED_STATES:
            return self._ttl["settled"]
        own = self.rule(attribute).ttl
        if own is None and attribute == "warranty":
            own = NEVER  # It is filed as a state, but does not go stale as a parcel's does.
        return duration_us(own) if own else self._ttl.get(kind, 0)


def _edition(own: dict[str, Any], built_in: int) -> str:
    """Changes with all that a turn's reading rests on, and then the turns are read again."""
    taught = {
        name: teaching
        for name, rule in own.get("attributes", {}).items()
        if (teaching := {key: rule[key] for key in _TEACHING if key in rule})
    }
    reading = [taught, own.get("entities"), own.get("categories")]
    # Tenants with one edition share what was learnt, so no two teachings may collide.
    digest = derived_id("", orjson.dumps(reading, option=orjson.OPT_SORT_KEYS).decode())
    return f"{built_in}+{digest}" if any(reading) else str(built_in)


class Rulebooks:
    """A generation's rules, for each tenant."""

    def __init__(self, generation_rules: dict[str, Any]) -> None:
        self._rules = Rules.model_validate(generation_rules.get("rules", {}))
        # The generation's and not this release's, or a refill would slip past a logged correction.
        version = generation_rules.get("version", RULES_VERSION)
        self._shared = Rulebook(self._rules.of(""), version)
        self._own = {t: Rulebook(self._rules.of(t), version) for t in self._rules.tenants}

    def __getitem__(self, tenant: str) -> Rulebook:
        return self._own.get(tenant, self._shared)

    @property
    def prompts(self) -> str:
        """Changes whenever any tenant's instructions to the LLM do."""
        shared = self._shared.instructions
        own = {t: book.instructions for t, book in self._own.items() if book.instructions != shared}
        return digest_of([shared, own])


def digest_of(value: object) -> str:
    return derived_id("", orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode())[:8]
