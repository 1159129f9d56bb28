"""All that the fold needs of a subject's past. It can be had again from the record rows."""

from dataclasses import dataclass, field

from afterlog.projections.rows import Head, RecordRow
from afterlog.streams.events.erasure import Erased
from afterlog.streams.events.sealed import SealedText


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
            sealed = SealedText(keys=[record.key_id], data=record.dialogue)
            self.dialogues[record.session_hash] = sealed

    def _erase(self, erased: Erased) -> None:
        """Ids stay written, so that a repeated import revives nothing, unless the subject goes."""
        self.erased_keys.update(erased.key_ids)
        if erased.extent == "subject":
            self.seen = {h: key for h, key in self.seen.items() if key not in self.erased_keys}
            self.dialogues.clear()
        for session_hash in erased.session_hashes:
            self.dialogues.pop(session_hash, None)
