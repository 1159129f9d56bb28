"""What an agent may ask a customer about themselves in Chinese, and the shape of each answer."""

from afterlog.projections.extraction.chinese.lexicon import (
    ALLERGEN,
    DIET,
    JOB,
    LANGUAGE,
    SIZE,
    SURNAME,
    TIER,
)
from afterlog.projections.extraction.patterns import Table
from afterlog.projections.extraction.tables.statements import Shape

ASKED_HINT = (
    r"名|称呼|贵姓|址(?:(?<=[您你货细新下供][地住]址)|(?<=[您你新]的[地住]址))|寄到|码|会员|预算"
    r"|过敏|忌口|生日|出生|多大|年龄"
    r"|住在?哪|城市|工作|职业|语言"
)

ASKED = Table(
    ("", r"(?:收[件货]|联系|乘[机车])人的?(?:姓名|名字)"),
    ("name", r"[您你]的?(?:名字|全名)|姓名|[您你]叫什么|怎么称呼|如何称呼|贵姓"),
    ("address", r"(?:[您你]的?|收[货件]|详细|新的?|提供一?下?)[地住]址|寄到哪"),
    ("shoe_size", r"鞋码|穿多[大少]码?的鞋"),
    ("size", r"[您你]的尺码|穿(?:什么|多大|多少)的?尺?码"),
    ("membership", r"会员(?:等级|级别)|什么会员"),
    ("budget", r"预算"),
    ("allergy", r"对(?:什么|哪些).{0,3}过敏|有.{0,6}过敏"),
    ("avoids", r"忌口"),
    ("birthday", r"[您你]的?生日|出生(?:日期|年月)"),
    ("age", r"[您你](?:今年)?多大|[您你]的?年龄"),
    ("home", r"[您你](?:现在|目前)?(?:住在?哪|在哪个城市)"),
    ("employer", r"在哪.{0,3}工作"),
    ("job", r"[您你]的?职业|做什么工作"),
    ("language", r"(?:什么|哪种)语言"),
)

_NOT_A_THING = r"(?![没无不都还暂我你您好谢对随就先稍等嗯哦请帮有为])"
_A_FOOD = rf"{_NOT_A_THING}(?=[^不没,。]{{0,12}}?{ALLERGEN})"

ANSWERS: dict[str, tuple[Shape, str]] = {
    "name": ("name", rf"(?={SURNAME}|[小阿老a-z])"),
    "address": ("address", ""),
    "size": ("exact", rf"穿?({SIZE})[码号]?"),
    "shoe_size": ("exact", rf"穿?({SIZE})[码号]?"),
    "membership": ("term", rf"({TIER})(?:会员)?"),
    "budget": ("money", ""),
    "allergy": ("items", _A_FOOD),
    "avoids": ("items", _A_FOOD),
    "diet": ("term", rf"({DIET})"),
    "birthday": ("birthday", ""),
    "age": ("exact", r"(\d{1,2})岁?"),
    "home": ("proper", rf"我?住?在?{_NOT_A_THING}"),
    "employer": ("proper", rf"我?在?{_NOT_A_THING}"),
    "job": ("exact", rf"(.{{0,4}}{JOB})"),
    "language": ("exact", rf"({LANGUAGE})"),
}
