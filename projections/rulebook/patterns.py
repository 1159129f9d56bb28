"""Users' regular expressions. They run on RE2, so none can take more than linear time."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Annotated, Any

from pydantic import AfterValidator

_MOST_MATCHES = 100


def spans(pattern: str, text: str, most: int | None = _MOST_MATCHES) -> Iterator[tuple[int, int]]:
    """Of each match: its first group that took part, or else all of it."""
    regex = _compiled(pattern)
    for match in islice(regex.finditer(text), most):
        places = map(match.span, (*range(1, regex.groups + 1), 0))
        start, end = next(place for place in places if place[0] >= 0)
        if start < end:
            yield start, end


@lru_cache(maxsize=4096)
def _compiled(pattern: str) -> Any:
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


def _check(pattern: str) -> str:
    if _compiled(pattern).search(""):
        raise ValueError("matches the empty text, and so would match every message")
    return pattern


Pattern = Annotated[str, AfterValidator(_check)]
