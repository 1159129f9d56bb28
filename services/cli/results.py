"""Shows a result, to a program or to a person."""

import json
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from afterlog.services.cli.invocation import Invocation
from afterlog.services.cli.terminal import note, write_json

if TYPE_CHECKING:
    from afterlog.services.api.base import R
    from afterlog.services.api.reading import Served


def show(invocation: Invocation, result: "R", for_people: Callable[["R"], None]) -> None:
    if invocation.json:
        write_json(result.model_dump_json())
    else:
        for_people(result)


def note_served(served: "Served") -> None:
    if served.stale:
        note("Warning: the latest writes may be missing. Run afterlog sync.", "yellow")
    note_warnings(served.warnings)
    if served.withheld:
        note(f"Withheld from this key: {', '.join(served.withheld)}.", "yellow")
    if served.receipt:
        note(f"Receipt: {served.receipt}", "dim")


def note_warnings(warnings: Iterable[str]) -> None:
    for warning in warnings:
        note(f"Warning: {warning}", "yellow")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def spelled(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
