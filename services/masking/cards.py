"""Finds payment cards: their numbers, told from long identifiers, and what is given with them.

One long number in ten passes the Luhn check, and a mistyped card fails it. So what a number is
called comes first, and its digits decide only where it is called nothing.
"""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto

from afterlog.services.masking.languages import SPACED, any_of, search_before, word
from afterlog.services.masking.passwords import UNIT
from afterlog.services.masking.spans import MASK, Span
from afterlog.services.masking.words import BANKS


class Called(Enum):
    CARD = auto()
    """Outright, so it is one whatever its digits."""
    NEAR_CARD = auto()
    """The words near it speak of a card, so it is one if it is as long as most."""
    MAYBE_CARD = auto()
    NOTHING = auto()
    IDENTIFIER = auto()


_SEPARATOR = r"[ \t\r\n.,/\\_*|·•、ー~\u00ad\u200b-\u200d\u2060\ufeff\-]"
# These also stand in times and sums, so they join only groups as long as a card's.
_JOINER = rf"(?<=\d{{4}})(?: ?[;:+] ?|\) ?\(|,? ?{any_of('then')} ?)(?=\d{{4}})"
_GAP = rf"(?:{_JOINER}|(?<=\d{{4}}) {{4,8}}+(?=\d{{4}})|{_SEPARATOR}{{1,3}}+)"
HINT = re.compile(rf"\d(?:\d|{_GAP}\d){{11}}")
_RUN = re.compile(rf"(?<!\d)(?={HINT.pattern})\d++(?:{_GAP}\d++)*+")
_GROUP = re.compile(r"\d+")
_LISTED = re.compile(r"[,、|*;:+(a-z]")
_OPENS_A_LIST = re.compile(
    r"(?:\b(?:are|were|sind|waren|son|eran|sont|etaient|sao|eram)|\b(?!digits|details|numbers)"
    r"[a-z]{2,20}[^\Wsiu']s|分别[是为]|[\[=])[ :]{0,3}\Z"
)

_COMMON = r"""4\d{15}                                                   # Visa
      | (?:5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720)\d{12}  # Mastercard
      | 3[47]\d{13}                                                     # American Express
      | 3(?:0[0-59]|[689]\d)\d{11}(?:\d\d)?                             # Diners Club
      | 35(?:2[89]|[3-8]\d)\d{12}                                       # JCB
      | 62\d{14,17} | (?:81|95)\d{14}                                   # UnionPay
      | (?:5[06-8]|6\d)\d{14}                                           # Discover, Maestro, RuPay
      | 220[0-4]\d{12}                                                  # Mir
"""
_ISSUED = re.compile(_COMMON, re.VERBOSE)
# Far more phone numbers, barcodes and database ids have these shapes than cards do.
_SELDOM_ISSUED = re.compile(r"4\d{12}|(?:35|[456]\d|81|95)\d{17}")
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
_MISTYPED = range(12, 21)

_GIFT_CARD = (
    r"gift[ _-]?card|(?:geschenk|gutschein)karte|tarjeta (?:de )?regalo|carte cadeau"
    r"|cartao[ -]presente|礼品卡|ギフトカード"
)
_OWN_NUMBER = (
    r"(?:[ _-]?(?:numbers?|num|no\.?|#|ids?|code)(?![a-z])|n-?(?:nummer|nr\.?)|[号號]码?|の?番号)"
)
CUE = re.compile(
    rf"(?:(?P<other_card>(?<![a-z]){any_of('other_card')})|(?P<gift>{_GIFT_CARD})"
    rf"|(?P<card>(?:(?<![a-z])[a-z]{{0,12}}?)?{any_of('card')}(?:s|n|o)?))(?:{_OWN_NUMBER}|(?<![a-z])|(?![a-z]))"
    rf"|(?P<identifier>{word('identifier')}{_OWN_NUMBER}?|{word('thing')}{_OWN_NUMBER}"
    rf"|{any_of('number')}(?:(?<![a-z])|(?![a-z])))"
    rf"|(?P<thing>{word('thing')})|(?P<paying>{word('paying')})"
)
_CALLED = {
    "card": Called.CARD,
    "paying": Called.MAYBE_CARD,
    "gift": Called.NOTHING,
    "other_card": Called.IDENTIFIER,
    "identifier": Called.IDENTIFIER,
    "thing": Called.IDENTIFIER,
}
_IS = (
    f"(?:{word('copula')}|{word('filler')}"
    "|(?:it'?s|it|which|says|details|bancaire|bleue|d[eo]|die|l[ea]|el|o)(?![a-z])|の)"
)
_LINK = re.compile(rf"(?:[\s:=#,、\"'“*(.-]|{_IS}){{0,12}}+")
_EARLIER_IDS = re.compile(r"(?:\d{6,24}\s?(?:,? ?and|or|[、和与及])\s?){1,3}\Z")
_CLAUSE = re.compile(rf"[.,;!?。、](?!\d)|\n| {any_of('conjunction')}(?<! i)(?<! e) (?![\d\s]*\Z)")
_STATED = re.compile(rf"(?:{word('copula')}|:)[\s:]*\Z")
_NAMED_AFTER = re.compile(
    r"[\s,(]{0,3}(?:(?:that's|(?:that |this |das |c')?(?:is|was|ist|es|est|e)) "
    r"(?:my|the|our|meine?|die|mi|el|l[ae]|ma|mon|(?:o )?meu|[oa]) (?:new |old )?"
    r"|[这就]?是我?的?|这[个笔]|が|(?<=\())"
)
_PURPOSE = re.compile(r" (?:for|as|to track|on|als|como|comme|pour|para)\b")
_JOINED_BEFORE = re.compile(r"(?:[a-z][_-]?|[_+]|\w/|\d\.)\Z", re.ASCII)
_JOINED_AFTER = re.compile(r"(?!exp|cv[vc])[a-z_]|-[a-z]|@\w", re.ASCII)
_IN_IBAN = re.compile(r"\b[a-z]{2}\d\d(?: [a-z\d]{4}){0,4} \Z")
_SOMETHING_IS = re.compile(
    r"\b(?:my|your|our|the|meine?|mi|mon|ma|meu|minha) (?:[a-z]+ )?"
    r"(?!(?:one|num\w*|nummer|digits|details|info\w*|other|new|old|bank|mc|plastic|method"
    r"|c[rad]{2,4}|payment)\b)"
    rf"[a-z]{{3,20}} {any_of('copula', SPACED)} \Z"
)
# People call a card by its bank, or by what they keep it for.
_NICKNAME = re.compile(
    rf"\b(?:{BANKS})\b(?! account)"
    r"|\b(?:platinum|gold|prepaid|virtual|corporate|business|personal|joint|backup"
    r"|spare|replacement|default|primary|secondary) \w+ \Z"
)
_ITS_NUMBER = re.compile(r"(?:, |has the )(?:number|no\.):? \Z")
_COPULA = re.compile(word("copula"))
_OF = re.compile(rf" {any_of('which')} ")
_WHICH_ORDER = re.compile(r"(?:which|what) order\b|哪[一个笔]{1,2}订单")
_CONTEXT = 96

MASKED_CARD = re.compile(r"\[card ending \d{4}\]")
_MONTH, _YEAR = r"(?:0?[1-9]|1[0-2])", r"(?:20)?[2-4]\d"
EXPIRY = re.compile(
    rf"(?<![\d/])(?:{_MONTH}(?: ?[/|.-] ?){_YEAR}|(?:0[1-9]|1[0-2]) ?{_YEAR}|20[2-4]\d[/-]{_MONTH}"
    rf"|[01] \d (?:2 0 )?[2-4] \d|(?<![a-z]){any_of('months')}[a-z]{{0,7}}\.?(?: of| de)? '?"
    rf"(?:{_YEAR}|(?:2 0 )?[2-4] \d)|{_YEAR}年{_MONTH}月|{_MONTH}月{_YEAR}年)"
    r"(?!\d|[.-]\d|/\d\d(?!\d)|/20\d\d)"
)
_LABELLED_EXPIRY = re.compile(
    rf"{word('expiry')}(?:[ .:=,]|{_IS}|(?:date|datum|[io]n|e[nm]|[ai]m)\b|到|至){{0,8}}+"
)
_CVV = re.compile(r"(?:\d{3,4}|\d(?: \d){2,3})(?![\da-z]|[.,:/-]\d)")
_CODE = r"(?:(?:the|der|el|le|o) )?(?:code|codigo|csc|cid|sec(?:urity)?|back|(?:3|three) digits?)\b"
_BEFORE_DETAIL = re.compile(
    rf"(?:[\s,;:|/、.()-]|(?:and|und|y|et|e)\b|(?P<code>{_CODE}(?: {_IS})?)){{1,12}}+"
)
_HOLDER = re.compile(r"[\s,;|]{1,3}(?:[A-Z][\w'.-]{0,20} ){1,3}[A-Z][\w'-]{1,20}")
_AFTER_CVV = re.compile(
    rf" ?(?:$|[\n,;.!|/)。、]|です|\d|\[|on the back|{word('expiry')}|{word('conjunction')})"
)
_AFTER_AMEX = re.compile(r"\][ |/]\d{4}(?: |$)")
_EXPIRY_AND_CVV = re.compile(rf"\s*(?P<expiry>{_MONTH}/{_YEAR})[ ,\n]+(?P<cvv>\d{{3}})[.\s]*")


def find_cards(folded: str, asked: Called = Called.NOTHING) -> Iterator[Span]:
    """`asked` is what the question, or a field's name, calls the text's number."""
    for run in _RUN.finditer(folded):
        groups = list(_GROUP.finditer(folded, *run.span()))
        sizes = tuple(len(group[0]) for group in groups)
        # A run of digits may hold a card and then its expiry date, or several cards.
        first = after_card = 0
        while first < len(groups):
            is_inner = first > after_card and 1 < sizes[first - 1] == sizes[first] <= 4
            count = _card_at(folded, groups, sizes, first, asked, is_inner)
            if count:
                digits = _digits(groups[first : first + count])
                end = groups[first + count - 1].end()
                yield Span(groups[first].start(), end, f"[card ending {digits[-4:]}]")
                after_card = first + count
            first += count or 1


def _card_at(
    folded: str,
    groups: Sequence[re.Match[str]],
    sizes: tuple[int, ...],
    first: int,
    asked: Called,
    is_inner: bool,
) -> int:
    """How many groups, from the first on, make a card. An inner one continues a longer number."""
    start = groups[first].start()
    for count in _group_counts(sizes, first, groups[first][0]):
        digits, end = _digits(groups[first : first + count]), groups[first + count - 1].end()
        is_issued = _ISSUED.fullmatch(digits)
        if not ((is_issued or _SELDOM_ISSUED.fullmatch(digits)) and _passes_luhn(digits)):
            continue
        called = _called(folded, groups[0].start() if is_inner and first < 8 else start, end, asked)
        if called is Called.NOTHING:
            is_plain = is_issued and not is_inner
            is_list = _is_list(folded, groups, first, count)
            return count if (is_plain and not is_list) or _has_expiry(folded, end) else 0
        return 0 if called is Called.IDENTIFIER else count
    return 0 if first else _mistyped(folded, groups, sizes, asked)


def _is_list(folded: str, groups: Sequence[re.Match[str]], first: int, count: int) -> bool:
    """Numbers between commas are a card only if they are all there is, and grouped as one."""
    own = groups[first : first + count]
    if len(own[0][0]) == 1 or not _LISTED.search(folded, own[0].start(), own[-1].end()):
        return False
    sizes, numbers = tuple(len(group[0]) for group in own), [int(group[0]) for group in own]
    goes_on = any(len(group[0]) == 4 for group in groups[first + count : first + count + 1])
    is_series = numbers == sorted(set(numbers)) and numbers[-1] - numbers[0] < 1000
    is_round = all(number % 10 == 0 for number in numbers)
    is_called_one = search_before(_OPENS_A_LIST, folded, own[0].start(), 32) is not None
    return sizes not in _LAYOUTS or count < 3 or goes_on or is_series or is_round or is_called_one


def _mistyped(
    folded: str, groups: Sequence[re.Match[str]], sizes: tuple[int, ...], asked: Called
) -> int:
    count = total = 0
    while count < len(sizes) and total + sizes[count] in range(_MISTYPED.stop):
        if total >= 15 and sizes[count] > 1 and EXPIRY.match(folded, groups[count].start()):
            break
        total, count = total + sizes[count], count + 1
    # Dates and sums that stand side by side are grouped otherwise.
    is_printed = min(sizes[: count - 1], default=4) >= 3 and sizes[0] >= 4
    is_read_out = max(sizes[:count], default=0) <= 2 and total >= 15
    if total not in _MISTYPED or not (is_printed or is_read_out) or groups[0][0].startswith("0"):
        return 0
    if total > 17 and groups[0][0].startswith("1"):
        return 0  # No typo makes this of a card, and 64-bit ids look so.
    start, end = groups[0].start(), groups[count - 1].end()
    if folded[start - 1 : start].isascii() and folded[start - 1 : start].isalpha():
        return 0  # As in the order CC202511011205.
    called = _called(folded, start, end, asked)
    if called is Called.NEAR_CARD and total == 16:
        return count
    if called not in (Called.CARD, Called.IDENTIFIER) and _ISSUED.fullmatch(
        _digits(groups[:count])
    ):
        return count if _has_expiry(folded, end) else 0
    return count if called is Called.CARD else 0


def _group_counts(sizes: tuple[int, ...], first: int, opening: str) -> list[int]:
    """How many groups, from the first on, might make a card; the likeliest first."""
    layouts = _LAYOUTS_BY_FIRST.get(sizes[first], [])
    counts = [len(layout) for layout in layouts if sizes[first : first + len(layout)] == layout]
    if opening.startswith("62"):
        # Three more digits belong to a UnionPay number. After another, they are its CVV.
        counts.sort(reverse=True)
    if first == 0 and len(sizes) <= 19 and sizes[:3] != (3, 3, 4):
        counts.append(len(sizes))
    if first <= 1 and len(sizes) <= 27 and max(sizes) == 1:
        # It was read out, maybe after an "oh", and with its expiry and CVV in the same breath.
        counts += [n for n in (16, 15) if len(sizes) - first - n in (0, 3, 4, 6, 7, 8, 9, 10)]
    return counts


def _digits(groups: Sequence[re.Match[str]]) -> str:
    digits = "".join(group[0] for group in groups)
    return digits if digits.isascii() else "".join(str(int(digit)) for digit in digits)


def _passes_luhn(digits: str) -> bool:
    doubled = digits[-2::-2].translate(_DOUBLED)
    return sum(map(int, digits[::-2] + doubled)) % 10 == 0


def _called(folded: str, start: int, end: int, asked: Called) -> Called:
    """From the surest sign to the least sure."""
    before = _EARLIER_IDS.sub("", folded[max(0, start - _CONTEXT) : start])
    before = MASKED_CARD.split(before)[-1]
    cues = list(CUE.finditer(before))
    clause = max((mark.end() for mark in _CLAUSE.finditer(before.rstrip())), default=0)
    in_clause = [cue for cue in cues if cue.start() >= clause]
    if name := _name_before(before, cues, in_clause):
        return _by(name, folded, end)
    is_joined = _JOINED_BEFORE.search(before[-2:]) or _JOINED_AFTER.match(folded, end)
    if is_joined or _IN_IBAN.search(before):
        return Called.IDENTIFIER
    link = _NAMED_AFTER.match(folded, end)
    if link and (name := CUE.match(folded, link.end(), link.end() + 48)):
        return _by(name, folded, end)
    if nearest := next((cue for cue in reversed(in_clause) if cue.lastgroup != "thing"), None):
        called = _by(nearest, folded, end)
        return Called.NEAR_CARD if called is Called.CARD else called
    after = CUE.search(folded, end, end + 24)
    if after and after.lastgroup == "identifier" and _PURPOSE.match(folded, end):
        return _by(after, folded, end)
    if asked is not Called.CARD and any(cue and cue.lastgroup == "card" for cue in (*cues, after)):
        return Called.NEAR_CARD
    # A card is mostly typed in groups, and the things that have numbers are too many to list.
    something = _SOMETHING_IS.search(before)
    is_other = bool(something and not _NICKNAME.search(something[0]))
    is_other = is_other or bool(cues and _ITS_NUMBER.search(before))
    is_other = is_other and not (after and after.lastgroup == "paying")
    if is_other and asked is Called.NOTHING and folded[start:end].isdigit():
        return Called.NOTHING if _has_expiry(folded, end) else Called.IDENTIFIER
    return asked


def _name_before(
    before: str, cues: Sequence[re.Match[str]], in_clause: Sequence[re.Match[str]]
) -> re.Match[str] | None:
    """The words that say outright what the number after them is."""
    link = _LINK.fullmatch(before, cues[-1].end()) if cues else None
    # "Order 123" names an order, and "Cancel the order. 123" does not.
    is_cut_off = link and cues[-1].lastgroup == "thing" and re.search("[.,]", link[0])
    last = cues[-1] if link and not is_cut_off else None
    if not (in_clause and before.isascii() and _STATED.search(before)):
        return last
    # In "the card for the order is …", it is the first noun that is spoken of.
    first = in_clause[0]
    if first.lastgroup == "paying":
        return last
    is_qualified = last and _OF.match(before, first.end())
    if last and (not is_qualified or _COPULA.search(before, first.end(), last.start())):
        return last
    return first


def _by(cue: re.Match[str], folded: str, end: int) -> Called:
    called = _CALLED[cue.lastgroup or ""]
    if called is Called.IDENTIFIER and _has_expiry(folded, end) and cue.lastgroup != "other_card":
        return Called.NOTHING
    return called


def _has_expiry(folded: str, end: int) -> bool:
    gap = _BEFORE_DETAIL.match(folded, end)
    start = gap.end() if gap else end
    label = _LABELLED_EXPIRY.match(folded, start)
    expiry = EXPIRY.match(folded, label.end() if label else start)
    return expiry is not None and (label is not None or "/" in expiry[0])


def called_in(question: str) -> Called:
    """What the number that a question asks for is called. The question is folded."""
    for sentence in reversed(re.split(r"[.!?。]", question)):
        cues = [cue for cue in CUE.finditer(sentence) if cue.lastgroup != "paying"]
        if any(cue.lastgroup == "card" for cue in cues):
            is_alone = all(cue.lastgroup in ("card", "thing") for cue in cues)
            return Called.CARD if is_alone else Called.MAYBE_CARD
        if any(cue.lastgroup != "thing" for cue in cues) or _WHICH_ORDER.search(sentence):
            return _CALLED[cues[-1].lastgroup or ""]
    return Called.NOTHING


def find_card_details(text: str, folded: str) -> Iterator[Span]:
    """The expiry date and the CVV beside a card that has been masked, or the two by themselves."""
    if both := _EXPIRY_AND_CVV.fullmatch(folded):
        yield from (Span(*both.span("expiry")), Span(*both.span("cvv")))
    for card in MASKED_CARD.finditer(folded):
        yield from _details_from(text, folded, card.end())
        around = max(0, card.start() - _CONTEXT), card.end() + _CONTEXT
        for label in _LABELLED_EXPIRY.finditer(folded, *around):
            yield from _details_from(text, folded, label.end(), is_expiry_next=True)


def _details_from(text: str, folded: str, at: int, is_expiry_next: bool = False) -> Iterator[Span]:
    """A mask counts as the detail that it was, so that masking again takes nothing more."""
    for taken in range(2):
        if not (is_expiry_next and not taken):
            holder = _HOLDER.match(text, at)
            gap = _BEFORE_DETAIL.match(folded, holder.end() if holder else at)
            if not gap:
                return
            at, is_labelled = gap.end(), bool(gap["code"])
        if folded.startswith(MASK, at):
            at += len(MASK)
            continue
        detail = EXPIRY.match(folded, at)
        if not detail and not (is_expiry_next and not taken):
            detail = _CVV.match(folded, at)
            is_plain = detail and len(detail[0]) != 4 and _AFTER_CVV.match(folded, detail.end())
            if not (taken or is_labelled or is_plain or _AFTER_AMEX.match(folded, at - 2)):
                return
        if not detail or UNIT.match(folded, detail.end()):
            return
        yield Span(*detail.span())
        at = detail.end()
