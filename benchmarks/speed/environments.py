"""An environment for each peer, made once with the usual clients and kept in the user's cache."""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "afterlog", "peers")

REQUIREMENTS = {
    # Later releases of stop-words list over a thousand, which would blunt the keyword search.
    "mem0": ["mem0ai==2.2.1", "fastembed", "stop-words==2018.7.23"],
    "langgraph": ["langgraph-checkpoint-sqlite", "orjson"],
    # Under dateparser 1.5, it fails to read a query's dates, and goes on without them.
    "hindsight": ["hindsight-api-slim==1.1.0", "dateparser==1.4.2"],
}
_EMBEDDER_NEEDS = ("numpy", "onnxruntime")
"""In Afterlog's own versions, so that the model is as fast for everyone."""
_SUITABLE = (
    "import ensurepip, sqlite3, sys; sqlite3.connect('').enable_load_extension; "
    "sys.exit(sys.version_info < (3, 11))"
)


class UnavailablePeerError(Exception):
    """The message says what is missing."""


def python_of(peer: str) -> Path:
    wanted = [*REQUIREMENTS[peer], "cachetools", "tokenizers"]
    wanted += (f"{name}=={version(name)}" for name in _EMBEDDER_NEEDS)

    def install(folder: Path) -> None:
        _run(_base_python(), "-m", "venv", folder)
        _run(folder / "bin/python", "-m", "pip", "install", "--quiet", "--no-compile", *wanted)

    digest = hashlib.sha256(" ".join(wanted).encode()).hexdigest()[:8]
    return _made_once(CACHE / f"{peer}-{digest}", install) / "bin/python"


def postgres_programs() -> Path:
    def install(folder: Path) -> None:
        if not shutil.which("micromamba"):
            raise UnavailablePeerError("PostgreSQL and pgvector are fetched with micromamba.")
        packages = "postgresql", "pgvector"
        _run("micromamba", "create", "-y", "-p", folder, "-c", "conda-forge", *packages)

    # Under root it runs as another user, who may not be able to enter root's home.
    cache = Path("/var/cache/afterlog") if os.geteuid() == 0 else CACHE
    return _made_once(cache / "postgres", install) / "bin"


def _made_once(folder: Path, install: Callable[[Path], None]) -> Path:
    """In place, since an environment cannot be moved."""
    if not (folder / "ready").exists():
        print(f"Installing {folder}", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        folder.parent.mkdir(parents=True, exist_ok=True)
        install(folder)
        (folder / "ready").touch()
    return folder


def _base_python() -> str:
    """LangGraph's store needs a sqlite3 that loads extensions, which not every build has."""
    for python in filter(None, map(shutil.which, (sys.executable, "/usr/bin/python3", "python3"))):
        if not subprocess.run([python, "-c", _SUITABLE], capture_output=True).returncode:
            return python
    raise UnavailablePeerError("No Python 3.11 or later here has a sqlite3 that loads extensions.")


def _run(*command: str | Path) -> None:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        said = (done.stdout + done.stderr)[-2000:]
        raise UnavailablePeerError(f"{' '.join(map(str, command))} failed:\n{said}")
