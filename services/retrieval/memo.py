"""Work on a subject's text that the next read would only repeat."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar


class Weighed(Protocol):
    @property
    def nbytes(self) -> int: ...


T = TypeVar("T")
W = TypeVar("W", bound=Weighed)

_MOST_BYTES = 4 * 2**20
_BYTES_AN_ENTRY = 200


class Memo:
    """It lives in the view, so that an erasure, which drops the view, drops it too."""

    def __init__(self) -> None:
        self._values: dict[object, Any] = {}
        self._bytes = 0
        self._attached: dict[object, Any] = {}

    @property
    def nbytes(self) -> int:
        return self._bytes + sum(each.nbytes for each in self._attached.values())

    def attached(self, key: object, make: Callable[[], W]) -> W:
        """For what grows with the view, and so costs too much to start over."""
        if key not in self._attached:
            self._attached[key] = make()
        value: W = self._attached[key]
        return value

    def get(self, key: object, make: Callable[[], T], size: int) -> T:
        """`size` is roughly the bytes of the key and the value. When full, it starts over."""
        if key not in self._values:
            made = make()
            if self._bytes > _MOST_BYTES:
                self._values, self._bytes = {}, 0
            self._values[key] = made
            self._bytes += _BYTES_AN_ENTRY + size
        value: T = self._values[key]
        return value
