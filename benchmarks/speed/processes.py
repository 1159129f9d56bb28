"""Runs each thing that is measured in a process of its own."""

import json
import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from afterlog.projections.embedding import hub
from afterlog.projections.embedding.hub import ENGLISH_MODEL
from benchmarks.speed.environments import python_of
from benchmarks.speed.postgres import running_postgres

T = TypeVar("T")
Ask = Callable[..., Any]
"""Calls a method of `peers.__main__.Timed`, by its name."""

_ROOT = Path(__file__).parents[2]


@contextmanager
def running(system: str) -> Iterator[Ask]:
    """With an empty store."""
    python = sys.executable if system == "afterlog" else python_of(system)
    files = [hub.fetch(ENGLISH_MODEL, f) for f in ("onnx/model_quantized.onnx", "tokenizer.json")]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        database = stack.enter_context(running_postgres()) if system == "hindsight" else ""
        process = subprocess.Popen(
            [python, "-m", "benchmarks.speed.peers", system, folder, *files, database],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": str(_ROOT), "PYTHONDONTWRITEBYTECODE": ""},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stack.enter_context((folder / "log").open("w")),
            text=True,
        )
        stack.enter_context(process)

        def ask(name: str, *arguments: object) -> Any:
            if process.poll() is None:
                print(json.dumps([name, arguments]), file=process.stdin, flush=True)
            if not (answer := process.stdout.readline()):
                raise SystemExit(f"{system} failed:\n{(folder / 'log').read_text()[-3000:]}")
            return json.loads(answer)

        yield ask


def apart(work: Callable[..., T], *arguments: object, cores: int | None = None) -> T:
    """In a new process, so that its memory is its own."""
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, _keep_to, (cores,)) as pool:
        return pool.submit(work, *arguments).result()


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def _keep_to(cores: int | None) -> None:
    """Each thread that a library has started by now is bound, and later ones follow them."""
    chosen = sorted(os.sched_getaffinity(0))[:cores]
    for thread in Path("/proc/self/task").iterdir():
        os.sched_setaffinity(int(thread.name), chosen)
