"""The `[rules]` table of the settings file. A generation keeps it as JSON in the control log."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue, model_validator

from afterlog.api.facts import Kind, State
from afterlog.api.ids import Id
from afterlog.api.times import Duration
from afterlog.api.validation import Pattern, compiled_pattern

# Users' regular expressions. They run on RE2, so none can take more than linear time.


_MOST_MATCHES = 100


def spans(pattern: str, text: str, most: int | None = _MOST_MATCHES) -> Iterator[tuple[int, int]]:
    """Of each match: its first group that took part, or else all of it."""
    regex = compiled_pattern(pattern)
    for match in islice(regex.finditer(text), most):
        places = map(match.span, (*range(1, regex.groups + 1), 0))
        start, end = next(place for place in places if place[0] >= 0)
        if start < end:
            yield start, end


TEMPLATE_FIELD = re.compile(r"\{([^{}]+)\}")


def _check_template(template: str) -> str:
    if not template:
        raise ValueError("must not be empty")
    if set("{}") & set(TEMPLATE_FIELD.sub("", template)):
        raise ValueError("has a stray brace; write a field as {order.id}")
    return template


Template = Annotated[str, AfterValidator(_check_template)]


Words = Annotated[list[Id], Field(min_length=1)]


EXAMPLE = re.compile(r"([^\[\]]*)\[([^\[\]]*\w[^\[\]]*)\]([^\[\]]*)")


def _check_example(text: str) -> str:
    if len(text) > 300 or not EXAMPLE.fullmatch(text):
        raise ValueError(
            'must have one value in square brackets and at most 300 characters, as "I am on '
            '[Flex 20]" has'
        )
    return text


Example = Annotated[str, AfterValidator(_check_example)]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class EntityRule(_Table):
    pattern: Pattern
    fact: bool = True
    """Whether one that the customer states becomes a fact, under the entity's name."""
    confidence: float = Field(default=0.95, ge=0, le=1)


class AttributeRule(_Table):
    kind: Kind | None = None
    many: bool | None = None
    importance: int | None = Field(default=None, ge=1, le=10)
    ttl: Duration | None = None
    opposes: Id | None = None
    patterns: list[Pattern] = Field(default_factory=list)
    """The first group of each is the value."""
    examples: list[Example] = Field(default_factory=list, max_length=200)
    """What customers say, with the value in square brackets. The learned reader finds the like."""
    counter_examples: list[Example] = Field(default_factory=list, max_length=200)
    """The same, where the words in brackets are no such value."""
    values: list[Id] = Field(default_factory=list, max_length=1000)
    """All that it can be. Where there are any, the examples find no others."""
    aliases: list[Id] = Field(default_factory=list)
    """Other names of the attribute, which are stored under this one."""
    extract: bool = True
    """Whether it may be read from conversations at all."""


class OwnDetails(_Table):
    """The company's own, which never become a customer's."""

    phones: list[Id] = Field(default_factory=list)
    addresses: list[Id] = Field(default_factory=list)
    domains: list[Id] = Field(default_factory=list)


class Mapping(_Table):
    """Makes a fact from JSON."""

    attribute: Template
    value: Template
    about: Template = "user"
    each: Id | None = None
    """The path of a list, to make one fact from each of its items."""
    when: dict[str, JsonValue] = Field(default_factory=dict)
    """Paths, each with the value or the list of values that it must have."""
    kind: Kind | None = None
    many: bool | None = None
    ttl: Duration | None = None
    state: Template | None = None
    due: Template | None = None
    reference: Template | None = None
    details: dict[Id, Template] = Field(default_factory=dict)


class ToolMapping(Mapping):
    tool: Id


class EventMapping(Mapping):
    type: Id


class Schema(_Table):
    """One tenant's rules."""

    strict: bool = False
    confirmed_only: bool = False
    ttl: dict[Literal[Kind, "settled"], Duration] = Field(default_factory=dict)
    entities: dict[Id, EntityRule] = Field(default_factory=dict)
    attributes: dict[Id, AttributeRule] = Field(default_factory=dict)
    aliases: dict[Id, Words] = Field(default_factory=dict)
    categories: dict[Id, Words] = Field(default_factory=dict)
    own: OwnDetails = OwnDetails()
    intents: dict[Id, Annotated[list[Pattern], Field(min_length=1)]] = Field(default_factory=dict)
    default_intents: bool | None = None
    """Whether the built-in intents apply too. By default, only where there are no others."""
    states: dict[State, Words] = Field(default_factory=dict)
    """The application's own words for each state of a request."""
    tools: list[ToolMapping] = Field(default_factory=list)
    events: list[EventMapping] = Field(default_factory=list)
    llm_instructions: str = Field(default="", max_length=4000)

    @model_validator(mode="after")
    def _aliases_are_unambiguous(self) -> Self:
        _check_aliases("aliases", self.aliases)
        _check_aliases("attributes", {name: a.aliases for name, a in self.attributes.items()})
        return self


class Rules(Schema):
    """Every tenant's rules, and what single tenants add or change."""

    tenants: dict[Id, Schema] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _tenants_fit_the_rest(self) -> Self:
        for tenant in self.tenants:
            merged = self._merged(tenant)
            _check_aliases(f"tenants.{tenant}.aliases", merged["aliases"])
            named = {name: rule.aliases for name, rule in merged["attributes"].items()}
            _check_aliases(f"tenants.{tenant}.attributes", named)
        return self

    def of(self, tenant: str) -> Schema:
        return Schema.model_construct(**self._merged(tenant))

    def _merged(self, tenant: str) -> dict[str, Any]:
        """A tenant's tables replace entries of the same name, and its lists are added."""
        merged = {name: getattr(self, name) for name in Schema.model_fields}
        own = self.tenants.get(tenant, Schema())
        for name in own.model_fields_set:
            value = getattr(own, name)
            if isinstance(value, dict):
                value = merged[name] | value
            elif isinstance(value, list):
                value = merged[name] + value
            merged[name] = value
        return merged


def _check_aliases(place: str, aliases: dict[str, list[str]]) -> None:
    meanings = {name.casefold(): name for name in aliases}
    for name, others in aliases.items():
        for other in others:
            if (meant := meanings.setdefault(other.casefold(), name)) != name:
                raise ValueError(f"{place}.{name} lists {other!r}, which already means {meant!r}")
