"""What a JSON field says about its value: by its name, and by the fields around it."""

import re
from collections.abc import Mapping
from enum import Enum, auto
from functools import lru_cache
from itertools import islice
from typing import Any

from afterlog.projections.text.spoken import number_words
from afterlog.services.masking import cards, passwords
from afterlog.services.masking.languages import PASSWORD_ELSEWHERE, any_of, fold
from afterlog.services.masking.words import GRAMMAR, is_ordinary, looks_chosen, looks_secret


class Field(Enum):
    PLAIN = auto()
    SECRET = auto()
    MAYBE_SECRET = auto()
    """Its name has another meaning too, as `credentials` and `cookie` do, so its value decides."""
    DIGITS = auto()
    """A PIN or a CVV. Words there say what kind of pin it is, or how a check came out."""
    UNLESS_WORDS = auto()
    """A bare `token` or `secret`, which a board game and a recipe have too. A key is no word."""
    FLAG = auto()
    """It is about a secret, as `has_password` is, and so holds one only by mistake."""
    CARD = auto()
    IDENTIFIER = auto()
    """Its long numbers are not cards."""
    EXPIRY = auto()


_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|[\s.:-]+")
_VERSION = r"(?:_?(?:\d|confirm|confirmation|hash|value|new|old|actual|nueva|atual|neu))?\Z"
_FOR_ACCESS = (
    r"(?:access|refresh|auth\w*|api|id|bearer|session|[cx]srf|reset|security|verification|jwt|client"
    r"|app|bot|user|account|login|signing|webhook|shared|private|secret|card|atm|bank|sim|totp|new"
    r"|old|current|db|smtp)_?"
)
_SECRET = re.compile(
    r"(?:pass_?(?:word|code|phrase)s?|passwd|passwort|kennwort|contrasena|mot_?de_?passe"
    r"|palavra_?passe|密[码碼]|口令|[密秘私]钥|令牌|パスワード|暗証番号|geheimzahl"
    r"|(?:api|access|secret|private|auth|app|signing|encryption)_?keys?|security_?code|安全码"
    r"|セキュリティコード|codigo_?(?:de_?)?segur(?:idad|anca)|cryptogramme|code_?secret"
    r"|(?:security|secret)_?answer|(?:seed|recovery)_?phrase|memorable_?word|验证码"
    rf"|(?:^|_)(?:t?otp(?:_?code)?|(?:verification|2fa|mfa|sms)_?code"
    rf"|{PASSWORD_ELSEWHERE.replace(' ', '_')})"
    r"|(?:^|_)(?:pw|mdp|senha|cv[vcn]|card_?verification(?:_?code)?)"
    rf"|(?:^|_){_FOR_ACCESS}(?:secrets?|token|pin(?:_?(?:code|number))?|pass|pwd|cookies?)"
    rf"|^(?:secrets?|token|pwd|pin|pin_?number)){_VERSION}"
)
_MAYBE_SECRET = re.compile(
    r"(?:secrets?|token|credentials?|credencia(?:les|is)|zugangsdaten|トークン"
    rf"|(?:^|_)(?:pwd|pin(?:_?(?:code|number))?|nip|cookies?|pass|clave|authorization)){_VERSION}"
)
_NOT_SECRET = re.compile(
    r"(?:page|next|continuation|pagination|sync|cursor|idempotency)_?token\Z"
    r"|(?:boarding|bus|day|season|travel|rail|gym|ski|guest)_?pass\Z|palabras?_?clave\Z"
)
_FLAG = re.compile(r"(?:has|is|needs?|requires?|forgot|lost|show|uses?|reset|changed?|with|no)_")
_IDENTIFIER = re.compile(r"(?:^|_)(?:ids?|uuid|orders?|ts|nanos?|micros?|contact)\Z|订单\Z")
_EXPIRY = re.compile(rf"(?:^|_){any_of('expiry')}(?:_|\Z|date|month|year)|^(?:month|year)\Z")
_ENDS_IN_CARD = re.compile(
    r"(?:card|cc|pan|karte|carte|tarjeta|cartao|卡|カード|n(?:um(?:ber|mer)?|o|r)|[号號])\Z"
)
_LONGEST_NAME = 64
_NEIGHBOURS = 32

_COMPLAINTS = re.compile(r"(?:^|_)(?:errors?|validation|labels?|placeholders?)\Z", re.I)
_EVERYDAY_NAMES = frozenset({"token", "secret", "secrets", "access_key", "令牌"})
_LOGIN_NAMES = frozenset({"user", "username", "login", "host", "email"})
_PAIR = re.compile(r"[a-z][\w.@+-]{0,63} ?[:/] ?[^\s/]{4,}|[^\s=]+=\S.*")
_RANDOM = re.compile(r"(?=\D*\d)[\w+/=.-]{16,}|[A-Za-z]{24,}")
_SYMBOL = re.compile(r"[A-Z]{2,5}|[A-Z]-?\d{1,3}|\d{1,3}")
_PIN = re.compile(r"\d(?:[ -]?\d){3,11}")
_POSTAL = re.compile(r"(?<!mail_)(?<!ip_)address|street|(?<![a-z])(?:city|town)|district|locality")
_PIN_NAME = re.compile(r"(?:^|_)(pin|nip)(_?(?:code|number))?(?:_|\Z)")
_NUMERIC_NAME = re.compile(r"(?:^|_)(?:pin|cv[vcn]|t?otp)|_?code\Z|安全码|验证码|暗証番号")
_NO_PIN = re.compile(
    r"\d\d?(?:\.\d)?(?: ?[mc]m)?|(?i:gpio|io|p[a-k]|[adp])[ _]?\d\d?|-?\d+\.\d+, ?-?\d+\.\d+"
    r"|[A-Z]+(?:-[A-Z\d]+)+|\w+://.*"
)
_STATUS = re.compile(
    r"(?:not? )?(?:required|optional|forgotten|expired|(?:in)?valid|(?:in)?correct|missing|provided"
    r"|(?:un)?changed|(?:re|un)?set|updated|revoked|verified|locked|enabled|disabled|hidden"
    r"|redacted)|true|false|yes|no|none|null|n/a|unknown",
    re.I,
)
_WORD = re.compile(r"[^\W\d_]{1,15}[.,!]?")
_GOODS = re.compile(r"price|preis|precio|preco|prix|product|produ[ikt]|sku|flavou?r|fila|guiche")

# Under {"password": {…}} these hold it, while "type" or "updated_at" describe it.
_HOLDERS = frozenset({"value", "old", "new", "current", "confirm", "text", "key"})
_SECRETS = (Field.SECRET, Field.MAYBE_SECRET, Field.DIGITS, Field.UNLESS_WORDS)
_NUMBERS = frozenset({"number", "num", "no", "code", "value"})

_OPAQUE_NAME = re.compile(r"signatures?_*\Z|^(?:encrypted|redacted)", re.I)


def classify(name: str) -> Field:
    return _classify(name[-_LONGEST_NAME:])


@lru_cache(maxsize=1024)
def _classify(name: str) -> Field:
    words = _words(name)
    if not _NOT_SECRET.search(words):
        if _SECRET.search(words):
            return Field.FLAG if _FLAG.match(words) else Field.SECRET
        if _MAYBE_SECRET.search(words):
            return Field.MAYBE_SECRET
    if _EXPIRY.search(words):
        return Field.EXPIRY
    cues = [cue.lastgroup for cue in cards.CUE.finditer(words.replace("_", " "))]
    if "card" in cues and "other_card" not in cues:
        is_its_own = cues[-1] == "card" and _ENDS_IN_CARD.search(words)
        return Field.CARD if is_its_own else Field.PLAIN
    if "paying" in cues or "gift" in cues:
        return Field.PLAIN
    is_named = {"identifier", "other_card"}.intersection(cues) or _IDENTIFIER.search(words)
    return Field.IDENTIFIER if is_named else Field.PLAIN


def _words(name: str) -> str:
    return fold(_WORD_START.sub("_", name))


def field_of(key: object, owner: Mapping[Any, Any], outer: Field, outer_name: str) -> Field:
    """`outer` is what the field that holds `owner` is, and `outer_name` its name."""
    if outer in _SECRETS and key in _HOLDERS:
        return outer
    if outer in (Field.CARD, Field.IDENTIFIER) and key in _NUMBERS:
        return outer
    name = key
    if key == "value":
        # Forms and headers are lists of {"name": "password", "value": …}.
        name = owner.get("name") or owner.get("key") or owner.get("field")
        # A type may say that it is an id, but {"type": "token"} is no credential.
        if not name and classify(str(owner.get("type", ""))) is Field.IDENTIFIER:
            return Field.IDENTIFIER
    if not isinstance(name, str):
        return Field.PLAIN
    field, value = classify(name), owner[key]
    if field not in (Field.SECRET, Field.MAYBE_SECRET):
        return field
    if _COMPLAINTS.search(outer_name[-_LONGEST_NAME:]):
        return Field.MAYBE_SECRET
    words, text = _words(name[-_LONGEST_NAME:]), str(value) if isinstance(value, str | int) else ""
    if (pin := _PIN_NAME.search(words)) and _PIN.fullmatch(text):
        around = _names_around(owner, outer_name)
        return Field.PLAIN if _is_postcode(text, bool(pin[2]), around) else Field.SECRET
    if field is Field.SECRET and _NUMERIC_NAME.search(words) and "pass" not in words:
        return Field.PLAIN if pin and _NO_PIN.fullmatch(text) else Field.DIGITS
    if words in ("pass", "secret") and " " not in text and not _LOGIN_NAMES.isdisjoint(owner):
        return Field.SECRET
    if (words == "token" and _SYMBOL.fullmatch(text)) or (name == "PWD" and "/" in text):
        return Field.PLAIN
    if words in ("pass", "cookie", "clave", "senha") and _LOGIN_NAMES.isdisjoint(owner):
        return Field.PLAIN if _GOODS.search(_names_around(owner, "")) else field
    return Field.UNLESS_WORDS if words in _EVERYDAY_NAMES else field


def _names_around(owner: Mapping[Any, Any], outer_name: str) -> str:
    names = (other for other in islice(owner, _NEIGHBOURS) if isinstance(other, str))
    return " ".join(_words(each[-_LONGEST_NAME:]) for each in (outer_name, *names))


def _is_postcode(digits: str, is_called_code: bool, around: str) -> bool:
    """Forms in India call it `pin_code`, or among an address's fields just `pin`.

    They keep the name for an address abroad, whose postcode has another length. Four digits beside
    an address are as likely to open its door.
    """
    is_banking = passwords.BANKING.search(around.replace("_", " "))
    if not passwords.POSTCODE.fullmatch(digits):
        return bool(
            len(digits) > 4 and is_called_code and _POSTAL.search(around) and not is_banking
        )
    return bool(passwords.ADDRESS.search(around) or (is_called_code and not is_banking))


def holds_secret(value: str | int, field: Field) -> bool:
    if field is Field.SECRET:
        return not (isinstance(value, str) and _STATUS.fullmatch(value))
    if field is Field.DIGITS:
        return isinstance(value, int) or _has_digits(value)
    if field is Field.UNLESS_WORDS:
        return isinstance(value, int) or not _is_words(value)
    if field is Field.FLAG:
        return isinstance(value, str) and " " not in value and not _is_answer(value)
    if field is not Field.MAYBE_SECRET or not isinstance(value, str):
        return False
    if _PAIR.fullmatch(value) and not value.startswith("http"):
        return True
    return any(looks_chosen(each) or _RANDOM.fullmatch(each) for each in value.split(maxsplit=8))


def _has_digits(value: str) -> bool:
    """Typed or spoken, and not as in "2024 edition"."""
    if len(value) > _LONGEST_NAME:
        return False
    words = value.split()
    if len(words) == 1 and any(map(str.isdigit, value)):
        return True
    spoken = sum(each.end - each.start for each in number_words(value, 1))
    return 2 * (spoken + sum(map(str.isdigit, value))) >= len("".join(words))


def _is_words(value: str) -> bool:
    """Four or more with no grammar between them are a passphrase."""
    words = value.split(maxsplit=_NEIGHBOURS)[:_NEIGHBOURS]
    if len(words) > 3 and GRAMMAR.isdisjoint(map(fold, words)):
        return False
    return all(_WORD.fullmatch(each) and not looks_secret(each.rstrip(".,")) for each in words)


def _is_answer(value: str) -> bool:
    return is_ordinary(value) or value.lower() in ("true", "y", "n")


def is_opaque(name: object, value: object) -> bool:
    """A signature or a ciphertext, in which any short shape may turn up by chance."""
    if not (isinstance(name, str) and _OPAQUE_NAME.search(name[-_LONGEST_NAME:])):
        return False
    texts = value.values() if isinstance(value, dict) else [value]
    is_one_word = all(isinstance(text, str) and " " not in text for text in texts)
    return is_one_word and classify(name) in (Field.PLAIN, Field.IDENTIFIER)
