"""LangGraph's checkpointer."""

import secrets
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
    get_checkpoint_metadata,
)
from langgraph.checkpoint.serde.base import SerializerProtocol
from langgraph.constants import START

from afterlog import AsyncMemory
from afterlog.api.methods import explains_keywords
from afterlog.integrations.faces import AnyMemory, KeyBinding, awaiting, blocking, finish
from afterlog.integrations.langgraph.layout import Layout, config_for, namespace_of
from afterlog.integrations.langgraph.masking import Earlier, RunSecrets
from afterlog.integrations.langgraph.owners import user_of
from afterlog.integrations.langgraph.threads import Place, Threads

Writes = Sequence[tuple[str, Any]]


class AfterlogSaver(BaseCheckpointSaver[str]):
    """Keeps each thread as a session, which `delete_thread` erases.

    A thread is kept with its user, and erased with them. That is the run's `user_id`, unless `user`
    is a name, or a function from a thread's id to one. A thread with no user is its own subject.
    With `mask_secrets`, a thread that is resumed finds card numbers and passwords masked.
    """

    @explains_keywords
    def __init__(
        self,
        memory: AnyMemory,
        *,
        user: str | Callable[[str], str | None] | None = None,
        serde: SerializerProtocol | None = None,
        mask_secrets: bool = True,
    ) -> None:
        super().__init__(serde=serde)
        self._mask, self._binding, self._secrets = mask_secrets, KeyBinding(), RunSecrets()
        self._awaiting, self._blocking, self._user = awaiting(memory), blocking(memory), user

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return finish(self._on(self._blocking).get(config))

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return await self._on(self._awaiting).get(config)

    def list(
        self,
        config: RunnableConfig | None,
        *,
        filter: dict[str, Any] | None = None,
        before: RunnableConfig | None = None,
        limit: int | None = None,
    ) -> Iterator[CheckpointTuple]:
        yield from finish(self._on(self._blocking).matching(config, filter, before, limit))

    async def alist(
        self,
        config: RunnableConfig | None,
        *,
        filter: dict[str, Any] | None = None,
        before: RunnableConfig | None = None,
        limit: int | None = None,
    ) -> AsyncIterator[CheckpointTuple]:
        for found in await self._on(self._awaiting).matching(config, filter, before, limit):
            yield found

    def put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        return finish(self._put(self._blocking, config, checkpoint, metadata, new_versions))

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        return await self._put(self._awaiting, config, checkpoint, metadata, new_versions)

    def put_writes(
        self, config: RunnableConfig, writes: Writes, task_id: str, task_path: str = ""
    ) -> None:
        finish(self._put_writes(self._blocking, config, writes, task_id, task_path))

    async def aput_writes(
        self, config: RunnableConfig, writes: Writes, task_id: str, task_path: str = ""
    ) -> None:
        await self._put_writes(self._awaiting, config, writes, task_id, task_path)

    def delete_thread(self, thread_id: str) -> None:
        finish(self._on(self._blocking).erase(str(thread_id)))

    async def adelete_thread(self, thread_id: str) -> None:
        await self._on(self._awaiting).erase(str(thread_id))

    def delete_for_runs(self, run_ids: Sequence[str]) -> None:
        finish(self._on(self._blocking).delete_runs(set(map(str, run_ids))))

    async def adelete_for_runs(self, run_ids: Sequence[str]) -> None:
        await self._on(self._awaiting).delete_runs(set(map(str, run_ids)))

    def copy_thread(self, source_thread_id: str, target_thread_id: str) -> None:
        finish(self._on(self._blocking).copy(str(source_thread_id), str(target_thread_id)))

    async def acopy_thread(self, source_thread_id: str, target_thread_id: str) -> None:
        await self._on(self._awaiting).copy(str(source_thread_id), str(target_thread_id))

    def prune(self, thread_ids: Sequence[str], *, strategy: str = "keep_latest") -> None:
        finish(self._on(self._blocking).prune(thread_ids, strategy))

    async def aprune(self, thread_ids: Sequence[str], *, strategy: str = "keep_latest") -> None:
        await self._on(self._awaiting).prune(thread_ids, strategy)

    def get_next_version(self, current: str | None, channel: None) -> str:
        """Two forks of a thread count alike, and must not share their values' keys."""
        count = int(str(current or 0).partition(".")[0]) + 1
        return f"{count:032}.{secrets.token_hex(8)}"

    def subject_of(self, thread_id: str) -> str:
        """Where a thread is kept, for audits and legal holds."""
        return finish(self._on(self._blocking).only_place(str(thread_id))).subject

    def assign(self, thread_id: str, user: str) -> None:
        """Moves a thread that has no user to this one, as the user's next run in it would."""
        finish(
            self._on(self._blocking).claim(Place(f"user:{user}", str(thread_id)), is_theirs=True)
        )

    def _on(self, memory: AsyncMemory) -> Threads:
        """Made for each call, since LangGraph copies a saver to change its serializer."""
        layout = Layout(self.serde, self._mask, self._secrets)
        return Threads(memory, layout, self._user, self._binding)

    async def _put(
        self,
        memory: AsyncMemory,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        threads, metadata = self._on(memory), get_checkpoint_metadata(config, metadata)
        question = await threads.question(
            config, [(START, checkpoint["channel_values"].get(START))]
        )
        drafts = threads.layout.of_checkpoint(config, checkpoint, metadata, new_versions, question)
        await threads.put(config, drafts)
        thread = config["configurable"]["thread_id"]
        user = user_of(config) if self._user is None else None
        return config_for(thread, namespace_of(config), checkpoint["id"], user)

    async def _put_writes(
        self, memory: AsyncMemory, config: RunnableConfig, writes: Writes, task: str, path: str
    ) -> None:
        threads = self._on(memory)
        earlier = Earlier(
            await threads.question(config, writes),
            await threads.had_secret(config, (value for _, value in writes)),
        )
        await threads.put(config, threads.layout.of_writes(config, writes, task, path, earlier))
