"""Puts a draft's values as the import format wants them. What is right already is left alone."""

from typing import Any

import orjson

from afterlog.projections.message_shapes import chat_form
from afterlog.services.importing.decoding import UNDECODABLE
from afterlog.services.importing.entries import BadLine, Draft, Entry
from afterlog.services.importing.lines import BLANKS
from afterlog.services.importing.names import ROLE_WORDS, folded
from afterlog.services.importing.options import ImportOptions, NeedsOptionError, quoted
from afterlog.services.importing.times import Times
from afterlog.services.importing.turns import NO_VALUE, from_third_party, is_subject
from afterlog.services.limits import MAX_DEPTH
from afterlog.services.message_checks import IDS, ROLES
from afterlog.streams.surrogates import well_formed

_NEVER_NOTES = ("user", "tool", "function")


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
            self._settle_role(message, draft.private)
            if draft.by_another and message.get("role") == "user" and message.get("content"):
                message["content"] = from_third_party(message["content"], message.get("name"))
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

    def _settle_role(self, message: dict[str, Any], private: bool) -> None:
        given, chosen = message.get("role"), self._options.roles
        if given in ROLES and not chosen and not private:
            return
        stated = message.get("type") if given is None else given
        word = "" if stated is None else folded(str(stated))
        role = (word and chosen.get(word)) or (given if given in ROLES else ROLE_WORDS.get(word))
        if private and role not in _NEVER_NOTES:
            role = chosen.get("note", "note")
        if role := role or chosen.get(""):
            message["role"] = role
        elif given is not None:
            raise NeedsOptionError(
                f"the role {quoted(given)} is not known; say what it means, as in "
                f"--role {quoted(f'{given}=assistant')} or =user"
            )
        elif stated is None:
            raise NeedsOptionError(
                "has no role; say where that is with --column role=NAME, or give --role user"
            )
        elif not _needs_no_role(message):
            raise NeedsOptionError(
                f"has no role, and its type {quoted(stated)} is not one; say what it means, as in "
                f"--role {quoted(f'{stated}=user')}, or where the role is with --column role=NAME"
            )


def _needs_no_role(item: dict[str, Any]) -> bool:
    """As a tool call does not. What has words of its own would lose them, or their speaker."""
    chat, content = chat_form(item), item.get("content")
    return "role" in chat and (not isinstance(content, str) or chat.get("content") == content)


def _ids_as_text(message: dict[str, Any]) -> None:
    for field in IDS:
        value = message.get(field)
        if isinstance(value, str):
            message[field] = value = value.strip(BLANKS + "\r\n")
            # Nan is a name, and JSON has no need of that way to say that there is none.
            is_nobody = value.lower() in NO_VALUE and value not in ("nan", "Nan")
            if not value or (field == "user" and is_nobody):
                del message[field]
        elif type(value) is int or (type(value) is float and value.is_integer() and value < 2**53):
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
