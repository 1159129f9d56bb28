"""Finds receipts: by whom they were served to, and by what they held."""

from collections import defaultdict
from collections.abc import Mapping

from afterlog.projections.erasing import is_erased
from afterlog.projections.rows import Episode, ReceiptRow
from afterlog.services.api.audit import ListReceipts, ReceiptList, ReceiptSummary
from afterlog.services.audit.paging import Conditions, page
from afterlog.services.audit.parts import parts_of, whole
from afterlog.services.caller import Caller
from afterlog.services.links.joining import Member
from afterlog.services.retrieval.reads import Reads
from afterlog.services.retrieval.receipts import receipt_for
from afterlog.services.runtime import Runtime
from afterlog.services.stamps import named_subject
from afterlog.streams.events import Actor
from afterlog.streams.times import from_micros

_AGENT, _VERSION = (f"JSONExtractString(actor, '{part}')" for part in ("agent", "version"))
_NAMES_OF_ACTOR = f"[{_AGENT}, concat({_AGENT}, ' ', {_VERSION})]"


async def list_receipts(reads: Reads, call: ListReceipts, caller: Caller) -> ReceiptList:
    """A customer's take in the reads under a visitor's id, as far as the link joins them."""
    runtime = reads.runtime
    subject_hash = named_subject(runtime, call, caller)
    family = await reads.families.of(subject_hash) if subject_hash else None
    # A bound key could not replay a visitor's, which may hold another person's words.
    reached = family.members[: 1 if caller.subject else None] if family else []
    members = {member.subject_hash: member for member in reached}
    homes = family.homes_of(call.served) if family and call.served else []
    whose = "subject_hash IN {?:Array(String)}"
    if call.served and not caller.subject:
        whose = f"({whose} OR hasAny(included, {{?:Array(String)}}))"
    conditions: Conditions = {
        "tenant = {?:String}": caller.tenant,
        whose: list(members) or None,
        "hasAny(served, {?:Array(String)})": call.served and [call.served, *(h.id for h in homes)],
        "session = {?:String}": call.session,
        f"has({_NAMES_OF_ACTOR}, {{?:String}})": call.agent,
        "call = {?:String}": call.call,
        "generation = {?:UInt32}": call.generation,
    }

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
        found, cursor = await page(runtime, ReceiptRow, rest, conditions)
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
    episodes = await runtime.stores.clickhouse.select_rows(
        Episode,
        f"""FROM {runtime.live.tables.table_of(Episode)} FINAL
        WHERE subject_hash IN {{subjects:Array(String)}}
        AND JSONExtractString(body, 'receipt') IN {{receipts:Array(String)}} ORDER BY seq, n""",
        subjects=list({*members, *(row.subject_hash for row in rows)}),
        receipts=[receipt_for(row.subject_hash, row.id) for row in rows],
    )
    replies = defaultdict(list)
    for episode in episodes:
        member = members.get(episode.subject_hash)
        if (not member or member.joins(episode)) and not is_erased(
            episode, runtime.control.erasures
        ):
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
