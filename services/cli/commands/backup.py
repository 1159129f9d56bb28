"""`export` and `restore`."""

import asyncio
import json
import sys
from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack, aclosing
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from afterlog.api.audit import Export
from afterlog.api.erasure import Reapplied
from afterlog.errors import ConfigurationError, ConflictError, InvalidInputError
from afterlog.files import read_json
from afterlog.services.cli.commands.declaring import command
from afterlog.services.cli.options import (
    Invocation,
    Subject,
    User,
    ask,
    holds_store,
    settings_of,
    target_of,
)
from afterlog.services.cli.output import counted, moment, note, say, show, write_json
from afterlog.services.cli.progress import progress
from afterlog.streams.private_files import whole_or_absent

if TYPE_CHECKING:
    from afterlog.services.admin.backup.file_format import Backup, Summary
    from afterlog.services.core.settings import Settings


_PAUSED = (
    "Retention is paused, since legal holds may be missing. Place them again, or apply a later "
    "ledger. afterlog status says how."
)


@command("export")
def export(
    invocation: Invocation,
    file: Annotated[Path, Argument(help="A new file, or - for standard output.")],
    user: User = None,
    subject: Subject = None,
) -> None:
    """Back up the whole store, sealed, or copy out one customer."""
    if user is None and subject is None:
        _export_store(invocation, file)
    else:
        _export_subject(invocation, file, user, subject)


def _export_subject(
    invocation: Invocation, file: Path, user: str | None, subject: str | None
) -> None:

    bundle = ask(invocation, Export.of(user=user, subject=subject)).bundle
    text = json.dumps(bundle, indent=2, ensure_ascii=False)
    if str(file) == "-":
        write_json(text)
        return
    with whole_or_absent(file) as draft:
        draft.write(text.encode() + b"\n")
    counts = {name: len(bundle[name]) for name in ("messages", "facts", "reads")}
    for name in ("messages", "reads"):
        counts[name] += sum(len(visitor[name]) for visitor in bundle["linked"])
    if invocation.json:
        write_json(json.dumps({"file": str(file), **counts}))
    else:
        say(f"Wrote {file}: {', '.join(f'{number:,} {name}' for name, number in counts.items())}.")


def _export_store(invocation: Invocation, file: Path) -> None:

    from afterlog.services.admin.backup.file_format import check_backup

    if invocation.tenant:
        raise InvalidInputError("A backup holds every tenant. Leave out --tenant.")
    settings = target_of(invocation)
    if str(file) == "-":
        if sys.stdout.isatty():
            raise InvalidInputError("A backup is not text. Name a file, or pipe it somewhere.")
        asyncio.run(_write_backup(settings, sys.stdout.buffer))
        return
    with whole_or_absent(file) as draft:
        asyncio.run(_write_backup(settings, draft))
        summary = check_backup(Path(draft.name)).summary
    show(invocation, summary, _print_exported)


@command("restore")
def restore(
    invocation: Invocation,
    file: Annotated[Path, Argument(help="Made by afterlog export. It may be gzipped.")],
    master_key_file: Annotated[
        Path | None,
        Option(metavar="FILE", help="The old store's master key. A new folder gets a copy."),
    ] = None,
    ledger: Annotated[
        Path | None, Option(metavar="FILE", help="The latest from afterlog privacy ledger.")
    ] = None,
    no_ledger: Annotated[
        bool, Option("--no-ledger", help="There is none, or nothing happened since the backup.")
    ] = False,
    pause_retention: Annotated[
        bool, Option("--pause-retention", help="Until afterlog privacy resume-retention.")
    ] = False,
) -> None:
    """Fill an empty store from a backup."""

    from afterlog.services.admin.backup.file_format import check_backup

    settings = settings_of(invocation)
    if master_key_file and settings.master_key_command:
        raise InvalidInputError(
            "The master key comes from master_key_command, and --master-key-file would put one on "
            "the disk. Leave it out, and have the command print the key that the backup needs."
        )
    if master_key_file:
        update = {"master_key": None, "master_key_file": master_key_file}
        settings = settings.model_copy(update=update)
    _check_target(settings)
    _check_ledger_choice(ledger, no_ledger)
    document = read_json(ledger) if ledger else None
    backup = check_backup(file)
    applied = asyncio.run(_restore(backup, settings, document, pause_retention))
    if master_key_file and not settings.is_fleet:
        _keep_master_key(master_key_file, settings)
    show(invocation, backup.summary, lambda summary: _print_restored(summary, applied, no_ledger))
    if applied.retention_paused:
        note(_PAUSED, "yellow")


async def _write_backup(settings: "Settings", file: IO[bytes]) -> None:

    written = 0
    with progress("Exporting") as update:
        async with aclosing(backup_chunks(settings)) as chunks:
            async for chunk in chunks:
                written += file.write(chunk)
                update(f"{written / 1e6:,.0f} MB", None)
    file.flush()


async def _restore(
    backup: "Backup", settings: "Settings", ledger: dict[str, Any] | None, pause_retention: bool
) -> "Reapplied":
    from afterlog.services.admin.backup.restore import restore_store

    total = backup.summary.records + backup.summary.keys + backup.summary.destroyed_keys
    with progress("Restoring") as update:
        return await restore_store(
            backup,
            settings,
            lambda done: update(f"{done:,} of {total:,}", done / total),
            ledger=ledger,
            pause_retention=pause_retention,
        )


def _check_ledger_choice(ledger: Path | None, no_ledger: bool) -> None:
    if ledger and no_ledger:
        raise InvalidInputError("Give --ledger or --no-ledger, but not both.")
    if not (ledger or no_ledger):
        raise InvalidInputError(
            "A backup lacks the erasures, legal holds and revoked keys that came after it. Give "
            "--ledger FILE, from `afterlog privacy ledger` on the old store, or say --no-ledger."
        )


def _check_target(settings: "Settings") -> None:
    """What can be refused before a long file has been read."""
    from afterlog.services.core.folder import Folder

    if settings.url:
        raise InvalidInputError("restore writes to the stores themselves, not through a server.")
    if settings.is_fleet:
        return
    if holds_store(settings.data):
        raise ConflictError(f"{settings.data} already holds a store. Restore into a new folder.")
    own_key = Folder(settings.data.expanduser()).master_key
    is_set = settings.master_key or settings.master_key_file or settings.master_key_command
    if not (is_set or own_key.exists()):
        raise ConfigurationError(
            "A backup is sealed under the old store's master key, and does not hold it. Give "
            "--master-key-file OLD_FOLDER/master.key, or set AFTERLOG_MASTER_KEY or "
            "master_key_command."
        )


def _keep_master_key(source: Path, settings: "Settings") -> None:
    from afterlog.services.core.folder import Folder

    kept = Folder(settings.data.expanduser()).master_key
    if not kept.exists():
        with whole_or_absent(kept) as file:
            file.write(source.read_bytes())


def _contents(summary: "Summary") -> str:
    return f"{counted(summary.records, 'record')} and {counted(summary.keys, 'data key')}"


def _print_exported(summary: "Summary") -> None:
    say(f"Exported {_contents(summary)}.")
    note("Restoring needs the master key, which is not in the file. Keep the two apart.")
    note("It also needs the latest ledger: save afterlog privacy ledger now, and often.")


def _print_restored(summary: "Summary", applied: Reapplied, no_ledger: bool) -> None:
    say(f"Restored {_contents(summary)}, as of {moment(summary.taken_at)}.")
    if no_ledger:
        note("With no ledger, whatever was erased or revoked since then is back.")
    else:
        changes = counted(applied.changes, "other change")
        say(f"Applied {counted(applied.erasures, 'erasure')} and {changes} from the ledger.")
    note("The projections are built on the first start. afterlog sync waits for them.")


async def backup_chunks(settings: "Settings") -> AsyncGenerator[bytes, None]:
    async with AsyncExitStack() as stack:
        if settings.url:
            from afterlog.client.remote import RemoteBackend

            server = RemoteBackend(settings)
            stack.push_async_callback(server.close)
            chunks = server.backup()
        else:
            from afterlog.services.admin.backup.export import export_store
            from afterlog.services.core.stores import open_stores

            chunks = await export_store(await open_stores(settings, stack))
        async for chunk in chunks:
            yield chunk
