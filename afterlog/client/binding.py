"""The client's half of `bind`: the pydantic model and the application's resolvers stay here."""

import asyncio
import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Generic, NamedTuple, TypeVar

from pydantic import AliasChoices, BaseModel, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from afterlog.api.sessions import Candidate, Candidates
from afterlog.errors import InvalidInputError

M = TypeVar("M", bound=BaseModel)


class Wanted(NamedTuple):
    """What a resolver is told."""

    field: str
    subject: str
    session: str | None
    query: str | None
    candidates: list[Candidate]
    """What memory holds for the field."""

    @property
    def user(self) -> str:
        return self.subject.removeprefix("user:")


Resolver = Callable[[Wanted], Any]
"""Gives the field's value, or None to leave it to memory. It may be a coroutine function."""


@dataclass
class Binding(Generic[M]):
    receipt: str | None
    value: M | None = None
    """The filled model, unless something is missing, ambiguous or invalid."""
    values: dict[str, Any] = field(default_factory=dict)
    sources: dict[str, Candidate] = field(default_factory=dict)
    """Where each value came from."""
    missing: list[str] = field(default_factory=list)
    """The required fields that nothing fits."""
    ambiguous: dict[str, list[Candidate]] = field(default_factory=dict)
    invalid: dict[str, str] = field(default_factory=dict)
    """Why the model refused what was found."""


def fields_of(model: type[BaseModel], resolvers: Mapping[str, Resolver]) -> dict[str, list[str]]:
    if not (isinstance(model, type) and issubclass(model, BaseModel)):
        raise InvalidInputError("model must be a pydantic model class")
    if unknown := resolvers.keys() - model.model_fields.keys():
        raise InvalidInputError(f"resolvers: {model.__name__} has no field {min(unknown)!r}")
    return {name: list(_aliases(info)) for name, info in model.model_fields.items()}


async def resolve(resolver: Resolver, wanted: Wanted) -> Any:
    # In a thread, so that a resolver may block, or call the same memory.
    value = await asyncio.to_thread(resolver, wanted)
    return await value if inspect.isawaitable(value) else value


def fill(model: type[M], found: Candidates, resolved: Mapping[str, Any]) -> Binding[M]:
    binding: Binding[M] = Binding(found.receipt)
    for name, info in model.model_fields.items():
        candidates = found.fields[name]
        if resolved.get(name) is not None:
            candidates = [Candidate.model_construct(value=resolved[name], origin="resolver")]
        _fill_field(binding, name, info, candidates)
    if not (binding.missing or binding.ambiguous):
        try:
            binding.value = model.model_validate(binding.values, by_name=True)
        except ValidationError as error:
            binding.invalid |= {str(next(iter(e["loc"]), "")): e["msg"] for e in error.errors()}
    return binding


def _fill_field(
    binding: Binding[M], name: str, info: FieldInfo, candidates: list[Candidate]
) -> None:
    fitting, refusal = [], ""
    for candidate in candidates:
        try:
            fitting.append((_validated(candidate, info), candidate))
        except ValidationError as error:
            refusal = error.errors()[0]["msg"]
    if fitting[1:] and all(isinstance(v, list) and c.origin == "fact" for v, c in fitting):
        # Several allergies are no ambiguity to a field that takes a list.
        fitting = [([each for values, _ in fitting for each in values], fitting[0][1])]
    if len(fitting) == 1:
        binding.values[name], binding.sources[name] = fitting[0]
    elif fitting:
        binding.ambiguous[name] = [candidate for _, candidate in fitting]
    elif info.is_required():
        binding.missing.append(name)
        if refusal:
            binding.invalid[name] = refusal


def _validated(candidate: Candidate, info: FieldInfo) -> Any:
    """A tool may give as a number what another takes as a string, or as a list of one."""
    if candidate.origin == "resolver":
        return candidate.value
    kind: Any = Annotated[(info.annotation, *info.metadata)] if info.metadata else info.annotation
    adapter, value = TypeAdapter(kind), candidate.value
    try:
        return adapter.validate_python(value)
    except ValidationError as refusal:
        try:
            return adapter.validate_python(str(value) if type(value) is int else [value])
        except ValidationError:
            raise refusal from None


def _aliases(info: FieldInfo) -> Iterator[str]:
    given = info.validation_alias
    names = given.choices if isinstance(given, AliasChoices) else [given]
    return (name for name in names if isinstance(name, str))
