"""Reads tickets by their desk's row of `DESKS`, and the comments and audits that come apart."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import unquote

from afterlog.services.ingest.importing.entries import (
    ROLE_WORDS,
    THIRD_PARTY,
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
from afterlog.services.ingest.importing.help_desks import (
    BODIES,
    COMMENTS,
    COPIED,
    DESKS,
    IN_CHARGE,
    ZENDESK,
    Desk,
    Fields,
    Said,
    as_id,
    is_zendesk_comment,
    pick,
)
from afterlog.services.ingest.importing.html_text import html_text
from afterlog.services.ingest.importing.json_lines import not_an_object
from afterlog.services.ingest.importing.normalizing import (
    Requested,
    Requesters,
    speaker_name,
    with_attachments,
)

_WRAPPERS = ("ticket", "helpdesk_ticket", "conversation", "tracker", "data.item")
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

    def drafts(
        self, record: Fields, place: Place, around: Fields
    ) -> Iterator[Draft | BadLine] | None:
        """None if the record is of no desk."""
        if users := _zendesk_users(record):
            self._remarks.note(
                "Zendesk's users are read, to tell staff from others in what follows."
            )
            self.meet(users)
            return iter(())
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
            events = [event for each in records for event in _audited(each) or ()]
            self._note_requesters(events)
            self._learn(ZENDESK, events)
        elif all(isinstance(each, dict) and is_zendesk_comment(each) for each in records):
            self._learn(ZENDESK, records)
            authors = {as_id(each["author_id"]) for each in records}
            is_told = "user" in around or "user" in self._options.roles.values()
            is_told = is_told or self._options.user in authors - {None}
            tickets = {str(each.get("ticket_id", around.get("session"))) for each in records}
            # Of a later page, or of several tickets, the first comments may be missing.
            is_whole = len(tickets) == 1 and not holder.get("previous_page")
            key = ZENDESK.name, min(tickets)
            if is_told or not is_whole or key in self._requesters.tickets:
                return
            if requester := self._first_to_write(records):
                self._note_requester(key[1], requester)

    def session_of(self, records: list[Any]) -> str | None:
        """Of a page of Zendesk's comments, which must stay the same as the ticket grows."""
        if not all(isinstance(each, dict) and is_zendesk_comment(each) for each in records):
            return None
        ids = sorted(filter(None, (as_id(each.get("id")) for each in records)))
        return f"comments-{min(ids, key=len)}" if ids else None

    def _first_to_write(self, comments: list[Fields]) -> str | None:
        """Nobody, if there is a sign that an agent opened the ticket."""
        comments = sorted(comments, key=lambda each: str(each.get("created_at")))
        roles = {
            author: self._options.roles.get(folded(author))
            or ROLE_WORDS.get(folded(str(self._person(ZENDESK, author).get("role"))))
            for each in comments
            if (author := as_id(each["author_id"]))
        }
        if listed := [author for author, role in roles.items() if role == "user"]:
            return listed[0]
        first = as_id(comments[0]["author_id"])
        is_staff = roles.get(first or "") or self._person(ZENDESK, first).get("shows_staff")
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
        self._requesters.tickets.setdefault((ZENDESK.name, ticket), Requested(requester, user))

    def _audit(
        self, events: list[Fields], place: Place, around: Fields
    ) -> Iterator[Draft | BadLine]:
        self._note_requesters(events)
        self._learn(ZENDESK, events)
        if not all(map(_is_comment, events)):
            self._remarks.note("What has no words, such as an assignment, is left out.")
        if any(event.get("comment_present") for event in events):
            self._remarks.note(
                "Some events lack their comments, which need include=comment_events."
            )
        for event in filter(_is_comment, events):
            yield from self._alone(ZENDESK, event, place, around)

    def meet(self, people: object, desk: Desk = ZENDESK) -> None:
        """Takes in a list of users, which says who is staff."""
        for person in people if isinstance(people, list) else [people]:
            found = {key: pick(person, key) for key in ("name", "email")}
            found["role"] = pick(person, "role|ParticipantRole")
            self._person(desk, as_id(pick(person, "id|ParticipantId"))).update(_filled(found))

    def _learn(self, desk: Desk, records: Sequence[object]) -> None:
        """Who is staff holds for every later ticket too."""
        for record in (each for each in records if isinstance(each, dict)):
            for known_as in desk.staff(record):
                self._person(desk, known_as)["shows_staff"] = True
            if address := pick(record, desk.author_address):
                self._person(desk, as_id(pick(record, desk.author))).setdefault("email", address)

    def _person(self, desk: Desk, known_as: str | None) -> Fields:
        return self._requesters.people.setdefault((desk.name, known_as), {}) if known_as else {}

    def _ticket(
        self, desk: Desk, ticket: Fields, place: Place, around: Fields
    ) -> Iterator[Draft | BadLine]:
        self._remarks.note(f"The input is read as {desk.name}.")
        if note := desk.lacks(ticket):
            self._remarks.note(note)
        for key in desk.people.split("|"):
            self.meet(ticket.get(key), desk)
        messages = list(_messages_of(desk, ticket, place))
        self._learn(desk, [ticket, *(message for _, message in messages)])
        if desk.gone(ticket):
            self._remarks.skipped += len(messages)
            return
        customer = as_id(desk.asker(ticket) or pick(ticket, desk.customer))
        shared = {
            "user": self._owner(desk, ticket, customer, around),
            "session": pick(ticket, self._columns.get("session", desk.session)),
            "at": pick(ticket, self._columns.get("at", "created_at")),
        }
        if customer and pick(ticket, desk.messages) is None:  # They may follow, each on its own.
            words = self._content(desk, desk.opening(ticket) or {}) if messages else None
            involved = {
                key: ticket[key] for key in (*COPIED, *IN_CHARGE, "recipient") if ticket.get(key)
            }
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
        self._learn(desk, [message])
        session = pick(message, self._columns.get("session", desk.own_session))
        earlier = self._requesters.tickets.get((desk.name, str(session or around.get("session"))))
        customer = as_id(pick(message, desk.own_customer) or around.get("user"))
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
        customer, author = customer or self._options.user, as_id(pick(message, desk.author))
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
        author = as_id(pick(message, desk.author))
        person = self._person(desk, author)
        address = pick(ticket, desk.address) or self._person(desk, customer).get("email")
        if address and str(address).lower() == str(pick(message, desk.author_address)).lower():
            author = customer  # A merged user's older comments keep their old id.
        said = Said(message, ticket, author, customer, person, address)
        role, chosen = desk.role(said), author and self._options.roles.get(folded(author))
        content = None if role is None else self._content(desk, message)
        if content is None:
            self._remarks.note("What has no words, such as an assignment, is left out.")
            return None
        if role != "note":
            stated = pick(message, self._columns.get("role", ""))
            role = chosen or stated or role
        if role == THIRD_PARTY and not chosen:
            self._remarks.note(
                "Where nothing shows an author to be the customer or staff, their words are quoted "
                "and give no facts. See --role AUTHOR_ID=assistant."
            )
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
        own_id = None if ticket.get("id") is None else f"{as_id(ticket['id'])}:opening"
        yield place, opening | {"id": own_id}
    for path in desk.messages.split("|"):
        if isinstance(listed := follow(ticket, path), list):
            for index, message in enumerate(listed):
                inner = place._replace(path=f"{place.path}.{path}[{index}]".removeprefix("."))
                yield inner, pick(message, desk.inside) or message
            return


def _filled(fields: Mapping[str, object]) -> Fields:
    return {field: value for field, value in fields.items() if value is not None}


def _zendesk_users(record: Fields) -> list[Fields]:
    """A page of them, or a line of their export."""
    nested = [key for key, value in record.items() if isinstance(value, list | dict)]
    is_page = isinstance(record.get("users"), list) and set(nested) <= {"users", "meta", "links"}
    is_user = record.keys() >= {"id", "role", "email", "verified"} and "content" not in record
    found = (
        record["users"]
        if is_page and record.keys().isdisjoint(("id", "role"))
        else [record] * is_user
    )
    return (
        found if all(pick(each, "role") in ("end-user", "agent", "admin") for each in found) else []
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
        "via": pick(record, "via"),
    }
    return [update | _filled(event) for event in events]


def _is_zendesk_event(event: object) -> bool:
    kind = pick(event, "type|event_type")
    is_named_so = isinstance(kind, str) and (kind.lstrip()[:1].isupper() or kind == "comment")
    return is_named_so and pick(event, "text|content") is None


def _is_comment(event: Fields) -> bool:
    """A notification has a body too. An incremental export may say only that there was one."""
    is_said = "comment" in folded(str(pick(event, "type|event_type"))) or "html_body" in event
    return is_said and not event.keys().isdisjoint(BODIES)


def _requester_set_by(event: Fields) -> str | None:
    is_change = event.get("field_name") == "requester_id"
    return as_id(event.get("value" if is_change else "requester_id"))


def _with_audited_comments(ticket: Fields) -> Fields:
    audits = ticket.get("audits") or [ticket.get("audit")]
    if pick(ticket, COMMENTS) or not isinstance(audits, list):
        return ticket
    events = (event for audit in audits for event in _audited(audit) or ())
    own = [e for e in events if _is_comment(e) and e["ticket_id"] == ticket.get("id")]
    return ticket | {"comments": own} if own else ticket
