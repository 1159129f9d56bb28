"""One tenant's rules, ready to apply, and the gate by which they let a claim become a fact."""

import copy
from dataclasses import replace
from typing import Any, NamedTuple

import orjson

from afterlog.api.ids import derived_id
from afterlog.api.times import NEVER, duration_us
from afterlog.projections.extraction.labels import ISSUED
from afterlog.projections.extraction.model import ATTRIBUTES, SINCE, Claim
from afterlog.projections.extraction.reader import RULES_VERSION
from afterlog.projections.facts.values import name_key, value_key
from afterlog.projections.kinds import (
    DEFAULT_KIND,
    KINDS,
    REOPENED,
    SETTLED_TTL,
    UNSETTLED_STATES,
    kind_named,
    kind_of,
)
from afterlog.projections.rulebook.schema import AttributeRule, OwnDetails, Rules, Schema
from afterlog.projections.rulebook.teaching import Teaching

STRICT_CONFIDENCE = 0.85

_DEFAULT_TTL = {name: kind.ttl for name, kind in KINDS.items() if kind.ttl}
_NO_RULE = AttributeRule()
_TEACHING = ("patterns", "examples", "counter_examples", "values")


class Shape(NamedTuple):
    """What follows from an attribute's name."""

    kind: str = DEFAULT_KIND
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
        self.teaching: Teaching | None = None
        """Only for the learned reader. The fold's rulebooks have none."""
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
        ttls = [*_DEFAULT_TTL.items(), ("settled", SETTLED_TTL), *schema.ttl.items()]
        self._ttl: dict[str, int] = {kind: duration_us(ttl) for kind, ttl in ttls}

    def taught(self, teaching: Teaching) -> "Rulebook":
        taught = copy.copy(self)
        taught.teaching, taught.edition = teaching, taught_edition(self.edition, teaching.id)
        return taught

    def has_rules_of(self, edition: str) -> bool:
        """Whether a reading was made for these rules, with whatever examples."""
        return edition.partition("/")[0] == self.edition.partition("/")[0]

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
        if kind_named(kind).is_task and state not in UNSETTLED_STATES:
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


def taught_edition(edition: str, teaching_id: str) -> str:
    return f"{edition}/{teaching_id}" if teaching_id else edition


def teaching_of(edition: str) -> str:
    return edition.partition("/")[2]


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


def admit(role: str, claim: Claim, rulebook: Rulebook) -> Claim | None:
    """The claim in the tenant's own terms, or None if it is not to be kept."""
    attribute = rulebook.attribute(claim.attribute)
    if not (_may_say(role, claim) and passes(attribute, claim.confidence, rulebook)):
        return None
    if _is_the_companys(claim, rulebook.schema.own):
        return None
    ends = claim.ends or (kind_of(claim).is_consent and claim.state in ("revoked", "refused"))
    return replace(claim, attribute=attribute, ends=ends)


def _is_the_companys(claim: Claim, own: OwnDetails) -> bool:
    if claim.attribute == "email":
        domain = f".{claim.value.rpartition('@')[2]}"
        return any(domain.endswith(f".{each.lower().lstrip('@.')}") for each in own.domains)
    if claim.attribute == "phone":
        # Either may have a country's code in place of the leading zero.
        pairs = ([_letters(n).lstrip("0") for n in (claim.value, each)] for each in own.phones)
        return any(max(p, key=len).endswith(min(reversed(p), key=len)) for p in pairs if all(p))
    if claim.attribute == "address":
        # Either may leave out the town.
        pairs = ([_letters(a) for a in (claim.value, each)] for each in own.addresses)
        return any(max(p, key=len).startswith(min(reversed(p), key=len)) for p in pairs if all(p))
    return False


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, value_key(text.replace("(0)", ""))))


def passes(attribute: str, confidence: float, rulebook: Rulebook) -> bool:
    too_doubtful = rulebook.schema.strict and confidence < STRICT_CONFIDENCE
    return rulebook.rule(attribute).extract and not too_doubtful


def must_be_confirmed(kind: str, is_explicit: bool, rulebook: Rulebook) -> bool:
    """`is_explicit` is whether it takes an authorisation back, or gives one that was asked for."""
    return rulebook.schema.confirmed_only or (kind_named(kind).is_consent and not is_explicit)


def _may_say(role: str, claim: Claim) -> bool:
    kind = kind_of(claim)
    if role == "assistant":
        is_a_move = kind.is_task and (claim.state != "open" or claim.rule.endswith(REOPENED))
        return is_a_move or kind.is_promise or claim.attribute in ISSUED
    return role == "user" and (not kind.is_promise or claim.state != "open")
