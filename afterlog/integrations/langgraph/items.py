"""Carries out a store's operations. An item's key is `store/<namespace>//<key>/`."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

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
from afterlog.integrations.keys import key_of, labels_of
from afterlog.services.api.documents import MAX_SEARCH_CHARACTERS

Namespace = tuple[str, ...]

_COMMON = "agent:langgraph-store"
"""Holds the items that are no user's."""


@dataclass(frozen=True, slots=True)
class Items:
    memory: AsyncMemory
    user: str | Callable[[Namespace], str | None] | None
    fields: Sequence[str] | None
    mask: bool

    async def batch(self, ops: list[Op]) -> list[Result]:
        """As in LangGraph's own stores, a batch's reads see none of its writes."""
        for op in ops:
            validate_op_namespace(op)
        results = [None if isinstance(op, PutOp) else await self._read(op) for op in ops]
        writes: dict[str, dict[str, PutOp]] = defaultdict(dict)
        for op in ops:
            if isinstance(op, PutOp):
                writes[self._subject(op.namespace)][_key(op)] = op
        for subject, last in writes.items():
            drafts = [self._draft(op, op.value) for op in last.values() if op.value is not None]
            await self.memory.documents.put(drafts, subject=subject)
            if gone := [key for key, op in last.items() if op.value is None]:
                await self.memory.documents.delete(gone, subject=subject)
        return results

    async def _read(self, op: GetOp | SearchOp | ListNamespacesOp) -> Result:
        if isinstance(op, GetOp):
            found = await self.memory.documents.get(_key(op), subject=self._subject(op.namespace))
            return Item(**_fields(found[0])) if found else None
        return await (self._search(op) if isinstance(op, SearchOp) else self._namespaces(op))

    async def _search(self, op: SearchOp) -> list[SearchItem]:
        subjects = await self._subjects_under(op.namespace_prefix)
        skipped = op.offset if len(subjects) == 1 else 0
        found = [
            document
            for subject in subjects
            for document in await self.memory.documents.list(
                _prefix(op.namespace_prefix),
                subject=subject,
                where=op.filter,
                query=op.query or None,
                order="created",
                offset=skipped,
                limit=op.offset - skipped + op.limit,
            )
        ]
        found.sort(key=lambda document: (document.score is None, -(document.score or 0)))
        page = found[op.offset - skipped :][: op.limit]
        return [SearchItem(**_fields(document), score=document.score) for document in page]

    async def _namespaces(self, op: ListNamespacesOp) -> list[Namespace]:
        conditions = op.match_conditions or ()
        path = next((each.path for each in conditions if each.match_type == "prefix"), ())
        start = tuple(takewhile(lambda label: label != "*", path))
        held = {
            _namespace(document)
            for subject in await self._subjects_under(start)
            for document in await self.memory.documents.list(
                _prefix(start), subject=subject, values=False
            )
        }
        found = {each[: op.max_depth] for each in held if all(_fits(each, c) for c in conditions)}
        return sorted(found)[op.offset :][: op.limit]

    async def _subjects_under(self, prefix: Namespace) -> list[str]:
        subject = self._subject(prefix)
        if subject == _COMMON and callable(self.user):  # A longer namespace may name a user.
            return await self.memory.documents.holders(_prefix(prefix))
        return [subject]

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
