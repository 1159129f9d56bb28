"""Mints, unwraps and destroys data keys, and keeps the recent ones at hand.

A key store never changes a key, and its marker of a destroyed one wins over any later write. So a
key from which items are cut is stored anew, as ID.CUTS.PIECE, and its earlier forms are destroyed.
The erasures of a subject have one order, so every process gives each form the same name.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import accumulate

from cachetools import LRUCache

from afterlog.api.ids import new_id
from afterlog.errors import UnavailableError
from afterlog.streams.control.history import History
from afterlog.streams.control.log import ControlLog
from afterlog.streams.crypto.data_keys import KEY_PREFIX, DataKey, recent_leaf
from afterlog.streams.crypto.master_key import FetchedKey, MasterKey
from afterlog.streams.crypto.sealing import Keys
from afterlog.streams.events.governance import Erased
from afterlog.streams.log.port import KeyStore, Scope, StoredKey

_CACHED_KEYS = 50_000
_WEIGHT_OF_A_CUT = 25
_CUTS_A_PIECE = 300
"""Each takes about 1.4 KB, and a piece must fit one record."""


class Keyring:
    def __init__(self, store: KeyStore, master: MasterKey, control: ControlLog) -> None:
        self._control = control
        self._store = store
        self._master = master
        self._erasures = control.erasures
        self._erasures.listeners.append(self._let_go)
        self._by_scope: LRUCache[Scope, str] = LRUCache(_CACHED_KEYS)
        self._by_id: LRUCache[str, DataKey] = LRUCache(
            _CACHED_KEYS, lambda key: min(1 + _WEIGHT_OF_A_CUT * len(key.cut), _CACHED_KEYS)
        )

    async def for_sealing(self, scopes: Collection[Scope]) -> dict[Scope, DataKey]:
        """A durable key for each scope.

        A scope may have many keys, so one is minted rather than looked up or agreed on.
        """
        cached = ((scope, self._by_id.get(self._by_scope.get(scope, ""))) for scope in scopes)
        keys = {scope: key for scope, key in cached if key and not key.cut}
        minted = {
            scope: DataKey.generate(new_id(KEY_PREFIX)) for scope in scopes if scope not in keys
        }
        if minted:
            plain = [StoredKey(key.id, *scope, key.encode()) for scope, key in minted.items()]
            with self._erasures.watching() as heard:
                await self._put(plain, are_unused=True)
            for scope, key in minted.items():
                self._by_scope[scope], self._by_id[key.id] = key.id, key
            for erased in heard:
                self._let_go(erased)
        return keys | minted

    async def for_opening(self, ids: Collection[str]) -> Keys:
        keys: dict[str, DataKey | None] = {i: key for i in ids if (key := self._by_id.get(i))}
        missing = [key_id for key_id in ids if key_id not in keys]
        if not missing:
            return keys
        stored = await self._store.recent(missing)
        if older := [key_id for key_id in missing if key_id not in stored]:
            stored |= await self._store.get(older)
        for key_id in missing:
            if key_id not in stored:
                # Erasure leaves a marker, so this is never a reason to skip a record.
                raise UnavailableError(
                    f"Data key {key_id} is missing from the key store. If the keys were lost, "
                    "restore them from a backup."
                )
        histories = await self._erasures.of(key.subject_hash for key in stored.values())
        left = [k for k in stored.values() if k.id not in histories[k.subject_hash].key_ids]
        replaced = dict.fromkeys(key.subject_hash for key in left if not key.wrapped)
        families = _families(await self._store.of_subject(*replaced) if replaced else ())
        for each in left:
            key = await self._latest(each.id, [each] if each.wrapped else families[each.id])
            keys[each.id] = key and self._keep(key, histories[each.subject_hash])
        return dict.fromkeys(missing) | keys

    async def destroy(self, erasures: Sequence[Erased]) -> bool:
        """Destroys their keys, and cuts their items. False if that had all been done."""
        named = [e for e in erasures if e.key_ids or e.cuts]
        histories = await self._erasures.of(erased.subject_hash for erased in named)
        families = _families(await self._store.of_subject(*histories) if named else ())
        ids = {i: e.subject_hash for e in named for i in (*e.key_ids, *e.labels_by_key())}
        doomed: list[StoredKey] = []
        for key_id, subject_hash in ids.items():
            if family := families.get(key_id):
                doomed += await self._replace(key_id, family, histories[subject_hash])
        if doomed:
            await self._store.put([key._replace(wrapped=None) for key in doomed])
        return bool(doomed)

    async def _replace(
        self, key_id: str, family: list[StoredKey], history: History
    ) -> list[StoredKey]:
        """Stores the form that the key's erasures leave, if any, and gives those that must go.

        These include forms that were never stored, since a slow process may yet store one.
        """
        key = None if key_id in history.key_ids else await self._latest(key_id, family)
        steps, known = history.cuts.get(key_id, []), {each.id: each for each in family}
        if key := key and key.without(set().union(*steps)):
            names, data = _names(key_id, len(key.cut)), key.encode()
            size = -(-len(data) // len(names))
            pieces = [
                family[0]._replace(id=name, wrapped=data[n * size : (n + 1) * size])
                for n, name in enumerate(names)
            ]
            # Again while an earlier form lives: a try may have failed halfway through a rotation.
            if any(each.wrapped and _cuts_in(each.id) < len(key.cut) for each in family):
                await self._put(pieces, are_unused=False)
        counts = map(len, accumulate(steps, lambda before, more: before | more))
        forms = {name: family[0]._replace(id=name) for c in counts for name in _names(key_id, c)}
        return [
            each
            for name, each in (forms | known).items()
            if (name not in known or each.wrapped) and not (key and _cuts_in(name) >= len(key.cut))
        ]

    async def _latest(self, key_id: str, family: Sequence[StoredKey]) -> DataKey | None:
        """The form with the most cuts, of those that are stored whole."""
        alive = {each.id: each.wrapped for each in family if each.wrapped}
        for cuts in sorted(set(map(_cuts_in, alive)), reverse=True):
            if alive.keys() >= set(names := _names(key_id, cuts)):
                pieces = [await self._unwrap(alive[name], name) for name in names]
                return DataKey.decode(key_id, b"".join(pieces))
        return None

    async def _put(self, plain: Sequence[StoredKey], are_unused: bool) -> None:
        """Takes keys that are not wrapped yet."""
        master, control = self._master, self._control
        if not isinstance(master, FetchedKey):
            await self._store.put(_wrapped(plain, master))
            return
        # A rotation wraps again what it finds after its event is logged. So either it finds these
        # keys, or its event shows here, and none is left under a key that is about to be destroyed.
        used = None
        while used != (present := control.master_fingerprints[-1]):
            try:
                wrapper = await master.wrapper(present)
            except UnavailableError:
                if used and are_unused:  # The next rotation could not unwrap them.
                    await self._store.put([key._replace(wrapped=None) for key in plain])
                raise
            await self._store.put(_wrapped(plain, wrapper))
            used = present
            await control.refresh()

    async def _unwrap(self, wrapped: bytes, name: str) -> bytes:
        if isinstance(self._master, FetchedKey):
            return await self._master.unwrap_or_ask(wrapped, name)
        return self._master.unwrap(wrapped, name)

    def _keep(self, key: DataKey, history: History) -> DataKey | None:
        """Gives it without what is erased, which the store's form may still have."""
        if key.id in history.key_ids:
            return None
        self._by_id[key.id] = key = key.without(set().union(*history.cuts.get(key.id, ())))
        return key

    def _let_go(self, erased: Erased) -> None:
        for key_id in (*erased.key_ids, *erased.labels_by_key()):
            self._by_id.pop(key_id, None)
        recent_leaf.cache_clear()


def key_id_of(stored: StoredKey) -> str:
    """As records name the key that it is a form of."""
    return stored.id.partition(".")[0]


def _families(stored: Iterable[StoredKey]) -> Mapping[str, list[StoredKey]]:
    families = defaultdict(list)
    for each in stored:
        families[key_id_of(each)].append(each)
    return families


def _names(key_id: str, cuts: int) -> list[str]:
    """A later form sorts after an earlier one, so a backup that scans the keys misses neither."""
    pieces = range(-(-cuts // _CUTS_A_PIECE))
    return [f"{key_id}.{cuts:08x}.{piece}" for piece in pieces] or [key_id]


def _cuts_in(name: str) -> int:
    return int(name.split(".")[1], 16) if "." in name else 0


def _wrapped(plain: Iterable[StoredKey], master: MasterKey) -> list[StoredKey]:
    return [key._replace(wrapped=master.wrap(key.wrapped or b"", key.id)) for key in plain]
