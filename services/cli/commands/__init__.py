"""The commands, a module for each topic. `declaring.py` says how one is written.

A module is loaded only when one of its commands is named, so that `afterlog --help` is quick. What
that prints is therefore here. What needs a store or a model is imported inside the command.
"""

import importlib
from collections.abc import Callable, Container

COMMANDS: dict[str, Callable[..., None]] = {}
"""Those that have been loaded. A name of two words is in a group."""

_BY_MODULE = {
    "demo": {"demo": "See an agent remember a customer, and prove what it was told."},
    "importing": {
        "import": "Add the messages, tickets, mail or mem0 memories in files.",
        "consume": "Add the messages of your own Kafka topic.",
    },
    "serve": {
        "serve": "Serve the store over HTTP.",
        "worker": "Keep a fleet's projections up to date.",
        "mcp": "Offer one person's memory to an MCP client.",
    },
    "recall": {
        "search": "Find what best matches a query.",
        "context": "Print what an agent should be told now.",
        "replay": "Print exactly what an earlier read served.",
        "history": "List someone's messages, oldest first.",
        "overview": "Show someone's memory at a glance.",
    },
    "facts": {
        "facts": "List what is known about someone.",
        "related": "List the facts around a person or thing.",
        "remember": "State a fact, or correct one.",
        "retract": "Say that a fact was wrong.",
        "confirm": "Say that a fact is right.",
        "record": "Log a business event.",
        "events": "List and count someone's business events.",
        "feedback": "Say how well a recall served.",
        "enrich": "Have the LLM read someone's sessions now.",
    },
    "sessions": {
        "working-memory": "Show a session's entities, intent, state and tasks.",
        "set-state": "Set state variables of a session.",
        "sessions": "Sessions, their tasks and checkpoints, and a timeline.",
    },
    "links": {
        "link": "Join an anonymous user's memory to a customer's.",
        "unlink": "Undo a link.",
        "links": "List the visitors that are linked to a customer.",
        "handover": "Log the transfer of a session, and print its brief.",
        "brief": "Print a session's brief, with no transfer.",
    },
    "policies": {
        "policies": "Versioned policies and playbooks.",
        "lessons": "The review of lessons from customers' cases.",
    },
    "tenant_wide": {"tenant": "Ask across all of a tenant's customers."},
    "teaching": {"teaching": "Teach the reader from customers' messages, and roll that back."},
    "corrections": {"corrections": "Retract in bulk what an agent or a rule wrote, and undo that."},
    "audit": {
        "verify": "Check the log and the projections, or an exported file.",
        "audit": "What agents were told, and by whose word.",
    },
    "erasure": {
        "erase": "Erase someone, or one of their sessions, for good.",
        "forget": "Erase one message or fact, and what came of it.",
        "privacy": "Erasure jobs, opt-outs, legal holds and retention.",
    },
    "access": {
        "keys": "Create, list and revoke API keys.",
        "tenants": "Create, list and revoke tenants.",
        "sensitive": "Classes of data that are withheld from keys.",
        "includes": "The subjects that every read of the tenant sees.",
    },
    "operations": {
        "status": "Show what the store holds, and what lags.",
        "doctor": "Check a fleet's servers, and name each cure.",
        "sync": "Bring every projection up to date.",
        "rebuild": "Make the projections again from the log.",
        "monitor": "Live figures, and how well memory is serving.",
        "quarantine": "List and retry records that could not be folded.",
    },
    "generations": {
        "reprocess": "Apply today's rules to all that is stored.",
        "generations": "List, compare, promote and drop sets of projections.",
    },
    "backup": {
        "export": "Back up the whole store, or copy out one customer.",
        "restore": "Fill an empty store from a backup.",
    },
    "evaluation": {"eval": "Score the store on your own labelled questions."},
}
SUMMARIES = {word: text for words in _BY_MODULE.values() for word, text in words.items()}
"""By the first word of a command, in the order of the help."""


def load(words: Container[str] = SUMMARIES) -> dict[str, Callable[..., None]]:
    """The commands that start with one of these words, by default all."""
    for module, summaries in _BY_MODULE.items():
        if any(word in words for word in summaries):
            importlib.import_module(f"{__name__}.{module}")
    return {name: each for name, each in COMMANDS.items() if name.split()[0] in words}
