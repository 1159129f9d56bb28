"""`reprocess`, and the `generations` group."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from afterlog.errors import InvalidInputError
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

if TYPE_CHECKING:
    from afterlog.api.generations import Differences, GenerationInfo, GenerationList, Reprocessed

Number = Annotated[int, Argument(help="As afterlog generations list gives it.")]
RulesFile = Annotated[
    Path | None, Option(metavar="FILE", help="In TOML. By default those in the settings.")
]
KeepRules = Annotated[bool, Option("--keep-rules", help="Keep the live generation's own rules.")]
Embedder = Annotated[str | None, Option(metavar="MODEL", help="Switch to this model.")]
EmbedderUrl = Annotated[str | None, Option(metavar="URL", help="Its endpoint.")]


def reprocess(
    invocation: Invocation,
    rules: RulesFile = None,
    embedder: Embedder = None,
    embedder_url: EmbedderUrl = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only report the differences.")] = False,
    sample: Annotated[int | None, Option(metavar="N", help="A dry run on N subjects.")] = None,
    promote: Annotated[bool, Option(help="Whether to make the result live.")] = True,
    partition: Annotated[
        list[int] | None, Option(metavar="N", help="Fill only these, beside other processes.")
    ] = None,
    keep_rules: KeepRules = False,
) -> None:
    """Apply today's rules to all that is stored."""
    from afterlog.api.generations import Reprocess
    from afterlog.services.cli.progress import call_with_progress, records_rebuilt

    call = Reprocess.of(
        rules=_rules_to_send(invocation, rules, keep_rules),
        keep_rules=keep_rules,
        embedder=embedder,
        embedder_url=embedder_url,
        dry_run=dry_run,
        sample=sample,
        promote=promote,
        partitions=partition or None,
    )
    done = with_backend(
        invocation,
        lambda backend: call_with_progress(backend, call, "Reprocessing", records_rebuilt),
    )
    show(invocation, done, _print_reprocessed)


def start(
    invocation: Invocation,
    rules: RulesFile = None,
    embedder: Embedder = None,
    embedder_url: EmbedderUrl = None,
    keep_rules: KeepRules = False,
) -> None:
    """Have a server build a generation, without waiting."""
    from afterlog.api.generations import StartGeneration

    if not target_of(invocation).url:
        raise InvalidInputError(
            "The build would end with this command, since no server holds the store. Give --url, "
            "or run afterlog reprocess --no-promote."
        )
    call = StartGeneration.of(
        rules=_rules_to_send(invocation, rules, keep_rules),
        keep_rules=keep_rules,
        embedder=embedder,
        embedder_url=embedder_url,
    )
    show(invocation, ask(invocation, call), _print_info)


def list_(invocation: Invocation) -> None:
    """List the generations that are kept."""
    from afterlog.api.generations import ListGenerations

    show(invocation, ask(invocation, ListGenerations.of()), _print_list)


def compare(invocation: Invocation, number: Number) -> None:
    """Show how a generation differs from the live one."""
    from afterlog.api.generations import Compare

    show(invocation, ask(invocation, Compare.of(number=number)), _print_differences)


def promote(invocation: Invocation, number: Number) -> None:
    """Make a generation live."""
    from afterlog.api.generations import Promote

    show(invocation, ask(invocation, Promote.of(number=number)), _print_info)


def roll_back(invocation: Invocation) -> None:
    """Go back to the generation that was live before."""
    from afterlog.api.generations import RollBack

    show(invocation, ask(invocation, RollBack.of()), _print_info)


def drop(invocation: Invocation, number: Number) -> None:
    """Delete a generation that is not live."""
    from afterlog.api.generations import Drop

    show(invocation, ask(invocation, Drop.of(number=number)), _print_info)


def _rules_to_send(invocation: Invocation, file: Path | None, keep_rules: bool) -> object:
    """A server has settings of its own, which apply unless this side has rules to send."""
    from afterlog.files import read_text

    own = settings_of(invocation).generation_rules()
    return read_text(file) if file else own if own["rules"] and not keep_rules else None


def _print_reprocessed(done: "Reprocessed") -> None:
    if done.differences:
        _print_differences(done.differences)
    outcome = {
        "live": f"Generation {done.generation} is live. To undo: afterlog generations roll-back",
        "building": f"To switch: afterlog generations promote {done.generation}",
        "dropped": "This was a dry run, and nothing has changed.",
    }
    say(f"Read {counted(done.records, 'record')} in {done.seconds:.1f} s. {outcome[done.status]}")
    note_warnings(done.warnings)


def _print_differences(found: "Differences") -> None:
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


def _print_list(found: "GenerationList") -> None:
    rows = [
        (str(g.number), g.status, moment(g.started_at), f"{g.records:,}", g.embedder or "")
        for g in found.items
    ]
    print_table(("Generation", "Status", "Started", "Records", "Embedder"), rows, "Status")
    for stopped in (g for g in found.items if g.problem):
        say(f"The build of generation {stopped.number} has stopped: {stopped.problem}")


def _print_info(info: "GenerationInfo") -> None:
    say(f"Generation {info.number} is {info.status}.")


GROUPS = {"generations": "List, compare, promote and drop sets of projections."}
COMMANDS = {
    "reprocess": reprocess,
    "generations start": start,
    "generations list": list_,
    "generations compare": compare,
    "generations promote": promote,
    "generations roll-back": roll_back,
    "generations drop": drop,
}
