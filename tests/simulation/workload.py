"""Clients that write, read, erase and switch generations, and hold each answer against the model.

The simulation and the soak both use it. `call(call, tenant)` is all that it knows of the store.
"""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import NamedTuple

from afterlog.api import generations
from afterlog.api.erasure import Erase, EraseSession, Forget
from afterlog.api.facts import Facts
from afterlog.api.messages import Add, History
from afterlog.api.operations import Rebuild, Sync
from afterlog.api.recall import BuildContext, Replay, Search
from afterlog.errors import BudgetTooSmallError, ConflictError, NotFoundError, UnavailableError
from afterlog.projections.text.tokens import token_counter
from tests.simulation.model import Erasure, Message, Span, numbers_in, require

_START = datetime(2025, 6, 1, tzinfo=UTC)
_RETRY_SECONDS = 0.15
_UNKNOWN = "made by the store "
_SAYINGS = [
    ("user", "My order ORD-{} has not arrived"),
    ("user", "我的订单号是ORD-{}"),
    ("user", "ORD-{}"),
    ("assistant", "It is not ORD-{}. What is your order number?"),
]


class Served(NamedTuple):
    span: Span
    receipt: str
    text: str


class Workload:
    def __init__(self, model, call, random, note, partitions):
        self._model, self._call, self._random, self._note = model, call, random, note
        self._partitions = list(range(partitions))
        self._served = {subject: [] for subject in model.subjects}
        self._seen = {subject: [] for subject in model.subjects}
        """By subject, pairs of a `recorded_at` and the messages that were known by then."""
        self.clocks_are_right = True
        self.weights = {
            self.add: 4,
            self.add_and_read: 4,
            self.add_and_erase: 2,
            self.add_during_an_erasure: 1.5,
            self.add_around_an_erasure: 1.5,
            self.add_again: 3,
            self.history: 3,
            self.past: 2,
            self.facts: 1,
            self.search: 0.5,
            self.context: 1.5,
            self.replay: 1.5,
            self.forget: 1.5,
            self.erase_session: 0.5,
            self.erase_and_start_afresh: 1.5,
        }

    async def act(self):
        (action,) = self._random.choices(list(self.weights), list(self.weights.values()))
        with suppress(UnavailableError):
            await action(self._random.choice(self._model.subjects))

    async def operate(self):
        action = self._random.choice(
            [self.rebuild, self.reprocess, self.reprocess, self.roll_back, self.drop]
        )
        # An earlier try may have been cut short, or may be taking effect only now.
        with suppress(UnavailableError, ConflictError, NotFoundError):
            await action()

    async def settle(self):
        """Waits for all projections and purges, and reads everything."""
        await self.sync()
        for subject in self._model.subjects:
            while await self.insist(partial(self.history, subject)):
                pass
            await self.insist(partial(self.past, subject))
            for served in self._served[subject]:
                await self.insist(partial(self.replay, subject, served))

    async def sync(self):
        await self.insist(lambda: self._operate(Sync()))

    async def insist(self, attempt):
        while True:
            with suppress(UnavailableError):
                return await attempt()
            await asyncio.sleep(_RETRY_SECONDS)

    async def add(self, subject, ids=()):
        random, span, messages = self._random, self._model.begin(), []
        for message_id in ids or [None] * random.choice([1, 1, 2, 3]):
            number, (role, saying) = next(self._model.numbers), random.choice(_SAYINGS)
            message = Message(span, number, message_id or f"m{number % 700_000}", self._session())
            lateness = random.choice([0, 0, 0, 5, 5000])
            at = _START + timedelta(minutes=number % 700_000 - lateness)
            content = {"role": role, "content": saying.format(number), "at": at.isoformat()}
            messages.append({"id": message.id, "session": message.session, **content})
            subject.add(message)
        call = Add(user=subject.user, messages=messages, wait=random.random() < 0.5)
        await self.insist(lambda: self._ask(call, subject, messages))
        self._model.end(span)
        return messages[0]

    async def add_and_read(self, subject):
        await self.add(subject)
        await self.history(subject)

    async def add_and_erase(self, subject):
        """While its rows are still on their way to the tables."""
        added = await self.add(subject)
        with suppress(NotFoundError):
            if self._random.random() < 0.5:
                await self._erase(Forget, subject, id=added["id"])
            else:
                await self._erase(EraseSession, subject, session=added["session"])
        await self.history(subject)

    async def add_during_an_erasure(self, subject):
        """The second write starts only once the erasure is over, and so must stay."""
        erase = self._random.choice([self.erase, self.erase_session])
        await asyncio.gather(erase(subject), self.add(subject))
        await self.add_and_read(subject)

    async def add_around_an_erasure(self, subject):
        """With no id to check, a writer knows of the erasure only by its lease."""

        async def add_twice():
            for _ in range(2):  # Each goes to any server. Without an id, it cannot be sent again.
                message = Message(self._model.begin(), next(self._model.numbers), "", session)
                message.id = f"{_UNKNOWN}{message.number}"
                subject.add(message)
                said = [{"role": "user", "content": f"ORD-{message.number}", "at": _START}]
                await self._ask(Add(user=subject.user, session=session, messages=said), subject)
                self._model.end(message.span)

        session = self._session()
        await add_twice()
        await self._erase(EraseSession, subject, session=session)
        await add_twice()
        await self.history(subject)

    async def erase_and_start_afresh(self, subject):
        """With the id of a message that had been forgotten."""
        added = await self.add(subject)
        with suppress(NotFoundError):
            await self._erase(Forget, subject, id=added["id"])
        await asyncio.sleep(self._random.random() / 2)
        await self.erase(subject)
        await self.add(subject, [added["id"]])

    async def add_again(self, subject):
        """An old id, with other words."""
        if message := self._any_message(subject):
            await self.add(subject, [message.id])

    async def history(self, subject):
        """Says whether it was stale."""
        history, span = await self._read(History, subject, record=self._random.random() < 0.3)
        messages = history.items
        shown = numbers_in(str([message.content for message in messages]))
        require(len({message.id for message in messages}) == len(messages), "an id came twice")
        require(messages == sorted(messages, key=lambda m: m.at), "a late message is out of place")
        if not history.stale:
            subject.check_whole(shown, span)
        if messages and not history.stale:
            self._seen[subject].append((max(message.recorded_at for message in messages), shown))
        return history.stale

    async def past(self, subject):
        if self._seen[subject]:
            known_at, known = self._random.choice(self._seen[subject])
            history, span = await self._read(History, subject, known_at=known_at, record=False)
            if self.clocks_are_right and not history.stale:
                subject.check_whole(numbers_in(history.model_dump_json()), span, among=known)

    async def facts(self, subject):
        await self._read(Facts, subject, history=True)

    async def search(self, subject):
        await self._read(Search, subject, query="order 订单")

    async def context(self, subject):
        budget, session = self._random.choice([40, 100, 400]), self._session()
        with suppress(BudgetTooSmallError):
            context, span = await self._read(
                BuildContext, subject, query="Where is my order?", session=session, budget=budget
            )
            tokens = token_counter(context.trace.tokenizer)(context.text)
            require(
                tokens <= budget, f"a context of {tokens} tokens is over its budget of {budget}"
            )
            self._served[subject].append(Served(span, context.receipt, context.text))

    async def replay(self, subject, served=None):
        if not self._served[subject]:
            return
        served, span = served or self._random.choice(self._served[subject]), self._model.begin()
        try:
            replayed = await self._ask(Replay(receipt=served.receipt), subject, served.receipt)
        except NotFoundError:
            erasures = subject.erasures_between(served.span, self._model.end(span))
            require(any(erasure.is_whole for erasure in erasures), "a receipt was lost")
            return
        subject.check_shown(replayed.text, self._model.end(span))
        if replayed.text != served.text:
            require(subject.erasures_between(served.span, span), "a receipt replayed differently")
            is_marked = not replayed.exact and "[redacted]" in replayed.text
            require(is_marked, "a receipt changed, and did not say so")
            require(numbers_in(replayed.text) <= numbers_in(served.text), "a receipt gained text")

    async def forget(self, subject):
        if message := self._any_message(subject):
            with suppress(NotFoundError):
                await self._erase(Forget, subject, id=message.id)

    async def erase_session(self, subject):
        await self._erase(EraseSession, subject, session=self._session())

    async def erase(self, subject):
        await self._erase(Erase, subject)

    async def rebuild(self):
        return await self._operate(Rebuild())

    async def reprocess(self):
        """The past is read from the old generation as soon as it is no longer live."""
        built = await self._operate(generations.Reprocess(partitions=self._partitions))
        subject = self._random.choice(self._model.subjects)
        await self.add_and_read(subject)
        try:
            await self._operate(generations.Promote(number=built.generation))
        finally:
            await self.past(subject)

    async def roll_back(self):
        await self._operate(generations.RollBack())

    async def drop(self):
        listed = await self._operate(generations.ListGenerations())
        await self._operate(generations.Drop(number=self._random.choice(listed.items).number))

    async def _erase(self, kind, subject, **what):
        erasure, call = Erasure(self._model.begin(), **what), kind(user=subject.user, **what)
        subject.erasures.append(erasure)

        async def attempt():
            try:
                await self._ask(call, subject, what)
            except UnavailableError:
                if kind is Forget:  # It may yet arrive, even if the next try finds nothing to do.
                    subject.erasures.append(Erasure(Span(erasure.span.began), **what))
                raise

        try:
            await self.insist(attempt)
        except NotFoundError:
            erasure.span.began = float("-inf")  # It promises nothing of what was written before.
            raise
        finally:
            self._model.end(erasure.span)

    async def _read(self, kind, subject, **arguments):
        span = self._model.begin()
        answer = await self._ask(kind(user=subject.user, **arguments), subject, arguments)
        subject.check_shown(answer.model_dump_json(), self._model.end(span))
        return answer, span

    async def _operate(self, call):
        return await self._ask(call, self._model.subjects[0], getattr(call, "number", ""))

    async def _ask(self, call, subject, detail=""):
        self._note(call.name, f"{subject} {detail}")
        try:
            answer = await self._call(call, subject.tenant)
        except Exception as error:
            self._note(f"{call.name} failed", f"{subject} {error}")
            raise
        self._note(f"{call.name} answered", str(subject))
        return answer

    def _any_message(self, subject):
        named = [each for each in subject.messages.values() if not each.id.startswith(_UNKNOWN)]
        return self._random.choice(named) if named else None

    def _session(self):
        return self._random.choice(["s1", "s2"])
