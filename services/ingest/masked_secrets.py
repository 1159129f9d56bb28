"""Knows a masked secret again when a later call repeats it, on any server.

Only a fingerprint is kept, for a day and never on a disk. It is keyed by the session's data key,
so an erasure leaves it meaningless. Beside them stand the turns that they were taken from, which
shows whether any have been lost.
"""

import hmac
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from cachetools import TTLCache

from afterlog.api.ids import is_implicit_session
from afterlog.errors import UnavailableError
from afterlog.services.core.progress import patiently
from afterlog.services.core.runtime import Runtime
from afterlog.services.ingest.open_questions import Masked
from afterlog.services.masking.messages import MOST_SECRETS, Message, may_hold_repeat, passages
from afterlog.streams.log.port import Scope

_SESSIONS = 100_000
_SECONDS = 24 * 3600

Fingerprints = dict[tuple[bytes, int], set[str]]
"""By their key, and the length of their secrets."""


class Known(NamedTuple):
    fingerprints: Fingerprints
    unknown: frozenset[str]
    """The kinds of the secrets that the session has held, and that have no fingerprint."""


class MaskedSecrets:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._shared = runtime.stores.shared_sets
        self._own: TTLCache[str, set[str]] = TTLCache(_SESSIONS, _SECONDS)

    async def of(
        self, subject_hash: str, session: str, messages: list[Message], masked: Masked
    ) -> Known:
        """Other servers are asked only if the messages have something that could be a repeat."""
        name, found = self._name(subject_hash, session), Fingerprints()
        kept = set(self._own.get(name, ()))
        if self._shared and any(map(may_hold_repeat, messages)):
            with suppress(UnavailableError):
                kept |= await self._shared.members(name)
        with suppress(UnavailableError):
            entries = [entry.split() for entry in sorted(kept) if " " in entry][:MOST_SECRETS]
            if entries:
                async with patiently(self._runtime):
                    keys = await self._runtime.journal.keyring.for_opening({e[0] for e in entries})
            for key_id, length, digest in entries:
                if key := keys[key_id]:
                    found.setdefault((key.material, int(length)), set()).add(digest)
            masked = {t: kinds for t, kinds in masked.items() if self._turn(name, t) not in kept}
        return Known(found, frozenset().union(*masked.values()))

    async def keep(
        self, subject_hash: str, session: str, secrets: Collection[str], turns: Collection[str]
    ) -> None:
        journal, name = self._runtime.journal, self._name(subject_hash, session)
        scope = Scope(subject_hash, journal.secret.session_hash(subject_hash, session))
        key = (await journal.keyring.for_sealing({scope}))[scope]
        some = sorted(secrets, key=len)[:MOST_SECRETS]
        entries = {f"{key.id} {len(each)} {_digest(key.material, each)}" for each in some}
        entries.update(self._turn(name, turn) for turn in turns)
        self._own[name] = self._own.get(name, set()) | entries
        if self._shared:
            with suppress(UnavailableError):
                await self._shared.add(name, entries, _SECONDS)

    def _turn(self, name: str, turn_id: str) -> str:
        return self._runtime.journal.secret.id_hash(name.partition(":")[2], turn_id)

    def _name(self, subject_hash: str, session: str) -> str:
        """A conversation with no name goes on past midnight."""
        named = "" if is_implicit_session(session) else session
        return "secrets:" + self._runtime.journal.secret.id_hash(subject_hash, f"secrets {named}")


def repeated(fingerprints: Fingerprints, messages: list[Message]) -> set[str]:
    """The secrets, as far as these messages hold them."""
    return {
        passage
        for (key, length), digests in fingerprints.items()
        for passage in passages(messages, length)
        if _digest(key, passage) in digests
    }


def _digest(key: bytes, secret: str) -> str:
    return hmac.digest(key, secret.encode(), "sha256")[:12].hex()
