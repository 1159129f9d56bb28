"""How an app's sessions and state are laid out as documents, under `adk/<app>/`.

session/                  the user's, in the session   its id, and when it last changed
state/<name>/             the user's, in the session
event/<digest>/           the user's, in the session
user/<name>/              the user's                   `user:` state
app/<name>/               the app's own subject's      `app:` state
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import orjson
from google.adk.events import Event
from google.adk.sessions import State
from pydantic_core import to_jsonable_python

from afterlog import Document, Draft
from afterlog.integrations.keys import key_of, labels_of
from afterlog.streams.ids import derived_id

_PREFIXES = {"state": "", "user": State.USER_PREFIX, "app": State.APP_PREFIX}


@dataclass(frozen=True, slots=True)
class App:
    name: str

    @property
    def subject(self) -> str:
        return f"agent:{self.name}"

    def session(self, session_id: str) -> str:
        """Afterlog's name for it. Two apps may each have a session `s1` with one user."""
        return key_of(self.name) + session_id

    def key(self, *labels: str) -> str:
        return key_of("adk", self.name, *labels)

    def header(self, session_id: str, updated: float) -> Draft:
        value = {"id": session_id, "updated": updated}
        return Draft(key=self.key("session"), value=value, session=self.session(session_id))

    def event(self, session_id: str, event: Event) -> Draft:
        """Its key covers all of it, since ADK may give two different events one id."""
        value = event.model_dump(mode="json", exclude_none=True)
        delta = value["actions"]["state_delta"]
        value["actions"]["state_delta"] = {k: v for k, v in delta.items() if _scope(k)}
        digest = derived_id("", orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode())
        return Draft(key=self.key("event", digest), value=value, session=self.session(session_id))

    def state(self, scope: str, changes: Mapping[str, Any], session: str | None) -> list[Draft]:
        """The changes that belong to one scope. `temp:` ones belong to none."""
        return [
            Draft(
                key=self.key(scope, name.removeprefix(_PREFIXES[scope])),
                value=to_jsonable_python(value, bytes_mode="base64", serialize_unknown=True),
                session=session,
            )
            for name, value in changes.items()
            if _scope(name) == scope
        ]


def state_in(documents: Iterable[Document]) -> dict[str, Any]:
    named = ((labels_of(document.key)[2:], document.value) for document in documents)
    return {_PREFIXES[at[0]] + at[1]: value for at, value in named if at[0] in _PREFIXES}


def event_in(document: Document) -> Event:
    """By way of JSON, which is how ADK's models know that bytes are in base64."""
    return Event.model_validate_json(orjson.dumps(document.value))


def _scope(name: str) -> str | None:
    if name.startswith(State.TEMP_PREFIX):
        return None
    return next((scope for scope in ("user", "app") if name.startswith(_PREFIXES[scope])), "state")
