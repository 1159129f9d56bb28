"""Knows a masked secret again when a later call repeats it, on any server.

Only a fingerprint is kept, for a day and never on a disk. It is keyed by the session's data key,
so an erasure leaves it meaningless.
"""

import hmac
from collections.abc import Collection
from contextlib import suppress

from cachetools import TTLCache

from afterlog.api.ids import is_implicit_session
from afterlog.errors import UnavailableError
from afterlog.services.core.progress import patiently
from afterlog.services.core.runtime import Runtime
from afterlog.services.masking.messages import MOST_SECRETS, Message, may_hold_repeat, passages
from afterlog.streams.log.port import Scope

_SESSIONS = 100_000
_SECONDS = 24 * 3600

Fingerprints = dict[tuple[bytes, int], set[str]]
"""By their key, and the length of their secrets."""


class MaskedSecrets:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._shared = runtime.stores.shared_sets
        self._own: TTLCache[str, set[str]] = TTLCache(_SESSIONS, _SECONDS)

    async def of(self, subject_hash: str, session: str, messages: list[Message]) -> Fingerprints:
        """Other servers are asked only if the messages have something that could be a repeat."""
        name, found = self._name(subject_hash, session), Fingerprints()
        kept = set(self._own.get(name, ()))
        with suppress(UnavailableError):
            if self._shared and any(map(may_hold_repeat, messages)):
                kept |= await self._shared.members(name)
            if not kept:
                return found
            entries = [entry.split() for entry in sorted(kept)[:MOST_SECRETS]]
            async with patiently(self._runtime):
                keys = await self._runtime.journal.keyring.for_opening({e[0] for e in entries})
            for key_id, length, digest in entries:
                if key := keys[key_id]:
                    found.setdefault((key.material, int(length)), set()).add(digest)
        return found

    async def keep(self, subject_hash: str, session: str, secrets: Collection[str]) -> None:
        journal, name = self._runtime.journal, self._name(subject_hash, session)
        scope = Scope(subject_hash, journal.secret.session_hash(subject_hash, session))
        key = (await journal.keyring.for_sealing({scope}))[scope]
        some = sorted(secrets, key=len)[:MOST_SECRETS]
        entries = {f"{key.id} {len(each)} {_digest(key.material, each)}" for each in some}
        self._own[name] = self._own.get(name, set()) | entries
        if self._shared:
            with suppress(UnavailableError):
                await self._shared.add(name, entries, _SECONDS)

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
