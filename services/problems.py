"""Puts pydantic's findings in plain words, without quoting the input, which may be a secret."""

from collections.abc import Iterable

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from afterlog.streams.errors import InvalidInputError, LimitExceededError

_MOST_SHOWN = 5


def describe(error: ValidationError) -> str:
    return "; ".join(_sentence(details) for details in error.errors()[:_MOST_SHOWN])


def invalid_input(error: ValidationError) -> InvalidInputError:
    causes = [details.get("ctx", {}).get("error") for details in error.errors()]
    over_limit = any(isinstance(cause, LimitExceededError) for cause in causes)
    return (LimitExceededError if over_limit else InvalidInputError)(describe(error))


def bad_cursor() -> InvalidInputError:
    return InvalidInputError("cursor must be the one that the previous page gave")


def _sentence(details: ErrorDetails) -> str:
    message = details["msg"].removeprefix("Value error, ").replace("Input should", "must")
    if details["type"] == "missing":
        message = "is required"
    elif details["type"] == "extra_forbidden":
        message = "is not known"
    return f"{_path(details['loc'])} {message}".strip()


def _path(location: Iterable[int | str]) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in location)
    return "".join(steps).removeprefix(".")
