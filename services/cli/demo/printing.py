"""Draws the story."""

import shlex
import sys
from pathlib import Path

from rich.console import RenderableType
from rich.constrain import Constrain
from rich.padding import Padding
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from afterlog.services.cli.demo.scene import Check, Exhibit, Scene, Speech, Story
from afterlog.services.cli.terminal import console, plain, say

_WIDTH = 100
_SPEAKER_WIDTH = 8


def print_scene(scene: Scene) -> None:
    out = console(sys.stdout)
    out.print(plain(scene.title, "bold"))
    for step in scene.steps:
        out.print(Constrain(Padding(_draw(step), (0, 0, 0, 2), expand=False), _WIDTH))
    out.print()


def print_ending(story: Story, kept_in: Path | None) -> None:
    failed = sum(not check.passed for check in story.checks)
    if failed:
        say(f"{failed} of {len(story.checks)} checks failed.")
        return
    say(f"All {len(story.checks)} checks passed, on a real store and with no LLM.")
    if kept_in:
        say(f"Look around: afterlog --data {shlex.quote(str(kept_in))} facts --user nora --history")
    else:
        say("To keep the store and look around: afterlog demo --data ./demo-data")
    say("To see a whole support desk in the browser: afterlog demo --serve")


def _draw(step: Speech | Exhibit | Check) -> RenderableType:
    match step:
        case Speech():
            return _hanging(plain(step.speaker, "cyan"), _SPEAKER_WIDTH, step.text)
        case Exhibit():
            return Panel.fit(
                plain(step.text.rstrip()),
                title=step.caption,
                title_align="left",
                border_style="dim",
            )
        case Check(passed=True):
            tick = "✓" if sys.stdout.encoding.lower().startswith("utf") else "ok"
            return _hanging(Text(tick, "green"), len(tick) + 1, step.claim)
        case Check():
            return _hanging(Text("FAILED", "bold red"), _SPEAKER_WIDTH, step.claim)


def _hanging(label: Text, width: int, text: str) -> Table:
    grid = Table.grid()
    grid.add_column(width=width)
    grid.add_column(overflow="fold")
    grid.add_row(label, plain(text))
    return grid
