"""The messages that are imported."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path

from benchmarks.datasets import Json, support_chats

Chat = list[Json]

WARM_UP_CHATS = 20


def english_chats(folder: Path) -> list[Chat]:
    """What customers and agents said. The model skips Chinese, and mem0 skips system lines."""
    chats = [history.messages for history in support_chats(folder, chinese=False)]
    return [[message for message in chat if message["role"] != "system"] for chat in chats]


def messages_in(chats: list[Chat]) -> list[Json]:
    return [message for chat in chats for message in chat]


def endless(chats: list[Chat], user: str | None = None) -> Iterator[Chat]:
    """The chats over and over, an hour apart, each a new session. Without `user`, of a new one."""
    start = datetime.fromisoformat(chats[0][0]["at"])
    for n in count():
        own = {"user": user or f"customer-{n}", "session": f"chat-{n}"}
        began = start + timedelta(hours=n if user else 0)
        yield [
            message
            | own
            | {"id": f"{n}-{turn}", "at": (began + timedelta(seconds=turn)).isoformat()}
            for turn, message in enumerate(chats[n % len(chats)])
        ]
