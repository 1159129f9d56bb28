"""A server process that keeps its port, its data and its pid in one folder."""

import os
import random
import signal
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path

HOST = "127.0.0.1"
_START_SECONDS = 180
_STOP_SECONDS = 30
# Below the ports given to outgoing connections, one of which might take ours during a restart.
_PORTS = range(15_000, 30_000)


class ServerError(Exception):
    pass


def is_free(port: int) -> bool:
    with socket.socket() as probe, suppress(OSError):
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        probe.bind((HOST, port))
        return True
    return False


def free_port() -> int:
    return next(port for port in random.SystemRandom().sample(_PORTS, 500) if is_free(port))


class Server(ABC):
    name: str

    def __init__(self, parent: Path, port: int | None = None) -> None:
        self.folder = parent.resolve() / self.name
        self.log = self.folder / "server.log"
        self.extra = ""
        """More configuration, in the server's own syntax."""
        self.wrapper: list[str] = []
        """A command that runs the server's, such as `nice`."""
        self._child: subprocess.Popen[bytes] | None = None
        if port and self.pid and port != self._remembered_port("port"):
            raise ServerError(f"{self.name} is running on another port. Stop it first.")
        self.port = self._remembered_port("port", port)

    @abstractmethod
    def prepare(self) -> list[str]:
        """Writes the configuration, and gives a command that has the folder's path in it."""

    def answers(self) -> bool:
        with suppress(OSError), socket.create_connection((HOST, self.port), timeout=1):
            return True
        return False

    @property
    def pid(self) -> int | None:
        """None unless it runs. Another process may have been given its number since."""
        if self._child:
            return self._child.pid if self._child.poll() is None else None
        with suppress(FileNotFoundError):
            pid = (self.folder / "pid").read_text()
            listed = subprocess.run(["ps", "-ww", "-o", "args=", "-p", pid], capture_output=True)
            return int(pid) if os.fsencode(self.folder) in listed.stdout else None
        return None

    def launch(self) -> None:
        if self.pid:
            return
        if not is_free(self.port):
            # Only the single servers have an option. A cluster's nodes have numbers in their names.
            cure = f"Choose another with --{self.name}-port" if self.name.isalpha() else "Free it"
            raise ServerError(f"Port {self.port} is in use. {cure}.")
        command = [*self.wrapper, *self.prepare()]
        with self.log.open("wb") as log:
            self._child = subprocess.Popen(
                command,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        (self.folder / "pid").write_text(str(self._child.pid))

    def start(self) -> None:
        """Returns once it answers."""
        self.launch()
        deadline = time.monotonic() + _START_SECONDS
        while not self.answers():
            if not self.pid or time.monotonic() > deadline:
                said = self.log.read_text(errors="replace")[-2000:]
                raise ServerError(f"{self.name} did not start. The end of {self.log}:\n{said}")
            time.sleep(0.1)

    def stop(self) -> None:
        self._end(signal.SIGTERM)
        self.kill()

    def kill(self) -> None:
        self._end(signal.SIGKILL)

    def _end(self, how: signal.Signals) -> None:
        if pid := self.pid:
            os.kill(pid, how)
        deadline = time.monotonic() + _STOP_SECONDS
        while self.pid and time.monotonic() < deadline:
            time.sleep(0.05)

    def _remembered_port(self, name: str, chosen: int | None = None) -> int:
        file = self.folder / name
        port = chosen or (int(file.read_text()) if file.exists() else free_port())
        self.folder.mkdir(parents=True, exist_ok=True)
        file.write_text(str(port))
        return port
