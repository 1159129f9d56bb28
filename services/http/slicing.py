"""Takes an import in small steps while other calls are being made.

A thousand lines hold the event loop for far longer than a read takes, and then stand before every
reader in the log. On a quiet server they go in at once, which is faster.
"""

import asyncio
import time

from afterlog.services.access.policy import authorize
from afterlog.services.api.messages import Import, Imported
from afterlog.services.caller import Caller
from afterlog.services.limits import MAX_REQUEST_MESSAGES
from afterlog.services.service import Service

SLICE_LINES = 200

_LONGEST_PAUSE = 0.05


def can_be_sliced(call: Import) -> bool:
    """A line that repeats one of an earlier slice would be taken for a retry, and miscounted."""
    if not SLICE_LINES < len(call.lines) <= MAX_REQUEST_MESSAGES:
        return False
    named = [line for line in call.lines if isinstance(line, dict) and line.get("id")]
    return len({(_owner(line), str(line["id"])) for line in named}) == len(named)


async def import_in_slices(service: Service, call: Import, caller: Caller) -> Imported:
    authorize(call, caller, service.runtime.journal.secret)  # A refusal must leave nothing behind.
    added, duplicates, opted_out, rejected = 0, 0, 0, []
    for start in range(0, len(call.lines), SLICE_LINES):
        began, lines = time.monotonic(), call.lines[start : start + SLICE_LINES]
        part = await service.call(call.model_copy(update={"lines": lines}), caller)
        added, duplicates = added + part.added, duplicates + part.duplicates
        opted_out += part.opted_out
        rejected += [bad.model_copy(update={"index": start + bad.index}) for bad in part.rejected]
        await asyncio.sleep(min(time.monotonic() - began, _LONGEST_PAUSE))
    return Imported(added=added, duplicates=duplicates, rejected=rejected, opted_out=opted_out)


def _owner(line: dict[str, object]) -> str:
    return str(line.get("subject") or f"user:{line.get('user')}")
