"""Puts a marker text everywhere that it can get to, and then looks for it."""

import os
from pathlib import Path

MARKER = "qzwombat"
RULES = {"entities": {"pet_tag": {"pattern": r"\bqz[a-z]+\d+\b"}}}


def spread(memory, user):
    """Has the marker written, extracted, summarised, served and reprocessed."""
    turns = [
        {"role": "user", "content": f"My name is {MARKER.title()}. I want a refund", "id": "m1"},
        {"role": "user", "content": f"My email is {MARKER}@example.com, tag {MARKER}7", "id": "m2"},
        *({"role": "user", "content": f"Some other words, part {n}"} for n in range(25)),
    ]
    memory.add(turns, user=user, session="s1")
    memory.retract(next(f.id for f in memory.facts(user=user) if f.attribute == "email"), user=user)
    context = memory.context(f"{MARKER} refund", user=user, session="s1")
    assert MARKER in context.text.lower()
    memory.reprocess(RULES)
    assert f"{MARKER}7" in str(memory.facts(user=user)).lower()
    memory.sync()
    return context.receipt


ERASURES = {
    "subject": lambda memory, user: memory.erase(user=user),
    "session": lambda memory, user: memory.erase_session("s1", user=user),
    "messages": lambda memory, user: [memory.forget(each, user=user) for each in ("m1", "m2")],
}


def files_holding(needles, *folders):
    found = []
    # Unlike rglob, os.walk passes over a folder that ClickHouse has just merged away.
    walks = (step for folder in folders for step in os.walk(folder))
    for path in (Path(parent, name) for parent, _, names in walks for name in names):
        try:
            data = path.read_bytes()
        except FileNotFoundError:
            continue
        if any(needle in data or needle in data.lower() for needle in needles):
            found.append(path)
    return found


def tables_holding(query, database):
    """`query` gives a statement's answer as text. Compression can hide text from a byte search."""
    tables = query(f"SELECT name FROM system.tables WHERE database = '{database}'").split()
    assert len(tables) > 10
    return [
        table
        for table in tables
        if MARKER in query(f"SELECT * FROM {database}.{table} FORMAT JSONEachRow").lower()
    ]
