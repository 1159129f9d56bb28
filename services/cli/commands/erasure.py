"""`erase`, `forget`, and the `privacy` group."""

import json
import sys
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from afterlog.api.base import Backend
from afterlog.api.erasure import (
    ApplyRetention,
    Erase,
    EraseSession,
    Erasure,
    ErasureList,
    Forget,
    ForgetPreview,
    GetLedger,
    GetPolicy,
    Hold,
    ListErasures,
    OptedOut,
    OptIn,
    OptOut,
    PlaceHold,
    Policy,
    PreviewForget,
    Reapplied,
    Reapply,
    ReleaseHold,
    Resumed,
    ResumeRetention,
    RetentionApplied,
    Rotated,
    RotateMasterKey,
    SetRetention,
    Share,
    Shared,
)
from afterlog.errors import NotFoundError, UnavailableError
from afterlog.files import read_json
from afterlog.services.cli.commands.declaring import command, prints
from afterlog.services.cli.failures import ExitCode
from afterlog.services.cli.options import Invocation, Subject, User, ask, with_backend
from afterlog.services.cli.output import (
    counted,
    moment,
    note,
    print_page,
    print_pairs,
    say,
    show,
    write_json,
)

_SUBJECTS_A_STEP = 5000

Wait = Annotated[bool, Option(help="Whether to wait for the purge and its certificate.")]


@command("erase")
def erase(
    invocation: Invocation,
    user: User = None,
    subject: Subject = None,
    session: Annotated[str | None, Option(metavar="ID", help="Only this session.")] = None,
    yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False,
    wait: Wait = True,
) -> None:
    """Erase someone, or one of their sessions, for good."""

    whose = {"user": user, "subject": subject, "wait": wait}
    call = Erase.of(**whose) if session is None else EraseSession.of(session=session, **whose)
    what = call.whose if session is None else f"session {session} of {call.whose}"
    if not yes and sys.stdin.isatty() and not typer.confirm(f"Erase {what} for good?", err=True):
        raise typer.Exit(ExitCode.FAILED)
    show(invocation, ask(invocation, call), _print_erasure)


@command("forget", Forget)
def forget(
    invocation: Invocation,
    wait: Wait = True,
    earlier: Annotated[bool, Option("--earlier", help="Also the values that it replaced.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only list what would go.")] = False,
    **arguments: Any,
) -> None:
    """Erase one message or fact, and what came of it."""
    arguments["earlier"] = earlier or None
    if dry_run:
        show(invocation, ask(invocation, PreviewForget.of(**arguments)), _print_preview)
    else:
        show(invocation, ask(invocation, Forget.of(**arguments, wait=wait)), _print_erasure)


@command("privacy certificate")
def certificate(invocation: Invocation, id: Annotated[str, Argument(help="An erasure's.")]) -> None:
    """Print an erasure's signed certificate."""

    found = ask(invocation, ListErasures.of(id=id)).items
    if not found:
        raise NotFoundError(f"This tenant has no erasure with the id {id}.")
    if found[0].certificate is None:
        raise UnavailableError("The erasure has not been purged yet. Run afterlog sync.")
    write_json(json.dumps(found[0].certificate, indent=2))


@prints("privacy opt-out", OptOut)
def _print_opted_out(_: OptedOut) -> None:
    say("Nothing more is remembered. What is held stays.")


@prints("privacy opt-in", OptIn)
def _print_opted_in(_: OptedOut) -> None:
    say("Remembering again.")


@prints("privacy place-hold", PlaceHold)
def _print_placed(hold: Hold) -> None:
    say(f"Placed legal hold {hold.id}.")


@prints("privacy release-hold", ReleaseHold)
def _print_released(_: Hold) -> None:
    say("Released.")


@command("privacy set-retention")
def set_retention(
    invocation: Invocation, days: Annotated[str, Argument(help="A number of days, or off.")]
) -> None:
    """Have sessions erased past an age."""

    call = SetRetention.of(days=None if days == "off" else days)
    show(invocation, ask(invocation, call), _print_policy)


@command("privacy apply-retention", ApplyRetention)
def apply_retention(invocation: Invocation, **arguments: Any) -> None:
    from afterlog.services.cli.progress import progress

    call = ApplyRetention.of(**arguments)

    async def in_steps(backend: Backend) -> RetentionApplied:
        """So that no request lasts long, however many sessions have expired."""
        step, total = (
            call.model_copy(update={"limit": call.limit or _SUBJECTS_A_STEP}),
            Counter[str](),
        )
        with progress("Retention") as update:
            while True:
                done = await backend.call(step)
                total.update(sessions=done.sessions, subjects=done.subjects, held=done.held)
                if call.limit or not done.cursor:
                    return done.model_copy(update=total)
                update(counted(total["sessions"], "session"), done.progress)
                step = step.model_copy(update={"cursor": done.cursor})

    done = with_backend(invocation, in_steps)
    words = (
        f"{'Would erase' if call.dry_run else 'Erased'} {counted(done.sessions, 'session')} of "
        f"{counted(done.subjects, 'subject')}. Legal holds keep {done.held:,} more."
    )
    show(invocation, done, lambda _: say(words))


@prints("privacy resume-retention", ResumeRetention)
def _print_resumed(done: Resumed) -> None:
    say("Retention runs again." if done.was_paused else "Retention was not paused.")


@prints("privacy share", Share)
def _print_shared(copy: Shared) -> None:
    say(f"Shared as {copy.id}.")


@prints("privacy rotate-master-key", RotateMasterKey)
def _print_rotated(done: Rotated) -> None:
    rest = "Back up the new one." if done.old_key_removed else "Now remove the old key everywhere."
    say(f"{counted(done.keys, 'key')} now under master key {done.fingerprint}. {rest}")


@command("privacy ledger")
def ledger(invocation: Invocation) -> None:
    """Print the erasures, holds and revoked keys that a restore needs."""

    write_json(json.dumps(ask(invocation, GetLedger.of()).ledger))


@command("privacy reapply")
def reapply(invocation: Invocation, file: Annotated[Path, Argument(help="A ledger.")]) -> None:
    """Apply a ledger to a store that was restored."""

    done = ask(invocation, Reapply.of(ledger=read_json(file)))
    show(invocation, done, _print_reapplied)


def _print_reapplied(done: Reapplied) -> None:
    applied = f"{counted(done.erasures, 'erasure')} and {counted(done.changes, 'other change')}"
    say(f"Applied {applied}. afterlog sync waits for the purge.")
    if done.retention_paused:
        note("Retention stays paused: this ledger may lack legal holds. See afterlog status.")


def _print_erasure(erasure: Erasure) -> None:
    if not (erasure.keys or erasure.messages or erasure.facts) and erasure.extent != "items":
        note("Warning: nothing was held under that name. Ids are compared exactly.", "yellow")
    say(f"Erasure {erasure.id}: {erasure.state}. It took {_taken(erasure)}.")
    if erasure.certificate:
        note(f"Its certificate: afterlog privacy certificate {erasure.id}", "dim")


def _print_preview(preview: ForgetPreview) -> None:
    rows = [(p.id, p.role or p.kind, p.text) for p in preview.places]
    rows += [(f.id, f"fact, {f.status}", f"{f.attribute}: {f.value}") for f in preview.facts]
    print_page(("Id", "Kind", "Would go"), rows, "Would go", None)


@prints("privacy erasures", ListErasures)
def _print_erasures(erasures: ErasureList) -> None:
    rows = [
        (
            e.id,
            moment(e.requested_at),
            e.extent,
            e.reason,
            e.state,
            f"part of {e.part_of}" if e.part_of else _taken(e),
        )
        for e in erasures.items
    ]
    print_page(("Id", "Asked", "Extent", "Reason", "State", "Took"), rows, "Took", erasures.cursor)


def _taken(erasure: Erasure) -> str:
    parts = [(erasure.messages, "message"), (erasure.facts, "fact")]
    parts += [(erasure.keys, "key")] if erasure.keys else []  # Its items' keys are not counted.
    return ", ".join(counted(number, noun) for number, noun in parts)


@prints("privacy policy", GetPolicy)
def _print_policy(policy: Policy) -> None:
    days, paused = policy.retention_days, " (paused since a restore)" * policy.retention_paused
    holds = (f"{h.id}: {h.reason}{' (whole tenant)' * h.whole_tenant}" for h in policy.holds)
    print_pairs(
        {
            "Retention": (counted(days, "day") if days else "for ever") + paused,
            "Legal holds": "\n".join(holds) or "none",
        }
    )
