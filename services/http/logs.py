"""Logs as one JSON object a line, for a server or a worker."""

import json
import logging
import traceback
from datetime import UTC, datetime
from typing import Any

from afterlog.services.settings import Settings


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


def log_to_stderr(settings: Settings) -> None:
    """Libraries are heard only when they warn: below that, some of them quote what they send."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    own = logging.getLogger("afterlog")
    own.handlers.clear()
    own.setLevel(settings.log_level.upper())
