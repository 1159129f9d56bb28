"""Carries out a store's operations. An item's key is `store/<namespace>//<key>/`.

Where runs name their users, what a run writes is kept with its user. Namespaces still decide who
reads it, as in any LangGraph store, so a read follows the namespace's pointers. An item that
several have written has a version with each, and the newest counts. Erasing a user then takes only
that user's own write, and the item is as the others left it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from langgraph.config import get_config
from langgraph.store.base import (
    GetOp,
    Item,
    ListNamespacesOp,
    MatchCondition,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    get_text_at_path,
    validate_op_namespace,
)

from afterlog import AsyncMemory, Document, Draft
from afterlog.api.documents import MAX_SEARCH_CHARACTERS
from afterlog.api.ids import derived_id
from afterlog.errors import ConflictError, ForbiddenError
from afterlog.integrations.faces import KeyBinding, is_opted_out
from afterlog.integrations.keys import key_of, labels_of
from afterlog.integrations.langgraph.owners import Pointers, is_fresh, user_of

Namespace = tuple[str, ...]

_COMMON = "agent:langgraph-store"
"""Holds the items that are no user's."""
_DIGITS_A_LABEL = 6
"""Of its hash, in a pointer's key: enough to find few owners, and too few to tell whose it was."""


@dataclass(frozen=True, slots=True)
class Items:
    memory: AsyncMemory
    user: str | Callable[[Namespace], str | None] | None
    fields: Sequence[str] | None
    mask: bool
    binding: KeyBinding

    async def batch(self, ops: list[Op]) -> list[Result]:
        """As in LangGraph's own stores, a batch's reads see none of its writes."""
        for op in ops:
            validate_op_namespace(op)
        results = [None if isinstance(op, PutOp) else await self._read(op) for op in ops]
        writes: dict[str, dict[str, PutOp]] = defaultdict(dict)
        left: dict[str, list[str]] = defaultdict(list)
        for key, op in {_key(op): op for op in ops if isinstance(op, PutOp)}.items():
            subject, others = await self._homes(op)
            for each in [subject, *others] if op.value is None else [subject]:
                writes[each][key] = op
            for other in others if op.value is not None else ():
                left[other].append(key)
        stored = {k for s, last in writes.items() if await self._write(s, last) for k in last}
        documents = self.memory.documents
        for subject, keys in left.items():
            old = await documents.get(stored.intersection(keys), subject=subject, record=False)
            with suppress(ConflictError):  # A legal hold keeps it, and reads take the newer one.
                # A customer's delete would also take what a linked visitor has just written.
                await documents.delete(
                    [d.key for d in old if d.subject == subject], subject=subject
                )
        return results

    async def assign(self, prefix: Namespace, user: str) -> None:
        documents, subject = self.memory.documents, f"user:{user}"
        held = await documents.list(_prefix(prefix), subject=_COMMON, order="created", record=False)
        ops = {d.key: PutOp(_namespace(d), labels_of(d.key)[-1], d.value) for d in held}
        newer = {d.key for d in await documents.get(ops, subject=subject, record=False)}
        if await self._write(subject, {key: op for key, op in ops.items() if key not in newer}):
            await documents.delete(ops, subject=_COMMON)

    async def _homes(self, op: PutOp) -> tuple[str, list[str]]:
        """Where the item goes, and where else it has to be removed from."""
        if not await self._follows_runs():
            return (await self._subjects_under(op.namespace, whole=True))[0], []
        subjects = await self._subjects_under(op.namespace, whole=True)
        holders = await self._holders_of(op, subjects)
        writers = [f"user:{user}"] if (user := user_of(_config())) else []
        labels = (*op.namespace, op.key)
        named = [s for s in (*writers, *subjects) if s.removeprefix("user:") in labels]
        if named or op.value is None:
            subject = [*named, _COMMON][0]
            return subject, [each for each in holders if each != subject]
        # The application's own write is a user's only where nobody else has written.
        is_private = len(subjects) == 2 and holders == subjects[1:]
        subject = [*writers, *(holders if is_private else ()), _COMMON][0]
        is_theirs = await self._is_the_threads_own(op, subject, _COMMON in holders)
        return subject, [_COMMON] if is_theirs else []

    async def _is_the_threads_own(self, op: PutOp, subject: str, is_common: bool) -> bool:
        """Whether this user made the common version too, as a visitor who had yet to sign in.

        A mark says which thread made it, for as long as no other has written it.
        """
        documents, key = self.memory.documents, derived_id("store-thread/", _key(op))
        thread = _config().get("configurable", {}).get("thread_id")
        own = None if thread is None else derived_id("", str(thread))
        if not is_common:
            if own and subject == _COMMON:
                await documents.put([Draft(key=key, value=own, mask=False)], subject=_COMMON)
            return False
        marks = [each.value for each in await documents.get(key, subject=_COMMON, record=False)]
        is_theirs = subject != _COMMON and marks == [own]
        if is_theirs or (subject == _COMMON and marks not in ([], [own])):
            with suppress(ConflictError):  # A legal hold.
                await documents.delete(key, subject=_COMMON)
        return is_theirs

    async def _write(self, subject: str, ops: Mapping[str, PutOp]) -> bool:
        """False if the user has asked not to be remembered."""
        puts = [op for op in ops.values() if op.value is not None]
        if gone := [key for key, op in ops.items() if op.value is None]:
            await self.memory.documents.delete(gone, subject=subject)
        try:
            if subject != _COMMON and await self._follows_runs():
                for namespace in {op.namespace for op in puts}:
                    await self._claim(subject, namespace)
            drafts = [self._draft(op, op.value or {}) for op in puts]
            await self.memory.documents.put(drafts, subject=subject)
        except ForbiddenError:
            if not await is_opted_out(self.memory, subject):
                raise
            return False
        return True

    async def _claim(self, subject: str, namespace: Namespace) -> None:
        documents, key = self.memory.documents, key_of("store-owner", *namespace)
        marks = await documents.get(key, subject=subject, record=False)
        mark = next((each for each in marks if each.subject == subject), None)
        if not (is_fresh(mark) or await is_opted_out(self.memory, subject)):
            pointer = await self._pointers(namespace).point_to(subject, mark)
            await documents.put(
                [Draft(key=key, value={"pointer": pointer}, mask=False)], subject=subject
            )

    async def _read(self, op: GetOp | SearchOp | ListNamespacesOp) -> Result:
        if not isinstance(op, GetOp):
            return await (self._search(op) if isinstance(op, SearchOp) else self._namespaces(op))
        subjects = await self._subjects_under(op.namespace, whole=True)
        if await self._follows_runs():
            subjects = (await self._holders_of(op, subjects))[:1]
        found = _newest([d for subject in subjects for d in await self._get(op, subject)])
        return Item(**_fields(found[0])) if found else None

    async def _holders_of(self, op: GetOp | PutOp, subjects: Sequence[str]) -> list[str]:
        """The one with the newest version comes first."""
        held = [each for s in subjects for each in await self._get(op, s, record=False)]
        held.sort(key=lambda each: each.updated_at, reverse=True)
        return list(dict.fromkeys(each.subject for each in held))

    async def _get(
        self, op: GetOp | PutOp, subject: str, record: bool = True
    ) -> Sequence[Document]:
        return await self.memory.documents.get(_key(op), subject=subject, record=record)

    async def _search(self, op: SearchOp) -> list[SearchItem]:
        subjects = await self._holders_under(op.namespace_prefix)
        skipped = op.offset if len(subjects) == 1 else 0
        overtaken = await self._overtaken(op.namespace_prefix, subjects)
        found = _newest(
            [
                document
                for subject in subjects
                for document in await self.memory.documents.list(
                    _prefix(op.namespace_prefix),
                    subject=subject,
                    where=op.filter,
                    query=op.query or None,
                    order="created",
                    offset=skipped,
                    limit=op.offset - skipped + op.limit + len(overtaken),
                )
                if (document.subject, document.key) not in overtaken
            ]
        )
        found.sort(key=lambda document: (document.score is None, -(document.score or 0)))
        page = found[op.offset - skipped :][: op.limit]
        return [SearchItem(**_fields(document), score=document.score) for document in page]

    async def _overtaken(self, prefix: Namespace, subjects: list[str]) -> set[tuple[str, str]]:
        """The subjects and keys of older versions, which a filter or a query could still match."""
        keys: dict[str, Any] = {"values": False, "record": False}
        held = [
            each
            for subject in (subjects if len(subjects) > 1 else ())
            for each in await self.memory.documents.list(_prefix(prefix), subject=subject, **keys)
        ]
        return {(d.subject, d.key) for d in held} - {(d.subject, d.key) for d in _newest(held)}

    async def _namespaces(self, op: ListNamespacesOp) -> list[Namespace]:
        conditions = op.match_conditions or ()
        path = next((each.path for each in conditions if each.match_type == "prefix"), ())
        start = tuple(takewhile(lambda label: label != "*", path))
        held = {
            _namespace(document)
            for subject in await self._holders_under(start)
            for document in await self.memory.documents.list(
                _prefix(start), subject=subject, values=False
            )
        }
        found = {each[: op.max_depth] for each in held if all(_fits(each, c) for c in conditions)}
        return sorted(found)[op.offset :][: op.limit]

    async def _holders_under(self, prefix: Namespace) -> list[str]:
        """A receipt keeps what was asked for, so none is left with a subject that has no part."""
        subjects, documents = await self._subjects_under(prefix), self.memory.documents
        if not await self._follows_runs():
            return subjects
        probe: dict[str, Any] = {"limit": 1, "values": False, "record": False}
        return [s for s in subjects if await documents.list(_prefix(prefix), subject=s, **probe)]

    async def _subjects_under(self, prefix: Namespace, whole: bool = False) -> list[str]:
        """Those that may hold such items. `whole` says that it is an item's own namespace."""
        if await self._follows_runs():
            return [_COMMON, *await self._pointers(prefix).owners()]
        if self.user is None:
            return [str(await self.binding.subject(self.memory))]
        subject = self._subject(prefix)
        if subject == _COMMON and callable(self.user) and not whole:
            return await self.memory.documents.holders(_prefix(prefix))  # It may name a user later.
        return [subject]

    async def _follows_runs(self) -> bool:
        return self.user is None and not await self.binding.subject(self.memory)

    def _pointers(self, namespace: Namespace) -> Pointers:
        hashes = (derived_id("", label)[:_DIGITS_A_LABEL] for label in namespace)
        return Pointers(self.memory, _COMMON, key_of("store-owner", *hashes))

    def _subject(self, namespace: Namespace) -> str:
        try:
            user = self.user(namespace) if callable(self.user) else self.user
        except IndexError:  # So `lambda namespace: namespace[1]` will do.
            user = None
        return f"user:{user}" if user else _COMMON

    def _draft(self, op: PutOp, given: Mapping[str, Any]) -> Draft:
        value, paths = dict(given), self.fields if op.index is None else op.index or []
        if paths is None:
            texts = list(_texts(value))
        else:
            texts = [text for path in paths for text in get_text_at_path(value, path)]
        search_text = "\n".join(texts)[:MAX_SEARCH_CHARACTERS] or None
        return Draft(key=_key(op), value=value, search_text=search_text, mask=self.mask)


def _config() -> Mapping[str, Any]:
    try:
        return get_config()
    except RuntimeError:  # The application is calling, outside any run.
        return {}


def _newest(documents: Sequence[Document]) -> list[Document]:
    """Of each key."""
    newest = {each.key: each for each in sorted(documents, key=lambda each: each.updated_at)}
    return [each for each in documents if newest[each.key] is each]


def _prefix(namespace: Namespace) -> str:
    return key_of("store", *namespace)


def _key(op: GetOp | PutOp) -> str:
    """No label is empty, so the empty one keeps keys apart from longer namespaces."""
    return _prefix(op.namespace) + key_of("", op.key)


def _namespace(document: Document) -> Namespace:
    return tuple(labels_of(document.key)[1:-2])


def _fields(document: Document) -> dict[str, Any]:
    return {
        "namespace": _namespace(document),
        "key": labels_of(document.key)[-1],
        "value": document.value,
        "created_at": document.created_at,
        "updated_at": document.updated_at,
    }


def _fits(namespace: Namespace, condition: MatchCondition) -> bool:
    step = 1 if condition.match_type == "prefix" else -1
    pairs = zip(condition.path[::step], namespace[::step], strict=False)
    return len(condition.path) <= len(namespace) and all(w in ("*", label) for w, label in pairs)


def _texts(value: object, name: object = "") -> Iterator[str]:
    """Each plain value, after the name of its field."""
    if isinstance(value, dict):
        for field, child in value.items():
            yield from _texts(child, field)
    elif isinstance(value, list | tuple):
        for child in value:
            yield from _texts(child, name)
    elif value is not None:
        yield f"{name}: {value}"
