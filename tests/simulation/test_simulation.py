"""A short run of the simulation, in a process of its own since it replaces the clock."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.simulation.planted import BUGS


@pytest.fixture(scope="module")
def run():
    command = [sys.executable, "-m", "tests.simulation", "--seeds=30", "--twice=2", "--planted"]
    environment = {name: value for name, value in os.environ.items() if "AFTERLOG_" not in name}
    root = Path(__file__).parents[2]
    return subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)


@pytest.fixture(scope="module")
def report(run):
    assert run.stdout, run.stderr
    return json.loads(run.stdout)


def test_the_promises_hold_under_faults(run, report):
    assert not report["failed"], run.stderr


def test_the_faults_strike_and_the_calls_get_through(report):
    faults = {"crash", "pause", "outage", "lost answer", "late write", "lost tables", "misdelivery"}
    faults |= {"late control news", "orphan", "lost working memory", "rolled back working memory"}
    calls = {f"{call} answered" for call in ("erase", "forget", "replay", "generations.promote")}
    assert report["happened"].keys() >= faults | calls | {"embedded", "fleet"}


def test_a_seed_runs_the_same_way_twice(report):
    assert report["differed"] == []


@pytest.mark.parametrize("bug", BUGS)
def test_a_planted_bug_is_caught(report, bug):
    assert report["planted"][bug] is not None
