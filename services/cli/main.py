"""The entry point."""

import gc
import sys
from collections.abc import Container
from itertools import takewhile
from typing import Annotated

import typer

from afterlog.services.cli import commands, output
from afterlog.services.cli.failures import ExitCode, exit_code_of
from afterlog.services.cli.options import Invocation, collect_less_often, with_shared_options


def main() -> None:
    output.prepare()
    collect_less_often()
    code = run(sys.argv[1:])
    gc.freeze()  # Or the exit would go through every object, several times.
    sys.exit(code)


def run(arguments: list[str]) -> int:
    # Known before parsing, so that a mistake in the arguments is reported as JSON too.
    as_json = "--json" in takewhile(lambda argument: argument != "--", arguments)
    return exit_code_of(lambda: _invoke(arguments or ["--help"]), as_json=as_json)


def _invoke(arguments: list[str]) -> None:
    # Calling the app instead would let Typer turn Ctrl-C and a closed pipe into exits of its own.
    group = typer.main.get_command(_app(arguments))
    with group.make_context("afterlog", arguments, obj=Invocation()) as context:
        group.invoke(context)


def _app(words: Container[str] = commands.SUMMARIES) -> typer.Typer:
    """A command that the words do not name cannot be run, and so needs only its summary."""
    app = typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(with_shared_options(_afterlog))
    loaded = commands.load(words)
    for word, summary in commands.SUMMARIES.items():
        if members := [name for name in loaded if name.startswith(f"{word} ")]:
            group = typer.Typer(help=summary, rich_markup_mode=None)
            app.add_typer(group, name=word)
            for name in members:
                own, first = name.split()[1], (loaded[name].__doc__ or "").partition("\n")[0]
                group.command(own, short_help=first)(with_shared_options(loaded[name]))
        else:
            run = with_shared_options(loaded[word]) if word in loaded else lambda: None
            app.command(word, short_help=summary)(run)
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
