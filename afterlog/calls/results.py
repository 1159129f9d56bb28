"""What `search`, `history` and `facts` give."""

from typing import TypeVar

from afterlog.api.base import Listing

T = TypeVar("T")


class Results(list[T]):
    """A list that also knows how it was served. It compares by its items alone."""

    def __init__(self, listing: Listing[T]) -> None:
        super().__init__(listing.items)
        self.receipt = listing.receipt
        self.cursor = listing.cursor
        """Where the next page starts, if there is one."""
        self.generation = listing.generation
        self.head = listing.head
        self.stale = listing.stale
        self.warnings = listing.warnings
        self.withheld = listing.withheld
