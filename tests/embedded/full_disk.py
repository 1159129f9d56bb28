"""Uses a store while no file may grow, and prints what it was told."""

import json
import resource
import sys
from contextlib import contextmanager

from afterlog import AfterlogError, Memory


@contextmanager
def full_disk():
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def outcome(call):
    try:
        return call()
    except AfterlogError as error:
        return f"{type(error).__name__}: {error}"


def contents(memory):
    return [message.content for message in memory.history(user="mei", record=False)]


def main(folder):
    told = {}
    with Memory(folder, embedder="none") as memory:
        memory.add("before", user="mei")
        with full_disk():
            told["add"] = outcome(lambda: memory.add("refused", user="mei").ids)
            told["erase"] = outcome(lambda: memory.erase(user="mei").state)
            told["read"] = outcome(lambda: contents(memory))
        memory.add("after", user="mei")
        with full_disk():  # Unless this machine is slow, the tables have yet to take it in.
            told["sync"] = outcome(memory.sync)
        memory.add("last", user="mei", wait=False)
    with full_disk():
        told["open"] = outcome(lambda: Memory(folder, embedder="none").close())
    with Memory(folder, embedder="none") as memory:
        told["in the end"] = contents(memory)
    print(json.dumps(told))


main(*sys.argv[1:])
