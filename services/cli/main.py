"""The entry point."""

import gc
import importlib
import pkgutil
import sys
from itertools import takewhile
from typing import Annotated, Any

import typer

from afterlog.services.cli import commands, output
from afterlog.services.cli.failures import ExitCode, exit_code_of
from afterlog.services.cli.options import Invocation, with_shared_options


def collect_less_often() -> None:
    """Rows hold no cycles, and at the default rate collecting takes a tenth of an import."""
    gc.set_threshold(50_000, 20, 20)


_FIRST_IN_HELP = ("demo", "import", "serve", "worker", "search", "context", "replay", "history")


def _gathered(table: str) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    for found in pkgutil.iter_modules(commands.__path__):
        module = importlib.import_module(f"{commands.__name__}.{found.name}")
        own = getattr(module, table, {})
        assert not entries.keys() & own.keys(), f"{found.name} repeats a name in {table}"
        entries |= own
    return {name: entries[name] for name in _FIRST_IN_HELP if name in entries} | entries


def main() -> None:
    output.prepare()
    collect_less_often()
    sys.exit(run(sys.argv[1:]))


def run(arguments: list[str]) -> int:
    # Known before parsing, so that a mistake in the arguments is reported as JSON too.
    as_json = "--json" in takewhile(lambda argument: argument != "--", arguments)
    return exit_code_of(lambda: _invoke(arguments or ["--help"]), as_json=as_json)


def _invoke(arguments: list[str]) -> None:
    # Calling the app instead would let Typer turn Ctrl-C and a closed pipe into exits of its own.
    group = typer.main.get_command(_app())
    with group.make_context("afterlog", arguments, obj=Invocation()) as context:
        group.invoke(context)


def _app() -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(with_shared_options(_afterlog))
    groups = {"": app}
    for full_name, command in COMMANDS.items():
        group, _, name = full_name.rpartition(" ")
        if group not in groups:
            groups[group] = typer.Typer(help=GROUPS.get(group), rich_markup_mode=None)
            app.add_typer(groups[group], name=group)
        groups[group].command(name)(with_shared_options(command))
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        output.say(f"afterlog {version('afterlog')}")
        raise typer.Exit(ExitCode.OK)


def _afterlog(
    invocation: Invocation,
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    """Event-sourced memory for LLM agents. Start with: afterlog demo"""


COMMANDS = {**(_gathered("COMMANDS"))}

GROUPS = {**(_gathered("GROUPS"))}
