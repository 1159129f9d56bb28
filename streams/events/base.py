"""What all events have in common, and how they are read back."""

import importlib
import pkgutil
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any, ClassVar, TypeVar

import orjson
from pydantic import BaseModel, ConfigDict

from afterlog.api.base import Actor
from afterlog.errors import NewerFormatError


class SealedText(BaseModel):
    keys: list[str]
    data: str
    """Empty if one of its items had been forgotten before it was sealed."""
    items: list[list[str]] | None = None
    """For each key, the items that the text was made from. Forgetting any of them destroys it."""


Payload = dict[str, Any]
Part = tuple[list[str | int], list[str]]
"""Where a value is in an event's payload, and the items that it is destroyed with."""

UPCASTS: dict[tuple[str, int], Callable[[Payload], Payload]] = {}
"""For a type and version, the step that gives the next version's payload."""

_TYPES: dict[str, type["Versioned"]] = {}


class Versioned(BaseModel):
    """Anything that is logged. Subclasses name their `type`, which must never be used again."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    type: ClassVar[str]
    version: ClassVar[int] = 1

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "type" in cls.__dict__:
            _TYPES[cls.type] = cls

    def encode(self) -> bytes:
        return orjson.dumps(self.model_dump(exclude_none=True))


V = TypeVar("V", bound=Versioned)


def decode(family: type[V], name: str, version: int, data: bytes | Payload) -> V:
    """Reads an event of any version that this release knows, as its current version."""
    model = _TYPES.get(name)
    if model is None or not issubclass(model, family) or version > model.version:
        raise NewerFormatError(
            f"The log holds an event ({name}, version {version}) from a later release of "
            "Afterlog. Upgrade this process; nothing has been skipped."
        )
    payload = orjson.loads(data) if isinstance(data, bytes) else data
    for step in range(version, model.version):
        payload = UPCASTS[name, step](payload)
    return model.model_validate(payload)


def blank_of(name: str) -> Payload | None:
    model = _TYPES.get(name)
    return model.blank if model and issubclass(model, Event) else None


def import_all(package: str, path: Iterable[str]) -> None:
    """Any process must be able to read any event, whichever it happens to write."""
    for module in pkgutil.iter_modules(path):
        importlib.import_module(f"{package}.{module.name}")


class Event(Versioned):
    """Something that happened to one subject."""

    tenant: str
    subject: str
    session: str | None = None
    """Whose key seals the event. Without a session it is the subject's own."""
    actor: Actor

    despite_opt_out: ClassVar[bool] = False
    """Whether it may be logged for a subject who has asked not to be remembered."""

    def unique_ids(self) -> list[str]:
        """Ids that may be written only once in the subject. The fold drops what repeats them."""
        return []

    def sealed_texts(self) -> list[SealedText]:
        """What the fold must open to read the event."""
        return []

    def sealed_apart(self) -> list[Part]:
        """What `forget` must be able to destroy by itself. An empty path is the whole event."""
        return []

    blank: ClassVar[Payload | None] = None
    """What stands in for a part that was destroyed, so that the others keep their places."""


class Note(Event):
    """An event that the fold only files, as a row of `notes`. It takes effect on reading."""

    id: str
    at: datetime

    def unique_ids(self) -> list[str]:
        return [self.id]

    def sealed_apart(self) -> list[Part]:
        return [([], [self.id])]
