import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from afterlog.projections.embedding import hub
from afterlog.projections.embedding.hub import DEFAULT_MODEL, ENGLISH_MODEL
from afterlog.projections.embedding.loading import load_embedder

FILES = ("onnx/model_quantized.onnx", "tokenizer.json")

# The hub library reads its settings on import, so each trial needs a process of its own.
LOAD_TWICE = """
from afterlog.projections.embedding.loading import load_embedder
load_embedder()
print(getattr(load_embedder(), "label", None))
"""


class FakeHub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append((self.path, self.headers["user-agent"]))
        body = self.server.files.get(self.path.partition("/resolve/main/")[2])
        if body is None:
            self.close_connection = True
            return b""
        self.send_response(200)
        self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header("ETag", f'"{len(body)}"')
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def fake_hub():
    """Drops every connection until it is given files."""
    with HTTPServer(("127.0.0.1", 0), FakeHub) as server:
        server.files, server.requests = {}, []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def load_in_new_process(server, home):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    settings = {
        "HF_HOME": str(home),
        "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
        "no_proxy": "127.0.0.1",
        "TQDM_POSITION": "-1",  # Draws the bar although stderr is not a terminal.
    }
    command = [sys.executable, "-c", LOAD_TWICE]
    return subprocess.run(command, env=inherited | settings, capture_output=True, text=True)


def test_the_first_load_downloads_with_a_bar_and_the_next_does_not(fake_hub, tmp_path):
    fake_hub.files = {name: hub.fetch(ENGLISH_MODEL, name).read_bytes() for name in FILES}
    first = load_in_new_process(fake_hub, tmp_path)
    assert first.stdout == f"{ENGLISH_MODEL}\n"
    assert "100%" in first.stderr
    assert "knows meanings only in English" in first.stderr
    assert all("/resolve/" in path and agent == "afterlog" for path, agent in fake_hub.requests)

    fake_hub.requests.clear()
    second = load_in_new_process(fake_hub, tmp_path)
    assert (second.stdout, "100%" in second.stderr) == (first.stdout, False)
    assert not [path for path, _ in fake_hub.requests if ENGLISH_MODEL in path]


def test_an_unreachable_hub_costs_one_request_and_one_warning(fake_hub, tmp_path):
    result = load_in_new_process(fake_hub, tmp_path)
    (warning,) = result.stderr.splitlines()
    assert "keywords alone" in warning
    assert "AFTERLOG_EMBEDDER=none" in warning
    assert (result.stdout, len(fake_hub.requests)) == ("None\n", 1)


def test_none_gives_no_model_and_no_warning(caplog):
    assert load_embedder("none") is None
    assert not caplog.records


def test_a_model_is_loaded_once():
    assert load_embedder(DEFAULT_MODEL) is load_embedder(DEFAULT_MODEL)


@pytest.fixture
def folder(tmp_path):
    for name, copy in zip(FILES, ("model.onnx", "tokenizer.json"), strict=True):
        shutil.copy(hub.fetch(ENGLISH_MODEL, name), tmp_path / copy)
    return tmp_path


def test_the_same_files_in_a_folder_are_the_same_model(folder):
    assert load_embedder(str(folder)).name == load_embedder(ENGLISH_MODEL).name


def test_a_changed_file_changes_the_name(folder):
    tokenizer = folder / "tokenizer.json"
    tokenizer.write_text(tokenizer.read_text().replace('"lowercase": true', '"lowercase": false'))
    assert load_embedder(str(folder)).name != load_embedder(ENGLISH_MODEL).name


def test_a_damaged_model_gives_one_warning(folder, caplog):
    (folder / "model.onnx").write_bytes(b"not a model")
    assert load_embedder(str(folder)) is None
    assert [record.name for record in caplog.records] == ["afterlog"]


def test_a_missing_folder_is_named(tmp_path, caplog):
    assert load_embedder(str(tmp_path / "absent")) is None
    assert f"no model.onnx in {tmp_path / 'absent'}" in caplog.text
