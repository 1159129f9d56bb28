"""What the name of a JSON field says about its value."""

import re
from enum import Enum, auto
from functools import lru_cache

from afterlog.services.masking.cards import CARD_WORD, IDENTIFIER_NAME


class Field(Enum):
    PLAIN = auto()
    SECRET = auto()
    IDENTIFIER = auto()
    """Its long numbers are not cards."""


_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|[\s.-]+")
_SECRET = re.compile(
    r"(?:pass_?(?:word|code|phrase)s?|passwd|secrets?|token|credentials?|密[码碼]|口令|[密秘私]钥|令牌"
    r"|(?:api|access|secret|private|auth|app|signing|encryption)_?keys?|security_?code|安全码"
    r"|(?:^|_)(?:pwd|pw|pin|pin_?code|pin_number|cv[vcn]|cookie)|^(?:db_|smtp_|user_)?pass)"
    r"(?:_?(?:\d|confirm|confirmation|hash|value|new|old))?\Z"
)
_CURSOR = re.compile(r"(?:page|next|continuation|pagination|sync|cursor|idempotency)_?token\Z")
_IDENTIFIER = re.compile(
    rf"(?:{IDENTIFIER_NAME}|(?:^|_)(?:ids?|orders?|tracking|reference|sku|timestamp)|订单)\Z"
)
_LONGEST_NAME = 64


def classify(name: str) -> Field:
    return _classify(name[-_LONGEST_NAME:])


@lru_cache(maxsize=1024)
def _classify(name: str) -> Field:
    words = _WORD_START.sub("_", name).lower()
    if _SECRET.search(words) and not _CURSOR.search(words):
        return Field.SECRET
    if _IDENTIFIER.search(words) and not CARD_WORD.search(words) and "payment" not in words:
        return Field.IDENTIFIER
    return Field.PLAIN
