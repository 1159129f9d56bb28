"""Freezes a release: `python -m tests.released.freeze 0.2` writes tests/released/0.2/.

What is written there is never changed. The store's master key is in it, and guards nothing else.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from afterlog import Memory
from afterlog.services.cli.main import run
from afterlog.streams.events import Versioned
from tests.released.interface import describe
from tests.released.story import answers, tell


def freeze(target):
    with tempfile.TemporaryDirectory() as scratch:
        store, events = Path(scratch) / "store", _watch_events()
        with Memory(store, embedder="none") as memory:
            receipts = tell(memory)
            given = {"receipts": receipts, "answers": answers(memory, receipts)}
        target.mkdir()
        assert run(["--data", str(store), "export", str(target / "store.backup")]) == 0
        shutil.make_archive(target / "store", "xztar", store)
    _write(target / "answers.json", given)
    _write(target / "events.json", dict(sorted(events.items())))
    _write(target / "interface.json", describe())


def _watch_events():
    """The longest event of each type and version that is logged from now on."""
    events, encode = {}, Versioned.encode

    def watched(event):
        name, data = f"{event.type} {event.version}", encode(event)
        events[name] = max(events.get(name, ""), data.decode(), key=len)
        return data

    Versioned.encode = watched
    return events


def _write(file, entries):
    """A line to an entry."""
    lines = (f"{json.dumps(k)}: {json.dumps(v, ensure_ascii=False)}" for k, v in entries.items())
    file.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    freeze(Path(__file__).parent / sys.argv[1])
