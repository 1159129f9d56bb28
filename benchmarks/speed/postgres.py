"""A PostgreSQL on loopback, for Hindsight."""

import os
import secrets
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.speed.environments import postgres_programs
from deploy.local.server import HOST, free_port


@contextmanager
def running_postgres() -> Iterator[str]:
    """Gives its URL."""
    programs, port, password = postgres_programs(), free_port(), secrets.token_hex(16)
    user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:

        def run(program: str, *arguments: str) -> None:
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, cwd=folder, user=user, stdout=subprocess.DEVNULL, check=True)

        Path(folder, "password").write_text(password)
        if user:
            shutil.chown(folder, user)
        run("initdb", "-U", "bench", "-E", "UTF8", "-A", "scram-sha-256", "--pwfile=password")
        run("pg_ctl", "start", "-l", "log", "-o", f"-h {HOST} -p {port} -k {folder}")
        try:
            yield f"postgresql://bench:{password}@{HOST}:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")
