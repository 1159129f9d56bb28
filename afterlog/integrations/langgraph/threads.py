"""Reads and writes threads of checkpoints. `AfterlogSaver` is its two faces."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import CheckpointTuple, get_checkpoint_id

from afterlog import AsyncMemory, Draft
from afterlog.errors import InvalidInputError
from afterlog.integrations.keys import key_of
from afterlog.integrations.langgraph.layout import (
    CHECKPOINTS,
    ROOT,
    VALUES,
    Layout,
    Saved,
    namespace_of,
)


@dataclass(frozen=True, slots=True)
class Threads:
    memory: AsyncMemory
    layout: Layout
    subject_of: Callable[[str], str]
    """Given a thread's id."""

    async def put(self, config: RunnableConfig, drafts: Iterable[Draft]) -> None:
        await self.memory.documents.put(list(drafts), **self._place(_thread(config)))

    async def get(self, config: RunnableConfig) -> CheckpointTuple | None:
        prefix = CHECKPOINTS + key_of(
            namespace_of(config), *filter(None, [get_checkpoint_id(config)])
        )
        found = await self._whole(await self._saved(_thread(config), prefix, limit=1))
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
        thread = given.get("thread_id")
        every = await (
            self._everywhere(prefix) if thread is None else self._saved(str(thread), prefix)
        )
        found = [
            saved
            for saved in every
            if only in (None, saved.checkpoint["id"])
            and (end is None or saved.checkpoint["id"] < end)
            and all(saved.metadata.get(name) == value for name, value in (wanted or {}).items())
        ]
        found.sort(key=lambda saved: saved.checkpoint["id"], reverse=True)
        return await self._whole(found[:limit])

    async def erase(self, thread: str) -> None:
        await self.memory.erase_session(thread, subject=self.subject_of(thread))

    async def copy(self, source: str, target: str) -> None:
        held = await self.memory.documents.list(ROOT, order="created", **self._place(source))
        copies = [Draft(key=each.key, value=each.value, mask=False) for each in held]
        await self.memory.documents.put(copies, **self._place(target))

    async def prune(self, threads: Sequence[str], strategy: str) -> None:
        if strategy not in ("keep_latest", "delete"):
            raise InvalidInputError(f"strategy must be keep_latest or delete, not {strategy!r}")
        for thread in map(str, threads):
            if strategy == "delete":
                await self.erase(thread)
            else:
                every = await self._saved(thread, CHECKPOINTS)
                await self._delete(thread, every, await self._needed(thread, every))

    async def delete_runs(self, runs: Collection[str]) -> None:
        for thread, every in _by_thread(
            await self._everywhere(CHECKPOINTS) if runs else []
        ).items():
            kept = [saved for saved in every if saved.metadata.get("run_id") not in runs]
            if len(kept) < len(every):
                await self._delete(thread, every, kept)

    async def _needed(self, thread: str, newest_first: list[Saved]) -> list[Saved]:
        """Each namespace's latest, and the ancestors that its delta channels are rebuilt from."""
        held = await self._keys(thread, [VALUES])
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

    async def _delete(self, thread: str, every: list[Saved], kept: list[Saved]) -> None:
        """Takes the other checkpoints, their writes, and the values that only they had."""
        prefixes = {p for saved in every for p in saved.prefixes}
        prefixes -= {p for saved in kept for p in saved.prefixes}
        await self.memory.documents.delete(
            await self._keys(thread, prefixes), **self._place(thread)
        )

    async def _keys(self, thread: str, prefixes: Iterable[str]) -> set[str]:
        place = self._place(thread)
        held = await self.memory.documents.list(prefixes, values=False, record=False, **place)
        return {document.key for document in held}

    async def _saved(self, thread: str, prefix: str, limit: int | None = None) -> list[Saved]:
        """It leaves no receipt. What is handed to a graph is read again, by `_whole`."""
        held = await self.memory.documents.list(
            prefix, reverse=True, limit=limit, record=False, **self._place(thread)
        )
        return [self.layout.saved(document) for document in held]

    async def _everywhere(self, prefix: str) -> list[Saved]:
        documents = self.memory.documents
        found = [
            (subject, self.layout.saved(document))
            for subject in await documents.holders(prefix)
            for document in await documents.list(prefix, subject=subject, record=False)
        ]
        # Another saver may keep its threads in the same tenant.
        return [saved for subject, saved in found if self.subject_of(saved.thread) == subject]

    async def _whole(self, found: list[Saved]) -> list[CheckpointTuple]:
        parts = {}
        for thread, some in _by_thread(found).items():
            prefixes = dict.fromkeys(prefix for saved in some for prefix in saved.prefixes)
            held = await self.memory.documents.list(prefixes, **self._place(thread))
            parts[thread] = {document.key: document.value for document in held}
        return [self.layout.whole(s, parts[s.thread]) for s in found if s.key in parts[s.thread]]

    def _place(self, thread: str) -> dict[str, Any]:
        return {"subject": self.subject_of(thread), "session": thread}


def _thread(config: RunnableConfig) -> str:
    return str(config["configurable"]["thread_id"])


def _by_thread(found: Iterable[Saved]) -> dict[str, list[Saved]]:
    threads: dict[str, list[Saved]] = {}
    for saved in found:
        threads.setdefault(saved.thread, []).append(saved)
    return threads
