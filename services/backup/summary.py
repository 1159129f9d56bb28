"""The last frame of a backup: what it holds, signed together with all before it."""

from datetime import datetime

from afterlog.services.api.base import Result
from afterlog.services.backup.frames import Frame, Kind
from afterlog.streams.errors import CorruptDataError
from afterlog.streams.secret import StoreSecret, unsigned


class Summary(Result):
    store: str
    taken_at: datetime
    partitions: int
    control_records: int
    records: int
    keys: int
    destroyed_keys: int


def end_frame(summary: Summary, body_digest: bytes, secret: StoreSecret) -> Frame:
    return Frame(Kind.END, b"", secret.sign(body_digest, summary.model_dump_json().encode()))


def summary_of(end: Frame) -> Summary:
    try:
        return Summary.model_validate_json(unsigned(end.value))
    except ValueError:
        raise _altered() from None


def check_signature(end: Frame, body_digest: bytes, secret: StoreSecret) -> None:
    """Anyone can mend a checksum after dropping a record. This needs the master key."""
    try:
        secret.verify(body_digest, end.value)
    except CorruptDataError:
        raise _altered() from None


def _altered() -> CorruptDataError:
    return CorruptDataError("The backup has been altered since it was taken.")
