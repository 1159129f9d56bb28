"""Work on a subject's text that the next read would only repeat."""

from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")

_MOST_BYTES = 4 * 2**20
_BYTES_AN_ENTRY = 200


class Memo:
    """It lives in the view, so that an erasure, which drops the view, drops it too."""

    def __init__(self) -> None:
        self._values: dict[object, Any] = {}
        self.nbytes = 0

    def get(self, key: object, make: Callable[[], T], size: int) -> T:
        """`size` is roughly the bytes of the key and the value. When full, it starts over."""
        if key not in self._values:
            made = make()
            if self.nbytes > _MOST_BYTES:
                self._values, self.nbytes = {}, 0
            self._values[key] = made
            self.nbytes += _BYTES_AN_ENTRY + size
        value: T = self._values[key]
        return value
