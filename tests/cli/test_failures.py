import asyncio
import io
import json
import signal
import subprocess
import sys
from importlib.metadata import version

import pytest

from afterlog import Enrichment
from afterlog.api.operations import Sync
from afterlog.errors import UnavailableError
from afterlog.services.cli import commands, progress


@pytest.mark.parametrize(
    ("arguments", "exit_code", "code", "words"),
    [
        ("serch x", 2, "usage", "Did you mean 'search'"),
        ("search x --user mei --limit many", 2, "usage", "--limit"),
        ("search x", 2, "invalid-input", "either user or subject"),
        ("facts --user mei --known-at yesterday", 2, "invalid-input", "known_at is not an ISO"),
        ("facts --user mei --valid-at 2026-04-02", 2, "invalid-input", "no UTC offset"),
        ("remember size {oops --json-value --user mei", 2, "invalid-input", "not JSON"),
        ("status --config absent.toml", 2, "configuration", "absent.toml"),
        ("import .", 2, "invalid-input", "is a folder"),
        ("import absent.jsonl", 3, "not-found", "no file absent.jsonl"),
        ("facts --user mei", 3, "not-found", "no store in afterlog-data"),
        ("rebuild", 3, "not-found", "no store in afterlog-data"),
    ],
)
def test_a_mistake_is_explained_and_creates_nothing(
    cli, tmp_path, monkeypatch, arguments, exit_code, code, words
):
    monkeypatch.chdir(tmp_path)
    plain, as_json = cli(*arguments.split()), cli(*arguments.split(), "--json")
    assert (plain.code, plain.out) == (exit_code, "")
    assert words in plain.err
    assert (as_json.code, as_json.json["error"]["code"]) == (exit_code, code)
    assert words in as_json.json["error"]["message"]
    assert list(tmp_path.iterdir()) == []


def test_a_budget_that_is_too_small_says_what_is_needed(on_store):
    context = ("context", "--user", "mei", "--required", "email", "--json", "--budget")
    error = on_store(*context, 1).json["error"]
    assert error["code"] == "budget-too-small"
    assert "mei@example.com" in on_store(*context, error["needed"]).json["text"]


def test_an_import_from_a_live_pipe_holds_the_folder_until_ctrl_c(start, store, on_store):
    process = start("import", "-", "--data", store, "--json")
    process.stdin.write(b'{"user": "piped", "role": "user", "content": "Hello"}\noops\n')
    process.stdin.flush()
    assert process.stderr.readline().startswith(b"line 2: not JSON")

    refused = on_store("status", "--json")
    assert (refused.code, refused.json["error"]["code"]) == (4, "folder-in-use")

    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    assert json.loads(process.stdout.read())["error"]["code"] == "interrupted"
    assert process.stderr.read().decode() == (
        "Stopped after 1 added, 0 already there, 1 rejected. "
        "To finish, run the same import again.\n"
    )
    assert "Hello" in on_store("history", "--user", "piped").out


@pytest.mark.parametrize("options", [(), ("--json",)])
def test_a_closed_pipe_ends_the_command_quietly(start, store, options):
    process = start("history", "--user", "chatty", "--data", store, *options, PYTHONUNBUFFERED="")
    process.stdout.close()
    assert (process.wait(), process.stderr.read()) == (141, b"")


def test_a_terminal_that_lacks_chinese_gets_escapes(start, store):
    process = start("history", "--user", "mei", "--data", store, PYTHONIOENCODING="ascii")
    out, _ = process.communicate()
    assert process.returncode == 0
    assert rb"\u82cf\u5dde" in out


@pytest.mark.parametrize("command", commands.load())
def test_every_command_has_help_and_json(cli, command):
    ran = cli(*command.split(), "--help")
    assert ran.code == 0
    assert "--json" in ran.out


def test_the_version_is_the_installed_one(cli):
    assert cli("--version") == (0, f"afterlog {version('afterlog')}\n", "")


def test_help_loads_no_store_and_no_model():
    command = [sys.executable, "-X", "importtime", "-m", "afterlog", "--help"]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "chdb", "clickhouse_connect", "onnxruntime", "cryptography"}
    assert not loaded & {"afterlog.services.cli.progress", "afterlog.api.base"}


def test_ctrl_c_at_a_prompt_is_an_interruption(cli, monkeypatch):
    class Keyboard(io.StringIO):
        def isatty(self):
            return True

        def readline(self):
            raise KeyboardInterrupt

    monkeypatch.setattr(sys, "stdin", Keyboard())
    ran = cli("erase", "--user", "mei")
    assert (ran.code, "Interrupted." in ran.err) == (130, True)


@pytest.mark.parametrize(
    ("name", "value"), [("RULES", "rules.toml"), ("CHANNEL_IDLE_MINUTES", "email=5")]
)
def test_a_variable_that_should_be_json_is_named(cli, monkeypatch, name, value):
    monkeypatch.setenv(f"AFTERLOG_{name}", value)
    ran = cli("status")
    assert (ran.code, f"AFTERLOG_{name}" in ran.err) == (2, True)


def test_failed_enrichment_has_one_exit_code_in_either_form(cli, monkeypatch):
    account = Enrichment(failures=2, last_problem="no answer")
    monkeypatch.setattr("afterlog.services.cli.commands.facts.ask", lambda *_: account)
    plain, as_json = cli("enrich", "--user", "mei"), cli("enrich", "--user", "mei", "--json")
    assert (plain.code, "2 jobs failed: no answer" in plain.err) == (4, True)
    assert (as_json.code, as_json.json["failures"]) == (4, 2)


async def test_work_outlives_a_failed_look_at_its_progress(monkeypatch):
    polls = asyncio.Queue()

    class Busy:
        async def call(self, call):
            if call.name == "status":
                polls.put_nowait(call)
                raise UnavailableError("Busy.")
            await polls.get()
            await polls.get()
            return "done"

    monkeypatch.setattr(progress, "_POLL_SECONDS", 0.001)
    assert await progress.sync_with_progress(Busy(), Sync.of()) == "done"
