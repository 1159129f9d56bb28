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
    exports = (
        None
        if name.startswith("_") and name != "__all__"
        else importlib.import_module("afterlog.exports")
    )
    if exports and (name == "__all__" or name in exports.__all__):
        return getattr(exports, name)
    raise AttributeError(f"module 'afterlog' has no attribute {name!r}")
