"""Event-sourced memory for fleets of LLM agents.

with Memory("./data") as memory:
    memory.add("Order ORD-789012 hasn't arrived", user="mei", session="s1")
    context = memory.context("Where is it?", user="mei", session="s2", budget=1000)
    assert memory.replay(context.receipt).text == context.text
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from afterlog.exports import *  # noqa: F403


def __getattr__(name: str) -> object:
    """Names are loaded on first use, since the CLI and the workers import this package too."""
    if name == "errors":
        return importlib.import_module(f"{__name__}.errors")
    # Not for any name, since `from afterlog import engine` asks here before it looks for a module.
    if name in ("__all__", "verify_offline") or name[:1].isupper():
        exports = importlib.import_module(f"{__name__}.exports")
        if name == "__all__" or name in exports.__all__:
            return getattr(exports, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
