"""What the stages of an import share: its options, other programs' names, and entries."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, timedelta, timezone, tzinfo
from functools import lru_cache
from itertools import islice
from typing import Any, Literal, NamedTuple, TypeVar
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import Field

from afterlog.api.base import Result
from afterlog.api.chat_formats import ROLES
from afterlog.errors import InvalidInputError

T = TypeVar("T")

THIRD_PARTY = "other"
"""The role of someone who is neither the customer nor staff. It is stored as a quotation."""

_PIECE_ITEMS = 500
_MOST_NOTES = 20

# Of a field's rows, the first that any column matches decides. A customer's name is left out on
# purpose: two people who share one would be given each other's memories.
_FIELDS = {
    "user": (
        "requesterid",  # Beside it, any other id is the author's.
        "userid customerid contactid clientid enduserid visitorid memberid uid "
        "客户id 客户编号 客户号 用户id 用户编号 访客id 会员id 会员号 买家id 顾客id 客户账号",
        "customer requester contact client visitor 客户 用户 访客 顾客 买家",
        "customeremail requesteremail useremail contactemail 客户邮箱",
    ),
    "subject": (),
    "session": (
        "sessionid conversationid chatid threadid dialogid dialogueid convoid "
        "会话id 会话编号 会话号 对话id 对话编号",
        "ticketid ticketnumber ticketno caseid casenumber 工单id 工单号 工单编号",
        "conversation ticket thread 会话 工单",
    ),
    "role": (
        "authortype sendertype authorrole senderrole speakerrole usertype 角色 发送方 身份 "
        "发送者类型 发送人类型 发送方类型 发言人角色",
        "direction 方向 消息方向",
        "speaker sender from author sentby 发送者 发送人 发言人 说话人",
    ),
    "content": (
        "bodytext plainbody textbody",  # Beside one of these, the body is HTML.
        "text message body messagetext messagebody messagecontent utterance msg "
        "内容 消息 消息内容 聊天内容 对话内容 正文 文本",
        "comment commentbody 留言",
        "descriptiontext",
        "description value 描述",
    ),
    "at": (
        "timestamp sentat datetime messagetime senttime ts 发送时间 消息时间 时间戳 日期时间",
        "time createdat created createtime createdtime createdon sent 时间 创建时间 聊天时间",
        "senton sendtime datesent msgtime eventtime absolutetime creationtime datecreated postedat "
        "receivedat occurredat insertedat messagetimestamp eventtimestamp epoch unixtime",
        "startedat starttime",
    ),
    "date": ("day sentdate createddate 日期 发送日期",),
    "id": ("messageid msgid commentid 消息id 消息编号",),
    "name": ("authorname sendername speakername 发送者姓名 发送人姓名 发送者昵称",),
    "question": (
        "customermessage usermessage prompt 问题 提问 用户问题 客户问题 客户消息",
        "instruction input query request inquiry userinput userquery customerquery 指令 输入",
    ),
    "answer": (
        "agentreply agentresponse reply response 回答 回复 答案 客服回复 客服回答",
        "output completion botresponse botreply botmessage agentmessage assistantresponse 输出",
    ),
    "memory": (),
}
FIELDS = (*_FIELDS, "messages", "private")

_ROLES = {
    "user": "customer client enduser visitor contact requester human caller guest buyer lead usr "
    "inbound incoming 客户 用户 顾客 访客 买家 客人 会员 消费者 客戶 用戶 顧客 訪客",
    "assistant": "agent support supportagent humanagent operator staff admin rep representative "
    "advisor teammate bot chatbot ai gpt model seller outbound outgoing "
    "客服 人工客服 在线客服 智能客服 客服人员 坐席 座席 机器人 助手 卖家 商家 機器人",
    THIRD_PARTY: "cc thirdparty collaborator 第三方 抄送",
    "system": "系统 系统消息 系統",
    "tool": "工具",
    "note": "privatenote internalnote staffnote internalcomment privatecomment 内部备注 內部備註",
}
ROLE_WORDS = {word: role for role, words in _ROLES.items() for word in (role, *words.split())}

_UNIT = re.compile(r"(?<=.)[(\[].*[)\]]\s*$")
# Not after a bare `time`, which is then as often a duration.
_TIME_UNIT = re.compile(
    r"^(?:unix|epoch|utc)(?=timestamp|ts)|(?<=..)(?:(?:in)?(?:unix|epoch)?"
    r"(?<!^time)(?:ms|millis|milliseconds|us|micros|ns|nanos|secs?|seconds)|unix|epoch|utc|iso)$"
)
_FILLERS = re.compile(r"[\s_\-.:*#\ufeff\u200b]")
_OFFSET = re.compile(r"(?:UTC|GMT)? ?([+-])(\d\d?)(?::?([0-5]\d))?", re.IGNORECASE)

Format = Literal["jsonl", "json", "csv"]
DateOrder = Literal["dmy", "mdy", "ymd"]


class BadLine(Result):
    line: int
    """Counted from 1, as an editor does."""
    reason: str
    file: str | None = None
    """Where several are imported together."""
    needs_option: bool = Field(default=False, exclude=True)

    def __str__(self) -> str:
        return f"{f'{self.file}, ' if self.file else ''}line {self.line}: {self.reason}"


class Place(NamedTuple):
    line: int
    path: str = ""
    """Within the JSON value that starts on that line, as in `messages[3]`."""
    file: str = ""

    def bad(self, reason: str, needs_option: bool = False) -> BadLine:
        reason = f"{self.path}: {reason}" if self.path else reason
        file = self.file or None
        return BadLine(line=self.line, reason=reason, file=file, needs_option=needs_option)


class Draft(NamedTuple):
    """A message whose fields have our names, and whose values are still as the file has them."""

    place: Place
    message: dict[str, Any]
    foreign: bool = True
    """It was not written in the import format, so its `id` may not mean what ours does."""
    ticket: tuple[str, str] | None = None
    """Its desk and its ticket, if its `user` is only its author. See `normalizing.Requesters`."""
    private: bool = False
    """It is marked as not shown to the customer."""
    by_another: bool = False
    """Its author is not the customer. Unless that is staff, it is a third party."""
    is_customer_by: Mapping[tuple[str, str], bool] = {}
    """Whether the author is the customer, by each pair of columns that may tell."""


class Entry(NamedTuple):
    place: Place
    message: dict[str, Any]
    """In the import format, with its `user` or `subject`."""
    size: int
    """In serialised bytes."""
    foreign: bool

    @property
    def line(self) -> int:
        return self.place.line


Drafts = list[Draft | BadLine]
Piece = list[Entry | BadLine]
"""What one read of the input gave, in order. It is empty if a pipe had nothing."""


@dataclass
class Remarks:
    """All that was inferred or left out, so that nothing is so in silence."""

    notes: list[str] = field(default_factory=list)
    skipped: int = 0
    """Memories and messages that their source no longer serves."""

    def note(self, text: str) -> None:
        if text not in self.notes and len(self.notes) < _MOST_NOTES:
            self.notes.append(text)


def in_pieces(items: Iterator[T]) -> Iterator[list[T]]:
    while piece := list(islice(items, _PIECE_ITEMS)):
        yield piece


@lru_cache(maxsize=4096)
def folded(name: str) -> str:
    """Makes one name of Customer ID, customer_id and customerId."""
    return _FILLERS.sub("", unicodedata.normalize("NFKC", name)).casefold()


def candidates(names: Iterable[str], chosen: Mapping[str, str]) -> dict[str, list[str]]:
    """For each field, the names that fit it best. `chosen` holds the user's own choices."""
    names = list(names)
    found = {field: called(name, names) for field, name in chosen.items() if name}
    taken = {name for fitting in found.values() for name in fitting}
    free = [(name, _bare(name)) for name in names if name not in taken]
    for ours, rows in _FIELDS.items():
        if ours not in chosen:
            fits = ([name for name, bare in free if bare in row.split()] for row in (ours, *rows))
            found[ours] = next(filter(None, fits), [])
    if "at" not in chosen and not found["at"]:
        plain = [(name, _TIME_UNIT.sub("", bare)) for name, bare in free]
        fits = ([name for name, bare in plain if bare in row.split()] for row in _FIELDS["at"])
        found["at"] = next(filter(None, fits), [])[:1]  # Several are one time in several units.
    return {field: fitting for field, fitting in found.items() if fitting}


def called(wanted: str, names: list[str]) -> list[str]:
    exact = [name for name in names if name == wanted]
    return exact or [name for name in names if folded(name) == folded(wanted)]


def follow(value: Any, path: str) -> Any:
    """What is at a path such as `author.type` or `contacts.0.id`, if anything is."""
    if isinstance(value, dict) and path in value:
        return value[path]
    for key in path.split("."):
        if isinstance(value, list) and key.isdecimal():
            value = value[int(key)] if int(key) < len(value) else None
        else:
            value = value.get(key) if isinstance(value, dict) else None
    return value


def _bare(name: str) -> str:
    return folded(_UNIT.sub("", unicodedata.normalize("NFKC", name)))


class NeedsOptionError(ValueError):
    """A value could be read in several ways, or is missing. The text names the option to give."""


@dataclass(frozen=True)
class ImportOptions:
    format: Format | None = None
    encoding: str | None = None
    sheet: str | None = None
    columns: dict[str, str] = field(default_factory=dict)
    """For each of our fields, the input's name for it. An empty name leaves the field out."""
    keep: Sequence[str] = ()
    """Columns of a table that go into `metadata`."""
    roles: dict[str, str] = field(default_factory=dict)
    """By the input's word, folded. Under the empty word is the role of all other messages."""
    user: str | None = None
    subject: str | None = None
    timezone: tzinfo | None = None
    date_order: DateOrder | None = None

    def __post_init__(self) -> None:
        if self.user is not None and self.subject is not None:
            raise InvalidInputError("Give either --user or --subject.")


def parse_columns(given: Sequence[str]) -> dict[str, str]:
    columns = {}
    for pair in given:
        name, equals, column = pair.partition("=")
        if not equals or name not in FIELDS:
            raise InvalidInputError(
                f"--column {pair} must be FIELD=NAME, where FIELD is one of {', '.join(FIELDS)}."
            )
        columns[name] = column
    return columns


def parse_roles(given: Sequence[str]) -> dict[str, str]:
    roles, known = {}, (*ROLES, THIRD_PARTY)
    for pair in given:
        word, _, role = pair.rpartition("=")
        if role not in known:
            raise InvalidInputError(
                f"--role {pair} must be WORD=ROLE or ROLE, where ROLE is one of {', '.join(known)}."
            )
        roles[folded(word)] = role
    return roles


def parse_zone(name: str) -> tzinfo:
    if name.upper() in ("Z", "UTC", "GMT"):
        return UTC
    try:
        if offset := _OFFSET.fullmatch(name):
            size = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
            return timezone(-size if offset[1] == "-" else size)
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InvalidInputError(
            f"{name} is not a time zone such as Asia/Shanghai, UTC or +08:00."
        ) from None


def quoted(value: object) -> str:
    """Enough of a value to find it by."""
    text = str(value)
    return f'"{text[:40]}…"' if len(text) > 40 else f'"{text}"'
