"""The background jobs of each process that folds: an embedded store, or a worker.

Several may run the same job at once, so each is safe to run twice.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from functools import partial

from afterlog.services.admin.operations import rules_warning
from afterlog.services.admin.reprocessing.build import tidy
from afterlog.services.core.background import Job
from afterlog.services.core.runtime import Runtime
from afterlog.services.features.enrichment import start_enricher
from afterlog.services.governance.audit.signed_heads import Heads
from afterlog.services.governance.erasure.erase import Eraser
from afterlog.services.governance.erasure.purge import Purging, refilter
from afterlog.services.governance.erasure.retention import Retention
from afterlog.services.views.cache import Views

logger = logging.getLogger("afterlog")

_TIDY_SECONDS = 30


async def start_scheduled_jobs(
    runtime: Runtime, stack: AsyncExitStack, holds: Callable[[int], bool] = lambda partition: True
) -> None:
    """`holds` says which partitions are this process's to purge, and to apply retention to."""
    if warning := rules_warning(runtime):
        logger.warning(warning)
    if runtime.stores.mode == "embedded":
        await runtime.journal.resume_clock()
    await tidy(runtime)
    start_enricher(runtime, stack)

    async def tidy_again() -> None:
        await asyncio.sleep(_TIDY_SECONDS)
        await runtime.stores.clickhouse.inspect_parts()
        await tidy(runtime)

    jobs: dict[str, Callable[[], Awaitable[object]]] = {
        "purge": Purging(runtime, holds).step,
        "filter": partial(refilter, runtime),
        "retention": Retention(runtime, Eraser(runtime, Views(runtime)), holds).step,
        "heads": Heads(runtime).step,
        "tidying": tidy_again,
    }
    for name, step in jobs.items():
        stack.push_async_callback(Job(runtime, name, step).stop)
