"""The limits on what a call may hold, and its refusals in plain words."""

import difflib
import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Annotated, Any, TypeVar, get_args, get_origin

import orjson
from pydantic import AfterValidator, BaseModel, ValidationError
from pydantic_core import ErrorDetails

from afterlog.errors import InvalidInputError, LimitExceededError

MAX_MESSAGE_BYTES = 512 * 1024
MAX_REQUEST_MESSAGES = 5000
MAX_REQUEST_BYTES = 8 * 1024 * 1024
MAX_VALUE_BYTES = 64 * 1024
MAX_DEPTH = 64

T = TypeVar("T")


def check_query(query: str) -> str:
    if len(query) > MAX_MESSAGE_BYTES or len(orjson.dumps(query)) > MAX_MESSAGE_BYTES:
        raise LimitExceededError(f"is over the limit of {MAX_MESSAGE_BYTES // 1024} KiB")
    return query


def check_json(value: object, name: str, limit: int) -> int:
    """Refuses whatever JSON would not give back unchanged. Returns the size."""
    _check_tree(value, name, MAX_DEPTH)
    try:
        size = len(orjson.dumps(value))
    except orjson.JSONEncodeError as error:
        cause = "holds a lone surrogate" if "surrogate" in str(error) else f"is not JSON: {error}"
        raise InvalidInputError(f"{name} {cause}") from None
    if size > limit:
        raise LimitExceededError(f"{name} is {size:,} bytes, over the limit of {limit // 1024} KiB")
    return size


def split(
    items: Iterable[T], size_of: Callable[[T], int], max_bytes: int, max_items: int
) -> Iterator[list[T]]:
    """Consecutive runs within both limits."""
    run: list[T] = []
    total = 0
    for item in items:
        size = size_of(item)
        if run and (total + size > max_bytes or len(run) == max_items):
            yield run
            run, total = [], 0
        run.append(item)
        total += size
    if run:
        yield run


def _check_tree(value: object, name: str, levels_left: int) -> None:
    if isinstance(value, dict | list | tuple):
        if not levels_left:
            raise LimitExceededError(f"{name} is nested deeper than {MAX_DEPTH} levels")
        for child in value.values() if isinstance(value, dict) else value:
            if type(child) is not str:
                _check_tree(child, name, levels_left - 1)
    elif isinstance(value, float) and not math.isfinite(value):
        raise InvalidInputError(f"{name} holds {value}, which JSON cannot")


@lru_cache(maxsize=4096)
def compiled_pattern(pattern: str) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace")
        raise ValueError(
            f"is not an RE2 pattern ({reason}); RE2 has no look-around and no back-references"
        ) from None


def _check_pattern(pattern: str) -> str:
    if compiled_pattern(pattern).search(""):
        raise ValueError("matches the empty text, and so would match every message")
    return pattern


Pattern = Annotated[str, AfterValidator(_check_pattern)]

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
