"""`status`, `sync`, `rebuild`, `monitor` and `quarantine`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from afterlog.services.cli.failures import ExitCode
from afterlog.services.cli.options import Invocation, ask, with_backend
from afterlog.services.cli.output import counted, moment, note, print_pairs, print_table, say, show

if TYPE_CHECKING:
    from pydantic import BaseModel

    from afterlog.api.operations import Rebuilt, StoreStatus


def status(invocation: Invocation) -> None:
    """Show what the store holds, and what lags."""
    from afterlog.api.operations import Status

    show(invocation, ask(invocation, Status.of()), _print_status)


def sync(
    invocation: Invocation,
    timeout: Annotated[float | None, Option(metavar="SECONDS", help="Give up after this.")] = None,
) -> None:
    """Bring every projection up to date, readings and vectors too."""
    from afterlog.api.operations import Sync
    from afterlog.services.cli.progress import sync_with_progress

    call = Sync.of(timeout=timeout)
    synced = with_backend(invocation, lambda backend: sync_with_progress(backend, call))
    show(invocation, synced, lambda _: say("Every projection is up to date."))


def rebuild(invocation: Invocation) -> None:
    """Make the projections again from the log."""
    from afterlog.api.operations import Rebuild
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


if TYPE_CHECKING:
    from afterlog.api.operations import Health, Pulse


def pulse(invocation: Invocation) -> None:
    """Show a server's last five minutes, and what lags."""
    from afterlog.api.operations import TakePulse

    show(invocation, ask(invocation, TakePulse.of()), _print_pulse)


def health(
    invocation: Invocation,
    sample: Annotated[int, Option(metavar="N", help="How many contexts to look at.")] = 200,
) -> None:
    """Show how the latest contexts fared."""
    from afterlog.api.operations import CheckHealth

    show(invocation, ask(invocation, CheckHealth.of(sample=sample)), _print_health)


def _print_pulse(found: "Pulse") -> None:
    totals = {
        name.title(): f"{sum(getattr(beat, name) for beat in found.beats):,}"
        for name in ("reads", "writes", "messages", "failures")
    }
    timed = [beat for beat in found.beats if beat.median_ms is not None]
    latency = [f"median {b.median_ms} ms, 95th percentile {b.p95_ms} ms" for b in timed[-1:]]
    lags = (f"{name}: {counted(lag, 'record')}" for name, lag in found.lag.items())
    print_pairs(totals | {"Latest latency": "".join(latency), "Lag": "\n".join(lags)})


def _print_health(found: "Health") -> None:
    if found.since is None:
        say("No context has been served yet.")
        return
    print_pairs(
        {
            "Contexts": f"{found.contexts:,}, since {moment(found.since)}",
            "Truncated": f"{found.truncated:,}",
            "Empty": f"{found.empty:,}",
            "Tokens": f"{found.tokens_served:,} served, from histories of about "
            f"{found.tokens_of_history:,}",
        }
    )


if TYPE_CHECKING:
    from afterlog.api.operations import Quarantine, Retried


def list_(
    invocation: Invocation,
    limit: Annotated[int, Option(metavar="N", help="How many to show.")] = 100,
) -> None:
    """List the records that could not be folded."""
    from afterlog.api.operations import ListQuarantine

    show(invocation, ask(invocation, ListQuarantine.of(limit=limit)), _print_quarantine)


def retry(
    invocation: Invocation,
    position: Annotated[str | None, Argument(help="As listed. By default all.")] = None,
) -> None:
    """Fold them again, once the cause is mended."""
    from afterlog.api.operations import RetryQuarantined

    retried = ask(invocation, RetryQuarantined.of(position=position))
    show(invocation, retried, _print_retried)
    if retried.failed_again:
        raise Exit(ExitCode.FAILED)


def _print_quarantine(quarantine: "Quarantine") -> None:
    rows = [
        (item.position, "yes" if item.subject_hash else "no", item.reason)
        for item in quarantine.items
    ]
    if rows:
        print_table(("Position", "Can be retried", "Reason"), rows, prose="Reason")
    note(f"{counted(quarantine.total, 'record')} in the quarantine.")


def _print_retried(retried: "Retried") -> None:
    say(f"Retried {counted(retried.retried, 'record')}; {retried.failed_again:,} failed again.")
    if retried.foreign:
        note(f"{counted(retried.foreign, 'record')} cannot be retried, not being this store's.")


COMMANDS = {
    "status": status,
    "sync": sync,
    "rebuild": rebuild,
    "monitor pulse": pulse,
    "monitor health": health,
    "quarantine list": list_,
    "quarantine retry": retry,
}

GROUPS = {
    "monitor": "Live figures, and how well memory is serving.",
    "quarantine": "List and retry records that could not be folded.",
}
