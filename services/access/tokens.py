"""The text of an API key: `<id>.<secret>`, and for a bound key `.<subject in base64>`.

The control log may not name a subject, since it is never erased. So the key carries the name, and
the digest of the whole text vouches for it.
"""

import base64
import hashlib
import hmac

import orjson

from afterlog.streams.ids import derived_id
from afterlog.streams.secret import StoreSecret

KEY_PREFIX = "al_k"


def make_token(store_secret: StoreSecret, request: object, subject: str | None) -> str:
    """The same for the same request, so that a retry leaves no second key that nobody holds."""
    secret = hmac.digest(store_secret.material, orjson.dumps(["api-key", request]), "sha256").hex()
    token = f"{derived_id(KEY_PREFIX, secret)}.{secret}"
    if subject:
        token += "." + base64.urlsafe_b64encode(subject.encode()).decode().rstrip("=")
    return token


def digest_of(token: str) -> str:
    """A key has 256 bits that cannot be guessed, so a slow hash would add nothing."""
    return hashlib.sha256(token.encode()).hexdigest()


def id_of(token: str) -> str:
    return token.partition(".")[0]


def subject_of(token: str) -> str | None:
    """Only for a token whose digest has been checked."""
    parts = token.split(".")
    return base64.urlsafe_b64decode(parts[2] + "==").decode() if len(parts) > 2 else None
