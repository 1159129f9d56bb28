"""Rotates the master key. Only wrapped keys are rewritten, never the log."""

import base64
from pathlib import Path

from afterlog.api.erasure import Rotated, RotateMasterKey
from afterlog.errors import ConfigurationError, ConflictError
from afterlog.projections.stores.clickhouse.queries.erasure import seals_a_record
from afterlog.services.core.dispatch import Caller, stamp
from afterlog.services.core.folder import Folder
from afterlog.services.core.progress import until_flushed
from afterlog.services.core.runtime import Runtime
from afterlog.streams.control.events import MasterKeyRotated
from afterlog.streams.control.log import ControlLog
from afterlog.streams.crypto.master_key import FetchedKey, MasterKey
from afterlog.streams.keyring import key_id_of


async def rotate(runtime: Runtime, call: RotateMasterKey, caller: Caller) -> Rotated:
    """It can be cut short and run again, since both keys are held until it has finished."""
    master, keys, control = runtime.stores.master_key, runtime.stores.keys, runtime.control
    file = master.path if runtime.stores.mode == "embedded" else None
    own_file = Folder(Path(runtime.stores.location)).master_key
    ours_alone = file is not None and file.parent.resolve() / file.name == own_file
    if file and not ours_alone:
        master.catch_up()  # Another store may have put a new key there, and depend on it.
    if isinstance(master, FetchedKey):
        master = await _newly_fetched(master, control)
    elif not master.is_rotating:
        if not file:
            raise ConflictError(
                "There is no new master key. Set it, in every process, to the new key, a comma "
                "and the old key, and then rotate again."
            )
        master.begin_rotation()
    await keys.put([])  # Waits for the keys that were wrapped a moment ago, and are on their way.
    count = await _rewrap(runtime, master)
    secret = master.wrap(control.secret.material, control.created.id)
    await control.append(
        MasterKeyRotated(
            **stamp(runtime, call, caller),
            wrapped_secret=base64.b64encode(secret).decode(),
            master_fingerprint=master.fingerprint,
        )
    )
    # Until they hear of that event, processes may go on wrapping under the old key.
    while rewrapped := await _rewrap(runtime, master):
        count += rewrapped
    await keys.scrub()
    if ours_alone:
        master.end_rotation()
    return Rotated(fingerprint=master.fingerprint, keys=count, old_key_removed=ours_alone)


async def _newly_fetched(master: FetchedKey, control: ControlLog) -> MasterKey:
    """The first key that the command prints now. A process need not restart to rotate to it."""
    first, *others = (await master.fetch()).fingerprints
    await control.refresh()
    known = control.master_fingerprints
    # With only earlier keys behind the present one, it is a rotation that is being run again.
    if first == known[-1] and not (others and set(others) <= set(known)):
        raise ConflictError(
            f"There is no new master key: the store has {first} already. Have the "
            "master_key_command print the new key first and the old one after it, and then "
            "rotate again."
        )
    return master.led_by(first)


async def _rewrap(runtime: Runtime, master: MasterKey) -> int:
    """Says how many keys were still under an old master key."""
    keys, count = runtime.stores.keys, 0
    async for batch in keys.scan():
        old = []
        for key in batch:
            if key.wrapped and not master.is_current(key.wrapped, key.id):
                try:
                    material = master.unwrap(key.wrapped, key.id)
                    old.append(key._replace(wrapped=master.wrap(material, key.id)))
                except ConfigurationError:
                    # A process that died while it minted a key, during an earlier rotation, has
                    # left it under a master key that is gone. It never came to seal anything.
                    await until_flushed(runtime)
                    if await seals_a_record(runtime.live.tables, key.subject_hash, key_id_of(key)):
                        raise
        if old:
            await keys.put(old)
            count += len(old)
    return count
