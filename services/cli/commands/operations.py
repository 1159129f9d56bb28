"""`status`, `sync`, `rebuild`, `monitor` and `quarantine`."""

from typing import Any

from pydantic import BaseModel
from typer import Exit

from afterlog.api.operations import (
    CheckHealth,
    Health,
    ListQuarantine,
    Pulse,
    Quarantine,
    Rebuild,
    Rebuilt,
    Retried,
    RetryQuarantined,
    Status,
    StoreStatus,
    Sync,
    TakePulse,
)
from afterlog.services.cli.commands.declaring import command, prints
from afterlog.services.cli.failures import ExitCode
from afterlog.services.cli.options import Invocation, ask, with_backend
from afterlog.services.cli.output import counted, moment, note, print_pairs, print_table, say, show
from afterlog.services.cli.progress import call_with_progress, records_rebuilt, sync_with_progress


@command("sync", Sync)
def sync(invocation: Invocation, **arguments: Any) -> None:
    call = Sync.of(**arguments)
    synced = with_backend(invocation, lambda backend: sync_with_progress(backend, call))
    show(invocation, synced, lambda _: say("Every projection is up to date."))


@command("rebuild", Rebuild)
def rebuild(invocation: Invocation) -> None:

    rebuilt = with_backend(
        invocation,
        lambda backend: call_with_progress(backend, Rebuild.of(), "Rebuilding", records_rebuilt),
    )
    show(invocation, rebuilt, _print_rebuilt)


def _print_rebuilt(rebuilt: Rebuilt) -> None:
    say(
        f"Rebuilt from {counted(rebuilt.records, 'record')} in {rebuilt.seconds:.1f} s. "
        f"Generation {rebuilt.generation} is live."
    )


@prints("status", Status)
def _print_status(store: StoreStatus) -> None:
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


def _counts(counts: BaseModel) -> str:
    return ", ".join(f"{name.replace('_', ' ')}: {value}" for name, value in counts if value)


@prints("monitor pulse", TakePulse)
def _print_pulse(found: Pulse) -> None:
    totals = {
        name.title(): f"{sum(getattr(beat, name) for beat in found.beats):,}"
        for name in ("reads", "writes", "messages", "failures")
    }
    timed = [beat for beat in found.beats if beat.median_ms is not None]
    latency = [f"median {b.median_ms} ms, 95th percentile {b.p95_ms} ms" for b in timed[-1:]]
    lags = (f"{name}: {counted(lag, 'record')}" for name, lag in found.lag.items())
    print_pairs(totals | {"Latest latency": "".join(latency), "Lag": "\n".join(lags)})


@prints("monitor health", CheckHealth)
def _print_health(found: Health) -> None:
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


@command("quarantine retry", RetryQuarantined)
def retry(invocation: Invocation, **arguments: Any) -> None:
    retried = ask(invocation, RetryQuarantined.of(**arguments))
    show(invocation, retried, _print_retried)
    if retried.failed_again:
        raise Exit(ExitCode.FAILED)


@prints("quarantine list", ListQuarantine)
def _print_quarantine(quarantine: Quarantine) -> None:
    rows = [
        (item.position, "yes" if item.subject_hash else "no", item.reason)
        for item in quarantine.items
    ]
    if rows:
        print_table(("Position", "Can be retried", "Reason"), rows, prose="Reason")
    note(f"{counted(quarantine.total, 'record')} in the quarantine.")


def _print_retried(retried: Retried) -> None:
    say(f"Retried {counted(retried.retried, 'record')}; {retried.failed_again:,} failed again.")
    if retried.foreign:
        note(f"{counted(retried.foreign, 'record')} cannot be retried, not being this store's.")
