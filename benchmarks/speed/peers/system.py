"""What a system has to do, and the model that all of them share."""

from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from afterlog.projections.embedding.local_models import OnnxEmbedder

LIMIT = 10
DIMENSIONS = 384

Message = dict[str, Any]
Read = Callable[[str, str, str], list[Hashable]]
"""From a user, a query and the time of asking, to the keys of what was found, best first."""


class Setup(NamedTuple):
    folder: Path
    model_file: Path
    tokenizer_file: Path
    database_url: str = ""

    def embedder(self) -> Callable[[str], list[float]]:
        """One vector for a text, from one thread."""
        model = OnnxEmbedder("shared", self.model_file, self.tokenizer_file)
        wordless = model.embed_query("nothing")

        def embed(text: str) -> list[float]:
            vector = model.embed_query(text)
            return (wordless if vector is None else vector).tolist()

        return embed


class System(Protocol):
    version: str
    reads: dict[str, Read]

    def __init__(self, setup: Setup) -> None: ...

    def add(self, user: str, messages: list[Message]) -> list[Hashable]:
        """Gives a key for each message, once all of them can be found by their vectors."""

    def close(self) -> None: ...


def spoken(message: Message) -> str:
    """A peer searches the text alone, so that has to name the speaker."""
    return f"{message['name']}: {message['content']}" if "name" in message else message["content"]
