"""`status`, `doctor`, `sync`, `rebuild`, `monitor` and `quarantine`."""

import asyncio
import logging
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BaseModel
from typer import Exit, Option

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
from afterlog.services.cli.options import Invocation, ask, settings_of, with_backend
from afterlog.services.cli.output import counted, moment, note, print_pairs, print_table, say, show
from afterlog.services.cli.progress import call_with_progress, records_rebuilt, sync_with_progress

if TYPE_CHECKING:
    from afterlog.services.app.doctor import Diagnosis

_PARTS = {"kafka": "Kafka", "redis": "Redis", "clickhouse": "ClickHouse", "store": "The store"}


@command("doctor")
def doctor(
    invocation: Invocation,
    strict: Annotated[bool, Option("--strict", help="Fail for a warning too.")] = False,
) -> None:
    """Check a fleet's servers against what Afterlog needs, and name each cure.

    It changes nothing, and works before the store exists. The exit code is 1 for an error, or 4 if
    the only errors are servers that did not answer.
    """
    from afterlog.services.app.doctor import diagnose

    # Each failure is a finding, which the clients would otherwise log as well.
    logging.getLogger("aiokafka").addHandler(logging.NullHandler())
    diagnosis = asyncio.run(diagnose(settings_of(invocation)))
    show(invocation, diagnosis, _print_diagnosis)
    failing = ("error", "warning") if strict else ("error",)
    if failures := [each for each in diagnosis.findings if each.severity in failing]:
        may_pass = all(each.unavailable for each in failures)
        raise Exit(ExitCode.TRY_LATER if may_pass else ExitCode.FAILED)


def _print_diagnosis(diagnosis: "Diagnosis") -> None:
    unopened = {False: "does not exist yet; the first process creates it", None: "not checked"}
    for part, name in _PARTS.items():
        findings = [each for each in diagnosis.findings if each.part == part]
        state = unopened.get(diagnosis.store_exists, "ok") if part == "store" else "ok"
        say(f"{name}:" if findings else f"{name}: {state}")
        for each in findings:
            say(f"  {each.severity.capitalize()}: {each.what}")
            if each.cure:
                say(f"    {each.cure}")
    severities = [each.severity for each in diagnosis.findings]
    say(", ".join(counted(severities.count(kind), kind) for kind in ("error", "warning")) + ".")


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
