"""Turns whatever ends a command into a message and an exit code. Only a bug has a traceback."""

import json
import os
import sys
from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

import typer

from afterlog import errors
from afterlog.services.cli import output


class ExitCode(IntEnum):
    OK = 0
    FAILED = 1
    MISTAKE = 2
    NOT_FOUND = 3
    TRY_LATER = 4
    INTERRUPTED = 130  # These two are what a shell reports for SIGINT and SIGPIPE.
    CLOSED_PIPE = 141


_EXIT_CODES: dict[type, ExitCode] = {
    errors.InvalidInputError: ExitCode.MISTAKE,
    errors.ConfigurationError: ExitCode.MISTAKE,
    errors.NotFoundError: ExitCode.NOT_FOUND,
    errors.FolderInUseError: ExitCode.TRY_LATER,
    errors.UnavailableError: ExitCode.TRY_LATER,
    errors.AfterlogError: ExitCode.FAILED,
}


class _Failure(NamedTuple):
    exit_code: ExitCode
    code: str
    message: str
    details: dict[str, object] | None = None


def exit_code_of(command: Callable[[], None], *, as_json: bool) -> int:
    try:
        exit_code = _reporting(command, as_json)
        sys.stdout.flush()
    except BrokenPipeError:
        _discard_output()
        return ExitCode.CLOSED_PIPE
    except OSError as error:
        output.note(f"Error: cannot write the output: {error.strerror}.", "red")
        _discard_output()
        return ExitCode.FAILED
    return exit_code


def _reporting(command: Callable[[], None], as_json: bool) -> int:
    try:
        command()
    except typer.Exit as stop:
        return stop.exit_code
    except BrokenPipeError:
        raise
    except (KeyboardInterrupt, typer.Abort):  # At a prompt, Ctrl-C and Ctrl-D arrive as Abort.
        failure = _Failure(ExitCode.INTERRUPTED, "interrupted", "Interrupted.")
    except typer.TyperException as error:
        failure = _Failure(ExitCode.MISTAKE, "usage", _usage_message(error))
    except errors.AfterlogError as error:
        failure = _own(error)
    except OSError as error:
        failure = _Failure(ExitCode.FAILED, "system", str(error))
    else:
        return ExitCode.OK
    _show(failure, as_json)
    return failure.exit_code


def _own(error: errors.AfterlogError) -> _Failure:
    exit_code = next(_EXIT_CODES[kind] for kind in type(error).__mro__ if kind in _EXIT_CODES)
    return _Failure(exit_code, error.code, str(error), error.fields)


def _usage_message(error: typer.TyperException) -> str:
    context = getattr(error, "ctx", None)
    message = error.format_message()
    if context and hasattr(error, "possibilities"):  # There is no such option.
        from afterlog.api.validation import meant_by

        flags = {o[2:].replace("-", "_"): o for p in context.command.params for o in p.opts}
        flags = {name: flag for name, flag in flags.items() if flag.startswith("--")}
        if meant := meant_by(vars(error)["option_name"].lstrip("-"), flags):
            message = f"{error.message} (try {flags[meant]})"
    return f"{message}\nSee {context.command_path if context else 'afterlog'} --help"


def _show(failure: _Failure, as_json: bool) -> None:
    if as_json:
        error = {"code": failure.code, "message": failure.message, **(failure.details or {})}
        output.write_json(json.dumps({"error": error}, ensure_ascii=False))
    else:
        output.note(f"Error: {failure.message}", "red")


def _discard_output() -> None:
    """Otherwise Python tries to flush it again as it exits, and complains."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(nowhere, stream.fileno())
