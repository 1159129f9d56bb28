"""The two ways to set the enricher to work: in the background, and by the `enrich` call."""

from contextlib import AsyncExitStack

from afterlog.services.api.feedback import Enrich, Enrichment
from afterlog.services.background import Job
from afterlog.services.caller import Caller
from afterlog.services.enrichment.accounts import account_of
from afterlog.services.enrichment.enricher import Enricher
from afterlog.services.enrichment.schedule import Schedule
from afterlog.services.handlers import Handlers
from afterlog.services.runtime import Runtime
from afterlog.streams.errors import ConfigurationError


def start_enricher(runtime: Runtime, stack: AsyncExitStack) -> None:
    """Does nothing unless an LLM is configured. Any number of processes may call it."""
    if settings := runtime.settings.llm:
        enricher = Enricher(runtime, settings)
        stack.push_async_callback(enricher.close)
        schedule = Schedule(runtime, enricher, settings)
        stack.push_async_callback(Job(runtime, "enrichment", schedule.step).stop)


def enrichment_handlers(runtime: Runtime) -> Handlers:
    async def enrich(call: Enrich, caller: Caller) -> Enrichment:
        if runtime.settings.llm is None:
            raise ConfigurationError("No LLM is configured. Set llm.url and llm.model.")
        enricher = Enricher(runtime, runtime.settings.llm)
        try:
            subject_hash = runtime.journal.secret.subject_hash(caller.tenant, call.whose)
            return account_of(await enricher.finish(subject_hash))
        finally:
            await enricher.close()

    return {Enrich: enrich}
