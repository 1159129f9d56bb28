"""Reads mail, as .eml or mbox. A thread is a session, and the address outside the desk is the user.

No header says which side a mail is from, and a mailbox is in no order. So all mail is gathered
first, and only then is it decided who the desk is and whose each thread is.
"""

import codecs
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC
from email import message_from_bytes, policy
from email.message import Message
from email.utils import getaddresses, parsedate_to_datetime
from itertools import takewhile
from tempfile import SpooledTemporaryFile
from typing import Any, NamedTuple

from afterlog.api.ids import MAX_ID_BYTES, RESERVED_PREFIX, derived_id
from afterlog.errors import InvalidInputError
from afterlog.services.ingest.importing.decoding import NAME_THE_ENCODING
from afterlog.services.ingest.importing.entries import (
    BadLine,
    Draft,
    ImportOptions,
    Place,
    Remarks,
    folded,
    quoted,
)
from afterlog.services.ingest.importing.html_text import html_text
from afterlog.services.ingest.importing.normalizing import speaker_name, with_attachments
from afterlog.services.ingest.importing.unpacking import CHUNK_BYTES, BrokenStreamError, peek

_MOST_MAIL_BYTES = 64 * 2**20
_TEXT_IN_MEMORY = 32 * 2**20

_FIELD = rb"[A-Za-z][\w-]*:"
_OPENS_LIKE_MAIL = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:From |" + _FIELD + rb")")
_HEADER = re.compile(_FIELD)
_POSTMARK = re.compile(rb"(?:\xef\xbb\xbf)?From (?:\S*\s*$|.*\d:\d\d.*\d{4}|.*\d{4}.*\d:\d\d)")
# A table's title may say From and To, but has no address there.
_SURE_SIGN = re.compile(rb"(?im)^(?:message-id|mime-version|content-type|from:.*(?:\n[ \t].*)*@)")
_ESCAPED_FROM = re.compile(rb"(?m)^>(>*From )")
_MESSAGE_ID = re.compile(r"<([^<>\s]+)>")
# Mail programs name the smaller of two character sets, and use the larger.
_CHARSETS = {"us-ascii": "utf-8", "iso-8859-1": "cp1252", "gb2312": "gb18030", "gbk": "gb18030"}
_CHARSETS |= {"ks_c_5601-1987": "cp949", "shift_jis": "cp932"}

_DESK_NAMES = re.compile(
    r"(?:.*[._-])?(?:support|help(?:desk)?|service(?:desk)?|care|customer(?:care|service|support)s?"
    r"|tickets?|kefu|cs|kundenservice|soporte|suporte|sav)(?:[._+-].*)?"
)
_OFFICE_NAMES = re.compile("info|contact|hello|sales|billing|orders|returns|office|team|kontakt")
_ROBOTS = re.compile(r"(?:.*[._-])?(?:no|do[._-]?not)[._-]?reply.*|wordpress|forms?|notifications?")
_PROVIDERS = re.compile(
    r"(?:g(?:oogle)?mail|outlook|hotmail|live|msn|yahoo|ymail|icloud|me|aol|proton(?:mail)?|gmx|web"
    r"|mail|yandex|qq|foxmail|163|126|sina|sohu|naver|orange|t-online)(?:\.com?)?\.[a-z]+"
)
"""Two people who share one of these domains are not colleagues."""


def looks_like_mail(chunks: Iterator[bytes], source: str) -> tuple[bool, Iterator[bytes]]:
    """With the chunks as they were. A slow pipe of anything else is not kept waiting."""
    try:
        head, chunks = peek(chunks, 4)
        if len(head) < 80 and head.strip(b"\xef\xbb\xbf \r\n").replace(b"-", b"").isalpha():
            head, chunks = peek(chunks, 80)
        if not _OPENS_LIKE_MAIL.match(head):
            return False, chunks
        head, chunks = peek(chunks, CHUNK_BYTES)
    except BrokenStreamError as error:
        raise InvalidInputError(f"Nothing can be read from {source}: {error}.") from None
    lines = head.removeprefix(codecs.BOM_UTF8).lstrip().splitlines()
    headers = b"\n".join(takewhile(bool, lines))
    return bool(_SURE_SIGN.search(headers)) and b"\n" in headers, chunks


@dataclass(slots=True)
class _Mail:
    place: Place
    id: str | None
    parents: list[str]
    """The thread's first mail comes first."""
    sender: str
    name: str | None
    reply_to: str | None
    recipients: list[str]
    delivered_to: list[str]
    subject: str
    at: str
    moment: float
    is_automatic: bool
    text: tuple[int, int]
    """Its start and length among the gathered texts."""

    @property
    def opens(self) -> bool:
        return not self.parents and not re.match(
            r"(?i)(re|fwd?|aw|回复|转发)\s*[:：]", self.subject
        )

    @property
    def everyone(self) -> list[str]:
        return [self.sender, *self.recipients]


class _Filed(NamedTuple):
    user: str | None
    role: str
    session: str | None
    addresses: Sequence[str]
    """Those at which the customer is reached."""


class Mailbox:
    """Headers are held in memory. Texts beyond a limit wait in a file that has no name."""

    def __init__(self, options: ImportOptions, remarks: Remarks) -> None:
        self._options = options
        self._remarks = remarks
        self._mails: list[_Mail] = []
        self._bad: list[BadLine] = []
        self._texts = SpooledTemporaryFile(_TEXT_IN_MEMORY)  # noqa: SIM115 - see `close`.

    def close(self) -> None:
        self._texts.close()

    def gather(self, chunks: Iterator[bytes], file: str) -> None:
        self._remarks.note("The input is read as mail.")
        for line, data in _split(chunks):
            place = Place(line, file=file)
            try:
                if isinstance(data, str):
                    raise ValueError(data)
                if mail := self._read(message_from_bytes(data), place):
                    self._mails.append(mail)
            except ValueError as error:
                self._bad.append(place.bad(str(error)))
            except (LookupError, AttributeError, TypeError, RecursionError):
                self._bad.append(place.bad("the mail is too malformed to be parsed"))

    def drafts(self) -> Iterator[Draft | BadLine]:
        yield from self._bad
        if not self._mails:
            return
        mails = sorted(self._mails, key=lambda mail: mail.moment)
        sides = _Sides(mails, self._options)
        if sides.desk:
            self._remarks.note(
                f"The desk is {', '.join(sorted(sides.desk)[:5])}"
                f"{' and others' * (len(sides.desk) > 5)}. If not, give --role ADDRESS=assistant."
            )
        filed: dict[str, _Filed] = {}
        writers: set[tuple[str | None, str | None]] = set()
        seen: set[tuple[str, str | None]] = set()
        for mail in _parents_first(mails):
            if not sides.can_tell(mail):
                yield mail.place.bad(_which_is_the_desk(mail), needs_option=True)
                continue
            parent = next((filed[each] for each in reversed(mail.parents) if each in filed), None)
            own = _file(mail, parent, sides, writers)
            if mail.id:
                filed.setdefault(mail.id, own)
                if (mail.id, own.user) in seen:  # A copy from another folder, or from a list.
                    continue
                seen.add((mail.id, own.user))
            if own.role == "user":
                writers.add((own.session, own.user))
            if mail.is_automatic and own.role == "user":
                self._remarks.note("Customers' automatic replies and bounces are left out.")
            elif own.user is None and not (self._options.user or self._options.subject):
                yield mail.place.bad(
                    "the mail is between staff, and in no customer's thread; if one of them is a "
                    f"customer, say so, as in --role {quoted(f'{mail.sender}=user')}",
                    needs_option=True,
                )
            else:
                yield Draft(mail.place, self._message(mail, own))

    def _message(self, mail: _Mail, filed: _Filed) -> dict[str, Any]:
        start, length = mail.text
        self._texts.seek(start)
        fields = {
            "user": filed.user,
            "session": filed.session,
            "id": None if self._options.columns.get("id") == "" else mail.id,
            "at": mail.at,
            "role": filed.role,
            "name": mail.name,
            "content": self._texts.read(length).decode(),
            "metadata": {"subject": mail.subject} if mail.subject else None,
        }
        return {field: value for field, value in fields.items() if value is not None}

    def _read(self, message: Message, place: Place) -> _Mail | None:
        headers: dict[str, list[str]] = defaultdict(list)
        charsets = message.get_charsets()
        for name, value in message.raw_items():
            raw = " ".join(value.split()).encode("ascii", "surrogateescape")
            text = self._in_any(raw, "utf-8", *charsets)
            headers[name.lower()].append(raw.decode(errors="replace") if text is None else text)

        def header(name: str) -> str:
            return next(iter(headers[name]), "")

        def addresses(*names: str) -> list[str]:
            pairs = [pair for n in names for value in headers[n] for pair in getaddresses([value])]
            return list(dict.fromkeys(address.lower() for _, address in pairs if "@" in address))

        labels = {label.strip().lower() for label in header("x-gmail-labels").split(",")}
        if labels & {"spam", "trash", "draft", "drafts"} or header("x-unsent") == "1":
            self._remarks.skipped += 1
            return None
        is_bounce = message.get_content_type() == "multipart/report"
        if is_bounce or re.search("(?i)mailer-daemon|postmaster@", header("from")):
            self._remarks.note("Customers' automatic replies and bounces are left out.")
            return None
        if not (senders := addresses("from")):
            raise ValueError("the mail has no address in its From header")
        subject, files = _decoded(header("subject")), list[object]()
        words = re.sub("\r\n?", "\n", self._words(message, files)).strip()
        if message.defects and not message.is_multipart() and "multipart" in header("content-type"):
            raise ValueError("the mail's parts are not where its Content-Type header says")
        if not (text := with_attachments(words, files, self._remarks) or subject):
            raise ValueError("the mail has neither text nor a subject")
        data = text.encode(errors="replace")
        at, moment = _sent_at(header("date") or header("received").rpartition(";")[2])
        start = self._texts.tell()
        self._texts.write(data)
        names = (name for name, address in getaddresses([header("from")]) if "@" in address)
        return _Mail(
            place,
            next(iter(_ids(header("message-id"))), None),
            list(dict.fromkeys([*_ids(header("references")), *_ids(header("in-reply-to"))[:1]])),
            senders[0],
            speaker_name(_decoded(next(names, ""))),
            next(iter(addresses("reply-to")), None),
            addresses("to", "cc", "bcc"),
            addresses("delivered-to", "x-original-to"),
            subject,
            at,
            moment,
            header("auto-submitted").lower().startswith("auto-replied"),
            (start, len(data)),
        )

    def _words(self, part: Message, files: list[object]) -> str:
        """Adds the names of attachments to `files`."""
        kind = part.get_content_type()
        if part.get_content_maintype() == "multipart" and part.is_multipart():
            parts = [each for each in part.get_payload() if isinstance(each, Message)]
            if kind == "multipart/alternative":
                parts.sort(key=lambda each: each.get_content_type() != "text/plain")
                return next(filter(str.strip, (self._words(each, files) for each in parts)), "")
            return "\n".join(filter(str.strip, [self._words(each, files) for each in parts]))
        is_text = kind in ("text/plain", "text/html")
        if not is_text or part.get_content_disposition() == "attachment":
            files.append(_decoded(part.get_filename() or kind))
            return ""
        data, stated = part.get_payload(decode=True), part.get_content_charset() or "us-ascii"
        assert isinstance(data, bytes)
        if (text := self._in_any(data, stated)) is None:
            raise ValueError(f"the mail's text is not in {stated}, as it says; {NAME_THE_ENCODING}")
        return html_text(text) if kind == "text/html" else text

    def _in_any(self, data: bytes, *charsets: str | None) -> str | None:
        for charset in filter(None, (*charsets, self._options.encoding)):
            with suppress(LookupError, ValueError):
                return data.decode(_CHARSETS.get(charset, charset))
        return None


def _split(chunks: Iterator[bytes]) -> Iterator[tuple[int, bytes | str]]:
    """Each mail, or why it cannot be read, with its first line. `mailbox` would need a path."""
    held, size, first, is_mbox = list[bytes](), 0, 0, False

    def mail() -> bytes | str:
        if size > _MOST_MAIL_BYTES:
            return f"the mail is over {_MOST_MAIL_BYTES // 2**20} MiB"
        data = b"".join(held)
        return _ESCAPED_FROM.sub(rb"\1", data) if is_mbox else data

    try:
        for number, line in enumerate(_lines(chunks), 1):
            if not first:
                line = line.removeprefix(codecs.BOM_UTF8).lstrip()
                first, is_mbox = number if line else 0, line.startswith(b"From ")
            # Not every program escapes a line of text that starts with From.
            elif (
                is_mbox
                and len(held) > 1
                and _HEADER.match(line)
                and _POSTMARK.match(held[-1][:200])
            ):
                postmark = held.pop()
                yield first, mail()
                held, size, first = [postmark.removeprefix(codecs.BOM_UTF8)], 0, number - 1
            size += len(line)
            if size > _MOST_MAIL_BYTES:
                del held[1:]
            held.append(line)
    except BrokenStreamError as error:
        yield first or 1, str(error)
    else:
        yield first, mail()


def _lines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    rest = b""
    for chunk in chunks:
        *lines, rest = (rest + chunk).splitlines(keepends=True) or [b""]
        yield from lines
        if len(rest) > CHUNK_BYTES:
            yield rest
            rest = b""
    yield rest


def _decoded(header: str) -> str:
    return str(policy.default.header_factory("subject", header)) if "=?" in header else header


def _ids(header: str) -> list[str]:
    found = _MESSAGE_ID.findall(header) or [word for word in header.split() if "@" in word]
    return [
        each
        if len(each.encode()) <= MAX_ID_BYTES and not each.startswith(RESERVED_PREFIX)
        else derived_id("mail-", each)
        for each in found
    ]


def _sent_at(date: str) -> tuple[str, float]:
    """What the standard does not allow is left for `Times` to read, or to refuse."""
    if not date.strip():
        raise ValueError("the mail has no Date header")
    try:
        moment = parsedate_to_datetime(date)
    except (ValueError, OverflowError):
        return date, 0
    in_utc = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    is_clear = (moment.tzinfo or "-0000" in date) and not re.search(r"(?i)\d\s*[ap]m\b", date)
    return in_utc.isoformat() if is_clear else date, in_utc.timestamp()


def _parents_first(mails: Sequence[_Mail]) -> Iterator[_Mail]:
    """In their order, except where a wrong clock has put a reply before what it answers."""
    by_id, done = {mail.id: mail for mail in reversed(mails)}, set[int]()
    for mail in mails:
        chain, next_up = [], mail if id(mail) not in done else None
        while next_up is not None:
            done.add(id(next_up))
            chain.append(next_up)
            above = (by_id[each] for each in reversed(next_up.parents) if each in by_id)
            next_up = next((each for each in above if id(each) not in done), None)
        yield from reversed(chain)


class _Sides:
    """Which addresses are the desk's."""

    def __init__(self, mails: Sequence[_Mail], options: ImportOptions) -> None:
        self._roles = options.roles
        self._user = (options.user or "").lower()
        everyone = {a for mail in mails for a in (*mail.everyone, *mail.delivered_to)}
        self.desk = {address for address in everyone if self._stated(address) == "assistant"}
        customers = {address for address in everyone if self._stated(address) == "user"}
        self.desk = self.desk or _likeliest_desk(mails, customers)
        if not self.desk:
            self.desk = {
                address
                for mail in mails
                if not customers.isdisjoint(mail.everyone)
                for address in mail.everyone[:2]
                if address not in customers
            }
        self.domains = set(map(party_of, self.desk))
        # An address at the desk's domain is a colleague's, unless it only comes with questions.
        inside = [mail for mail in mails if party_of(mail.sender) in self.domains]
        asking = {m.sender for m in inside if m.opens and not self.desk.isdisjoint(m.recipients)}
        asking -= {m.sender for m in inside if set(map(party_of, m.recipients)) - self.domains}
        self.desk |= {mail.sender for mail in inside} - asking - customers
        self._askers = (asking | customers) - self.desk

    def is_desk(self, address: str) -> bool:
        return address in self.desk

    def can_tell(self, mail: _Mail) -> bool:
        involved = (*mail.everyone, *mail.delivered_to)
        return not self.desk.isdisjoint(involved) or self._stated(mail.sender) == "user"

    def outsiders(self, addresses: Iterable[str]) -> list[str]:
        """Those that can be customers."""
        return [a for a in addresses if party_of(a) not in self.domains or a in self._askers]

    def _stated(self, address: str) -> str | None:
        if address == self._user:
            return "user"
        return self._roles.get(folded(address)) or self._roles.get(folded(f"@{_domain(address)}"))


def _likeliest_desk(mails: Sequence[_Mail], customers: set[str]) -> set[str]:
    """The party to most threads, since a customer is in few. Nobody, if that does not settle it."""
    threads: dict[str, set[object]] = defaultdict(set)
    of_party: dict[str, set[object]] = defaultdict(set)
    for mail in mails:
        thread = next(iter(mail.parents), mail.id or mail.place)
        for address in {*mail.everyone, *mail.delivered_to} - customers:
            threads[address].add(thread)
            of_party[party_of(address)].add(thread)
    owners = {address for mail in mails for address in mail.delivered_to}
    opened = Counter(mail.sender for mail in mails if mail.opens)

    def merit(address: str) -> tuple[int, bool, bool, int, bool]:
        name = address.rpartition("@")[0]
        return (
            len(of_party[party_of(address)]),
            bool(_DESK_NAMES.fullmatch(name)),
            bool(_OFFICE_NAMES.fullmatch(name)),
            len(threads[address]),
            address in owners,
        )

    most = max(map(merit, threads), default=None)
    best = {address for address in threads if merit(address) == most}
    if most is None or len(set(map(party_of, best))) > 1:
        return set()
    if most[1]:
        return best
    # Without a desk's name, one who does the asking is as likely a customer with several questions.
    asks = any(2 * opened[address] > len(threads[address]) for address in best)
    to_each_other = any(m.sender in best and not best.isdisjoint(m.recipients) for m in mails)
    return set() if asks or to_each_other else best


def _file(
    mail: _Mail, parent: _Filed | None, sides: _Sides, writers: set[tuple[str | None, str | None]]
) -> _Filed:
    """Whose a mail is. `writers` holds who has written in each thread, as a customer."""
    session = parent.session if parent else next(iter(mail.parents), mail.id)
    outside, sender = sides.outsiders(mail.recipients), mail.sender
    # A contact form or a mailing list writes for the customer, and names them in Reply-To.
    is_relayed = sides.is_desk(sender) or _ROBOTS.fullmatch(sender.rpartition("@")[0])
    if is_relayed or party_of(sender) in sides.domains:
        relayed = sides.outsiders(filter(None, [mail.reply_to]))
        sender = relayed[0] if relayed and not outside else sender
    if not sides.is_desk(sender):
        if parent and parent.role == "note" and parent.user and sender not in parent.addresses:
            return parent  # A courier's or a supplier's answer to what was forwarded.
        return _Filed(sender, "user", session, [sender, mail.reply_to or sender])
    if parent and parent.user and not set(parent.addresses).isdisjoint(mail.recipients):
        return parent._replace(role="assistant")
    customer = next((address for address in outside if (session, address) in writers), None)
    if customer is None and parent and parent.user:
        return parent._replace(role="note")  # The customer was not sent it.
    if customer := customer or next(iter(outside), None):
        return _Filed(customer, "assistant", session, [customer])
    return _Filed(None, "note", session, [])


def _which_is_the_desk(mail: _Mail) -> str:
    others = ", ".join(mail.recipients[:3]) or "nobody"
    return (
        f"the mail is from {mail.sender} to {others}, and nothing tells which is the desk; name "
        "it with --role ADDRESS=assistant, or all its staff with --role @DOMAIN=assistant"
    )


def _domain(address: str) -> str:
    return address.rpartition("@")[2]


def party_of(address: str) -> str:
    """Its company, or at a mail provider the person."""
    return address if _PROVIDERS.fullmatch(_domain(address)) else _domain(address)
