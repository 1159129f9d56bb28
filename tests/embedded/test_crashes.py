import random
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

from afterlog import Memory

WRITER = Path(__file__).with_name("writer.py")


def write_until_killed(folder, run, acknowledgements):
    with subprocess.Popen(
        [sys.executable, WRITER, folder, run], stdout=subprocess.PIPE, text=True
    ) as writer:
        lines = [writer.stdout.readline() for _ in range(acknowledgements)]
        writer.kill()
        lines += writer.stdout.readlines()
    assert all(lines), "the writer stopped by itself"
    return [line.strip() for line in lines if line.endswith("\n")]


def test_every_acknowledged_message_survives_kill_9_once(tmp_path):
    moments = random.Random(9)
    acknowledged = []
    for run in range(3):
        acknowledged += write_until_killed(tmp_path, str(run), moments.randrange(1, 400))
    with Memory(tmp_path, embedder="none") as memory:
        stored = Counter(m.id for n in range(3) for m in memory.history(user=f"u{n}"))
    assert set(acknowledged) <= set(stored)
    assert set(stored.values()) == {1}


def test_deleted_projections_are_rebuilt_with_equal_results_and_replays(tmp_path):
    def state(memory):
        now = "2030-01-01T00:00Z"
        return (
            memory.history(user="mei"),
            memory.facts(user="mei", history=True, now=now),
            memory.search("late delivery", user="mei", now=now),
            memory.context("late delivery", user="mei", session="s2", now=now).text,
        )

    with Memory(tmp_path) as memory:
        memory.add(["Order ORD-789012 hasn't arrived", "My e-mail is mei@example.com"], user="mei")
        memory.add([f"Small talk, part {n}" for n in range(30)], user="mei", session="s2")
        memory.remember("plan", "gold", user="mei")
        context = memory.context("Where is my order?", user="mei", session="s2")
        memory.sync()
        before = state(memory)
    shutil.rmtree(tmp_path / "projections")
    with Memory(tmp_path) as memory:
        assert state(memory) == before
        assert memory.replay(context.receipt).text == context.text
        assert "ORD-789012" in context.text
