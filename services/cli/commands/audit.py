"""`verify`, and the `audit` group."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from afterlog.errors import InvalidInputError
from afterlog.services.cli.failures import ExitCode
from afterlog.services.cli.options import (
    Cursor,
    Invocation,
    Limit,
    Since,
    Subject,
    Until,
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

if TYPE_CHECKING:
    from afterlog.api.audit import ActionList, AuditPolicy, Changes, Lineage, ReceiptList, Verdict
    from afterlog.api.facts import Fact
    from afterlog.streams.events import Actor

Key = Annotated[str | None, Option(metavar="ID", help="Only by this API key.")]
Person = Annotated[str | None, Option(metavar="NAME", help="Only by this signed-in person.")]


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
    from afterlog.api.audit import Verify, VerifySubject
    from afterlog.files import read_json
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


def head(invocation: Invocation) -> None:
    """Print a signed head of the log, to keep elsewhere."""
    from afterlog.api.audit import SignHead

    write_json(json.dumps(ask(invocation, SignHead.of()).head, indent=2))


def receipts(
    invocation: Invocation,
    user: User = None,
    subject: Subject = None,
    served: Annotated[
        str | None, Option(metavar="ID", help="Only those that held this message or fact.")
    ] = None,
    session: Annotated[str | None, Option(metavar="ID")] = None,
    agent: Annotated[str | None, Option(metavar="ID")] = None,
    key: Key = None,
    person: Person = None,
    call: Annotated[str | None, Option(help="Such as context or search.")] = None,
    generation: Annotated[int | None, Option(metavar="N")] = None,
    since: Since = None,
    until: Until = None,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> None:
    """List what agents were served, newest first."""
    from afterlog.api.audit import ListReceipts

    wanted = ListReceipts.of(
        user=user,
        subject=subject,
        served=served,
        session=session,
        agent=agent,
        key=key,
        person=person,
        call=call,
        generation=generation,
        since=since,
        until=until,
        limit=limit,
        cursor=cursor,
    )
    show(invocation, ask(invocation, wanted), _print_receipts)


def policy(invocation: Invocation) -> None:
    """Show whether receipts are required."""
    from afterlog.api.audit import GetAuditPolicy

    show(invocation, ask(invocation, GetAuditPolicy.of()), _print_policy)


def require_receipts(
    invocation: Invocation,
    required: Annotated[bool, Option(help="Whether --no-record is overruled.")] = True,
) -> None:
    """Have every read by an agent's key leave a receipt."""
    from afterlog.api.audit import RequireReceipts

    show(invocation, ask(invocation, RequireReceipts.of(required=required)), _print_policy)


def changes(
    invocation: Invocation,
    since: Annotated[str, Option(metavar="TIME")],
    until: Until = None,
    user: User = None,
    subject: Subject = None,
) -> None:
    """Show what became known between two moments."""
    from afterlog.api.audit import ListChanges

    call = ListChanges.of(since=since, until=until, user=user, subject=subject)
    show(invocation, ask(invocation, call), _print_changes)


def lineage(
    invocation: Invocation,
    id: Annotated[str, Argument(help="A fact's.")],
    user: User = None,
    subject: Subject = None,
) -> None:
    """Show where a fact came from, and what it replaced."""
    from afterlog.api.audit import GetLineage

    call = GetLineage.of(id=id, user=user, subject=subject)
    show(invocation, ask(invocation, call), _print_lineage)


def actions(
    invocation: Invocation,
    user: User = None,
    subject: Subject = None,
    key: Key = None,
    person: Person = None,
    since: Since = None,
    until: Until = None,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> None:
    """List what auditors and admins have done, newest first."""
    from afterlog.api.audit import ListActions

    call = ListActions.of(
        user=user,
        subject=subject,
        key=key,
        person=person,
        since=since,
        until=until,
        limit=limit,
        cursor=cursor,
    )
    show(invocation, ask(invocation, call), _print_actions)


def _print_verdict(verdict: "Verdict") -> None:
    checked = f"{counted(verdict.records, 'record')} and {counted(verdict.heads, 'signed head')}"
    say(f"{'Verified' if verdict.ok else 'FAILED'}: checked {checked}.")
    if verdict.first_bad:
        say(f"The first bad position is {verdict.first_bad}.")
    for problem in verdict.problems:
        say(f"  {problem.position or '-'}  {problem.reason}")
    for line in (*verdict.notes, f"Public key: {verdict.public_key}"):
        note(line, "dim")


def _print_receipts(found: "ReceiptList") -> None:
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


def _print_policy(policy: "AuditPolicy") -> None:
    print_pairs({"Receipts": "required" if policy.receipts_required else "optional"})


def _print_changes(found: "Changes") -> None:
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


def _print_lineage(found: "Lineage") -> None:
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


def _print_actions(found: "ActionList") -> None:
    rows = [(moment(a.at), a.role, _who(a.actor), a.call) for a in found.items]
    print_page(("At", "Role", "Who", "Call"), rows, "Call", found.cursor)


def _fact(fact: "Fact") -> str:
    owner = "" if fact.about == "user" else f"{fact.about}: "
    return f"{owner}{fact.attribute}: {fact.value} ({fact.status})"


def _who(actor: "Actor") -> str:
    return " ".join(filter(None, (actor.agent, actor.version, actor.person or actor.key)))


GROUPS = {"audit": "What agents were told, and by whose word."}
COMMANDS = {
    "verify": verify,
    "audit receipts": receipts,
    "audit policy": policy,
    "audit require-receipts": require_receipts,
    "audit changes": changes,
    "audit lineage": lineage,
    "audit actions": actions,
    "audit head": head,
}
