"""`reprocess`, and the `generations` group."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from afterlog.api.generations import (
    Compare,
    Differences,
    Drop,
    GenerationInfo,
    GenerationList,
    ListGenerations,
    Promote,
    Reprocess,
    Reprocessed,
    RollBack,
    StartGeneration,
)
from afterlog.errors import InvalidInputError
from afterlog.files import read_text
from afterlog.services.cli.commands.declaring import command, prints
from afterlog.services.cli.options import Invocation, ask, settings_of, target_of, with_backend
from afterlog.services.cli.output import (
    counted,
    moment,
    note_warnings,
    print_pairs,
    print_table,
    say,
    show,
)
from afterlog.services.cli.progress import call_with_progress, records_rebuilt

RulesFile = Annotated[
    Path | None, Option(metavar="FILE", help="In TOML. By default those in the settings.")
]


@command("reprocess", Reprocess, partitions="--partition")
def reprocess(invocation: Invocation, rules: RulesFile = None, **arguments: Any) -> None:
    call = Reprocess.of(
        rules=_rules_to_send(invocation, rules, arguments["keep_rules"]), **arguments
    )
    done = with_backend(
        invocation,
        lambda backend: call_with_progress(backend, call, "Reprocessing", records_rebuilt),
    )
    show(invocation, done, _print_reprocessed)


@command("generations start", StartGeneration)
def start(invocation: Invocation, rules: RulesFile = None, **arguments: Any) -> None:
    """Have a server build a generation, without waiting."""
    if not target_of(invocation).url:
        raise InvalidInputError(
            "The build would end with this command, since no server holds the store. Give --url, "
            "or run afterlog reprocess --no-promote."
        )
    to_send = _rules_to_send(invocation, rules, arguments["keep_rules"])
    show(invocation, ask(invocation, StartGeneration.of(rules=to_send, **arguments)), _print_info)


def _rules_to_send(invocation: Invocation, file: Path | None, keep_rules: bool) -> object:
    """A server has settings of its own, which apply unless this side has rules to send."""

    own = settings_of(invocation).generation_rules()
    return read_text(file) if file else own if own["rules"] and not keep_rules else None


def _print_reprocessed(done: Reprocessed) -> None:
    if done.differences:
        _print_differences(done.differences)
    outcome = {
        "live": f"Generation {done.generation} is live. To undo: afterlog generations roll-back",
        "building": f"To switch: afterlog generations promote {done.generation}",
        "dropped": "This was a dry run, and nothing has changed.",
    }
    say(f"Read {counted(done.records, 'record')} in {done.seconds:.1f} s. {outcome[done.status]}")
    note_warnings(done.warnings)


@prints("generations compare", Compare)
def _print_differences(found: Differences) -> None:
    print_pairs(
        {
            "Facts": f"{found.added:,} added, {found.changed:,} changed and {found.removed:,} "
            f"removed, for {counted(found.subjects, 'subject')}",
            "By attribute": ", ".join(f"{name} {n:,}" for name, n in found.by_attribute.items()),
            "Contexts": f"{found.queries_differing:,} of {found.queries_run:,} would have differed",
        }
    )
    if found.examples:
        say("")
        rows = [
            (
                e.change,
                e.subject,
                e.attribute,
                " -> ".join(filter(None, (e.before, e.after))),
                e.quote or "",
            )
            for e in found.examples
        ]
        print_table(
            ("Change", "Subject", "Attribute", "Value", "From the words"), rows, "From the words"
        )
    for query in found.query_examples:
        say(f"\n{query.subject}: {query.query or '(no query)'}")
        for sign, lines in (("-", query.removed), ("+", query.added)):
            for line in lines:
                say(f"  {sign} {line}")
    say("")


@prints("generations list", ListGenerations)
def _print_list(found: GenerationList) -> None:
    rows = [
        (str(g.number), g.status, moment(g.started_at), f"{g.records:,}", g.embedder or "")
        for g in found.items
    ]
    print_table(("Generation", "Status", "Started", "Records", "Embedder"), rows, "Status")
    for stopped in (g for g in found.items if g.problem):
        say(f"The build of generation {stopped.number} has stopped: {stopped.problem}")


@prints("generations drop", Drop)
@prints("generations roll-back", RollBack)
@prints("generations promote", Promote)
def _print_info(info: GenerationInfo) -> None:
    say(f"Generation {info.number} is {info.status}.")
