"""Writes the tables. Sections of earlier runs are kept until they are run again."""

import json
import os
import platform
import textwrap
from dataclasses import asdict, replace
from pathlib import Path

from benchmarks.speed.chart import chart, figure
from benchmarks.speed.results import Row, Section, Standing

_OPENING = """# Speed

`python -m benchmarks.speed DATA_FOLDER` writes this page. Each section is from one run.
"""


def save(folder: Path, name: str, section: Section) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    kept = folder / "results.json"
    machine = f"{len(os.sched_getaffinity(0))} {platform.machine()} cores"
    method = f"{section.method} Measured on {machine}, with Python {platform.python_version()}."
    held = json.loads(kept.read_text()) if kept.exists() else {}
    held[name] = asdict(replace(section, method=method))
    kept.write_text(json.dumps(held, indent=1) + "\n")
    (folder / "README.md").write_text(
        "\n".join([_OPENING, *map(markdown, map(_read, held.values()))])
    )
    if section.standings:
        (folder / "chart.svg").write_text(chart(section.standings))


def markdown(section: Section) -> str:
    parts = [f"## {section.title}", textwrap.fill(section.method, 100, break_on_hyphens=False)]
    if section.standings:
        heads = "System", "LoCoMo recall@10", "Search p50, ms", "Search p95, ms"
        heads += "Support messages a second", "LoCoMo turns a second"
        parts += ["![Recall, search time and import rate of each system](chart.svg)"]
        parts += [_table(heads, list(map(_standing, section.standings)))]
        parts += ["Both rates include vectors."]
    if section.table:
        parts += [_table(tuple(section.table[0]), section.table[1:])]
    heads = "Measure", "Afterlog", "Against", "Its figure", "Ratio", "Target", "Met"
    return "\n\n".join([*parts, _table(heads, list(map(_row, section.rows)))]) + "\n"


def _read(held: dict) -> Section:
    rows, standings = [Row(**r) for r in held["rows"]], [Standing(**s) for s in held["standings"]]
    return Section(held["title"], held["method"], rows, standings, held["table"])


def _standing(one: Standing) -> list[str]:
    figures = one.p50_ms, one.p95_ms, one.chat_rate, one.locomo_rate
    return [f"{one.name} {one.version}", f"{one.recall:.3f}", *map(figure, figures)]


def _row(row: Row) -> list[str]:
    ours, theirs = (f"{figure(value)} {row.unit}" for value in (row.ours, row.theirs))
    target = f"{row.bound} {row.target:.3g}" if row.bound else ""
    verdict = {True: "Yes", False: "**No**", None: ""}[row.met]
    return [row.measure, ours, row.baseline, theirs, figure(row.ratio), target, verdict]


def _table(heads: tuple[str, ...], rows: list[list[str]]) -> str:
    first, *rest = (f"| {' | '.join(cells)} |" for cells in (heads, *rows))
    return "\n".join([first, "|---" * len(heads) + "|", *rest])
