"""`verify`, and the `audit` group."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from afterlog.api.audit import (
    ActionList,
    AuditPolicy,
    Changes,
    GetAuditPolicy,
    GetLineage,
    Lineage,
    ListActions,
    ListChanges,
    ListReceipts,
    ReceiptList,
    RequireReceipts,
    SignHead,
    Verdict,
    Verify,
    VerifySubject,
)
from afterlog.api.base import Actor
from afterlog.api.facts import Fact
from afterlog.errors import InvalidInputError
from afterlog.files import read_json
from afterlog.services.cli.commands.declaring import command, prints
from afterlog.services.cli.failures import ExitCode
from afterlog.services.cli.options import (
    Invocation,
    Subject,
    User,
    ask,
)
from afterlog.services.cli.output import (
    counted,
    moment,
    note,
    note_warnings,
    print_page,
    print_pairs,
    print_table,
    say,
    show,
    write_json,
)


@command("verify")
def verify(
    invocation: Invocation,
    file: Annotated[
        Path | None, Argument(help="An export, certificate or head, to check with no store.")
    ] = None,
    user: User = None,
    subject: Subject = None,
    head: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A head that was kept elsewhere.")
    ] = None,
    public_key: Annotated[str | None, Option(metavar="HEX", help="Who signed the file.")] = None,
) -> None:
    """Check the log and the projections, or an exported file."""
    from afterlog.services.governance.audit.offline_check import verify_offline

    if sum(map(bool, (file, user or subject, head))) > 1 or (public_key and not file):
        raise InvalidInputError("Give a FILE with its --public-key, or --user, or --head.")
    if file:
        verdict = verify_offline(read_json(file), public_key)
    elif user or subject:
        verdict = ask(invocation, VerifySubject.of(user=user, subject=subject))
    else:
        verdict = ask(invocation, Verify.of(heads=[read_json(path) for path in head or ()]))
    show(invocation, verdict, _print_verdict)
    if not verdict.ok:
        raise typer.Exit(ExitCode.FAILED)


@command("audit head")
def head(invocation: Invocation) -> None:
    """Print a signed head of the log, to keep elsewhere."""

    write_json(json.dumps(ask(invocation, SignHead.of()).head, indent=2))


def _print_verdict(verdict: Verdict) -> None:
    checked = f"{counted(verdict.records, 'record')} and {counted(verdict.heads, 'signed head')}"
    say(f"{'Verified' if verdict.ok else 'FAILED'}: checked {checked}.")
    if verdict.first_bad:
        say(f"The first bad position is {verdict.first_bad}.")
    for problem in verdict.problems:
        say(f"  {problem.position or '-'}  {problem.reason}")
    for line in (*verdict.notes, f"Public key: {verdict.public_key}"):
        note(line, "dim")


@prints("audit receipts", ListReceipts)
def _print_receipts(found: ReceiptList) -> None:
    rows = [
        (
            moment(r.served_at),
            r.call,
            r.subject,
            r.session,
            _who(r.served_to),
            r.receipt,
            " ".join(r.replies),
        )
        for r in found.items
    ]
    headings = ("At", "Call", "Subject", "Session", "To", "Receipt", "Replies")
    print_page(headings, rows, "Subject", found.cursor)


@prints("audit require-receipts", RequireReceipts, required="--required")
@prints("audit policy", GetAuditPolicy)
def _print_policy(policy: AuditPolicy) -> None:
    print_pairs({"Receipts": "required" if policy.receipts_required else "optional"})


@prints("audit changes", ListChanges)
def _print_changes(found: Changes) -> None:
    rows = [
        *(("said", f"{m.role}: {m.content}", m.id) for m in found.messages),
        *(("new fact", _fact(fact), fact.id) for fact in found.facts_added),
        *(
            ("changed", f"{_fact(c.after)}, was {c.before.status}", c.after.id)
            for c in found.facts_changed
        ),
        *(("gone", _fact(fact), fact.id) for fact in found.facts_removed),
    ]
    print_page(("Change", "What", "Id"), rows, "What", None)
    note_warnings(found.warnings)


@prints("audit lineage", GetLineage)
def _print_lineage(found: Lineage) -> None:
    print_pairs(
        {
            "Fact": _fact(found.fact),
            "Replaced": "\n".join(map(_fact, found.replaced)),
            "Replaced by": "\n".join(map(_fact, found.replaced_by)),
            "Generation": str(found.generation),
        }
    )
    rows = [
        (
            moment(s.at),
            s.act,
            s.source,
            s.quote or "",
            f"{s.rule} v{s.rule_version}" if s.rule else "",
            s.evidence,
        )
        for s in found.steps
    ]
    print_table(("At", "Act", "By", "Words", "Rule", "Evidence"), rows, "Words")


@prints("audit actions", ListActions)
def _print_actions(found: ActionList) -> None:
    rows = [(moment(a.at), a.role, _who(a.actor), a.call) for a in found.items]
    print_page(("At", "Role", "Who", "Call"), rows, "Call", found.cursor)


def _fact(fact: Fact) -> str:
    owner = "" if fact.about == "user" else f"{fact.about}: "
    return f"{owner}{fact.attribute}: {fact.value} ({fact.status})"


def _who(actor: Actor) -> str:
    return " ".join(filter(None, (actor.agent, actor.version, actor.person or actor.key)))
