"""All that the fold needs of a subject's past: its hash chain, the ids seen, and its dialogues."""

import hashlib
from dataclasses import dataclass, field

from afterlog.projections.rows import Head, RecordRow
from afterlog.streams.crypto.sealing import Envelope
from afterlog.streams.events.base import SealedText
from afterlog.streams.events.governance import Erased


@dataclass(slots=True)
class SubjectState:
    head: Head = field(default_factory=Head)
    seen: dict[str, str] = field(default_factory=dict)
    """The hash of each id written so far, with the id of the key that it was sealed under."""
    dialogues: dict[str, SealedText] = field(default_factory=dict)
    """By session hash."""
    erased_keys: set[str] = field(default_factory=set)
    erasures: dict[str, int] = field(default_factory=dict)
    """The id of each erasure so far, with its place in the chain."""

    def advance(self, record: RecordRow) -> None:
        self.head = record.head
        if erased := record.erased:
            self.erasures.setdefault(erased.id, record.seq)
            self._erase(erased)
        self.seen.update(dict.fromkeys(record.id_hashes, record.key_id))
        if record.dialogue:
            self.dialogues[record.session_hash] = (
                SealedText.model_validate_json(record.dialogue)
                if record.dialogue.startswith("{")
                else SealedText(keys=[record.key_id], data=record.dialogue)
            )

    def _erase(self, erased: Erased) -> None:
        """Ids stay written, so that a repeated import revives nothing, unless the subject goes."""
        self.erased_keys.update(erased.key_ids)
        if erased.extent == "subject":
            self.seen = {h: key for h, key in self.seen.items() if key not in self.erased_keys}
            self.dialogues.clear()
        for session_hash in erased.session_hashes:
            self.dialogues.pop(session_hash, None)


def record_digest(key: bytes, value: bytes) -> str:
    """The hash chain covers the sealed bytes, so it can be checked after an erasure."""
    return hashlib.sha256(key + value).hexdigest()


def extend_chain(chain: str, digest: str) -> str:
    """A chain starts as the empty string."""
    return hashlib.sha256(bytes.fromhex(chain + digest)).hexdigest()


def link(envelope: Envelope, head: Head) -> RecordRow:
    """The record's place in its subject's chain, whatever it holds."""
    header, stored = envelope.header, envelope.stored
    return RecordRow(
        subject_hash=envelope.subject_hash,
        seq=head.seq + 1,
        offset=stored.offset,
        id=header.id,
        type=header.type,
        recorded_us=max(header.recorded_us, head.recorded_us),
        chain=extend_chain(head.chain, record_digest(stored.key, stored.value)),
        key_id=header.key_id,
        session_hash=header.session_hash,
    )
