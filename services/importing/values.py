"""Puts a draft's values as the import format wants them. What is right already is left alone."""

from typing import Any

import orjson

from afterlog.services.importing.decoding import UNDECODABLE
from afterlog.services.importing.entries import BadLine, Draft, Entry
from afterlog.services.importing.names import ROLE_WORDS, folded
from afterlog.services.importing.options import ImportOptions, NeedsOptionError, quoted
from afterlog.services.importing.times import Times
from afterlog.services.importing.turns import is_subject
from afterlog.services.limits import MAX_DEPTH
from afterlog.services.message_checks import IDS, ROLES
from afterlog.streams.surrogates import well_formed


class Values:
    def __init__(self, options: ImportOptions, times: Times) -> None:
        self._options = options
        self._times = times

    def entry(self, draft: Draft | BadLine) -> Entry | BadLine:
        if isinstance(draft, BadLine):
            return draft
        message = well_formed(draft.message, IDS, unless=UNDECODABLE)
        try:
            size = _size(message)
            _ids_as_text(message)
            self._settle_owner(message, draft.foreign)
            self._settle_role(message)
            if message.get("at") is not None:
                message["at"] = self._times.read(message["at"])
        except ValueError as error:
            return draft.place.bad(str(error), isinstance(error, NeedsOptionError))
        return Entry(draft.place, message, size, draft.foreign)

    def _settle_owner(self, message: dict[str, Any], foreign: bool) -> None:
        if foreign and "subject" in message and not is_subject(message["subject"]):
            message["title"] = message.pop("subject")
        if message.get("user") is not None or message.get("subject") is not None:
            return
        if self._options.user is not None:
            message["user"] = self._options.user
        elif self._options.subject is not None:
            message["subject"] = self._options.subject
        else:
            raise NeedsOptionError(
                "has no user; say where that is with --column user=NAME, or give --user ID"
            )

    def _settle_role(self, message: dict[str, Any]) -> None:
        given, chosen = message.get("role"), self._options.roles
        if given in ROLES and not chosen:
            return
        word = "" if given is None else folded(str(given))
        known = given if given in ROLES else ROLE_WORDS.get(word)
        kind = ROLE_WORDS.get(str(message.get("type"))) if given is None else None
        if role := (word and chosen.get(word)) or known or kind or chosen.get(""):
            message["role"] = role
        elif given is not None:
            raise NeedsOptionError(
                f"the role {quoted(given)} is not known; say what it means, as in "
                f"--role {quoted(f'{given}=assistant')} or =user"
            )
        elif "type" not in message:  # With one, it may be an item that needs no role.
            raise NeedsOptionError(
                "has no role; say where that is with --column role=NAME, or give --role user"
            )


def _ids_as_text(message: dict[str, Any]) -> None:
    for field in ("user", "session", "id"):
        value = message.get(field)
        if type(value) is int or (type(value) is float and value.is_integer() and value < 2**53):
            message[field] = str(int(value))


def _size(message: dict[str, Any]) -> int:
    try:
        return len(orjson.dumps(message))
    except orjson.JSONEncodeError as error:
        if "64-bit" in str(error):
            raise ValueError(
                "holds a whole number of more than 64 bits; put it in quotes"
            ) from None
        if "surrogate" in str(error):
            raise ValueError(
                "holds a lone surrogate in an id, or bytes of another encoding"
            ) from None
        raise ValueError(f"nested deeper than {MAX_DEPTH} levels") from None
