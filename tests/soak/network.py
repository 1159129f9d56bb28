"""What lies between a fleet's processes: a load balancer, and a network that can drop packets."""

import asyncio
import os
import random
import re
import shutil
import subprocess
import sys
from contextlib import asynccontextmanager, closing, contextmanager, suppress

import httpx

from deploy.local.server import HOST

_INSIDE = "AFTERLOG_SOAK_HAS_ITS_OWN_NETWORK"
_FIRST_GROUP = 61_000
_PROBE_SECONDS, _PROBE_PATIENCE = 0.5, 1.5


def can_cut_off():
    return os.geteuid() == 0 and all(map(shutil.which, ("unshare", "setpriv", "ip", "ss", "nft")))


def enter_own_network():
    """Runs this command again in a new network namespace, so that no rule touches the machine's."""
    if not os.environ.get(_INSIDE):
        os.execvpe("unshare", ["unshare", "--net", *sys.orig_argv], os.environ | {_INSIDE: "1"})
    _run("ip", "link", "set", "lo", "up")


class Network:
    """All share one address, so each process runs as a group of its own, which its sockets bear."""

    def __init__(self, processes):
        self._groups = {process: group for group, process in enumerate(processes, _FIRST_GROUP)}
        for process, group in self._groups.items():
            process.wrapper = ["setpriv", f"--regid={group}", "--clear-groups"]

    @contextmanager
    def without(self, process):
        """Packets from it and to it vanish. Nobody is told, and no connection is closed."""
        assert os.environ.get(_INSIDE)
        _run("nft", "table ip cut { chain out { type filter hook output priority 0; }; }")
        try:
            _run("nft", f"add rule ip cut out meta skgid {self._groups[process]} drop")
            rules = []
            for socket in _run("ss", "-Htanp").splitlines():
                if f"pid={process.pid}," in socket:
                    # Another process may have the same port, for a connection to another server.
                    own, *peer = re.findall(r":(\d+)\s", socket)
                    ports = " ".join([f"tcp dport {own}", *(f"tcp sport {each}" for each in peer)])
                    rules.append(f"add rule ip cut out {ports} drop")
            _run("nft", "; ".join(rules))
            yield
        finally:
            _run("nft", "delete table ip cut")


@asynccontextmanager
async def load_balancer(ports):
    """Gives its URL. It sends nothing to a server that fails its probe, and hangs up on it."""
    healthy, connections = set(ports), {port: set() for port in ports}

    async def copy(reader, writer):
        with closing(writer), suppress(OSError):
            while data := await reader.read(65536):
                writer.write(data)

    async def connect(reader, writer):
        port = random.choice(list(healthy) or ports)
        connections[port].add(task := asyncio.current_task())
        with closing(writer), suppress(OSError, asyncio.CancelledError):
            inner_reader, inner_writer = await asyncio.open_connection(HOST, port)
            await asyncio.gather(copy(reader, inner_writer), copy(inner_reader, writer))
        connections[port].discard(task)

    async def probe(port):
        async with httpx.AsyncClient(timeout=_PROBE_PATIENCE, trust_env=False) as client:
            while True:
                try:
                    await client.get(f"http://{HOST}:{port}/healthz")
                    healthy.add(port)
                except httpx.HTTPError:
                    healthy.discard(port)
                    for task in connections[port]:
                        task.cancel()
                await asyncio.sleep(_PROBE_SECONDS)

    probes = [asyncio.create_task(probe(port)) for port in ports]
    with closing(await asyncio.start_server(connect, HOST, 0)) as server:
        try:
            yield f"http://{HOST}:{server.sockets[0].getsockname()[1]}"
        finally:
            for task in probes:
                task.cancel()


def _run(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout
