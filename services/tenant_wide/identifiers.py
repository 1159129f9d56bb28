"""Whether two spellings are one order number, e-mail address or phone number. Pure."""

import re
from collections.abc import Iterator

import orjson
from pydantic import JsonValue

from afterlog.projections.clickhouse.lookup import KEYS, keys_of
from afterlog.projections.extraction.identifiers import phones
from afterlog.projections.facts.names import USER
from afterlog.projections.facts.values import value_key, value_text
from afterlog.projections.rows import Statement

_LABEL = re.compile(
    r"""(?: (?:order|ticket|case|tracking|phone|tel|mobile|e-?mail|mailto|number|no|id)[\s:#.]+
          | [\u4e00-\u9fff]+[\s:#]*(?=[0-9a-z+(]) | [#<]\s* )+""",
    re.VERBOSE,
)
_PHONE = r"phone|mobile|cell|whatsapp|contact|(?:^|_)tel(?:$|_)|电话|手机"
_NAMES_A_PHONE = re.compile(_PHONE, re.IGNORECASE)
_NAMES_AN_IDENTIFIER = re.compile(
    rf"""{_PHONE} | mail | 号 | 单 | 邮箱 | (?-i:[a-z]I[dD]$)
    | (?:^|_)(?:id|no|number|ref|reference|code|order|ticket|case|tracking|invoice|booking|account
               |parcel|refund|username)s?$""",
    re.IGNORECASE | re.VERBOSE,
)
_DIALLED = re.compile(r"\+?[\d\s().\-‐-―]{7,}")
_PREFIXED = re.compile(r"[a-z]+(\d{4,})")


def without_label(asked: str) -> str:
    """`Order #A-17` and `订单号A-17` are `a-17`."""
    text = value_key(asked)
    label = _LABEL.match(text)
    return (text[label.end() :] if label else text).rstrip(">.。") or text


def may_name(table_kind: str, asked: str) -> str:
    """An SQL condition that the index answers. Keys are letters and digits, so safe to write in."""
    spellings = sorted({tuple(keys_of(each)) for each in (asked, without_label(asked))} - {()})
    return f"({' OR '.join(f'hasAll({KEYS[table_kind]}, {list(k)})' for k in spellings) or 0})"


def is_same(asked: str, name: str, held: str) -> bool:
    """`name` is the attribute under which `held` is kept."""
    one, other = without_label(asked), without_label(held)
    if "@" in one or "@" in other:
        return one.replace(" ", "") == other.replace(" ", "")
    bare = ["".join(filter(str.isalnum, each)) for each in (one, other)]
    if bare[0] == bare[1]:
        return bool(bare[0])
    if _NAMES_A_PHONE.search(name):
        return _is_same_phone(one, other)
    # People leave off the ORD of ORD-789012. But ORD-789012 is not TKT-789012.
    prefixed = _PREFIXED.fullmatch(max(bare, key=len))
    return prefixed is not None and prefixed[1] in bare


def in_statement(statement: Statement) -> Iterator[tuple[str, str]]:
    """The names and values that point to the customer. Their sister's phone does not."""
    sort, is_thing, thing = statement.about.partition(":")
    if is_thing:
        yield sort, thing
    elif statement.about != USER:
        yield from in_json("about", statement.about)
        return
    if statement.kind == "identifier" and not statement.value_json:
        yield statement.attribute, statement.value
    else:
        value = orjson.loads(statement.value_json) if statement.value_json else statement.value
        yield from in_json(statement.attribute, value)
    yield from in_json("", orjson.loads(statement.details or "{}"))


def in_json(name: str, value: JsonValue) -> Iterator[tuple[str, str]]:
    """What is an identifier by its name or by its looks. A budget of 20000 is not."""
    if isinstance(value, dict):
        for inner, each in value.items():
            yield from in_json(inner, each)
    elif isinstance(value, list):
        for each in value:
            yield from in_json(name, each)
    elif value is not None:
        text = value_text(value)
        if _NAMES_AN_IDENTIFIER.search(name) or _looks_like_one(text):
            yield name, text


def _looks_like_one(text: str) -> bool:
    mixed = sum(map(str.isdigit, text)) >= 3 and any(map(str.isalpha, text))
    return " " not in text and (mixed or "@" in text)


def _is_same_phone(one: str, other: str) -> bool:
    """A number that has no country code may be any country's."""
    if not (_DIALLED.fullmatch(one) and _DIALLED.fullmatch(other)):
        return False
    from phonenumbers import MatchType, is_number_match

    return any(
        is_number_match(a, b) in (MatchType.EXACT_MATCH, MatchType.NSN_MATCH)
        for a in _readings(one)
        for b in _readings(other)
    )


def _readings(number: str) -> list[str]:
    """A country code may be there without its plus."""
    number = re.sub("^00", "+", number.replace("(0)", ""))
    coded = None if number.startswith("+") else phones.international(f"+{number}")
    return [number, coded] if coded else [number]
