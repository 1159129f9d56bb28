"""Runs the TypeScript client's own tests, and its page's examples, against `afterlog serve`."""

import inspect
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import get_origin

import pytest

from afterlog import AsyncMemory, errors

ROOT = Path(__file__).parents[2]
CLIENT = ROOT / "clients/typescript"
TSC = CLIENT / "node_modules/.bin/tsc"
OPERATOR = "o" * 32
PLAIN = {name: value for name, value in os.environ.items() if not name.startswith("AFTERLOG_")}


def run(*command, cwd=CLIENT, **variables):
    ran = subprocess.run(
        command, cwd=cwd, env=PLAIN | variables, capture_output=True, encoding="utf-8", check=False
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """The variables that lead a client to it."""
    command = [sys.executable, "-m", "afterlog", "serve", "--port", "0", "--json"]
    settings = {"EMBEDDER": "none", "LOG_LEVEL": "warning", "OPERATOR_KEY": OPERATOR}
    variables = PLAIN | {f"AFTERLOG_{name}": value for name, value in settings.items()}
    command += ["--data", tmp_path_factory.mktemp("store")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=variables) as process:
        try:
            url = json.loads(process.stdout.readline())["url"]
            yield {"AFTERLOG_URL": url, "AFTERLOG_API_KEY": OPERATOR}
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def tools():
    if not (
        shutil.which("npm") and int(run("node", "-p", "parseInt(process.versions.node)")) >= 20
    ):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Node 20 or later, and npm")
    run("npm", "install", "--no-audit", "--no-fund")


@pytest.fixture(scope="module")
def project(tools, tmp_path_factory):
    """A user's, with the package installed from what `npm pack` gives."""
    folder = tmp_path_factory.mktemp("project")
    shutil.rmtree(CLIENT / "dist", ignore_errors=True)
    run("npm", "pack", "--pack-destination", folder)
    (folder / "package.json").write_text('{"type": "module"}')
    run("npm", "install", "--no-audit", "--no-fund", *folder.glob("*.tgz"), cwd=folder)
    return folder


def test_the_generated_part_is_up_to_date(tools, server):
    generated = run("node", "scripts/generate.js", server["AFTERLOG_URL"])
    is_same = generated == (CLIENT / "src/generated.ts").read_text(encoding="utf-8")
    assert is_same, "The OpenAPI document has changed. Run: make typescript"


def test_the_clients_own_tests_pass(project, server):
    shutil.rmtree(CLIENT / "build", ignore_errors=True)
    run(TSC, "--project", "test")
    files = sorted((CLIENT / "build").glob("*.test.js"))
    report = run("node", "--test", "--test-reporter=tap", *files, **server)
    assert int(re.search(r"^# pass (\d+)", report, re.MULTILINE)[1]) > 40


def test_the_package_needs_no_other_and_has_pythons_names(project, server):
    script = """
        import * as exported from "afterlog";
        const { Memory, ...kinds } = exported;
        const own = (holder, group) => Object.entries(holder).flatMap(([name, each]) =>
            typeof each === "function" ? [group + name] : own(each, `${name}.`));
        const errors = Object.entries(kinds).map(([name, kind]) =>
            [name, new kind().name, new kind().code, Object.getPrototypeOf(kind).name]);
        console.log(JSON.stringify({ methods: own(new Memory(), ""), errors }));
    """
    found = json.loads(run("node", "--input-type=module", "-e", script, cwd=project, **server))
    installed = json.loads((project / "package-lock.json").read_text())["packages"]
    assert set(installed) == {"", "node_modules/afterlog"}
    assert set(found["methods"]) - {"import"} == set(python_methods()) - {"using", "close"}
    assert sorted(found["errors"]) == [
        [name, name, kind.code, kind.__base__.__name__.replace("Exception", "Error")]
        for name in sorted(errors.__all__)
        for kind in [getattr(errors, name)]
    ]


def python_methods(calls=AsyncMemory, group=""):
    for name, member in inspect.getmembers(calls):
        if isinstance(member, property):
            kind = get_origin(inspect.signature(member.fget).return_annotation)
            yield from python_methods(kind, f"{name}.")
        elif not name.startswith("_"):
            yield group + name


def test_the_quickstart_runs_outside_the_checkout(project, server):
    page = "".join((ROOT / f"docs/{n}.md").read_text("utf-8") for n in ("http", "integrations"))
    blocks = re.findall(r"^```ts\n(.*?)^```$", page, re.MULTILINE | re.DOTALL)
    (project / "quickstart.ts").write_text("\n".join(blocks), encoding="utf-8")
    (project / "node_modules/ai").symlink_to(CLIENT / "node_modules/ai")
    options = ("--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2022")
    run(TSC, *options, "quickstart.ts", cwd=project)
    printed = run("node", "quickstart.js", cwd=project, **server)
    assert re.search(r"peanuts.*\ntrue\nNo satay\.\n.*al_r_.*al_m", printed, re.DOTALL), printed
