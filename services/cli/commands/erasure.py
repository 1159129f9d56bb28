"""`erase`, `forget`, and the `privacy` group."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from afterlog.errors import NotFoundError, UnavailableError
from afterlog.services.cli.failures import ExitCode
from afterlog.services.cli.options import Invocation, Subject, User, ask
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

if TYPE_CHECKING:
    from afterlog.api.erasure import Erasure, ErasureList, ForgetPreview, Policy, Reapplied

Wait = Annotated[bool, Option(help="Whether to wait for the purge and its certificate.")]


def erase(
    invocation: Invocation,
    user: User = None,
    subject: Subject = None,
    session: Annotated[str | None, Option(metavar="ID", help="Only this session.")] = None,
    yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False,
    wait: Wait = True,
) -> None:
    """Erase someone, or one of their sessions, for good."""
    from afterlog.api.erasure import Erase, EraseSession

    whose = {"user": user, "subject": subject, "wait": wait}
    call = Erase.of(**whose) if session is None else EraseSession.of(session=session, **whose)
    what = call.whose if session is None else f"session {session} of {call.whose}"
    if not yes and sys.stdin.isatty() and not typer.confirm(f"Erase {what} for good?", err=True):
        raise typer.Exit(ExitCode.FAILED)
    show(invocation, ask(invocation, call), _print_erasure)


def forget(
    invocation: Invocation,
    id: Annotated[str, Argument(help="A message's or a fact's.")],
    user: User = None,
    subject: Subject = None,
    wait: Wait = True,
    everywhere: Annotated[
        bool, Option("--everywhere", help="Also all else that holds its value.")
    ] = False,
    earlier: Annotated[bool, Option("--earlier", help="Also the values that it replaced.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only list what would go.")] = False,
) -> None:
    """Erase one message or fact, and what came of it."""
    from afterlog.api.erasure import Forget, PreviewForget

    what = {"id": id, "user": user, "subject": subject}
    reach = {"everywhere": everywhere, "earlier": earlier or None}
    if dry_run:
        show(invocation, ask(invocation, PreviewForget.of(**what, **reach)), _print_preview)
    else:
        show(invocation, ask(invocation, Forget.of(**what, **reach, wait=wait)), _print_erasure)


def erasures(
    invocation: Invocation,
    user: User = None,
    subject: Subject = None,
    limit: Annotated[int, Option(metavar="N")] = 100,
    cursor: Annotated[str | None, Option(help="From the previous page.")] = None,
) -> None:
    """List erasures, newest first."""
    from afterlog.api.erasure import ListErasures

    call = ListErasures.of(user=user, subject=subject, limit=limit, cursor=cursor)
    show(invocation, ask(invocation, call), _print_erasures)


def certificate(invocation: Invocation, id: Annotated[str, Argument(help="An erasure's.")]) -> None:
    """Print an erasure's signed certificate."""
    from afterlog.api.erasure import ListErasures

    found = ask(invocation, ListErasures.of(id=id)).items
    if not found:
        raise NotFoundError(f"This tenant has no erasure with the id {id}.")
    if found[0].certificate is None:
        raise UnavailableError("The erasure has not been purged yet. Run afterlog sync.")
    write_json(json.dumps(found[0].certificate, indent=2))


def opt_out(invocation: Invocation, user: User = None, subject: Subject = None) -> None:
    """Stop remembering someone."""
    from afterlog.api.erasure import OptOut

    done = ask(invocation, OptOut.of(user=user, subject=subject))
    show(invocation, done, lambda _: say("Nothing more is remembered. What is held stays."))


def opt_in(invocation: Invocation, user: User = None, subject: Subject = None) -> None:
    """Start remembering someone again."""
    from afterlog.api.erasure import OptIn

    done = ask(invocation, OptIn.of(user=user, subject=subject))
    show(invocation, done, lambda _: say("Remembering again."))


def place_hold(
    invocation: Invocation,
    reason: Annotated[str, Argument(help="Such as a case number. No personal data.")],
    user: User = None,
    subject: Subject = None,
) -> None:
    """Block erasure for someone, or for the whole tenant."""
    from afterlog.api.erasure import PlaceHold

    placed = ask(invocation, PlaceHold.of(reason=reason, user=user, subject=subject))
    show(invocation, placed, lambda hold: say(f"Placed legal hold {hold.id}."))


def release_hold(invocation: Invocation, id: Annotated[str, Argument(help="The hold's.")]) -> None:
    """Lift a legal hold."""
    from afterlog.api.erasure import ReleaseHold

    show(invocation, ask(invocation, ReleaseHold.of(id=id)), lambda _: say("Released."))


def policy(invocation: Invocation, user: User = None, subject: Subject = None) -> None:
    """Show the retention and the legal holds."""
    from afterlog.api.erasure import GetPolicy

    show(invocation, ask(invocation, GetPolicy.of(user=user, subject=subject)), _print_policy)


def set_retention(
    invocation: Invocation, days: Annotated[str, Argument(help="A number of days, or off.")]
) -> None:
    """Have sessions erased past an age."""
    from afterlog.api.erasure import SetRetention

    call = SetRetention.of(days=None if days == "off" else days)
    show(invocation, ask(invocation, call), _print_policy)


def apply_retention(
    invocation: Invocation,
    dry_run: Annotated[bool, Option("--dry-run", help="Only count.")] = False,
) -> None:
    """Erase what is past its age now."""
    from afterlog.api.erasure import ApplyRetention

    done = ask(invocation, ApplyRetention.of(dry_run=dry_run))
    words = (
        f"{'Would erase' if dry_run else 'Erased'} {counted(done.sessions, 'session')} of "
        f"{counted(done.subjects, 'subject')}. Legal holds keep {done.held:,} more."
    )
    show(invocation, done, lambda _: say(words))


def resume_retention(invocation: Invocation) -> None:
    """After a restore, let retention run without a ledger."""
    from afterlog.api.erasure import ResumeRetention

    done = ask(invocation, ResumeRetention.of())
    words = "Retention runs again." if done.was_paused else "Retention was not paused."
    show(invocation, done, lambda _: say(words))


def share(
    invocation: Invocation,
    id: Annotated[str, Argument(help="A fact's.")],
    to: Annotated[str, Option(metavar="shared:ID")],
    text: Annotated[str | None, Option(help="The copy's words, if not the fact's own.")] = None,
    user: User = None,
    subject: Subject = None,
) -> None:
    """Copy a lesson to shared memory, where erasure follows it."""
    from afterlog.api.erasure import Share

    shared = ask(invocation, Share.of(id=id, to=to, text=text, user=user, subject=subject))
    show(invocation, shared, lambda copy: say(f"Shared as {copy.id}."))


def rotate_master_key(invocation: Invocation) -> None:
    """Wrap every key under a new master key."""
    from afterlog.api.erasure import RotateMasterKey

    done = ask(invocation, RotateMasterKey.of())
    rest = "Back up the new one." if done.old_key_removed else "Now remove the old key everywhere."
    words = f"{counted(done.keys, 'key')} now under master key {done.fingerprint}. {rest}"
    show(invocation, done, lambda _: say(words))


def ledger(invocation: Invocation) -> None:
    """Print the erasures, holds and revoked keys that a restore needs."""
    from afterlog.api.erasure import GetLedger

    write_json(json.dumps(ask(invocation, GetLedger.of()).ledger))


def reapply(invocation: Invocation, file: Annotated[Path, Argument(help="A ledger.")]) -> None:
    """Apply a ledger to a store that was restored."""
    from afterlog.api.erasure import Reapply
    from afterlog.files import read_json

    done = ask(invocation, Reapply.of(ledger=read_json(file)))
    show(invocation, done, _print_reapplied)


def _print_reapplied(done: "Reapplied") -> None:
    applied = f"{counted(done.erasures, 'erasure')} and {counted(done.changes, 'other change')}"
    say(f"Applied {applied}. afterlog sync waits for the purge.")
    if done.retention_paused:
        note("Retention stays paused: this ledger may lack legal holds. See afterlog status.")


def _print_erasure(erasure: "Erasure") -> None:
    if not (erasure.keys or erasure.messages or erasure.facts) and erasure.extent != "items":
        note("Warning: nothing was held under that name. Ids are compared exactly.", "yellow")
    say(f"Erasure {erasure.id}: {erasure.state}. It took {_taken(erasure)}.")
    if erasure.certificate:
        note(f"Its certificate: afterlog privacy certificate {erasure.id}", "dim")


def _print_preview(preview: "ForgetPreview") -> None:
    rows = [(p.id, p.role or p.kind, p.text) for p in preview.places]
    rows += [(f.id, f"fact, {f.status}", f"{f.attribute}: {f.value}") for f in preview.facts]
    print_page(("Id", "Kind", "Would go"), rows, "Would go", None)


def _print_erasures(erasures: "ErasureList") -> None:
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


def _taken(erasure: "Erasure") -> str:
    parts = (erasure.messages, "message"), (erasure.facts, "fact"), (erasure.keys, "key")
    return ", ".join(counted(number, noun) for number, noun in parts)


def _print_policy(policy: "Policy") -> None:
    days, paused = policy.retention_days, " (paused since a restore)" * policy.retention_paused
    holds = (f"{h.id}: {h.reason}{' (whole tenant)' * h.whole_tenant}" for h in policy.holds)
    print_pairs(
        {
            "Retention": (counted(days, "day") if days else "for ever") + paused,
            "Legal holds": "\n".join(holds) or "none",
        }
    )


GROUPS = {"privacy": "Erasure jobs, opt-outs, legal holds and retention."}
COMMANDS = {
    "erase": erase,
    "forget": forget,
    "privacy erasures": erasures,
    "privacy certificate": certificate,
    "privacy opt-out": opt_out,
    "privacy opt-in": opt_in,
    "privacy place-hold": place_hold,
    "privacy release-hold": release_hold,
    "privacy policy": policy,
    "privacy set-retention": set_retention,
    "privacy apply-retention": apply_retention,
    "privacy resume-retention": resume_retention,
    "privacy share": share,
    "privacy rotate-master-key": rotate_master_key,
    "privacy ledger": ledger,
    "privacy reapply": reapply,
}
