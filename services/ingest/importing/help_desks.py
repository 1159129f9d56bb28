"""The exports of help desks and bot frameworks. Each is a row of `DESKS`, known by its shape.

A row says where things are with paths, such as `author.id` or `contacts.0.id`. Of several that `|`
separates, the first that leads to a value counts.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple
from urllib.parse import unquote

from cachetools import LRUCache

from afterlog.services.ingest.importing.entries import (
    ROLE_WORDS,
    BadLine,
    Draft,
    ImportOptions,
    NeedsOptionError,
    Place,
    Remarks,
    folded,
    follow,
    quoted,
)
from afterlog.services.ingest.importing.html_text import html_text
from afterlog.services.ingest.importing.json_lines import not_an_object
from afterlog.services.ingest.importing.turns import (
    Requested,
    Requesters,
    as_flag,
    speaker_name,
    with_attachments,
)

Fields = dict[str, Any]

_WRAPPERS = ("ticket", "helpdesk_ticket", "conversation", "tracker", "data.item")
_MOST_PEOPLE = 100_000
_COPIED = ("email_cc_ids", "collaborator_ids")
_IN_CHARGE = ("follower_ids", "assignee_id", "responder_id")


def pick(value: object, paths: str) -> Any:
    found = (follow(value, path) for path in paths.split("|") if path)
    return next((each for each in found if each not in (None, "")), None)


class Said(NamedTuple):
    """A message, with what is needed to tell which side it is from."""

    message: Fields
    ticket: Mapping[str, Any]
    """If the message stands alone, only what is known of who takes part."""
    author: str | None
    customer: str | None
    known_role: object
    """The author's, if the export lists its people."""


@dataclass(frozen=True, kw_only=True)
class Desk:
    name: str
    is_ticket: Callable[[Fields], bool]
    is_message: Callable[[Fields], bool] = lambda record: False
    """Of one that stands outside its ticket, as in a list of comments or from a webhook."""
    role: Callable[[Said], object]
    """None for an event in which nobody said anything."""
    by_another: Callable[[Said], bool] = lambda said: (
        bool(said.author and said.customer) and said.author != said.customer
    )
    """Whether its author is known not to be the customer."""

    # In a ticket.
    customer: str
    asker: Callable[[Fields], object] = lambda ticket: None
    """Where `customer` is only the first of several."""
    stand_in: str = ""
    """What the ticket is filed under if it names no customer."""
    session: str = "id"
    messages: str
    opening: Callable[[Fields], Fields | None] = lambda ticket: None
    """The first message, where it is not among the others."""
    title: str = "subject"
    people: str = ""
    lacks: Callable[[Fields], str | None] = lambda ticket: None
    """A note for a ticket that was exported with only some of its messages."""

    # In a message.
    inside: str = ""
    """The key that each is wrapped in."""
    text: str = ""
    html: str = ""
    words: Callable[[Fields], str | None] = lambda message: None
    """Where they are not in a field of their own."""
    author: str = ""
    author_name: str = ""
    id: str = "id"
    at: str = "created_at"
    offset_ms: str = ""
    attachments: str = "attachments"
    own_customer: str = ""
    own_session: str = "ticket_id"
    starts_session: Callable[[Fields], bool] = lambda message: False

    # In either.
    gone: Callable[[Fields], object] = lambda record: False
    """Deleted, or spam."""


def _first_has(record: Fields, path: str, *keys: str) -> bool:
    listed = pick(record, path)
    first = next((m for m in listed if isinstance(m, dict)), {}) if isinstance(listed, list) else {}
    return "role" not in first and not first.keys().isdisjoint(keys)


def _is_among(author: str | None, ticket: Mapping[str, Any], *keys: str) -> bool:
    found = (ticket.get(key) for key in keys)
    ids = (each for value in found for each in (value if isinstance(value, list) else [value]))
    return author is not None and author in map(_as_id, ids)


def _as_id(value: object) -> str | None:
    return None if value in (None, "") else str(value).strip().removesuffix(".0")


def _has_messages(ticket: Fields) -> bool:
    return any(ticket.get(key) for key in ("messages", "comments", "conversations", "replies"))


_BODIES = ("body", "html_body", "plain_body", "body_text")
_COMMENTS = "comments.comments|comments"


def _is_zendesk_ticket(record: Fields) -> bool:
    if pick(record, "requester_id|requester.id") is None:
        return False
    if pick(record, _COMMENTS):
        return _first_has(record, _COMMENTS, "author_id") and _first_has(
            record, _COMMENTS, *_BODIES
        )
    has_signs = not record.keys().isdisjoint(("via", "submitter_id", "submitter", "raw_subject"))
    return has_signs and "description" in record and not _has_messages(record)


def _zendesk_opening(ticket: Fields) -> Fields | None:
    """The description repeats the first comment."""
    if pick(ticket, _COMMENTS):
        return None
    return {
        "body": ticket.get("description"),
        "author_id": pick(ticket, "submitter_id|submitter.id|requester_id|requester.id"),
        "public": ticket.get("is_public", True),
    }


def _is_zendesk_comment(record: Fields) -> bool:
    return (
        record.keys() >= {"author_id", "public"}
        and not record.keys().isdisjoint(_BODIES)
        and record.keys().isdisjoint(("author_type", "sender", "speaker", "from", "direction"))
    )


def _audited(record: object) -> list[Fields] | None:
    """The events of one update of a Zendesk ticket: an audit, or an incremental export's row."""
    events = pick(record, "events|child_events")
    if not isinstance(events, list) or pick(record, "ticket_id") is None:
        return None
    has_signs = pick(record, "child_events") is not None or (events and pick(record, "author_id"))
    if not has_signs or not all(map(_is_zendesk_event, events)):
        return None
    update = {
        "ticket_id": pick(record, "ticket_id"),
        "author_id": pick(record, "author_id|updater_id"),
        "created_at": pick(record, "created_at|timestamp"),
        "public": True,
    }
    return [update | _filled(event) for event in events]


def _is_zendesk_event(event: object) -> bool:
    kind = pick(event, "type|event_type")
    return isinstance(kind, str) and kind[0].isupper() and pick(event, "text|content") is None


def _is_comment(event: Fields) -> bool:
    """A notification has a body too. An incremental export may say only that there was one."""
    is_said = str(pick(event, "type|event_type")).endswith("Comment")
    return is_said and not event.keys().isdisjoint(_BODIES)


def _requester_set_by(event: Fields) -> str | None:
    is_change = event.get("field_name") == "requester_id"
    return _as_id(event.get("value" if is_change else "requester_id"))


def _with_audited_comments(ticket: Fields) -> Fields:
    audits = ticket.get("audits") or [ticket.get("audit")]
    if pick(ticket, _COMMENTS) or not isinstance(audits, list):
        return ticket
    events = (event for audit in audits for event in _audited(audit) or ())
    own = [e for e in events if _is_comment(e) and e["ticket_id"] == ticket.get("id")]
    return ticket | {"comments": own} if own else ticket


def _zendesk_role(said: Said) -> object:
    if not as_flag(said.message.get("public", True)):
        return "note"
    if said.author and said.author == said.customer:
        return "user"
    if stated := pick(said.message, "author.role|author_role|author_type") or said.known_role:
        return stated
    if said.author is None:
        return ""
    if not said.ticket and said.customer is None:
        raise NeedsOptionError(
            "nothing says who this Zendesk ticket's requester is; import the tickets first, "
            f"or name the requester among the authors, as in --role {said.author}=user"
        )
    is_copied = _is_among(said.author, said.ticket, *_COPIED)
    is_staff = _is_among(said.author, said.ticket, *_IN_CHARGE)
    return "user" if is_copied and not is_staff else "assistant"


_FRESHDESK_OUTBOUND = ("10", "Outbound Email")
_FRESHDESK_EMBEDS = 10


def _is_deleted_or_spam(record: Fields) -> bool | None:
    return as_flag(record.get("deleted")) or as_flag(record.get("spam"))


def _is_freshdesk_ticket(record: Fields) -> bool:
    if pick(record, "requester_id|requester.id") is None:
        return False
    if record.get("conversations"):
        says_who = _first_has(record, "conversations", "incoming", "user_id")
        return says_who and _first_has(record, "conversations", "incoming", "body_text")
    has_signs = "description_text" in record or "fr_due_by" in record
    return has_signs and not _has_messages(record)


def _freshdesk_opening(ticket: Fields) -> Fields:
    is_outbound = str(ticket.get("source")) in _FRESHDESK_OUTBOUND
    return {
        "body_text": ticket.get("description_text"),
        "body": ticket.get("description"),
        "body_html": ticket.get("description_html"),
        "incoming": not is_outbound,
        "attachments": ticket.get("attachments"),
    }


def _freshdesk_role(said: Said) -> str:
    if as_flag(said.message.get("private")):
        return "note"
    if said.author and said.author == said.customer:
        return "user"
    # An agent who answers from their own mail program comes in from outside too.
    is_agent = _is_among(said.author, said.ticket, *_IN_CHARGE)
    return "user" if as_flag(said.message.get("incoming")) and not is_agent else "assistant"


def _freshdesk_lacks(ticket: Fields) -> str | None:
    if ticket.keys().isdisjoint(("description", "description_text")):
        return "Some tickets come without their descriptions, which need include=description."
    if not isinstance(listed := ticket.get("conversations"), list):
        return "Some tickets come without their conversations."
    if len(listed) == _FRESHDESK_EMBEDS:
        return "Some tickets have ten conversations, where include=conversations stops."
    return None


_PARTS = "conversation_parts.conversation_parts|conversation_parts"
_INTERCOM_CUSTOMERS = ("user", "lead", "contact")
# A reply takes the type of whatever was done with it. Any other part with a body is for staff.
_INTERCOM_REPLIES = re.compile("comment|quickreply|open|close|(un)?snoozed|(?!note).*assign.*")


def _intercom_role(said: Said) -> str:
    kind = folded(str(said.message.get("part_type") or "comment"))
    author = folded(str(pick(said.message, "author.type") or ""))
    if author in _INTERCOM_CUSTOMERS and not kind.startswith("note"):
        return "user"
    if not _INTERCOM_REPLIES.fullmatch(kind):
        return "note"
    return "assistant" if author == "team" else author


def _intercom_contacts(conversation: Mapping[str, Any]) -> list[str | None]:
    listed = pick(conversation, "contacts.contacts|contacts|customers")
    return [_as_id(pick(each, "id")) for each in listed] if isinstance(listed, list) else []


def _intercom_asker(conversation: Fields) -> str | None:
    author = _as_id(pick(_intercom_opening(conversation), "author.id"))
    return author if author in _intercom_contacts(conversation) else None


def _intercom_opening(conversation: Fields) -> Fields | None:
    source = pick(conversation, "source|conversation_message")
    return source if isinstance(source, dict) else None


_CHATWOOT_ROLES = {"0": "user", "1": "assistant", "2": None, "3": "assistant"}
_CHATWOOT_ROLES |= {"incoming": "user", "outgoing": "assistant", "activity": None}
_CHATWOOT_ROLES |= {"template": "assistant"}
_CHATWOOT_CONTACT = "meta.sender.id|meta.contact.id|meta.contact.payload.0.id|contact.id"
_CHATWOOT_CONTACT += "|contact_inbox.contact_id|contact_id"


def _chatwoot_role(said: Said) -> object:
    kind = folded(_as_id(said.message.get("message_type")) or "")
    role = _CHATWOOT_ROLES.get(kind, kind)
    return "note" if role is not None and as_flag(said.message.get("private")) else role


def _connect_role(said: Said) -> object:
    message = said.message
    is_event = ".event." in str(message.get("ContentType")) or "Categories" in message
    if is_event or folded(str(message.get("Type"))) in ("event", "messagemetadata"):
        return None
    role = message.get("ParticipantRole") or said.known_role or said.author or ""
    # The system is a flow or a Lex bot, speaking to the customer.
    return "assistant" if folded(str(role)) in ("system", "custombot", "supervisor") else role


def _connect_words(message: Fields) -> str | None:
    """A picker or a panel, and the choice made in it, are JSON."""
    if "interactive" in str(message.get("ContentType")):
        with suppress(ValueError, TypeError, RecursionError):
            shown = json.loads(message.get("Content"))  # type: ignore[arg-type]
            words = pick(shown, "data.content.title|data.listTitle|data.title|action")
            return words if isinstance(words, str) else None
    return None


def _rasa_role(said: Said) -> object:
    """Only the events `user` and `bot` have a text."""
    is_said = "text" in said.message or said.message.get("event") in ("user", "bot")
    is_external = pick(said.message, "metadata.is_external")
    return said.message.get("event", "") if is_said and not is_external else None


DESKS = (
    Desk(
        name="Zendesk tickets",
        is_ticket=_is_zendesk_ticket,
        is_message=_is_zendesk_comment,
        role=_zendesk_role,
        customer="requester_id|requester.id",
        messages=_COMMENTS,
        opening=_zendesk_opening,
        people="users|requester|submitter|assignee|collaborator",
        lacks=lambda t: None if pick(t, _COMMENTS) else "Some tickets come without their comments.",
        text="body",
        html="html_body|plain_body",
        author="author_id|author.id",
        author_name="author.name|author_name",
        own_customer="requester_id",
        gone=lambda r: r.get("status") == "deleted",
    ),
    Desk(
        name="Freshdesk's account export",
        is_ticket=lambda r: (
            r.keys() >= {"requester_id", "description_html"} and not _has_messages(r)
        ),
        role=_freshdesk_role,
        customer="requester_id",
        session="display_id|id",
        messages="notes",
        opening=_freshdesk_opening,
        inside="note",
        text="body",
        html="body_html",
        author="user_id",
        gone=_is_deleted_or_spam,
    ),
    Desk(
        name="Freshdesk tickets",
        is_ticket=_is_freshdesk_ticket,
        is_message=lambda r: (
            r.keys() >= {"incoming", "user_id"} and not r.keys().isdisjoint(_BODIES)
        ),
        role=_freshdesk_role,
        customer="requester_id|requester.id",
        messages="conversations",
        opening=_freshdesk_opening,
        lacks=_freshdesk_lacks,
        text="body_text",
        html="body",
        author="user_id",
        own_customer="requester_id",
        gone=_is_deleted_or_spam,
    ),
    Desk(
        name="Intercom conversations",
        is_ticket=lambda r: (
            "conversation_parts" in r
            or pick(r, "source.author.type|conversation_message.author.type") is not None
        ),
        is_message=lambda r: "part_type" in r and isinstance(r.get("author"), dict),
        role=_intercom_role,
        # An author who is not listed is the customer, under the id that they had as a lead.
        by_another=lambda said: (
            said.author != said.customer and said.author in _intercom_contacts(said.ticket)
        ),
        asker=_intercom_asker,
        customer="contacts.contacts.0.id|contacts.0.id|user.id|customers.0.id",
        messages=_PARTS,
        opening=_intercom_opening,
        title="title",
        lacks=lambda t: (
            None if "conversation_parts" in t else "Some conversations come without their parts."
        ),
        html="body",
        author="author.id",
        author_name="author.name",
        own_session="conversation_id",
        gone=lambda r: as_flag(r.get("redacted")),
    ),
    Desk(
        name="Chatwoot conversations",
        is_ticket=lambda r: (
            _first_has(r, "messages|payload", "message_type")
            and _first_has(r, "messages|payload", "private", "inbox_id", "content_attributes")
            and pick(r, _CHATWOOT_CONTACT) is not None
        ),
        is_message=lambda r: (
            _as_id(r.get("message_type")) in _CHATWOOT_ROLES
            and pick(r, "conversation_id|conversation.id") is not None
            and not r.keys().isdisjoint(("private", "inbox_id", "inbox", "content_attributes"))
        ),
        role=_chatwoot_role,
        customer=_CHATWOOT_CONTACT,
        session="display_id|id|payload.0.conversation_id",
        messages="messages|payload",
        title="additional_attributes.mail_subject",
        lacks=lambda t: (
            "Chatwoot's list of conversations holds only the last message of each."
            if "last_non_activity_message" in t and len(t.get("messages") or ()) == 1
            else None
        ),
        text="content",
        author="sender.id|sender_id",
        author_name="sender.name",
        own_customer="conversation.meta.sender.id|conversation.contact_inbox.contact_id"
        "|conversation.contact_id|contact.id|contact_id",
        own_session="conversation_id|conversation.display_id|conversation.id",
        gone=lambda r: as_flag(pick(r, "content_attributes.deleted")),
    ),
    Desk(
        name="Amazon Connect transcripts",
        is_ticket=lambda r: (
            _first_has(r, "Transcript", "ParticipantId", "ParticipantRole", "AbsoluteTime")
            or _first_has(r, "Segments", "Transcript", "Categories")
        ),
        is_message=lambda r: r.keys() >= {"ParticipantRole", "AbsoluteTime", "ContactId"},
        role=_connect_role,
        by_another=lambda said: False,
        own_customer="CustomerId",
        own_session="InitialContactId|ContactId",
        customer="CustomerId|Attributes.customerId|Attributes.CustomerId|CustomerEndpoint.Address",
        stand_in="InitialContactId|ContactId|CustomerMetadata.ContactId",
        session="InitialContactId|ContactId|CustomerMetadata.ContactId",
        messages="Transcript|Segments",
        people="Participants",
        inside="Transcript",
        text="Content",
        words=_connect_words,
        author="ParticipantId",
        author_name="DisplayName",
        id="Id",
        at="AbsoluteTime|Time.AbsoluteTime",
        offset_ms="BeginOffsetMillis",
        attachments="Attachments",
    ),
    Desk(
        name="Rasa trackers",
        is_ticket=lambda r: (
            pick(r, "sender_id|conversation_id") is not None
            and (r.get("events") == [] or _first_has(r, "events", "event"))
        ),
        is_message=lambda r: "sender_id" in r and "event" in r and "timestamp" in r,
        role=_rasa_role,
        customer="user_id|sender_id|conversation_id",
        session="",
        messages="events",
        text="text",
        id="",  # Only the user's have one, and a fallback repeats it.
        at="timestamp",
        own_customer="sender_id",
        own_session="",
        starts_session=lambda event: event.get("event") == "session_started",
    ),
)

_ZENDESK = DESKS[0]

# In the name of a call's recording, or of its analysis. A download has _ for each colon.
_CALL_START = re.compile(r"_(\d{4})-?(\d\d)-?(\d\d)_?T(\d\d)[:_](\d\d)(?:[:_](\d\d))?(?:_?UTC|Z)")


class Desks:
    def __init__(
        self, options: ImportOptions, remarks: Remarks, source: str, requesters: Requesters
    ) -> None:
        self._options = options
        self._columns = options.columns
        self._remarks = remarks
        self._source = source
        self._requesters = requesters
        self._people: LRUCache[str, Fields] = LRUCache(_MOST_PEOPLE)

    def drafts(
        self, record: Fields, place: Place, around: Fields
    ) -> Iterator[Draft | BadLine] | None:
        """None if the record is of no desk."""
        if "role" in record:
            return None
        wrapped = (follow(record, key) for key in _WRAPPERS if "content" not in record)
        inner = next((each for each in wrapped if isinstance(each, dict)), None)
        chosen = self._columns.get("messages")
        for ticket in map(_with_audited_comments, [record | inner, record] if inner else [record]):
            for desk in DESKS:
                is_meant = chosen is None or follow(record, chosen) is pick(ticket, desk.messages)
                if is_meant and desk.is_ticket(ticket):
                    return self._ticket(desk, ticket, place, around)
        for desk in DESKS:
            if desk.is_message(record):
                return self._alone(desk, record, place, around)
        if chosen != "events" and (events := _audited(record.get("audit", record))) is not None:
            return self._audit(events, place, around)
        return None

    def find_requesters(self, holder: Fields, records: list[Any], around: Fields) -> None:
        """In a list of Zendesk's audits or comments, for tickets that have not been read."""
        if not records or not isinstance(records[0], dict):
            return
        if _audited(records[0]) is not None:
            self._note_requesters([event for each in records for event in _audited(each) or ()])
        elif all(isinstance(each, dict) and _is_zendesk_comment(each) for each in records):
            authors = {_as_id(each["author_id"]) for each in records}
            is_told = "user" in around or "user" in self._options.roles.values()
            is_told = is_told or self._options.user in authors - {None}
            tickets = {str(each.get("ticket_id", around.get("session"))) for each in records}
            # Of a later page, or of several tickets, the first comments may be missing.
            is_whole = len(tickets) == 1 and not holder.get("previous_page")
            key = _ZENDESK.name, min(tickets)
            if is_told or not is_whole or key in self._requesters.tickets:
                return
            if requester := self._first_to_write(records):
                self._note_requester(key[1], requester)

    def _first_to_write(self, comments: list[Fields]) -> str | None:
        """Nobody, if there is a sign that an agent opened the ticket."""
        comments = sorted(comments, key=lambda each: str(each.get("created_at")))
        roles = {
            author: self._options.roles.get(folded(author))
            or ROLE_WORDS.get(folded(str(self._people.get(author, {}).get("role"))))
            for each in comments
            if (author := _as_id(each["author_id"]))
        }
        if listed := [author for author, role in roles.items() if role == "user"]:
            return listed[0]
        first = _as_id(comments[0]["author_id"])
        own = [each for each in comments if _as_id(each["author_id"]) == first]
        is_staff = roles.get(first or "") or any(
            not as_flag(each["public"])
            or (pick(each, "via.channel") == "web" and pick(each, "via.source.to.address"))
            for each in own
        )
        if is_staff:
            return None
        self._remarks.note(
            "Zendesk's comments come without their ticket, so whoever wrote first is taken for "
            "the requester. If not, give --role REQUESTER_ID=user."
        )
        return first

    def _note_requesters(self, events: list[Fields]) -> None:
        """A ticket that an agent forwarded changes hands, and is the last requester's."""
        for event in sorted(events, key=lambda each: str(each["created_at"]), reverse=True):
            if requester := _requester_set_by(event):
                self._note_requester(str(event["ticket_id"]), requester)

    def _note_requester(self, ticket: str, requester: str) -> None:
        user = None if self._is_owner_given() else requester
        self._requesters.tickets.setdefault((_ZENDESK.name, ticket), Requested(requester, user))

    def _audit(
        self, events: list[Fields], place: Place, around: Fields
    ) -> Iterator[Draft | BadLine]:
        self._note_requesters(events)
        if not all(map(_is_comment, events)):
            self._remarks.note("What has no words, such as an assignment, is left out.")
        if any(event.get("comment_present") for event in events):
            self._remarks.note(
                "Some events lack their comments, which need include=comment_events."
            )
        for event in filter(_is_comment, events):
            yield from self._alone(_ZENDESK, event, place, around)

    def meet(self, people: object) -> None:
        """Takes in a list of users, which says who is staff."""
        for person in people if isinstance(people, list) else [people]:
            if (known_as := _as_id(pick(person, "id|ParticipantId"))) is not None:
                role = pick(person, "role|ParticipantRole")
                self._people[known_as] = {"role": role, "name": pick(person, "name")}

    def _ticket(
        self, desk: Desk, ticket: Fields, place: Place, around: Fields
    ) -> Iterator[Draft | BadLine]:
        self._remarks.note(f"The input is read as {desk.name}.")
        if note := desk.lacks(ticket):
            self._remarks.note(note)
        for key in desk.people.split("|"):
            self.meet(ticket.get(key))
        messages = list(_messages_of(desk, ticket, place))
        if desk.gone(ticket):
            self._remarks.skipped += len(messages)
            return
        customer = _as_id(desk.asker(ticket) or pick(ticket, desk.customer))
        shared = {
            "user": self._owner(desk, ticket, customer, around),
            "session": pick(ticket, self._columns.get("session", desk.session)),
            "at": pick(ticket, self._columns.get("at", "created_at")),
        }
        if customer and pick(ticket, desk.messages) is None:  # They may follow, each on its own.
            words = self._content(desk, desk.opening(ticket) or {}) if messages else None
            involved = {key: ticket[key] for key in (*_COPIED, *_IN_CHARGE) if ticket.get(key)}
            opening = hash(str(words)) if words else None
            requested = Requested(customer, shared["user"], opening, involved)
            self._requesters.tickets[desk.name, str(shared["session"])] = requested
        title = pick(ticket, desk.title) or pick(ticket, "source.subject")
        for inner, message in messages:
            if not isinstance(message, dict):
                yield message if isinstance(message, BadLine) else inner.bad(not_an_object(message))
                continue
            if desk.starts_session(message) and "session" not in self._columns:
                second = re.sub(r"^(\d{10})[\d.]*$", r"\1", str(pick(message, desk.at)))
                shared["session"] = f"{customer}@{second}"
            try:
                fields = self._fields(desk, message, ticket, customer)
                if fields and desk.offset_ms and not (fields.get("at") or shared["at"]):
                    fields |= self._time_in_call(ticket, pick(message, desk.offset_ms))
            except ValueError as error:
                yield inner.bad(str(error), isinstance(error, NeedsOptionError))
                continue
            if fields is None:
                continue
            if isinstance(title, str) and fields["role"] != "note":
                fields["metadata"], title = {"subject": html_text(title)}, None
            yield self._draft(desk, message, inner, around | _filled(shared) | fields)

    def _alone(
        self, desk: Desk, message: Fields, place: Place, around: Fields
    ) -> Iterator[Draft | BadLine]:
        self._remarks.note(f"The input is read as messages of {desk.name}.")
        session = pick(message, self._columns.get("session", desk.own_session))
        earlier = self._requesters.tickets.get((desk.name, str(session or around.get("session"))))
        customer = _as_id(pick(message, desk.own_customer) or around.get("user"))
        user = self._owner(desk, message, customer, around)
        if earlier and user is None:
            customer, user = earlier.customer, earlier.user
        involved = earlier.involved if earlier else {}
        fields = self._fields(desk, message, involved, self._as_author(desk, message, customer))
        if fields and not (earlier and earlier.opening == hash(str(fields["content"]))):
            found = _filled({"user": user, "session": session}) | fields
            yield self._draft(desk, message, place, around | found)

    def _as_author(self, desk: Desk, message: Fields, customer: str | None) -> str | None:
        """The customer, if authors can be told by that id: `mei` would make all of them agents."""
        if "user" in self._options.roles.values():
            return customer or ""
        customer, author = customer or self._options.user, _as_id(pick(message, desk.author))
        return customer if customer and customer.isdecimal() == str(author).isdecimal() else None

    def _draft(self, desk: Desk, message: Fields, place: Place, found: Fields) -> Draft:
        by_another = found.pop("by_another")
        if "user" in found:
            found.pop("subject", None)
        if found.keys() & {"user", "subject"} or self._is_owner_given() or "user" in self._columns:
            return Draft(place, found, by_another=by_another)
        if ROLE_WORDS.get(folded(str(found["role"]))) == "user":
            found |= _filled({"user": pick(message, desk.author)})
        ticket = (desk.name, str(found["session"])) if "session" in found else None
        return Draft(place, found, ticket=ticket)

    def _owner(self, desk: Desk, ticket: Fields, customer: str | None, around: Fields) -> object:
        if "user" in self._columns:
            return pick(ticket, self._columns["user"])
        if customer or around.keys() & {"user", "subject"} or self._is_owner_given():
            return customer
        if stand_in := pick(ticket, desk.stand_in):
            self._remarks.note(
                f"{desk.name} name no customer, so each is filed under its ContactId. Give "
                "--user or --column user=PATH, or join them later with afterlog link."
            )
        return stand_in

    def _is_owner_given(self) -> bool:
        return self._options.user is not None or self._options.subject is not None

    def _fields(
        self, desk: Desk, message: Fields, ticket: Mapping[str, Any], customer: str | None
    ) -> Fields | None:
        """None if nothing was said."""
        if desk.gone(message):
            self._remarks.skipped += 1
            return None
        author = _as_id(pick(message, desk.author))
        person = self._people.get(author or "", {})
        said = Said(message, ticket, author, customer, person.get("role"))
        role, chosen = desk.role(said), author and self._options.roles.get(folded(author))
        content = None if role is None else self._content(desk, message)
        if content is None:
            self._remarks.note("What has no words, such as an assignment, is left out.")
            return None
        if role != "note":
            stated = pick(message, self._columns.get("role", ""))
            role = chosen or stated or role
        name = pick(message, self._columns.get("name", desk.author_name)) or person.get("name")
        fields = {
            "id": pick(message, self._columns.get("id", desk.id)),
            "at": pick(message, self._columns.get("at", desk.at)),
            "name": speaker_name(name),
            "content": content,
        }
        return _filled(fields) | {
            "role": role or None,
            "by_another": not chosen and desk.by_another(said),
        }

    def _content(self, desk: Desk, message: Fields) -> object:
        text = desk.words(message) or pick(message, self._columns.get("content", desk.text))
        html = pick(message, desk.html)
        if text is None or (isinstance(text, str) and not text.strip()):
            text = html_text(html) if isinstance(html, str) else html
        if not isinstance(text, str | None):
            return str(text) if type(text) in (int, float) else text
        files = pick(message, desk.attachments)
        names = [
            pick(file, "name|file_name|content_file_name|AttachmentName|file_type")
            for file in (files if isinstance(files, list) else ())
        ]
        keys = f"{self._columns.get('content', desk.text)}|{desk.html}".split("|")
        if not (text or names or "part_type" in message or any(key in message for key in keys)):
            raise NeedsOptionError("has no text; say where that is with --column content=NAME")
        return with_attachments((text or "").strip(), names, self._remarks) or None

    def _time_in_call(self, ticket: Fields, offset_ms: object) -> Fields:
        """Contact Lens counts from the start of a call, which only the files' names tell."""
        for name in (str(pick(ticket, "CustomerMetadata.InputS3Uri")), self._source):
            if found := _CALL_START.search(unquote(name)):
                year, month, day, hour, minute, second = map(int, found.groups("0"))
                try:
                    start = datetime(year, month, day, hour, minute, second, tzinfo=UTC)
                    since = timedelta(milliseconds=float(str(offset_ms or 0)))
                    return {"at": (start + since).isoformat()}
                except (ValueError, OverflowError):
                    after = f"{quoted(offset_ms)} milliseconds after {found[0].lstrip('_')}"
                    raise ValueError(f"{after} is not a time") from None
        self._remarks.note(
            "Neither a call's transcript nor its file's name says when it began, so it is dated "
            "now. Keep the name that Amazon Connect gave the file, or give --column at=PATH."
        )
        return {}


def _messages_of(desk: Desk, ticket: Fields, place: Place) -> Iterator[tuple[Place, object]]:
    opening = desk.opening(ticket)
    if opening and pick(opening, f"{desk.text}|{desk.html}|{desk.attachments}.0") is not None:
        own_id = None if ticket.get("id") is None else f"{_as_id(ticket['id'])}:opening"
        yield place, opening | {"id": own_id}
    for path in desk.messages.split("|"):
        if isinstance(listed := follow(ticket, path), list):
            for index, message in enumerate(listed):
                inner = place._replace(path=f"{place.path}.{path}[{index}]".removeprefix("."))
                yield inner, pick(message, desk.inside) or message
            return


def _filled(fields: Mapping[str, object]) -> Fields:
    return {field: value for field, value in fields.items() if value is not None}
