"""Finds receipts: by whom they were served to, and by what they held."""

from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from typing import Any

import orjson
from pydantic import BaseModel, Field

from afterlog.api.audit import ListReceipts, ReceiptList, ReceiptSummary
from afterlog.api.ids import RESERVED_PREFIX, is_implicit_session
from afterlog.api.times import from_micros, to_micros
from afterlog.projections.erased_rows import unerased
from afterlog.projections.rows import ReceiptRow
from afterlog.projections.stores.clickhouse.queries import audit
from afterlog.services.core.dispatch import Caller, named_subject
from afterlog.services.core.runtime import Runtime
from afterlog.services.views.joined_view import Member
from afterlog.services.views.reads import Reads
from afterlog.services.views.receipt_index import page, parts_of, whole
from afterlog.services.views.receipts import REDACTED
from afterlog.streams.crypto.sealing import Envelope, Keys, open_text
from afterlog.streams.events import Actor
from afterlog.streams.events.receipts import ReadServed, receipt_for
from afterlog.streams.journal import Journal


async def list_receipts(reads: Reads, call: ListReceipts, caller: Caller) -> ReceiptList:
    """A customer's take in the reads under a visitor's id, as far as the link joins them."""
    runtime = reads.runtime
    subject_hash = named_subject(runtime, call, caller)
    link_group = await reads.link_groups.of(subject_hash) if subject_hash else None
    # A bound key could not replay a visitor's, which may hold another person's words.
    reached = link_group.members[: 1 if caller.subject else None] if link_group else []
    members = {member.subject_hash: member for member in reached}
    homes = link_group.homes_of(call.served) if link_group and call.served else []
    wanted = audit.ReceiptFilter(
        tenant=caller.tenant,
        subjects=list(members),
        or_included=bool(call.served and not caller.subject),
        served=[call.served, *(home.id for home in homes)] if call.served else [],
        session=call.session,
        agent=call.agent,
        call=call.call,
        generation=call.generation,
    )

    def matches(part: ReceiptRow) -> bool:
        """By those conditions in which the parts of one receipt differ."""
        member = members.get(part.subject_hash)
        if member and member.links:
            # An id is unique only within its subject.
            ids = {home.id for home in homes if home.subject_hash == member.subject_hash}
            held = not call.served or not ids.isdisjoint(part.served)
            return held and member.joins_record(part.session, part.seq, part.recorded_us)
        drew_on_it = subject_hash in (None, part.subject_hash, *part.included)
        return drew_on_it and call.served in (None, *part.served)

    rows: list[ReceiptRow] = []
    cursor = call.cursor
    while True:
        rest = call.model_copy(update={"cursor": cursor, "limit": call.limit - len(rows)})
        found, cursor = await page(runtime, rest, partial(audit.receipts, wanted=wanted))
        for row, parts in zip(found, await parts_of(runtime, found), strict=True):
            # A receipt stands where the last of its parts that match does, so on one page only.
            if [part.seq for part in parts if matches(part)][-1:] == [row.seq]:
                rows.append(whole(parts))
        if cursor is None or len(rows) == call.limit:
            break
    replies = await _replies(runtime, rows, members)
    return ReceiptList(items=[_summary(row, replies, caller) for row in rows], cursor=cursor)


async def _replies(
    runtime: Runtime, rows: list[ReceiptRow], members: Mapping[str, Member]
) -> dict[str, list[str]]:
    """A read under a visitor's id may be answered under the customer's."""
    subjects = {*members, *(row.subject_hash for row in rows)}
    receipts = [receipt_for(row.subject_hash, row.id) for row in rows]
    episodes = await audit.replies(runtime.live.tables, subjects, receipts)
    replies = defaultdict(list)
    for episode in await unerased(episodes, runtime.control.erasures):
        member = members.get(episode.subject_hash)
        if not member or member.joins(episode):
            replies[episode.message["receipt"]].append(episode.id)
    return replies


def _summary(row: ReceiptRow, replies: dict[str, list[str]], caller: Caller) -> ReceiptSummary:
    receipt = receipt_for(row.subject_hash, row.id)
    return ReceiptSummary(
        receipt=receipt,
        call=row.call,
        subject=row.subject,
        session=row.session,
        served_to=caller.view_of(Actor.model_validate_json(row.actor)),
        served_at=from_micros(row.recorded_us),
        generation=row.generation,
        served=row.served,
        replies=replies.get(receipt, []),
    )


class Request(BaseModel):
    session: str | None = None
    query: str | None = None
    arguments: dict[str, Any] = Field(default_factory=dict)
    salt: str | None = None
    """For the digest of what was served. It goes with the read's own session."""
    redacted: bool = False


async def open_request(journal: Journal, envelope: Envelope, served: ReadServed) -> Request:
    keys = await journal.keyring.for_opening(served.request.keys)
    request = request_of(served, keys)
    if request.redacted or not await _may_quote_what_was_erased(journal, envelope, served):
        return request
    query = request.query and REDACTED
    return Request(session=request.session, query=query, salt=request.salt, redacted=True)


def request_of(served: ReadServed, keys: Keys) -> Request:
    """As far as the keys still give it."""
    text = open_text(served.request, keys, f"{served.digest} request" if served.asked else None)
    if text is None:
        return Request(session=REDACTED, query=REDACTED, redacted=True)
    asked = open_text(served.asked, keys, served.digest) if served.asked else "{}"
    return Request(**orjson.loads(text) | orjson.loads(asked or "{}"), redacted=asked is None)


def query_id(record_id: str) -> str:
    """By which a read's query is forgotten, while its receipt stays."""
    return f"{RESERVED_PREFIX}query {record_id}"


async def _may_quote_what_was_erased(
    journal: Journal, envelope: Envelope, served: ReadServed
) -> bool:
    """A query is often the customer's last message. One with no session may be any session's.

    The message may also be in a linked visitor's half of the same session.
    """
    own, session = envelope.subject_hash, served.read_session
    histories = await journal.erasures.of([own, *(head.subject_hash for head in served.included)])
    return histories[own].is_forgotten(query_id(envelope.header.id)) or any(
        (whose == own and is_implicit_session(session))
        or journal.secret.session_hash(whose, session) in request.erased.session_hashes
        for whose, history in histories.items()
        for request in history.requests
        if request.reason == "request" and to_micros(request.at) >= envelope.header.recorded_us
    )
