"""Mints and unwraps data keys, and keeps the recent ones at hand."""

import os
from collections.abc import Collection, Mapping

from cachetools import LRUCache

from afterlog.api.ids import new_id
from afterlog.errors import UnavailableError
from afterlog.streams.control.log import ControlLog
from afterlog.streams.control.state import Erasures
from afterlog.streams.crypto import ciphers
from afterlog.streams.crypto.master_key import FetchedKey, MasterKey
from afterlog.streams.crypto.sealing import DataKey, Keys
from afterlog.streams.events.governance import Erased
from afterlog.streams.log.port import KeyStore, Scope, StoredKey

_CACHED_KEYS = 50_000


class Keyring:
    def __init__(
        self,
        store: KeyStore,
        master: MasterKey,
        erasures: Erasures,
        control: ControlLog | None = None,
    ) -> None:
        """With `control`, a master key from a command follows the store's rotations."""
        self._control = control
        self._store = store
        self._master = master
        self._erasures = erasures
        erasures.listeners.append(self._let_go)
        self._by_scope: LRUCache[Scope, str] = LRUCache(_CACHED_KEYS)
        self._by_id: LRUCache[str, DataKey] = LRUCache(_CACHED_KEYS)

    async def for_sealing(self, scopes: Collection[Scope]) -> dict[Scope, DataKey]:
        """A durable key for each scope.

        A scope may have many keys, so one is minted rather than looked up or agreed on.
        """
        keys = {s: key for s in scopes if (key := self._by_id.get(self._by_scope.get(s, "")))}
        minted = {
            scope: DataKey(new_id(), os.urandom(ciphers.KEY_BYTES))
            for scope in scopes
            if scope not in keys
        }
        if minted:
            await self._put(minted)
            for scope, key in minted.items():
                self._by_scope[scope] = key.id
                self._keep(key)
        return keys | minted

    async def for_opening(self, ids: Collection[str]) -> Keys:
        keys: dict[str, DataKey | None] = {i: key for i in ids if (key := self._by_id.get(i))}
        keys |= {key_id: None for key_id in ids if key_id in self._erasures.key_ids}
        missing = [key_id for key_id in ids if key_id not in keys]
        stored = await self._store.recent(missing) if missing and self._control else {}
        if older := [key_id for key_id in missing if key_id not in stored]:
            stored |= await self._store.get(older)
        for key_id in missing:
            if key_id not in stored:
                # Erasure leaves a marker, so this is never a reason to skip a record.
                raise UnavailableError(
                    f"Data key {key_id} is missing from the key store. If the keys were lost, "
                    "restore them from a backup."
                )
            keys[key_id] = await self._unwrap(stored[key_id])
        return keys

    async def _put(self, minted: Mapping[Scope, DataKey]) -> None:
        master, control = self._master, self._control
        if not (control and isinstance(master, FetchedKey)):
            await self._store.put(_wrapped(minted, master))
            return
        # A rotation wraps again what it finds after its event is logged. So either it finds these
        # keys, or its event shows here, and none is left under a key that is about to be destroyed.
        used = None
        while used != (present := control.master_fingerprints[-1]):
            try:
                wrapper = await master.wrapper(present)
            except UnavailableError:
                if used:  # They seal nothing yet, and the next rotation could not unwrap them.
                    await self._store.put([StoredKey(k.id, *s, None) for s, k in minted.items()])
                raise
            await self._store.put(_wrapped(minted, wrapper))
            used = present
            await control.refresh()

    async def _unwrap(self, stored: StoredKey) -> DataKey | None:
        if stored.wrapped is None:
            return None
        if isinstance(self._master, FetchedKey):
            key = DataKey(stored.id, await self._master.unwrap_or_ask(stored.wrapped, stored.id))
        else:
            key = DataKey(stored.id, self._master.unwrap(stored.wrapped, stored.id))
        self._keep(key)
        return key

    def _keep(self, key: DataKey) -> None:
        if key.id not in self._erasures.key_ids:
            self._by_id[key.id] = key

    def _let_go(self, erased: Erased) -> None:
        for key_id in erased.key_ids:
            self._by_id.pop(key_id, None)


def _wrapped(keys: Mapping[Scope, DataKey], master: MasterKey) -> list[StoredKey]:
    return [StoredKey(k.id, *scope, master.wrap(k.material, k.id)) for scope, k in keys.items()]
