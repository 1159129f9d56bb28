import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

import pytest

from afterlog.services.cli.main import run

CHATS = [
    ("mei", "user", "我的订单KX-2291想改寄到苏州"),
    ("mei", "assistant", "好的，已改寄到苏州。"),
    ("mei", "user", "My email is mei@example.com"),
    ("odd", "user", "[bold red]parcel[/] :smile: [/nope] \x1b[2J\x9b0m\u202e\r"),
    *[("chatty", "user", f"Note {n}: " + "so and so " * 200) for n in range(100)],
]


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def afterlog(*arguments):
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with redirect_stdout(out), redirect_stderr(err):
        code = run([str(argument) for argument in arguments])
    return Ran(code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())


@pytest.fixture(scope="module", autouse=True)
def _plain_settings(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("AFTERLOG_") or name in ("COLUMNS", "FORCE_COLOR"):
                patch.delenv(name)
        patch.setenv("AFTERLOG_EMBEDDER", "none")
        patch.chdir(tmp_path_factory.mktemp("cwd"))
        yield


@pytest.fixture
def cli():
    """Runs a command in this process."""
    return afterlog


@pytest.fixture(scope="module")
def store(tmp_path_factory, _plain_settings):
    folder = tmp_path_factory.mktemp("store")
    lines = [
        {
            "user": user,
            "session": "s1",
            "role": role,
            "content": text,
            "at": "2026-04-02T00:30+08:00",
        }
        for user, role, text in CHATS
    ]
    (folder / "chats.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert afterlog("import", folder / "chats.jsonl", "--data", folder / "data").code == 0
    return folder / "data"


@pytest.fixture
def on_store(store):
    return lambda *arguments: afterlog("--data", store, *arguments)


@pytest.fixture
def start():
    """Starts a command as a process, with a pipe on each stream."""
    started = []

    def start(*arguments, **variables):
        command = [sys.executable, "-m", "afterlog", *map(str, arguments)]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        started.append(subprocess.Popen(command, env=os.environ | variables, **pipes))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()
