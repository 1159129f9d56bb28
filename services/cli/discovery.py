"""Gathers the tables of the modules in `commands`."""

import importlib
import pkgutil
from collections.abc import Callable
from typing import Any

from afterlog.services.cli import commands

_FIRST_IN_HELP = ("demo", "import", "serve", "worker", "search", "context", "replay", "history")


def _gathered(table: str) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    for found in pkgutil.iter_modules(commands.__path__):
        module = importlib.import_module(f"{commands.__name__}.{found.name}")
        own = getattr(module, table, {})
        assert not entries.keys() & own.keys(), f"{found.name} repeats a name in {table}"
        entries |= own
    return {name: entries[name] for name in _FIRST_IN_HELP if name in entries} | entries


COMMANDS: dict[str, Callable[..., None]] = _gathered("COMMANDS")
GROUPS: dict[str, str] = _gathered("GROUPS")
