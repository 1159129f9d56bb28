"""All that is held on one subject, in words, with the sealed records and keys that prove it."""

import base64
from collections import Counter
from typing import Any

from afterlog.api.audit import Export, Exported
from afterlog.api.times import from_micros, to_micros
from afterlog.errors import CorruptDataError
from afterlog.projections.facts.timeline import present
from afterlog.projections.fold.subject_state import record_digest
from afterlog.projections.rows import Head
from afterlog.services.core.dispatch import Caller
from afterlog.services.core.progress import until_flushed
from afterlog.services.governance.audit.offline_check import (
    BUNDLE_FORMAT,
    BUNDLE_TYPE,
    digest_of_copy,
)
from afterlog.services.governance.audit.receipts import open_request
from afterlog.services.governance.audit.verify import subject_records
from afterlog.services.views.api_results import describe_fact, describe_message
from afterlog.services.views.cache import PinnedViews
from afterlog.services.views.joined_view import Member
from afterlog.services.views.link_groups import LinkGroup
from afterlog.services.views.reads import Reads
from afterlog.services.views.view import View
from afterlog.streams.control.history import History
from afterlog.streams.crypto.sealing import Envelope, read_envelope
from afterlog.streams.events import Event
from afterlog.streams.events.governance import Erased
from afterlog.streams.events.messages import MessagesAdded
from afterlog.streams.events.receipts import ReadServed, receipt_for
from afterlog.streams.events.sessions import StaffNoteAdded


class Exporter:
    def __init__(self, reads: Reads) -> None:
        self._runtime = reads.runtime
        self._journal = reads.runtime.journal
        self._reads = reads

    async def export(self, call: Export, caller: Caller) -> Exported:
        """Each linked visitor has a chain of its own, and so a bundle within the customer's."""
        runtime = self._runtime
        subject_hash = self._journal.secret.subject_hash(caller.tenant, call.whose)
        await runtime.control.refresh()
        await until_flushed(runtime)
        flushed = self._reads.link_groups.through(PinnedViews(self._reads.views, runtime.live))
        link_group = await flushed.of(subject_hash)
        linked = [await self._bundle(v, link_group, caller, {}) for v in link_group.visitors]
        whole = {"subject": call.whose, "facts": self._facts(link_group.view), "linked": linked}
        return Exported(bundle=await self._bundle(link_group.members[0], link_group, caller, whole))

    async def _bundle(
        self, member: Member, link_group: LinkGroup, caller: Caller, given: dict[str, Any]
    ) -> dict[str, Any]:
        journal, view = self._journal, member.view.without(lambda row: not member.joins(row))
        rows, records = await subject_records(self._runtime, view.subject_hash, 2**63)
        if len(records) < len(rows):
            raise CorruptDataError("Some of this subject's records are not in the log. Run verify.")
        envelopes = [read_envelope(stored, journal.secret) for stored in records[: view.head.seq]]
        keys = await journal.keyring.for_opening({e.header.key_id for e in envelopes} - {""})
        theirs = _Theirs(member, view)
        opened = [
            (e, theirs.only(seq, e.header.recorded_us, e.open(keys)))
            for seq, e in enumerate(envelopes, 1)
        ]
        if caller.subject:  # Its holder may be the customer.
            view = view.without(lambda row: getattr(row, "type", "") == StaffNoteAdded.type)
            opened = [(e, None if isinstance(each, StaffNoteAdded) else each) for e, each in opened]
        reads = _whole_reads([(e, event) for e, event in opened if isinstance(event, ReadServed)])
        copy = {
            "subject": member.subject,
            **self._readable(view, caller),
            "reads": [await self._read(e, event, link_group.hashes, caller) for e, event in reads],
            **given,
        }
        history = await journal.erasures.history(view.subject_hash)
        shown = [
            event is not None and self._may_show(e, event, history, caller) for e, event in opened
        ]
        used = {e.header.key_id for e, show in zip(envelopes, shown, strict=True) if show}
        proof = {
            "head": self._signed(caller.tenant, view.subject_hash, view.head, copy),
            "keys": {i: _base64(key.encode()) for i, key in keys.items() if key and i in used},
            "records": list(map(_record, envelopes, shown)),
        }
        return {"type": BUNDLE_TYPE, "format": BUNDLE_FORMAT, **copy, "proof": proof}

    def _facts(self, view: View) -> list[dict[str, Any]]:
        moment = present(view.statements, self._runtime.clock.micros())
        return [describe_fact(f, view, moment).model_dump(mode="json") for f in view.facts]

    def _readable(self, view: View, caller: Caller) -> dict[str, Any]:
        episodes = sorted(view.episodes, key=lambda episode: episode.order)
        return {
            "messages": [
                describe_message(e).model_dump(mode="json") for e in episodes if e.kind == "message"
            ],
            "facts": self._facts(view),
            "events": [
                {
                    "id": e.id,
                    "kind": e.kind,
                    "at": _iso(e.at_us),
                    "session": e.session,
                    "text": e.text,
                }
                for e in episodes
                if e.kind != "message"
            ],
            "notes": [
                {"type": n.type, **n.event.model_dump(mode="json")}
                | {"actor": caller.view_of(n.event.actor).model_dump(mode="json")}
                for n in view.notes
            ],
        }

    async def _read(
        self, envelope: Envelope, served: ReadServed, linked: list[str], caller: Caller
    ) -> dict[str, Any]:
        request = await open_request(self._journal, envelope, served)
        own = (item for item in served.items if item.id and not item.subject_hash)
        served_to = caller.view_of(served.actor)
        return {
            "receipt": receipt_for(envelope.subject_hash, envelope.header.id),
            "call": served.call,
            "at": _iso(envelope.header.recorded_us),
            "served_to": served_to.model_dump(mode="json", exclude_defaults=True),
            "session": request.session,
            "query": request.query,
            "served": [i.id for i in own if all(s.subject_hash in linked for s in i.linked or ())],
        }

    def _may_show(self, envelope: Envelope, event: Event, history: History, caller: Caller) -> bool:
        """Forgotten text may still be under a key of release 0.1, so it is withheld."""
        if caller.view_of(event.actor) != event.actor:
            return False
        if isinstance(event, ReadServed) and event.included:
            return False  # It names another subject's messages.
        if isinstance(event, MessagesAdded):
            ids = event.unique_ids()
            return all(i and not history.is_forgotten(i) for i in ids)
        return all(
            to_micros(request.at) < envelope.header.recorded_us for request in history.requests
        )

    def _signed(
        self, tenant: str, subject_hash: str, head: Head, copy: dict[str, Any]
    ) -> dict[str, Any]:
        return self._runtime.signer.sign(
            {
                "store": self._runtime.control.created.id,
                "tenant": tenant,
                "at": self._runtime.clock.now(),
                "subject_hash": subject_hash,
                "seq": head.seq,
                "chain": head.chain,
                "copy": digest_of_copy(copy),
            }
        )


class _Theirs:
    """Which of a visitor's records are the customer's, and not another person's on the device."""

    def __init__(self, member: Member, joined: View) -> None:
        self._member = member
        tables = joined.episodes, joined.statements, joined.notes
        self._seqs = {row.seq for table in tables for row in table}

    def only(self, seq: int, recorded_us: int, event: Event | Erased | None) -> Event | None:
        member = self._member
        if not isinstance(event, Event):
            return None
        if not member.links or seq in self._seqs:
            return event
        session = event.read_session if isinstance(event, ReadServed) else ""
        return event if member.joins_record(session, seq, recorded_us) else None


def _whole_reads(records: list[tuple[Envelope, ReadServed]]) -> list[tuple[Envelope, ReadServed]]:
    """Joins the parts of each receipt that took several records, and leaves out orphans."""
    items = {envelope.header.id: served.items for envelope, served in records}
    parts = Counter(served.digest for _, served in records)
    reads = []
    for envelope, served in records:
        if served.earlier_parts or not (served.later_parts or parts[served.digest] > 1):
            first = [item for part in served.earlier_parts for item in items.get(part, ())]
            reads.append((envelope, served.model_copy(update={"items": [*first, *served.items]})))
    return reads


def _record(envelope: Envelope, shown: bool) -> dict[str, str]:
    stored = envelope.stored
    if shown:
        return {"record": _base64(stored.value)}
    return {"digest": record_digest(stored.key, stored.value)}


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _iso(micros: int) -> str:
    return from_micros(micros).isoformat()
