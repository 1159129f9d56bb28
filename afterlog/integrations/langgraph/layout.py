"""How checkpoints are laid out as documents. Their session is their thread.

langgraph/checkpoint/<namespace>/<id>/                 without its channels' values
langgraph/value/<namespace>/<channel>/<version>/       shared by the checkpoints that have it
langgraph/write/<namespace>/<id>/<task>/<index>/       a pending write
langgraph/masked/                                      there once a secret has been masked
langgraph-owner/                                       with a run's user: its pointer's key
"""

import base64
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    WRITES_IDX_MAP,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
    get_checkpoint_id,
)
from langgraph.checkpoint.serde.base import SerializerProtocol
from langgraph.constants import START

from afterlog import Document, Draft
from afterlog.integrations.keys import key_of, labels_of
from afterlog.integrations.langgraph.masking import (
    Earlier,
    RunSecrets,
    masked_answers,
    masked_channel,
    masked_repeats,
)
from afterlog.integrations.langgraph.owners import user_of

ROOT = key_of("langgraph")
CHECKPOINTS = ROOT + key_of("checkpoint")
VALUES = ROOT + key_of("value")
WRITES = ROOT + key_of("write")
MASKED = ROOT + key_of("masked")
OWNER = key_of("langgraph-owner")


def namespace_of(config: RunnableConfig) -> str:
    return config["configurable"].get("checkpoint_ns") or ""


def config_for(thread: Any, namespace: str, checkpoint_id: str, user: str | None) -> RunnableConfig:
    place = {"thread_id": thread, "checkpoint_ns": namespace, "checkpoint_id": checkpoint_id}
    return {"configurable": place | ({"user_id": user} if user else {})}


@dataclass(frozen=True, slots=True)
class Saved:
    """A checkpoint's own document, read."""

    subject: str
    """Whom it was read for. A linked visitor may be who wrote it."""
    thread: str
    namespace: str
    checkpoint: Checkpoint
    metadata: CheckpointMetadata
    parent: str | None
    is_pruned: bool
    """LangGraph is not handed it any more."""

    @property
    def key(self) -> str:
        return CHECKPOINTS + key_of(self.namespace, self.checkpoint["id"])

    @property
    def value_keys(self) -> dict[str, str]:
        versions = self.checkpoint["channel_versions"].items()
        return {name: VALUES + key_of(self.namespace, name, number) for name, number in versions}

    @property
    def writes_prefix(self) -> str:
        return WRITES + key_of(self.namespace, self.checkpoint["id"])

    @property
    def prefixes(self) -> list[str]:
        """Of all the documents that it is made of."""
        return [self.key, self.writes_prefix, *self.value_keys.values()]


@dataclass(frozen=True, slots=True)
class Layout:
    serde: SerializerProtocol
    mask: bool
    secrets: RunSecrets

    def of_checkpoint(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
        question: str,
    ) -> Iterator[Draft]:
        """Its own document comes last, so that whoever finds it finds its values."""
        namespace, values = namespace_of(config), checkpoint["channel_values"]
        for name, number in new_versions.items():
            if name in values:
                earlier = Earlier(question if name == START else "")
                safe = self._masked(config, name, values[name], earlier)
                yield from _marked_if_masked(values[name], safe)
                key = VALUES + key_of(namespace, name, number)
                yield Draft(key=key, value=self._dump(safe), mask=False)
        body = {
            "checkpoint": self._dump({**checkpoint, "channel_values": {}}),
            "metadata": self._dump(metadata),
            "parent": get_checkpoint_id(config),
        }
        yield Draft(key=CHECKPOINTS + key_of(namespace, checkpoint["id"]), value=body, mask=False)

    def of_writes(
        self,
        config: RunnableConfig,
        writes: Sequence[tuple[str, Any]],
        task: str,
        path: str,
        earlier: Earlier,
    ) -> Iterator[Draft]:
        """A task's first result stands, but its latest error, interrupt or resumption does."""
        prefix = WRITES + key_of(namespace_of(config), get_checkpoint_id(config), task)
        for place, (channel, value) in enumerate(writes):
            index = WRITES_IDX_MAP.get(channel, place)
            safe = self._masked(config, channel, value, earlier)
            yield from _marked_if_masked(value, safe)
            body = {"order": [path, task, index], "channel": channel, "value": self._dump(safe)}
            yield Draft(key=prefix + key_of(index), value=body, replace=index < 0, mask=False)

    def saved(self, subject: str, document: Document) -> Saved:
        body, namespace = document.value, labels_of(document.key)[-2]
        checkpoint, metadata = self._load(body["checkpoint"]), self._load(body["metadata"])
        place = subject, document.session or "", namespace
        return Saved(*place, checkpoint, metadata, body["parent"], "pruned" in body)

    def whole(self, saved: Saved, parts: Mapping[str, Any], user: str | None) -> CheckpointTuple:
        """`parts` has the values of documents by their keys."""
        held = {name: parts[key] for name, key in saved.value_keys.items() if key in parts}
        checkpoint = saved.checkpoint.copy()
        checkpoint["channel_values"] = {name: self._load(value) for name, value in held.items()}
        prefix = saved.writes_prefix
        writes = [body for key, body in parts.items() if key.startswith(prefix)]
        writes.sort(key=lambda write: write["order"])
        return CheckpointTuple(
            config_for(saved.thread, saved.namespace, checkpoint["id"], user),
            checkpoint,
            saved.metadata,
            config_for(saved.thread, saved.namespace, saved.parent, user) if saved.parent else None,
            [(write["order"][1], write["channel"], self._load(write["value"])) for write in writes],
        )

    def _masked(self, config: RunnableConfig, name: str, given: Any, earlier: Earlier) -> Any:
        if not self.mask:
            return given
        value = masked_answers(name, given, earlier.question) if earlier.question else given
        value = masked_repeats(value) if earlier.secret else value
        return self.secrets.masked(_thread_of(config), name, given, masked_channel(name, value))

    def _dump(self, value: Any) -> list[str]:
        kind, data = self.serde.dumps_typed(value)
        return [kind, base64.b64encode(data).decode()]

    def _load(self, dumped: list[str]) -> Any:
        return self.serde.loads_typed((dumped[0], base64.b64decode(dumped[1])))


def _thread_of(config: RunnableConfig) -> tuple[str | None, str]:
    """Two users' threads may have one id."""
    return user_of(config), str(config["configurable"]["thread_id"])


def _marked_if_masked(value: Any, safe: Any) -> Iterator[Draft]:
    """A later write holds only new messages, and could not tell that a secret came before them."""
    if safe is not value and repr(safe) != repr(value):
        yield Draft(key=MASKED, value=True, mask=False)
