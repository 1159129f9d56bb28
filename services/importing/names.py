"""What other programs call our fields and roles."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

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
    for field, rows in _FIELDS.items():
        if field not in chosen:
            fits = ([name for name, bare in free if bare in row.split()] for row in (field, *rows))
            found[field] = next(filter(None, fits), [])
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
