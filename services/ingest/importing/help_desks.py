"""The exports of help desks and bot frameworks. Each is a row of `DESKS`, known by its shape.

A row says where things are with paths, such as `author.id` or `contacts.0.id`. Of several that `|`
separates, the first that leads to a value counts. `tickets.py` reads by these rows.
"""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from afterlog.services.ingest.importing.entries import (
    THIRD_PARTY,
    NeedsOptionError,
    folded,
    follow,
)
from afterlog.services.ingest.importing.mail import party_of
from afterlog.services.ingest.importing.normalizing import (
    as_flag,
)

Fields = dict[str, Any]

COPIED = ("email_cc_ids", "collaborator_ids")
IN_CHARGE = ("follower_ids", "assignee_id", "assignee.id", "responder_id")
BODIES = ("body", "html_body", "plain_body", "body_text")
COMMENTS = "comments.comments|comments"
_FRESHDESK_OUTBOUND = ("10", "Outbound Email")
_FRESHDESK_EMBEDS = 10
_PARTS = "conversation_parts.conversation_parts|conversation_parts"
_INTERCOM_CUSTOMERS = ("user", "lead", "contact")
# A reply takes the type of whatever was done with it. Any other part with a body is for staff.
_INTERCOM_REPLIES = re.compile("comment|quickreply|open|close|(un)?snoozed|(?!note).*assign.*")
_CHATWOOT_ROLES = {"0": "user", "1": "assistant", "2": None, "3": "assistant"}
_CHATWOOT_ROLES |= {"incoming": "user", "outgoing": "assistant", "activity": None}
_CHATWOOT_ROLES |= {"template": "assistant"}
_CHATWOOT_CONTACT = "meta.sender.id|meta.contact.id|meta.contact.payload.0.id|contact.id"
_CHATWOOT_CONTACT += "|contact_inbox.contact_id|contact_id"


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
    person: Mapping[str, Any]
    """The author's `role`, if the export lists its people, and whether it `shows_staff`."""
    customers_address: object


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
    staff: Callable[[Fields], list[str]] = lambda record: []
    """Those whom a ticket, a message or an event shows to be staff."""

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
    address: str = ""
    """The customer's."""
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
    author_address: str = ""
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


def _ids_at(record: Mapping[str, Any], *paths: str) -> list[str]:
    found = (follow(record, path) for path in paths)
    ids = (each for value in found for each in (value if isinstance(value, list) else [value]))
    return list(filter(None, map(as_id, ids)))


def as_id(value: object) -> str | None:
    return None if value in (None, "") else str(value).strip().removesuffix(".0")


def _has_messages(ticket: Fields) -> bool:
    return any(ticket.get(key) for key in ("messages", "comments", "conversations", "replies"))


def _is_zendesk_ticket(record: Fields) -> bool:
    if pick(record, "requester_id|requester.id") is None:
        return False
    if pick(record, COMMENTS):
        return _first_has(record, COMMENTS, "author_id") and _first_has(record, COMMENTS, *BODIES)
    has_signs = not record.keys().isdisjoint(("via", "submitter_id", "submitter", "raw_subject"))
    return has_signs and "description" in record and not _has_messages(record)


def _zendesk_opening(ticket: Fields) -> Fields | None:
    """The description repeats the first comment."""
    if pick(ticket, COMMENTS):
        return None
    return {
        "body": ticket.get("description"),
        "author_id": pick(ticket, "submitter_id|submitter.id|requester_id|requester.id"),
        "public": ticket.get("is_public", True),
        "via": ticket.get("via") if pick(ticket, "via.channel") == "email" else None,
    }


def is_zendesk_comment(record: Fields) -> bool:
    return (
        record.keys() >= {"author_id", "public"}
        and not record.keys().isdisjoint(BODIES)
        and record.keys().isdisjoint(("author_type", "sender", "speaker", "from", "direction"))
    )


def is_by_zendesk_staff(comment: Fields) -> bool:
    """Anyone can write by mail, and Zendesk makes a stranger's mail a private comment."""
    channel = str(pick(comment, "via.channel|via") or "").lower()
    if channel in ("email", "mail"):
        return False
    is_sent_out = channel == "web" and pick(comment, "via.source.to.address") is not None
    return is_sent_out or channel == "rule" or as_flag(comment.get("public")) is False


def _zendesk_staff(record: Fields) -> list[str]:
    paths = [*IN_CHARGE]
    if record.get("field_name") == "assignee_id":
        paths += ["value", "previous_value"]
    if is_by_zendesk_staff(record):
        paths += ["author_id", "author.id"]
    # Only an agent opens a ticket for someone else. One that came by mail may have changed hands.
    submitter, requester = (pick(record, f"{k}_id|{k}.id") for k in ("submitter", "requester"))
    if requester and submitter != requester and pick(record, "via.channel") != "email":
        paths += ["submitter_id", "submitter.id"]
    return _ids_at(record, *paths)


def _zendesk_role(said: Said) -> object:
    if not as_flag(said.message.get("public", True)):
        return "note"
    if said.author and said.author == said.customer:
        return "user"
    if stated := pick(said.message, "author.role|author_role|author_type") or said.person.get(
        "role"
    ):
        return stated
    if said.author is None:
        return ""
    if said.customer is None:
        raise NeedsOptionError(
            "nothing says who this Zendesk ticket's requester is; import the tickets first, "
            f"or name the requester among the authors, as in --role {said.author}=user"
        )
    if said.author in _ids_at(said.ticket, *IN_CHARGE):
        return "assistant"
    if said.author in _ids_at(said.ticket, *COPIED) and not is_by_zendesk_staff(said.message):
        return THIRD_PARTY
    # At a desk for the company's own people, its domain says nothing.
    sender, desk, customer = (
        party_of(str(address or "").lower())
        for address in (
            pick(said.message, "via.source.from.address"),
            pick(said.ticket, "recipient") or pick(said.message, "via.source.to.address"),
            said.customers_address,
        )
    )
    is_colleague = sender and customer and sender == desk != customer
    return "assistant" if is_colleague or said.person.get("shows_staff") else THIRD_PARTY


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
    incoming = as_flag(said.message.get("incoming"))
    if incoming is False or said.person.get("shows_staff"):
        return "assistant"
    return "user" if incoming else THIRD_PARTY


def _freshdesk_staff(record: Fields) -> list[str]:
    is_reply = as_flag(record.get("incoming")) is False and not as_flag(record.get("private"))
    return _ids_at(record, *IN_CHARGE, *["user_id"] * is_reply)


def _freshdesk_lacks(ticket: Fields) -> str | None:
    if ticket.keys().isdisjoint(("description", "description_text")):
        return "Some tickets come without their descriptions, which need include=description."
    if not isinstance(listed := ticket.get("conversations"), list):
        return "Some tickets come without their conversations."
    if len(listed) == _FRESHDESK_EMBEDS:
        return "Some tickets have ten conversations, where include=conversations stops."
    return None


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
    return [as_id(pick(each, "id")) for each in listed] if isinstance(listed, list) else []


def _is_another_in_intercom(said: Said) -> bool:
    """The first to write may not be listed: that is the customer, under their id as a lead."""
    if not (said.author and said.customer) or said.author == said.customer:
        return False
    parts = pick(said.ticket, _PARTS)
    parts = [_intercom_opening(said.ticket), *(parts if isinstance(parts, list) else ())]
    theirs = (p for p in parts if folded(str(pick(p, "author.type"))) in _INTERCOM_CUSTOMERS)
    first = as_id(pick(next(theirs, said.message), "author.id"))
    return said.author != first or said.author in _intercom_contacts(said.ticket)


def _intercom_asker(conversation: Fields) -> str | None:
    author = as_id(pick(_intercom_opening(conversation), "author.id"))
    return author if author in _intercom_contacts(conversation) else None


def _intercom_opening(conversation: Mapping[str, Any]) -> Fields | None:
    source = pick(conversation, "source|conversation_message")
    return source if isinstance(source, dict) else None


def _chatwoot_role(said: Said) -> object:
    kind = folded(as_id(said.message.get("message_type")) or "")
    role = _CHATWOOT_ROLES.get(kind, kind)
    # All mail in a thread is put down to its contact, whoever sent it.
    sender = pick(said.message, "content_attributes.email.from.0")
    contact = pick(said.message, "sender.email") or said.customers_address
    if role == "user" and sender and contact and str(sender).lower() != str(contact).lower():
        role = role if _is_first_in_chatwoot(said, sender) else THIRD_PARTY
    return "note" if role is not None and as_flag(said.message.get("private")) else role


def _is_first_in_chatwoot(said: Said, sender: object) -> bool:
    """A contact form mails from an address of its own, for the contact."""
    listed = pick(said.ticket, "messages|payload") or ()
    senders = (pick(each, "content_attributes.email.from.0") for each in listed)
    return sender == next(filter(None, senders), None)


def _connect_role(said: Said) -> object:
    message = said.message
    is_event = ".event." in str(message.get("ContentType")) or "Categories" in message
    if is_event or folded(str(message.get("Type"))) in ("event", "messagemetadata"):
        return None
    role = message.get("ParticipantRole") or said.person.get("role") or said.author or ""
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
        is_message=is_zendesk_comment,
        role=_zendesk_role,
        staff=_zendesk_staff,
        customer="requester_id|requester.id",
        messages=COMMENTS,
        opening=_zendesk_opening,
        people="users|requester|submitter|assignee|collaborator|collaborators",
        lacks=lambda t: None if pick(t, COMMENTS) else "Some tickets come without their comments.",
        text="body",
        html="html_body|plain_body",
        author="author_id|author.id",
        author_name="author.name|author_name|via.source.from.name",
        author_address="via.source.from.address",
        own_customer="requester_id",
        gone=lambda r: r.get("status") == "deleted",
    ),
    Desk(
        name="Freshdesk's account export",
        is_ticket=lambda r: (
            r.keys() >= {"requester_id", "description_html"} and not _has_messages(r)
        ),
        role=_freshdesk_role,
        staff=_freshdesk_staff,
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
            r.keys() >= {"incoming", "user_id"} and not r.keys().isdisjoint(BODIES)
        ),
        role=_freshdesk_role,
        staff=_freshdesk_staff,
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
        by_another=_is_another_in_intercom,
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
            as_id(r.get("message_type")) in _CHATWOOT_ROLES
            and pick(r, "conversation_id|conversation.id") is not None
            and not r.keys().isdisjoint(("private", "inbox_id", "inbox", "content_attributes"))
        ),
        role=_chatwoot_role,
        customer=_CHATWOOT_CONTACT,
        address="meta.sender.email|meta.contact.email|meta.contact.payload.0.email",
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

ZENDESK = DESKS[0]
