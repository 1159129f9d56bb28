"""Builds `afterlog-client`, installs it with nothing else, and runs it against a server."""

import ast
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PROJECT = ROOT / "clients/python"


def run(*command, **options):
    ran = subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **options)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The wheel is built from the sdist, and so with no way back to the checkout."""
    dist, site = tmp_path_factory.mktemp("dist"), tmp_path_factory.mktemp("site")
    run(sys.executable, "-m", "build", "--outdir", dist, PROJECT)
    (wheel,) = dist.glob("afterlog_client-*-py3-none-any.whl")
    pins = ROOT / "constraints.txt"
    run(sys.executable, "-m", "pip", "install", "-c", pins, "--target", site, wheel)
    return site


@pytest.fixture
def python(site, server, tmp_path):
    def python(script, *, alone=True):
        plain = {name: v for name, v in os.environ.items() if not name.startswith("AFTERLOG_")}
        path = str(site) if alone else os.pathsep.join(map(str, (site, ROOT)))
        variables = plain | {"PYTHONPATH": path, "AFTERLOG_URL": server.url}
        return run(sys.executable, *["-S"] * alone, "-c", script, cwd=tmp_path, env=variables)

    return python


def test_it_is_small(site):
    size = sum(file.stat().st_size for file in site.rglob("*") if file.is_file())
    print(f"{size / 1e6:.1f} MB")
    assert size < 40e6


def test_it_has_the_version_and_the_ranges_of_the_full_package():
    full, client = (
        tomllib.loads((folder / "pyproject.toml").read_text())["project"]
        for folder in (ROOT, PROJECT)
    )
    assert client["version"] == full["version"]
    assert set(client["dependencies"]) <= set(full["dependencies"])
    assert client["optional-dependencies"].items() <= full["optional-dependencies"].items()


def test_it_uses_nothing_that_windows_lacks_and_nothing_that_it_does_not_hold(site):
    posix = {"fcntl", "signal", "resource", "pwd", "grp", "termios", "multiprocessing", "afterlog"}
    calls = {"fork", "register_at_fork", "add_signal_handler", "getuid", "sched_getaffinity"}
    for file in (site / "afterlog_client").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            assert getattr(node, "attr", None) not in calls, file
            match node:
                case ast.ImportFrom(module=name) | ast.Import(names=[ast.alias(name=name)]):
                    assert name.partition(".")[0] not in posix, file
                    if name.startswith("afterlog_client"):
                        path = site / name.replace(".", "/")
                        assert path.is_dir() or path.with_suffix(".py").exists(), (file, name)


def test_alone_it_calls_a_server(python):
    python("""
import asyncio, importlib.util, sys
from types import SimpleNamespace as Shaped
from afterlog_client import AsyncMemory, Context, Memory, errors
from afterlog_client.integrations.chat import with_memory

assert importlib.util.find_spec("afterlog") is None
with Memory() as memory:
    memory.add("Order ORD-789012 hasn't arrived", user="alone", session="s1")
    context = memory.context("Where is my order?", user="alone", session="s2")
    assert isinstance(context, Context) and "ORD-789012" in context.text
    assert memory.replay(context.receipt).text == context.text
    assert memory.sensitive.withhold("codes", patterns=r"ZZ-[0-9]+").withheld
    try:
        memory.retract("al_f0", user="alone")
        raise AssertionError
    except errors.NotFoundError:
        pass

    def create(messages, **options):
        assert "ORD-789012" in str(messages)
        return {"choices": [{"message": {"role": "assistant", "content": "On its way."}}]}

    model = Shaped(chat=Shaped(completions=Shaped(create=create)))
    asked = [{"role": "user", "content": "Where is my order?"}]
    with_memory(model, memory, user="alone", session="s3").chat.completions.create(messages=asked)

async def latest():
    async with AsyncMemory() as memory:
        return (await memory.history(user="alone"))[-1].content

assert asyncio.run(latest()) == "On its way."
assert not [name for name in sys.modules if name.startswith(
    ("afterlog_client.services", "afterlog_client.projections"))]

from afterlog_client.services.masking import mask_text
assert "4242" not in mask_text("My card is 4242 4242 4242 4242")[:-5]
""")


def test_what_needs_more_says_what_to_install(python):
    told = python("""
import os
from afterlog_client import Memory, errors, verify_offline

open("afterlog.toml", "w").write("port = 8080")
Memory().close()

def attempt(work):
    try:
        work()
    except (errors.ConfigurationError, ImportError) as error:
        print(error)

attempt(lambda: Memory("./data"))
attempt(lambda: Memory(apikey="k"))
attempt(lambda: verify_offline({}))
attempt(lambda: __import__("afterlog_client.integrations.langgraph"))
del os.environ["AFTERLOG_URL"]
attempt(Memory)
""")
    folder, misspelt, offline, framework, nothing = told.splitlines()
    assert "install the afterlog package" in folder and nothing == folder
    assert "try api_key=" in misspelt
    assert "afterlog verify FILE" in offline
    assert "pip install './clients/python[langgraph]'" in framework


def test_beside_the_full_package_it_runs_a_graph(python):
    script = """
import sys
from typing import TypedDict
from langgraph.graph import START, StateGraph
import afterlog_client
from afterlog_client.integrations.langgraph import AfterlogSaver

class State(TypedDict):
    said: str

builder = StateGraph(State).add_node("echo", lambda state: state).add_edge(START, "echo")
config = {"configurable": {"thread_id": "t", "user_id": "beside"}}
with afterlog_client.Memory() as memory:
    graph = builder.compile(checkpointer=AfterlogSaver(memory))
    graph.invoke({"said": "My card is 4242 4242 4242 4242"}, config)
    kept = graph.get_state(config).values["said"]
    assert kept.startswith("My card is") and "4242 4242" not in kept
assert "afterlog" not in sys.modules

import afterlog
with afterlog.Memory() as memory:
    assert memory.documents.list(user="beside")
engine = ("afterlog.services", "afterlog.projections", "afterlog.streams")
assert not [name for name in sys.modules if name.startswith(engine)]
"""
    python(script, alone=False)


def test_strict_mypy_sees_each_method_as_it_is(site, tmp_path):
    """A wrong line is marked, and strict mypy reports a mark that is not needed."""
    (tmp_path / "program.py").write_text("""
from datetime import datetime, timedelta
from pathlib import Path
from typing import assert_type
from pydantic import BaseModel
from afterlog_client import Added, AsyncMemory, Binding, Context, Hit, Memory, Results, Tenant

class Order(BaseModel):
    id: str

async def use(memory: Memory, awaited: AsyncMemory) -> None:
    assert_type(memory.add("Hello", user="mei"), Added)
    assert_type(memory.context("Where?", user="mei", now="2026-04-02T00:30Z"), Context)
    assert_type(await awaited.context(user="mei", now=datetime.now(), include=("a",)), Context)
    assert_type(memory.using(agent="bot").search("x", role="user", user="mei"), Results[Hit])
    assert_type(memory.admin.tenants(), list[Tenant])
    assert_type(await memory.aio.admin.tenants(), list[Tenant])
    assert_type(memory.bind(Order, user="mei"), Binding[Order])
    memory.remember("plan", "gold", user="mei", ttl=timedelta(days=1))
    memory.documents.list(prefix="a/", user="mei")
    memory.sessions.end("s1", user="mei")
    memory.reprocess(Path("rules.toml"))
    memory.context(user_id="mei")  # type: ignore[call-arg]
    memory.context(user="mei", budget="many")  # type: ignore[arg-type]
    memory.context(user="mei", now=5)  # type: ignore[arg-type]
    memory.search(user="mei")  # type: ignore[call-arg]
    memory.facts(kind="mood", user="mei")  # type: ignore[arg-type]
    awaited.sync()  # type: ignore[unused-coroutine]
""")
    variables = {k: v for k, v in os.environ.items() if k != "MYPYPATH"} | {"PYTHONPATH": str(site)}
    run(sys.executable, "-m", "mypy", "--strict", "program.py", cwd=tmp_path, env=variables)
