"""Finds payment card numbers, and tells them from long identifiers."""

import re
from collections.abc import Iterator, Sequence

from afterlog.services.masking.spans import Span

_SEPARATOR = r"[ \t\n\u00a0\u3000.\-\u2010-\u2015－]"
HINT = re.compile(rf"\d(?:{_SEPARATOR}{{0,3}}+\d){{12}}")
_RUN = re.compile(rf"(?<!\d)(?={HINT.pattern})\d++(?:{_SEPARATOR}{{1,3}}+\d++)*+")
_GROUP = re.compile(r"\d+")

_ISSUED = re.compile(
    r"""4\d{12}(?:\d{3}){0,2}                                           # Visa
      | (?:5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720)\d{12}  # Mastercard
      | 3[47]\d{13}                                                     # American Express
      | 3(?:0[0-59]|[689]\d)\d{11}(?:\d\d)?                             # Diners Club
      | 35(?:2[89]|[3-8]\d)\d{12}(?:\d{3})?                             # JCB
      | 62\d{14,17} | (?:81|95)\d{14}(?:\d{3})?                         # UnionPay
      | (?:5[06-8]|6\d)\d{14}(?:\d{3})?                                 # Discover, Maestro, RuPay
      | 220[0-4]\d{12}                                                  # Mir
    """,
    re.VERBOSE,
)
_DOUBLED = str.maketrans("0123456789", "0246813579")
# How cards are printed. Other groupings are more often a phone number beside a postcode.
_LAYOUTS = (
    (4, 4, 4, 4), (4, 4, 4, 4, 3), (4, 6, 5), (4, 6, 4), (4, 4, 4, 3), (4, 4, 4, 2), (4, 4, 4, 1),
    (4, 4, 4, 4, 2), (4, 4, 4, 4, 1), (4, 4, 4, 7), (8, 8), (6, 13),
    *((length,) for length in range(13, 20)),
)  # fmt: skip
_LAYOUTS_BY_FIRST = {
    size: [layout for layout in _LAYOUTS if layout[0] == size] for size, *_ in _LAYOUTS
}

CARD_WORD = re.compile(r"card|visa|amex|\bcc\b|\bpan\b|credit|debit|unionpay|卡|银联", re.I)
_THING = (
    r"(?<![a-z])(?:order|tracking|ticket|case|invoice|booking|reservation|confirmation|reference"
    r"|transaction|serial|shipment|parcel|waybill|refund|return)"
)
IDENTIFIER_NAME = (
    rf"(?:{_THING}[ _-]?(?:ids?|numbers?|num|nos?|refs?|reference|code|#)(?![a-z])|imei"
    r"|(?:订单|訂單|快递|物流|运单|工单|交易|流水|序列|发票|身份证)(?:编号|号码|[单單]?[号號]|id)|单号)"
)
_LINK = r"(?:[\s:：=#,，\"'“*(（.-]|is|was|are|it['’]?s|it|which|should be|[就是为為]){0,12}+"
_EARLIER_IDS = r"(?:\d{6,24}\s?(?:,? ?and|or|[、和与及])\s?){0,3}"
_NAMED_BEFORE = re.compile(
    rf"(?:{IDENTIFIER_NAME}{_LINK}|(?:{_THING}s?|订单|訂單)[ #]{{0,3}}){_EARLIER_IDS}\Z", re.I
)
# "The order is …" names an order, but "the card for the order is …" does not.
_MENTIONED_BEFORE = re.compile(
    rf"(?:(?<![a-z])order|订单|訂單){_LINK}(?<![.,，] )(?<![.,，])\Z", re.I
)
_NAMED_AFTER = re.compile(
    r"[\s,，(（]{0,3}(?:(?:(?:that |this )?is|was|that['’]s) (?:my|the|our) |[这就]?是我?的?)"
    rf"(?:{IDENTIFIER_NAME}|order\b|订单)|\s?这[个笔]订单",
    re.I,
)
_JOINED_BEFORE = re.compile(r"(?:[A-Za-z][_-]?|[_+]|\w/|\d\.)\Z", re.ASCII)
_JOINED_AFTER = re.compile(r"(?!exp|cv[vc])[A-Za-z_]|-[A-Za-z]|@\w", re.ASCII | re.I)
_CONTEXT = 96


def find_cards(text: str, *, identifier_expected: bool = False) -> Iterator[Span]:
    for run in _RUN.finditer(text):
        groups = list(_GROUP.finditer(text, *run.span()))
        for start, end, digits in _cards_among(groups):
            if not _is_identifier(text, start, end, identifier_expected):
                yield Span(start, end, f"[card ending {digits[-4:]}]")


def _cards_among(groups: Sequence[re.Match[str]]) -> Iterator[tuple[int, int, str]]:
    """A run of digits may hold a card and then its expiry date, or several cards."""
    sizes = tuple(len(group[0]) for group in groups)
    first = 0
    while first < len(groups):
        for count in _group_counts(sizes, first, groups[first][0]):
            digits = _ascii("".join(group[0] for group in groups[first : first + count]))
            if _ISSUED.fullmatch(digits) and _passes_luhn(digits):
                yield groups[first].start(), groups[first + count - 1].end(), digits
                first += count - 1
                break
        first += 1


def _group_counts(sizes: tuple[int, ...], first: int, opening: str) -> list[int]:
    """How many groups, from the first on, might make a card; the likeliest first."""
    layouts = _LAYOUTS_BY_FIRST.get(sizes[first], [])
    counts = [len(layout) for layout in layouts if sizes[first : first + len(layout)] == layout]
    if opening.startswith(("62", "６２")):
        # Three more digits belong to a UnionPay number. After another, they are its CVV.
        counts.sort(reverse=True)
    if first == 0 and len(sizes) <= 19 and sizes[:3] != (3, 3, 4):
        counts.append(len(sizes))
    return counts


def _ascii(digits: str) -> str:
    return digits if digits.isascii() else "".join(str(int(digit)) for digit in digits)


def _passes_luhn(digits: str) -> bool:
    doubled = digits[-2::-2].translate(_DOUBLED)
    return sum(map(int, digits[::-2] + doubled)) % 10 == 0


def _is_identifier(text: str, start: int, end: int, expected: bool) -> bool:
    before = text[max(0, start - _CONTEXT) : start]
    if _NAMED_BEFORE.search(before):
        return True
    if CARD_WORD.search(before[-12:]):
        return False
    if _JOINED_BEFORE.search(before[-2:]) or _JOINED_AFTER.match(text, end):
        return True
    if _NAMED_AFTER.match(text, end):
        return True
    if CARD_WORD.search(before):
        return False
    if _MENTIONED_BEFORE.search(before):
        return True
    return expected and not CARD_WORD.search(text, end, end + 24)
