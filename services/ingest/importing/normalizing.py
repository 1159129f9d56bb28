"""Makes a message of a row or a JSON object whose fields have our names: whose it is, who wrote
it, whether it is a staff note, and when.
"""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

import orjson
from cachetools import LRUCache

from afterlog.api.base import SUBJECT_KINDS
from afterlog.api.chat_formats import IDS, ROLES, chat_form
from afterlog.api.ids import well_formed
from afterlog.api.validation import MAX_DEPTH
from afterlog.services.ingest.importing.decoding import BLANKS, UNDECODABLE
from afterlog.services.ingest.importing.entries import (
    ROLE_WORDS,
    THIRD_PARTY,
    BadLine,
    Draft,
    Drafts,
    Entry,
    ImportOptions,
    NeedsOptionError,
    Remarks,
    folded,
    quoted,
)
from afterlog.services.ingest.importing.times import Times, is_clock_alone

NO_VALUE = frozenset(("", "null", "nan", "n/a", "#n/a", "none", "\\n", "-", "undefined"))

_SIDES = {"question": "user", "answer": "assistant"}
_SUBJECT_PREFIXES = tuple(f"{kind}:" for kind in SUBJECT_KINDS)
_MOST_TICKETS = _MOST_PEOPLE = 100_000
_LONGEST_NAME = 60
_NEVER_NOTES = ("user", "tool", "function")

_YES = "true t yes y 1 1.0 x 是 wahr vrai verdadero verdadeiro ja oui"
_NO = "false f no n 0 0.0 否 falsch faux falso nein non"
_FLAGS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)
_PRIVATE = ("private", "isprivate", "internal", "isinternal", "isnote", "是否内部")
_PUBLIC = ("public", "ispublic", "commentpublic", "publiccomment", "是否公开")
_TYPES = ("type", "messagetype", "kind", "消息类型")
_KINDS = (*_TYPES, "parttype", "commenttype", "visibility")
_FOR_STAFF = re.compile(
    "(private|internal|staff)(note|comment|only)|internal|note(and.*)?|(内部)?备注"
)

_CUSTOMER = re.compile(
    "(?:requester|customer|contact|client|enduser|visitor|客户|访客|顾客|买家)"
    "(id|email|name|编号|邮箱|姓名|名称|昵称)?|user"
)
_AUTHOR = re.compile(
    "(?:(?:comment|message)?author|sender|from|speaker|updater|sentby|createdby|发送者|发送人|发言人)"
    "(id|email|name|编号|邮箱|姓名|名称|昵称)?|userid|useremail|username"
)
_ALWAYS_TELLING = {
    *product(("authorid", "userid"), ("requesterid",)),
    *product(("authoremail", "senderemail", "fromemail"), ("requesteremail", "customeremail")),
}

_WRITTEN_TIME = re.compile(
    r"(?:\w+,? )?(?:\d{4}[-/.年]\d\d?[-/.月]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d )"
    r"|\d\d? [A-Z][a-z]+ \d{4}|[A-Z][a-z]+ \d\d?, \d{4})(?:\W*$|.{0,5}\d[:时点].{0,30}$)"
)
_SINCE_1970 = re.compile(r"1[2-9]\d{8}(?:\d{3}){0,3}(?:\.\d+)?")
_NAMES_A_TIME = re.compile("time|date|when|stamp|epoch|created|updated|at$|ts$|ms$|时间|日期")
_PROSE = re.compile(r"\w+\W+\w+\W+\w+ |\w \w+\W+\w|[\u3040-\u9fff]{4}")


def one_of(field: str, names: list[str]) -> str:
    if len(names) > 1:
        raise NeedsOptionError(
            f"{' and '.join(map(quoted, names))} could each be the {field}; choose with "
            f"--column {quoted(f'{field}={names[0]}')}"
        )
    return names[0]


def is_subject(value: object) -> bool:
    """To a help desk, a subject is a ticket's title."""
    return isinstance(value, str) and value.startswith(_SUBJECT_PREFIXES)


def turns_of(fields: dict[str, Any]) -> list[dict[str, Any]]:
    """One message, or two where a question and its answer share a row."""
    if "date" in fields:
        _join_date(fields)
    if "content" in fields or not any(fields.get(side) for side in _SIDES):
        return [fields]
    shared = {name: value for name, value in fields.items() if name not in _SIDES}
    turns = []
    for side, role in _SIDES.items():
        if fields.get(side):
            own_id = {"id": f"{shared['id']}:{side}"} if shared.get("id") else {}
            turns.append(shared | own_id | {"role": role, "content": fields[side]})
    return turns


def is_question(fields: Collection[str], chosen: Collection[str]) -> bool:
    """Whether the content is one, as in `message,response`, where no role says otherwise."""
    is_pair = "content" in fields and "answer" in fields and "content" not in chosen
    return is_pair and "role" not in fields and "question" not in fields


def require_both_sides(
    fields: Collection[str], unread: Mapping[str, object], chosen: Mapping[str, str]
) -> None:
    """Refuses to keep questions alone, or answers, beside what may be the other side."""
    missing = [side for side in _SIDES if side not in fields]
    if "content" in fields or "memory" in fields or len(missing) != 1 or missing[0] in chosen:
        return
    texts = {name: text for name, text in unread.items() if isinstance(text, str) and text}
    if others := [
        n for n, text in texts.items() if missing == ["question"] or _PROSE.search(text[:200])
    ]:
        name = max(others, key=lambda name: len(texts[name]))
        raise NeedsOptionError(
            f"nothing is read as the {missing[0]}; name it, as in --column "
            f"{quoted(f'{missing[0]}={name}')}, or do without it with --column {missing[0]}="
        )


def unread_time(unread: Mapping[str, object]) -> str | None:
    """The name of a field that holds a time. A bare number could as well be a phone's."""
    for name, value in unread.items():
        text = str(value) if isinstance(value, str | int | float) else ""
        is_count = _SINCE_1970.fullmatch(text) and _NAMES_A_TIME.search(folded(name))
        if is_count or _WRITTEN_TIME.match(text):
            return name
    return None


def time_was_not_read(name: str) -> NeedsOptionError:
    return NeedsOptionError(
        f"no time is read, though {quoted(name)} holds one; read it with --column "
        f"{quoted(f'at={name}')}, or date the messages now with --column at="
    )


def as_flag(value: object) -> bool | None:
    return _FLAGS.get(str(value).strip().lower())


@lru_cache(maxsize=256)
def privacy_marks(names: tuple[str, ...], chosen: str | None) -> list[str]:
    """Those of a record's names that may mark it as for staff only."""
    wanted = (*_PRIVATE, *_PUBLIC, *_KINDS) if chosen is None else (folded(chosen),)
    return [name for name in names if name and folded(name) in wanted]


def is_private(record: Mapping[str, object], chosen: str | None, strict: bool) -> bool:
    """`strict` refuses a mark that is neither yes nor no, where a note would otherwise get out."""
    for name in privacy_marks(tuple(record), chosen):
        kind, word, flag = folded(name), folded(str(record[name])), as_flag(record[name])
        # A message whose type is "private" is as often a direct one.
        if _FOR_STAFF.fullmatch(word) or (word == "private" and kind not in _TYPES):
            return True
        if kind in _KINDS and chosen is None:
            continue
        if flag is (kind not in _PUBLIC):
            return True
        if strict and flag is None and word not in (*NO_VALUE, "public"):
            raise NeedsOptionError(
                f"{name} is {quoted(record[name])}, which does not say whether this is a staff "
                "note; write true or false, or leave the column out with --column private="
            )
    return False


def ticket_by_author(user_from: str, session_from: str, session: object) -> tuple[str, str] | None:
    """For `Draft.ticket`. To a help desk, agents are users too."""
    is_ticket = session is not None and folded(session_from).startswith(("ticket", "case", "工单"))
    by_author = is_ticket and folded(user_from) in ("userid", "uid", "用户id")
    return ("", str(session)) if by_author else None


@lru_cache(maxsize=256)
def identity_columns(names: tuple[str, ...]) -> list[tuple[str, str]]:
    """Each column that may say who wrote a row, with each that may say whose row it is."""
    authors, customers = (
        [n for n in names if k.fullmatch(folded(n))] for k in (_AUTHOR, _CUSTOMER)
    )
    return list(product(authors, customers))


def is_customer_by(
    record: Mapping[str, object], roles: Collection[str]
) -> dict[tuple[str, str], bool]:
    """For `Draft.is_customer_by`. An author to whom `--role` gives a role is not in doubt."""
    found = {}
    for pair in identity_columns(tuple(record)):
        author, customer = (str(record[name]).casefold().removesuffix(".0") for name in pair)
        if author and folded(author) in roles and folded(author) not in ROLE_WORDS:
            return {}
        if NO_VALUE.isdisjoint((author.strip(), customer.strip())):
            # Mei is Mei Lu, and mei@example.com is Mei Lu <mei@example.com>.
            fewer, more = sorted(
                (set(re.split(r"[\s,<>]+", t)) - {""} for t in (author, customer)), key=len
            )
            found[pair] = fewer <= more
    return found


def speaker_name(given: object) -> str | None:
    return " ".join(given.split())[:_LONGEST_NAME] or None if isinstance(given, str) else None


def with_attachments(text: str, names: Sequence[object], remarks: Remarks) -> str:
    """A message that is only its attachments says so, or the next would seem to answer nothing."""
    if names:
        remarks.note("Attachments are left out.")
    return text or "\n".join(f"[Attachment: {name or 'unnamed'}]" for name in names)


class Requested(NamedTuple):
    customer: str
    user: object
    """The same, unless `--column` says otherwise."""
    opening: int | None = None
    """A hash of its description, which its first comment may repeat."""
    involved: Mapping[str, Any] = {}
    """Its fields that say who else takes part."""


class Requesters:
    """Who is who, across an import's files, for messages that name only their own authors."""

    def __init__(self, options: ImportOptions, remarks: Remarks) -> None:
        self._roles = options.roles
        self._remarks = remarks
        self.tickets: LRUCache[tuple[str, str], Requested] = LRUCache(_MOST_TICKETS)
        """Those that have been read, by desk and id."""
        self.people: LRUCache[tuple[str, str], dict[str, Any]] = LRUCache(_MOST_PEOPLE)
        """What is known of each, by desk and id."""
        self._spellings: dict[str, str] = {}
        self._telling: set[tuple[str, str]] = set()
        self._writers: LRUCache[tuple[str, str], list[object]] = LRUCache(_MOST_TICKETS)

    def begin_file(self) -> None:
        """Another file's tickets may be another desk's, under the same numbers."""
        self._writers.clear()
        self._telling.clear()

    def refiled(self, drafts: Drafts) -> Drafts:
        """Agents' messages go to the first customer who wrote, in this piece or before it."""
        loose = [(d.ticket, d.message) for d in drafts if isinstance(d, Draft) and d.ticket]
        for ticket, message in loose:
            word, user = folded(str(message.get("role"))), message.get("user")
            if user is not None and (self._roles.get(word) or ROLE_WORDS.get(word)) == "user":
                known = self._writers.setdefault(ticket, [])
                known += [user] * (user not in known)
        for ticket, message in loose:
            if (known := self._writers.get(ticket, [])) and message.get("user") not in known:
                message["user"] = known[0]
                self._remarks.note("Agents' messages go to the customer who wrote in the ticket.")
        return drafts

    def mind_spellings(self, drafts: Drafts) -> None:
        """Ids are compared exactly, though these may well be one customer."""
        users = (draft.message.get("user") for draft in drafts if isinstance(draft, Draft))
        for user in dict.fromkeys(user.strip() for user in users if isinstance(user, str)):
            key = unicodedata.normalize("NFKC", user).casefold().rstrip(".")
            if len(self._spellings) < _MOST_PEOPLE:
                self._spellings.setdefault(key, user)
            if self._spellings.get(key, user) != user:
                self._remarks.note(
                    "Some users' ids differ only in case or in the form of a character, and are "
                    "kept apart. If they are one customer, join them with afterlog link."
                )

    def with_third_parties(self, drafts: Drafts) -> Drafts:
        """Two columns tell who wrote once they have agreed, since ids may be of two systems."""
        for draft in drafts:
            for pair, agrees in draft.is_customer_by.items() if isinstance(draft, Draft) else ():
                if agrees or tuple(map(folded, pair)) in _ALWAYS_TELLING:
                    self._telling.add(pair)
        return [
            draft._replace(by_another=True)
            if isinstance(draft, Draft)
            and not self._telling.isdisjoint(draft.is_customer_by)
            and not any(draft.is_customer_by.values())
            else draft
            for draft in drafts
        ]


def _join_date(fields: dict[str, Any]) -> None:
    at = fields.get("at")
    if at in (None, ""):
        fields["at"] = fields.pop("date")
    elif isinstance(at, str) and is_clock_alone(at):
        fields["at"] = f"{str(fields.pop('date')).removesuffix('T00:00:00')} {at}"


def from_third_party(content: object, name: object) -> object:
    """A `quote` part is searched and shown like any text, but is no claim of the speaker's.

    The label is for whoever reads the conversation, to whom this is the user's turn.
    """
    label = f"[From {name or 'someone else'}, not the customer]"
    if isinstance(content, str):
        return [{"type": "quote", "text": f"{label} {content}"}]
    if isinstance(content, list):
        parts = [
            part | {"type": "quote"} if isinstance(part, dict) and "text" in part else part
            for part in content
        ]
        return [{"type": "quote", "text": label}, *parts]
    return content


class Values:
    """Puts a draft's values as the import format wants them. What is right is left alone."""

    def __init__(self, options: ImportOptions, times: Times) -> None:
        self._options = options
        self._times = times

    def entry(self, draft: Draft | BadLine) -> Entry | BadLine:
        if isinstance(draft, BadLine):
            return draft
        message = well_formed(draft.message, IDS, unless=UNDECODABLE)
        try:
            size = _size(message)
            _ids_as_text(message)
            self._settle_owner(message, draft.foreign)
            self._settle_role(message, draft.private)
            if message.get("role") == THIRD_PARTY or (
                draft.by_another and message.get("role") == "user"
            ):
                content = from_third_party(message.get("content"), message.get("name"))
                message |= {"role": "user", "content": content}
            if message.get("at") is not None:
                message["at"] = self._times.read(message["at"])
        except ValueError as error:
            return draft.place.bad(str(error), isinstance(error, NeedsOptionError))
        return Entry(draft.place, message, size, draft.foreign)

    def _settle_owner(self, message: dict[str, Any], foreign: bool) -> None:
        if foreign and "subject" in message and not is_subject(message["subject"]):
            message["title"] = message.pop("subject")
        if message.get("user") is not None or message.get("subject") is not None:
            return
        if self._options.user is not None:
            message["user"] = self._options.user
        elif self._options.subject is not None:
            message["subject"] = self._options.subject
        else:
            raise NeedsOptionError(
                "has no user; say where that is with --column user=NAME, or give --user ID"
            )

    def _settle_role(self, message: dict[str, Any], private: bool) -> None:
        given, chosen = message.get("role"), self._options.roles
        if given in ROLES and not chosen and not private:
            return
        stated = message.get("type") if given is None else given
        word = "" if stated is None else folded(str(stated))
        role = (word and chosen.get(word)) or (given if given in ROLES else ROLE_WORDS.get(word))
        if private and role not in _NEVER_NOTES:
            role = chosen.get("note", "note")
        if role := role or chosen.get(""):
            message["role"] = role
        elif given is not None:
            raise NeedsOptionError(
                f"the role {quoted(given)} is not known; say what it means, as in "
                f"--role {quoted(f'{given}=assistant')} or =user"
            )
        elif stated is None:
            raise NeedsOptionError(
                "has no role; say where that is with --column role=NAME, or give --role user"
            )
        elif not _needs_no_role(message):
            raise NeedsOptionError(
                f"has no role, and its type {quoted(stated)} is not one; say what it means, as in "
                f"--role {quoted(f'{stated}=user')}, or where the role is with --column role=NAME"
            )


def _needs_no_role(item: dict[str, Any]) -> bool:
    """As a tool call does not. What has words of its own would lose them, or their speaker."""
    chat, content = chat_form(item), item.get("content")
    return "role" in chat and (not isinstance(content, str) or chat.get("content") == content)


def _ids_as_text(message: dict[str, Any]) -> None:
    for field in IDS:
        value = message.get(field)
        if isinstance(value, str):
            message[field] = value = value.strip(BLANKS + "\r\n")
            # Nan is a name, and JSON has no need of that way to say that there is none.
            is_nobody = value.lower() in NO_VALUE and value not in ("nan", "Nan")
            if not value or (field == "user" and is_nobody):
                del message[field]
        elif type(value) is int or (type(value) is float and value.is_integer() and value < 2**53):
            message[field] = str(int(value))


def _size(message: dict[str, Any]) -> int:
    try:
        return len(orjson.dumps(message))
    except orjson.JSONEncodeError as error:
        if "64-bit" in str(error):
            raise ValueError(
                "holds a whole number of more than 64 bits; put it in quotes"
            ) from None
        if "surrogate" in str(error):
            raise ValueError(
                "holds a lone surrogate in an id, or bytes of another encoding"
            ) from None
        raise ValueError(f"nested deeper than {MAX_DEPTH} levels") from None
