"""A helper process. It holds no key and opens no store, and ends when its work dries up."""

import gc
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection
from queue import Empty, SimpleQueue

from afterlog.projections.extraction.reader import RULES_VERSION
from afterlog.projections.read_ahead.parcels import Parcel, read_parcel

_IDLE_SECONDS = 30

Inbox = SimpleQueue[Parcel | None]


def serve(connection: Connection) -> None:
    gc.set_threshold(50_000, 20, 20)
    inbox: Inbox = SimpleQueue()
    # On a thread of its own, or both sides could be stuck writing to a full socket.
    threading.Thread(target=_receive, args=(connection, inbox), daemon=True).start()
    with suppress(Empty, OSError):
        connection.send([])  # Ready.
        while parcel := inbox.get(timeout=_IDLE_SECONDS):
            connection.send(read_parcel(parcel))


def _receive(connection: Connection, inbox: Inbox) -> None:
    try:
        while True:
            inbox.put(connection.recv())
    finally:
        inbox.put(None)


if __name__ == "__main__":
    descriptor, rules_version = map(int, sys.argv[1:])
    if rules_version == RULES_VERSION:  # Afterlog may have been upgraded under a running process.
        serve(Connection(descriptor))
