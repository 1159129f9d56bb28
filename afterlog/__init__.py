"""Event-sourced memory for fleets of LLM agents.

with Memory("./data") as memory:
    memory.add("Order ORD-789012 hasn't arrived", user="mei", session="s1")
    context = memory.context("Where is it?", user="mei", session="s2", budget=1000)
    assert memory.replay(context.receipt).text == context.text
"""

from afterlog.calls.results import Results
from afterlog.errors import AfterlogError
from afterlog.memory import AsyncMemory, Memory
from afterlog.services.api.facts import Evidence, Fact
from afterlog.services.api.messages import Added, Message
from afterlog.services.api.recall import Context, Hit, Item, Omission, Replayed
from afterlog.streams.events import Actor

__all__ = [
    "Actor",
    "Added",
    "AfterlogError",
    "AsyncMemory",
    "Context",
    "Evidence",
    "Fact",
    "Hit",
    "Item",
    "Memory",
    "Message",
    "Omission",
    "Replayed",
    "Results",
]
