"""`status`, `sync` and `rebuild`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from afterlog.services.cli.invocation import Invocation
from afterlog.services.cli.results import counted, show
from afterlog.services.cli.store import ask, with_backend
from afterlog.services.cli.tables import moment, print_pairs
from afterlog.services.cli.terminal import say

if TYPE_CHECKING:
    from pydantic import BaseModel

    from afterlog.services.api.operations import Rebuilt, StoreStatus


def status(invocation: Invocation) -> None:
    """Show what the store holds, and what lags."""
    from afterlog.services.api.operations import Status

    show(invocation, ask(invocation, Status.of()), _print_status)


def sync(
    invocation: Invocation,
    timeout: Annotated[float | None, Option(metavar="SECONDS", help="Give up after this.")] = None,
) -> None:
    """Bring every projection up to date, readings and vectors too."""
    from afterlog.services.api.operations import Sync
    from afterlog.services.cli.progress import sync_with_progress

    call = Sync.of(timeout=timeout)
    synced = with_backend(invocation, lambda backend: sync_with_progress(backend, call))
    show(invocation, synced, lambda _: say("Every projection is up to date."))


def rebuild(invocation: Invocation) -> None:
    """Make the projections again from the log."""
    from afterlog.services.api.operations import Rebuild
    from afterlog.services.cli.progress import call_with_progress, records_rebuilt

    rebuilt = with_backend(
        invocation,
        lambda backend: call_with_progress(backend, Rebuild.of(), "Rebuilding", records_rebuilt),
    )
    show(invocation, rebuilt, _print_rebuilt)


def _print_rebuilt(rebuilt: "Rebuilt") -> None:
    say(
        f"Rebuilt from {counted(rebuilt.records, 'record')} in {rebuilt.seconds:.1f} s. "
        f"Generation {rebuilt.generation} is live."
    )


def _print_status(store: "StoreStatus") -> None:
    lags = (
        f"{name}: {counted(lag, 'record') + ' behind' if lag else 'up to date'}"
        for name, lag in store.lag.items()
    )
    generations = (
        f"{each.number}: {each.status}, started {moment(each.started_at)}"
        for each in store.generations
    )
    print_pairs(
        {
            "Store": f"{store.location} ({store.mode})",
            "Tenant": store.tenant,
            "Log": counted(store.records, "record"),
            "Subjects": f"{store.subjects:,}",
            "Messages": f"{store.messages:,}",
            "Statements": f"{store.statements:,}",
            "Quarantined": f"{store.quarantined:,}",
            "Embedder": store.embedder or "none (keywords alone)",
            "Projections": "\n".join(lags),
            "Generations": "\n".join(generations),
            "Feedback": _counts(store.feedback),
            "Enrichment": _counts(store.enrichment),
            "Erasures": f"{store.erasures_unfinished:,} to purge"
            if store.erasures_unfinished
            else "",
            "Warnings": "\n".join(store.warnings),
        }
    )


def _counts(counts: "BaseModel") -> str:
    return ", ".join(f"{name.replace('_', ' ')}: {value}" for name, value in counts if value)


COMMANDS = {"status": status, "sync": sync, "rebuild": rebuild}
