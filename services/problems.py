"""Puts pydantic's findings in plain words, without quoting the input, which may be a secret."""

import difflib
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from afterlog.streams.errors import InvalidInputError, LimitExceededError

_MOST_SHOWN = 5
_ELSEWHERE = {
    "user": ("customer", "username", "uid", "filters"),
    "subject": ("agent", "device"),
    "session": ("run", "thread", "conversation", "chat"),
    "limit": ("top_k", "k", "max_results", "page_size"),
    "budget": ("max_tokens", "token_limit"),
    "id": ("memory", "message", "fact"),
    "at": ("timestamp", "created_at"),
}
"""What mem0 and the agent frameworks call each argument, less any ending `_id`."""


def describe(error: ValidationError, model: type[BaseModel] | None = None) -> str:
    """With the model that was being made, an unknown key is told the keys of its table."""
    found = error.errors()
    # A misspelt key comes first, since it is often why another is missing.
    found.sort(key=lambda details: details["type"] != "extra_forbidden")
    return "; ".join(_sentence(details, model) for details in found[:_MOST_SHOWN])


def invalid_input(
    error: ValidationError, model: type[BaseModel] | None = None
) -> InvalidInputError:
    causes = [details.get("ctx", {}).get("error") for details in error.errors()]
    over_limit = any(isinstance(cause, LimitExceededError) for cause in causes)
    return (LimitExceededError if over_limit else InvalidInputError)(describe(error, model))


def bad_cursor() -> InvalidInputError:
    return InvalidInputError("cursor must be the one that the previous page gave")


def not_known(name: str, known: Collection[str]) -> str:
    """Follows an unknown argument or key in a sentence."""
    guess = f"try {meant}=; " if (meant := meant_by(name, known)) else ""
    others = f"the known ones are {', '.join(known)}" if known else "none is taken"
    return f"is not known ({guess}{others})"


def meant_by(name: str, known: Collection[str]) -> str | None:
    """Reads `user_id`, `userId` and `user-id` as `user`, and mends a slip of the finger."""
    spelled = re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", name[:64]).lower()
    bare = re.sub(r"_?id$", "", spelled)
    guesses = [spelled, bare, *(ours for ours, theirs in _ELSEWHERE.items() if bare in theirs)]
    guesses += difflib.get_close_matches(spelled, known, n=1, cutoff=0.75)
    return next((guess for guess in guesses if guess in known), None)


def _sentence(details: ErrorDetails, model: type[BaseModel] | None) -> str:
    message = details["msg"].removeprefix("Value error, ").replace("Input should", "must")
    if details["type"] == "missing":
        message = "is required"
    elif details["type"] == "extra_forbidden":
        *place, name = details["loc"]
        table = next(_tables_at(model, place), None)
        message = not_known(str(name), table.model_fields) if table else "is not known"
    return f"{_path(details['loc'])} {message}".strip()


def _tables_at(annotation: object, place: Sequence[int | str]) -> Iterator[type[BaseModel]]:
    if get_origin(annotation) in (dict, list):
        if place:
            yield from _tables_at(get_args(annotation)[-1], place[1:])
    elif get_origin(annotation):  # A union, or a type with constraints.
        for inner in get_args(annotation):
            yield from _tables_at(inner, place)
    elif isinstance(annotation, type) and issubclass(annotation, BaseModel):
        if not place:
            yield annotation
        elif field := annotation.model_fields.get(str(place[0])):
            yield from _tables_at(field.annotation, place[1:])


def _path(location: Iterable[int | str]) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in location)
    return "".join(steps).removeprefix(".").removesuffix(".[key]")
