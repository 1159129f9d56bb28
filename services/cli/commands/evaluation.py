"""`eval`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from afterlog.api.base import Backend
from afterlog.services.cli.commands.declaring import command
from afterlog.services.cli.options import Invocation, with_backend
from afterlog.services.cli.output import (
    counted,
    note,
    note_warnings,
    print_pairs,
    print_table,
    say,
    show,
)
from afterlog.services.cli.progress import progress

if TYPE_CHECKING:
    from afterlog.services.admin.evaluation import Marks, Report, Spread


_MOST_SHOWN = 20


@command("eval")
def evaluate(
    invocation: Invocation,
    file: Annotated[str, Argument(help="JSON Lines, plain or gzipped, or - for standard input.")],
    limit: Annotated[int, Option(metavar="N", min=1, help="How many hits count as found.")] = 10,
    budget: Annotated[int, Option(metavar="N", min=1, help="Of each context, in tokens.")] = 2000,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="If it is not Unicode: gb18030, big5, cp1252...")
    ] = None,
) -> None:
    """Score the store on your own labelled questions.

    \b
    Each line is a question. Its labels are evidence, facts, stale and junk:
    {"user": "mei", "query": "Which order?", "evidence": ["m1"], "facts": ["KX-2291"]}
    """
    from afterlog.services.admin import evaluation
    from afterlog.services.admin.evaluation import read_questions

    questions = read_questions(file, encoding)

    async def run(backend: Backend) -> "Report":
        with progress("Asking") as update:

            def on_progress(done: int) -> None:
                update(counted(done, "question"), done / len(questions))

            return await evaluation.evaluate(backend, questions, limit, budget, on_progress)

    show(invocation, with_backend(invocation, run), _print_report)


def _print_report(report: "Report") -> None:
    facts = report.facts_kept + report.facts_lost
    print_pairs(
        {
            "Questions": f"{len(report.questions):,}",
            f"Recall@{report.limit}": _share(report.recall),
            "Evidence in context": _share(report.context_recall),
            "Key facts lost": f"{report.facts_lost:,} of {facts:,}" if facts else "not labelled",
            "Stale items": f"{report.stale:,} of {report.items:,} served",
            "Junk items": f"{report.junk:,} of {report.items:,} served",
            "Context tokens": _spread(report.tokens),
            "History tokens": _spread(report.history_tokens),
            "Search ms": _spread(report.search_ms),
            "Context ms": _spread(report.context_ms),
            "Task outcomes": _counts(report.outcomes),
            "Verdicts": _counts(report.verdicts),
        }
    )
    rows = [(str(q.line), q.id or "", faults) for q in report.questions if (faults := _faults(q))]
    if rows:
        say("")
        print_table(("Line", "Id", "What went wrong"), rows[:_MOST_SHOWN], prose="What went wrong")
    if len(rows) > _MOST_SHOWN:
        note(f"And {len(rows) - _MOST_SHOWN:,} more. --json lists them all.")
    note_warnings(report.warnings)


def _faults(marks: "Marks") -> str:
    found = {
        "missed": marks.missed,
        "lost": marks.facts_lost,
        "stale": marks.stale,
        "junk": marks.junk,
        "not in the history": marks.unknown,
    }
    return "; ".join(f"{fault}: {', '.join(labels)}" for fault, labels in found.items() if labels)


def _share(share: float | None) -> str:
    return "not labelled" if share is None else f"{share:.3f}"


def _spread(spread: "Spread") -> str:
    return f"median {spread.median:,g}, 95th percentile {spread.p95:,g}"


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in sorted(counts.items())) or "no feedback"
