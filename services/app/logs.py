"""A server's or a worker's log: JSON lines on stderr, with no customer's words in them."""

import json
import logging
import traceback
from collections.abc import MutableMapping
from datetime import UTC, datetime
from typing import Any

from cachetools import TTLCache

from afterlog.services.core.settings import Settings

_REPEAT_SECONDS = 10


class JsonFormatter(logging.Formatter):
    """An exception is given by its type and its frames, since its message may quote a customer."""

    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            frames = traceback.extract_tb(error.__traceback__)
            line["exception"] = type(error).__name__
            line["frames"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        return json.dumps({name: value for name, value in line.items() if value is not None})


class Repeats(logging.Filter):
    """In an outage, aiokafka says the same thing hundreds of times a second."""

    def __init__(self) -> None:
        super().__init__()
        self._recent: MutableMapping[tuple[str, int], bool] = TTLCache(256, _REPEAT_SECONDS)

    def filter(self, record: logging.LogRecord) -> bool:
        if record.name.partition(".")[0] == "afterlog":
            return True
        place = record.pathname, record.lineno
        if place in self._recent:
            return False
        self._recent[place] = True
        return True


def log_to_stderr(settings: Settings) -> None:
    """Libraries are heard only when they warn: below that, some of them quote what they send."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    handler.addFilter(Repeats())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("urllib3").setLevel(logging.ERROR)  # It warns with a query's parameters.
    own = logging.getLogger("afterlog")
    own.handlers.clear()
    own.setLevel(settings.log_level.upper())
