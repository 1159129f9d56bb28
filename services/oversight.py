"""The calls and background jobs of those who answer for the store: audit, reprocessing, erasure."""

from contextlib import AsyncExitStack

from afterlog.services.api.operations import Rebuild, Status, Sync
from afterlog.services.api.recall import Replay
from afterlog.services.audit.replay import Replayer
from afterlog.services.handlers import Handlers
from afterlog.services.operations import Operations
from afterlog.services.rebuilding import Rebuilder
from afterlog.services.retrieval.reads import Reads
from afterlog.services.runtime import Runtime


def oversight_handlers(reads: Reads) -> Handlers:
    operations = Operations(reads.runtime)
    return {
        Sync: operations.sync,
        Status: operations.status,
        Replay: Replayer(reads).replay,
        Rebuild: Rebuilder(reads.runtime).rebuild,
    }


async def start_chores(runtime: Runtime, stack: AsyncExitStack) -> None:
    """For each process that folds: an embedded store, or a worker."""
    await runtime.sweep()
