"""What the promises let a read see, given only when each call began and when it was acknowledged.

Every message quotes an order number of its own, by which it is known wherever it turns up. Calls
that overlap may take effect in either order, so of some messages the model has no opinion.
"""

import math
import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import count

_NUMBER = re.compile(r"(?i)ORD-(\d{6})")


class BrokenPromiseError(AssertionError):
    pass


def require(condition, complaint):
    if not condition:
        raise BrokenPromiseError(complaint)


def numbers_in(text):
    return set(map(int, _NUMBER.findall(text)))


@dataclass(eq=False)
class Span:
    """From a call's first try until one was acknowledged."""

    began: float
    ended: float = math.inf

    def precedes(self, other):
        return self.ended < other.began


@dataclass(eq=False)
class Message:
    span: Span
    number: int
    id: str
    session: str


@dataclass(eq=False)
class Erasure:
    span: Span
    id: str | None = None
    session: str | None = None

    @property
    def is_whole(self):
        return not (self.id or self.session)

    def covers(self, message):
        return self.is_whole or self.id == message.id or self.session == message.session


class Subject:
    def __init__(self, tenant, user):
        self.tenant, self.user = tenant, user
        self.messages = {}
        """By order number."""
        self.erasures = []
        self._by_id = defaultdict(list)

    def __str__(self):
        return f"{self.tenant}/{self.user}"

    def add(self, message):
        self.messages[message.number] = message
        self._by_id[message.id].append(message)

    def check_shown(self, text, read):
        for number in numbers_in(text):
            message = self.messages.get(number)
            require(message, f"a read of {self} showed another's ORD-{number}")
            require(not self.is_erased(message, read), f"erased ORD-{number} was shown")
            require(
                not self._is_repeat(message), f"ORD-{number} was a repeat, and changed something"
            )

    def check_whole(self, shown, read, among=None):
        for number in self.messages.keys() - shown if among is None else among - shown:
            message = self.messages[number]
            is_due = among is not None or (message.span.precedes(read) and self._is_first(message))
            is_lost = is_due and not self._may_be_erased(message, read)
            require(not is_lost, f"acknowledged ORD-{number} of {self} is missing")

    def is_erased(self, message, read, unless_repeated=False):
        return any(
            erasure.covers(message)
            and not (unless_repeated and erasure.id and not self._is_first(message))
            and message.span.precedes(erasure.span)
            and erasure.span.precedes(read)
            for erasure in self.erasures
        )

    def erasures_between(self, earlier, later):
        """Those that may have taken effect after the one began and before the other ended."""
        return [
            e for e in self.erasures if not (e.span.precedes(earlier) or later.precedes(e.span))
        ]

    def _may_be_erased(self, message, read):
        erasures = self.erasures_between(message.span, read)
        return any(erasure.covers(message) for erasure in erasures)

    def _is_first(self, message):
        """Only erasing the whole subject frees an id."""
        freed = [e.span for e in self.erasures if e.is_whole and e.span.precedes(message.span)]
        return all(
            message.span.precedes(other.span) or any(map(other.span.precedes, freed))
            for other in self._by_id[message.id]
            if other is not message
        )

    def _is_repeat(self, message):
        return any(
            other.span.precedes(message.span)
            and not any(e.is_whole for e in self.erasures_between(other.span, message.span))
            for other in self._by_id[message.id]
        )


class Model:
    def __init__(self, names):
        self.subjects = [Subject(tenant, user) for tenant, user in names]
        self.numbers = count(700_001)
        self._ticks = count()

    def begin(self):
        return Span(next(self._ticks))

    def end(self, span):
        span.ended = next(self._ticks)
        return span

    def check_stored(self, text, where, unless_repeated=False):
        """Once every purge is done. Other words under a forgotten id may stay in the log."""
        numbers, now = numbers_in(text), self.begin()
        for subject in self.subjects:
            for number in numbers & subject.messages.keys():
                is_erased = subject.is_erased(subject.messages[number], now, unless_repeated)
                require(not is_erased, f"erased ORD-{number} is still in {where}")
