"""A place in the feed of changes."""

import re
from typing import NamedTuple

from afterlog.streams.errors import CorruptDataError, InvalidInputError
from afterlog.streams.secret import StoreSecret

_FORM = re.compile(r"([0-9a-f]{24})((?:\.[0-9]{1,18})+)")
_CONCEALED = re.compile(r"([0-9a-f]{24})-((?:[0-9a-f]{2})+)")


class Cursor(NamedTuple):
    epoch: str
    """Names the log and the generation. Under another, the offsets mean nothing."""
    offsets: list[int]
    """For each partition, the first that has not been served."""

    def __str__(self) -> str:
        return ".".join([self.epoch, *map(str, self.offsets)])

    def concealed(self, secret: StoreSecret) -> str:
        return f"{self.epoch}-{secret.conceal(self.offsets)}"

    @classmethod
    def parse(cls, text: str, secret: StoreSecret | None = None) -> "Cursor":
        if secret and (found := _CONCEALED.fullmatch(text)):
            try:
                return cls(found[1], secret.reveal(found[2]))
            except CorruptDataError:  # Another store's, so the feed starts over.
                return cls(found[1], [])
        if not (found := _FORM.fullmatch(text)):
            raise InvalidInputError('cursor must be one that the feed gave, or "now"')
        return cls(found[1], [int(offset) for offset in found[2][1:].split(".")])
