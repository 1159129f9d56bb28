"""Each subject's hash chain. It covers the sealed bytes, so it can be checked after an erasure."""

import hashlib

from afterlog.projections.rows import Head, RecordRow
from afterlog.streams.sealing import Envelope


def record_digest(key: bytes, value: bytes) -> str:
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
