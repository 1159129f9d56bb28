"""Reads and writes threads of checkpoints. `AfterlogSaver` is its two faces."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import CheckpointTuple, get_checkpoint_id

from afterlog import AsyncMemory, Document, Draft
from afterlog.api.ids import derived_id
from afterlog.errors import ConflictError, ForbiddenError, InvalidInputError
from afterlog.integrations.faces import KeyBinding, is_opted_out
from afterlog.integrations.keys import key_of
from afterlog.integrations.langgraph.layout import (
    CHECKPOINTS,
    MASKED,
    OWNER,
    ROOT,
    VALUES,
    Layout,
    Saved,
    namespace_of,
)
from afterlog.integrations.langgraph.masking import may_answer, may_repeat, question_in
from afterlog.integrations.langgraph.owners import Pointers, is_fresh, user_of

_CHECKPOINTS_TO_LOOK_BACK = 3
"""A delta channel's last message is a write, made before the run's end and the next one's input."""


class Place(NamedTuple):
    """Where a thread is kept."""

    subject: str
    session: str

    @classmethod
    def nobodys(cls, thread: str) -> "Place":
        """A thread without a user is a subject of its own."""
        return cls(derived_id("agent:langgraph-", thread), thread)


@dataclass(frozen=True, slots=True)
class Threads:
    memory: AsyncMemory
    layout: Layout
    user: str | Callable[[str], str | None] | None
    """If None, each run names its own."""
    binding: KeyBinding

    async def put(self, config: RunnableConfig, drafts: Iterable[Draft]) -> None:
        thread, user = _thread(config), user_of(config)
        given = await self._given(thread)
        place = given or (Place(f"user:{user}", thread) if user else await self.only_place(thread))
        try:
            if not given and place != Place.nobodys(thread):
                await self.claim(place)
            await self.memory.documents.put(list(drafts), **place._asdict())
        except ForbiddenError:
            # The graph goes on serving a user who has asked not to be remembered.
            if not await is_opted_out(self.memory, place.subject):
                raise

    async def question(self, config: RunnableConfig, values: Iterable[tuple[str, Any]]) -> str:
        """What the thread last asked, if that could change how these values are masked."""
        if not (self.layout.mask and any(may_answer(name, value) for name, value in values)):
            return ""
        place = await self._place_of(config)
        prefix = CHECKPOINTS + key_of(namespace_of(config))
        latest = await self._saved(place, prefix, limit=_CHECKPOINTS_TO_LOOK_BACK)
        return question_in(await self._whole(latest, record=False))

    async def had_secret(self, config: RunnableConfig, values: Iterable[Any]) -> bool:
        """It is looked up only if that could change how these values are masked."""
        if not (self.layout.mask and any(map(may_repeat, values))):
            return False
        place = await self._place_of(config)
        return bool(await self.memory.documents.get(MASKED, record=False, **place._asdict()))

    async def get(self, config: RunnableConfig) -> CheckpointTuple | None:
        prefix = CHECKPOINTS + key_of(
            namespace_of(config), *filter(None, [get_checkpoint_id(config)])
        )
        place = await self._place_of(config)
        latest = await self._saved(place, prefix, limit=1)
        if latest and latest[0].is_pruned:
            latest = _unpruned(await self._saved(place, prefix))[:1]
        found = await self._whole(latest)
        return found[0] if found else None

    async def matching(
        self,
        config: RunnableConfig | None,
        wanted: Mapping[str, Any] | None,
        before: RunnableConfig | None,
        limit: int | None,
    ) -> list[CheckpointTuple]:
        """The newest first."""
        given = (config or {}).get("configurable", {})
        namespace, only = given.get("checkpoint_ns"), given.get("checkpoint_id")
        prefix = CHECKPOINTS + ("" if namespace is None else key_of(namespace))
        end = get_checkpoint_id(before) if before else None
        if config is None or given.get("thread_id") is None:
            every = await self._everywhere(prefix)
        else:
            every = await self._saved(await self._place_of(config), prefix)
        found = [
            saved
            for saved in _unpruned(every)
            if only in (None, saved.checkpoint["id"])
            and (end is None or saved.checkpoint["id"] < end)
            and all(saved.metadata.get(name) == value for name, value in (wanted or {}).items())
        ]
        found.sort(key=lambda saved: saved.checkpoint["id"], reverse=True)
        return await self._whole(found[:limit])

    async def erase(self, thread: str) -> None:
        for place in await self._places(thread):
            await self.memory.erase_session(thread, subject=place.subject)

    async def copy(self, source: str, target: str) -> None:
        origin, given = await self.only_place(source), await self._given(target)
        is_nobodys = origin == Place.nobodys(source)
        place = given or (await self.only_place(target) if is_nobodys else Place(origin[0], target))
        if not given and place != Place.nobodys(target):
            await self.claim(place)
        await self._copy(origin, place)

    async def prune(self, threads: Sequence[str], strategy: str) -> None:
        """It is housekeeping, so the checkpoints are only marked, and their receipts replay."""
        if strategy not in ("keep_latest", "delete"):
            raise InvalidInputError(f"strategy must be keep_latest or delete, not {strategy!r}")
        for place in [each for thread in threads for each in await self._places(str(thread))]:
            held = await self._documents(place, CHECKPOINTS)
            every = _unpruned(self.layout.saved(place.subject, each) for each in held)
            needed = [] if strategy == "delete" else await self._needed(place, every)
            keys = {saved.key for saved in every} - {saved.key for saved in needed}
            marked = [
                Draft(key=each.key, value=each.value | {"pruned": True}, mask=False)
                for each in held
                if each.key in keys
            ]
            await self.memory.documents.put(marked, **place._asdict())

    async def delete_runs(self, runs: Collection[str]) -> None:
        for place, every in _by_place(await self._everywhere(CHECKPOINTS) if runs else []).items():
            kept = [saved for saved in every if saved.metadata.get("run_id") not in runs]
            if len(kept) < len(every):
                await self._delete(place, every, kept)

    async def only_place(self, thread: str) -> Place:
        """For a call that names no user."""
        if given := await self._given(thread):
            return given
        owned = await self._owned(thread)
        if len(owned) > 1:  # A customer's thread takes in what they did as a visitor.
            links = [await self.memory.links(user=_name(each), record=False) for each in owned]
            visitors = {link.visitor for some in links for link in some}
            owned = [each for each in owned if _name(each) not in visitors]
        if len(owned) > 1:
            raise InvalidInputError(
                f"Several users have a thread {thread!r}. Put user_id in the configurable."
            )
        return owned[0] if owned else Place.nobodys(thread)

    async def claim(self, place: Place, is_theirs: bool = False) -> None:
        """Makes a user's thread findable by its id, and moves in what it held while nobody's.

        Reads turn to the user's place once it is marked, so the mark follows the copy.
        """
        mark, nobodys = await self._mark(place), Place.nobodys(place.session)
        mark = mark if mark and mark.subject == place.subject else None  # Not a linked visitor's.
        if mark and is_fresh(mark) and not mark.value["moving"]:
            return
        if await is_opted_out(self.memory, place.subject):
            return
        pointer = await self._pointers(place.session).point_to(place.subject, mark)

        async def put_mark(moving: bool) -> None:
            draft = Draft(key=OWNER, value={"pointer": pointer, "moving": moving}, mask=False)
            await self.memory.documents.put([draft], **place._asdict())

        moving = mark.value["moving"] if mark else is_theirs or await self._may_take(place)
        if moving and not mark:
            await self._copy(nobodys, place)
        await put_mark(moving)
        if moving:
            with suppress(ConflictError):  # A legal hold. The next write tries again.
                await self.memory.erase_session(nobodys.session, subject=nobodys.subject)
                await put_mark(False)

    async def _given(self, thread: str) -> Place | None:
        """Its place, if that is not for the run to say."""
        if self.user is None:
            bound = await self.binding.subject(self.memory)
            return Place(bound, thread) if bound else None
        return self._named(thread)

    def _named(self, thread: str) -> Place:
        user = self.user(thread) if callable(self.user) else self.user
        return Place(f"user:{user}", thread) if user else Place.nobodys(thread)

    async def _place_of(self, config: RunnableConfig) -> Place:
        """To read from."""
        thread, user = _thread(config), user_of(config)
        if not user or await self._given(thread):
            return await self.only_place(thread)
        place = Place(f"user:{user}", thread)
        is_yet_to_move = not await self._mark(place) and await self._may_take(place)
        return Place.nobodys(thread) if is_yet_to_move else place

    async def _may_take(self, place: Place) -> bool:
        """Whether the thread has checkpoints that are kept with nobody, and name no other user."""
        held = await self._saved(Place.nobodys(place.session), CHECKPOINTS)
        users = {f"user:{user}" for s in held if (user := user_of({"metadata": s.metadata}))}
        return bool(held) and (not users or place.subject in users)

    async def _places(self, thread: str) -> list[Place]:
        given = await self._given(thread)
        return [given] if given else [*await self._owned(thread), Place.nobodys(thread)]

    async def _owned(self, thread: str) -> list[Place]:
        places = [Place(owner, thread) for owner in await self._pointers(thread).owners()]
        return [place for place in places if await self._mark(place)]

    def _pointers(self, thread: str) -> Pointers:
        return Pointers(self.memory, Place.nobodys(thread).subject, OWNER)

    async def _mark(self, place: Place) -> Document | None:
        held = await self.memory.documents.get(OWNER, record=False, **place._asdict())
        return held[0] if held else None

    async def _copy(self, source: Place, target: Place) -> None:
        held = await self.memory.documents.list(ROOT, order="created", **source._asdict())
        replace = source.session != target.session  # What a move finds there is newer.
        copies = [Draft(key=d.key, value=d.value, mask=False, replace=replace) for d in held]
        await self.memory.documents.put(copies, **target._asdict())

    async def _needed(self, place: Place, newest_first: list[Saved]) -> list[Saved]:
        """Each namespace's latest, and the ancestors that its delta channels are rebuilt from."""
        held = await self._keys(place, [VALUES])
        by_id = {(saved.namespace, saved.checkpoint["id"]): saved for saved in newest_first}
        needed = []
        for latest in {saved.namespace: saved for saved in reversed(newest_first)}.values():
            deltas = set(latest.metadata.get("counters_since_delta_snapshot") or ())
            saved: Saved | None = latest
            while saved:
                needed.append(saved)
                deltas -= {name for name, key in saved.value_keys.items() if key in held}
                saved = by_id.get((saved.namespace, saved.parent or "")) if deltas else None
        return needed

    async def _delete(self, place: Place, every: list[Saved], kept: list[Saved]) -> None:
        """Takes the other checkpoints, their writes, and the values that only they had."""
        prefixes = {p for saved in every for p in saved.prefixes}
        prefixes -= {p for saved in kept for p in saved.prefixes}
        await self.memory.documents.delete(await self._keys(place, prefixes), **place._asdict())

    async def _keys(self, place: Place, prefixes: Iterable[str]) -> set[str]:
        documents = self.memory.documents
        held = await documents.list(prefixes, values=False, record=False, **place._asdict())
        return {document.key for document in held}

    async def _documents(
        self, place: Place, prefix: str, limit: int | None = None
    ) -> Sequence[Document]:
        """It leaves no receipt. What is handed to a graph is read again, by `_whole`."""
        return await self.memory.documents.list(
            prefix, reverse=True, limit=limit, record=False, **place._asdict()
        )

    async def _saved(self, place: Place, prefix: str, limit: int | None = None) -> list[Saved]:
        held = await self._documents(place, prefix, limit)
        return [self.layout.saved(place.subject, each) for each in held]

    async def _everywhere(self, prefix: str) -> list[Saved]:
        documents, found = self.memory.documents, []
        for subject in await documents.holders(prefix):
            listed = await documents.list([prefix, OWNER], subject=subject, record=False)
            held = [each for each in listed if each.subject == subject]
            claimed = {each.session for each in held if each.key == OWNER and self.user is None}
            every = [
                self.layout.saved(subject, each) for each in held if each.key.startswith(prefix)
            ]
            # Another saver may keep its threads in the same tenant.
            found += [
                s for s in every if s.thread in claimed or self._named(s.thread)[0] == subject
            ]
        return found

    async def _whole(self, found: list[Saved], record: bool = True) -> list[CheckpointTuple]:
        parts = {}
        for place, some in _by_place(found).items():
            prefixes = dict.fromkeys(prefix for saved in some for prefix in saved.prefixes)
            held = await self.memory.documents.list(prefixes, record=record, **place._asdict())
            parts[place] = {document.key: document.value for document in held}
        return [
            self.layout.whole(saved, own, self._user_in(saved))
            for saved in found
            if saved.key in (own := parts[Place(saved.subject, saved.thread)])
        ]

    def _user_in(self, saved: Saved) -> str | None:
        """A checkpoint's config is run again to resume or fork, and must lead back to it."""
        kind, _, name = saved.subject.partition(":")
        return name if self.user is None and kind == "user" else None


def _thread(config: RunnableConfig) -> str:
    return str(config["configurable"]["thread_id"])


def _name(place: Place) -> str:
    return place.subject.removeprefix("user:")


def _unpruned(every: Iterable[Saved]) -> list[Saved]:
    return [saved for saved in every if not saved.is_pruned]


def _by_place(found: Iterable[Saved]) -> dict[Place, list[Saved]]:
    places: dict[Place, list[Saved]] = {}
    for saved in found:
        places.setdefault(Place(saved.subject, saved.thread), []).append(saved)
    return places
