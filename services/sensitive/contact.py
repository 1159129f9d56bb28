"""E-mail addresses, phone numbers and postal addresses."""

from collections.abc import Iterator

from afterlog.projections.extraction.addresses import find_addresses
from afterlog.services.sensitive.classes import Detector, Place, matching

_EMAIL = r"(?<![a-z0-9._%+-])[a-z0-9._%+'-]{1,64}(?:@|%40)[a-z0-9-]{1,63}(?:\.[a-z0-9-]{1,63})+"
_PHONE = (
    r"(?<![a-z0-9_#-])(?<!\d\.)(?:"
    r"\+\d(?:[ .()-]{0,2}\d){7,14}"
    r"|(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}"  # North America.
    r"|(?:(?:00)?86[ -]?)?1[3-9]\d[ -]?\d{4}[ -]?\d{4}"  # A Chinese mobile.
    r"|(?:0\d{2,3}[ -]|\(0\d{2,3}\) ?)\d{3,4}[ -]?\d{4}"  # An area code, in China or Britain.
    r"|07\d{3} ?\d{3} ?\d{3}"  # A British mobile.
    r")(?![a-z0-9]|-\d)"
)
_NUMBER = r"(\+?\(?\d(?:[ .()-]{0,2}\d){6,14})(?!\d)"
_LABELLED_PHONE = (
    r"(?:\b(?:(?:tele|cell ?)?phone|mobile|cell|tel|fax|whatsapp|(?:call|text|reach|ring) \w{2,4}"
    r"|(?:my|his|her) (?:new )?number)"
    r"(?: (?:number|no|is|was|at|on|to|back|now))*|(?:电话|手机|座机|传真|联系方式)[号码是为改成]*)"
    rf"[ :=.#\"']{{0,4}}{_NUMBER}"
)
_HANDLE = (
    r"(?:(?:微信|qq)[号码是为: ]+|\b(?:wechat|skype|telegram)(?: id| handle)?(?: is |: ?))"
    r"(@?[a-z0-9][a-z0-9_.-]{3,30}[a-z0-9])"
)
_POSTCODE = (
    r"(?:\b(?:zip(?: ?code)?|post(?:al)? ?code)(?: is)?|邮(?:政编码|编)[是为]?)[ :]{0,3}"
    r"(\d{5,6}(?:-\d{4})?|[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d)(?![a-z0-9])"
)
_LABELLED_ADDRESS = (
    r"(?:(?<!mail )(?<!ip )\baddress(?: is|:) +"
    r"|(?<!邮箱)(?<!邮件)[地住]址(?:[是为:]|改[成为到]):? ?)"
    r"(?=[^\n.。,;!?]{0,40}\d)((?:[^\n.。,;!?\"]|, (?=[a-z ]{2,25}(?:[,.\d]|$))){5,120})"
)
_BARE_ADDRESS = (
    r"\b(?:p\.?o\.? box|apt\.?|apartment|(?:(?<=at )|(?<=to ))flat) #?\d+[a-z]?\b"
    r"(?:,[a-z ]{2,25}){0,2}(?: \d{5})?(?=[ ,.]|$)"
    r"|[地住]址[是为:]+ ?([^\s,。;!?]{2,12}[省市区县][^\s,。;!?]{3,60})"
)


def _addresses(text: str, folded: str) -> Iterator[Place]:
    return ((found.start, found.end) for found in find_addresses(text, folded))


CONTACT = Detector(
    "contact",
    attributes=(
        *("email", "e_mail", "phone", "telephone", "cellphone", "mobile", "tel", "fax"),
        *("address", "street", "postcode", "postal_code", "zip", "zipcode", "whatsapp", "wechat"),
        *("电话", "手机号", "邮箱", "地址", "住址", "邮编", "微信号", "联系方式"),
    ),
    shapes=(matching(_EMAIL), matching(_PHONE), matching(_BARE_ADDRESS), _addresses),
    values=tuple(map(matching, (_LABELLED_PHONE, _HANDLE, _POSTCODE, _LABELLED_ADDRESS))),
    question=matching(r"\b(?:phone|mobile|cell|contact) number|电话|手机号|联系方式"),
    answer=matching(rf"(?<![a-z0-9#-]){_NUMBER}"),
)
