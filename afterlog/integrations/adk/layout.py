"""How an app's sessions and state are laid out as documents, under `adk/<app>/`.

session/                  the user's, in the session   its id, and when it last changed
state/<name>/             the user's, in the session
event/<digest>/           the user's, in the session
user/<name>/              the user's                   `user:` state
app/<name>/               the app's own subject's      `app:` state
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

import orjson
from google.adk.events import Event
from google.adk.sessions import Session, State
from pydantic_core import to_jsonable_python

from afterlog import Document, Draft
from afterlog.api.ids import derived_id, well_formed
from afterlog.integrations.adk.events import agents_words, words_of
from afterlog.integrations.keys import key_of, labels_of
from afterlog.services.masking.json_values import mask_json, mask_reply
from afterlog.services.masking.messages import (
    holds_mask,
    is_credential,
    mask_state,
    secrets_in,
    without_repeats,
)
from afterlog.services.masking.reasoning import has_reasoning, without_reasoning
from afterlog.services.masking.text import depends_on_question, may_hold_secret

_PREFIXES = {"state": "", "user": State.USER_PREFIX, "app": State.APP_PREFIX}
_ASKS_FOR_CREDENTIAL = "adk_request_credential"
_LIVE_TURNS = 3
_STRUCTURED = (
    ("function_call", "args"),
    ("function_response", "response"),
    ("executable_code", "code"),
    ("code_execution_result", "output"),
)


@dataclass(frozen=True, slots=True)
class App:
    name: str
    mask: bool = True

    @property
    def subject(self) -> str:
        return f"agent:{self.name}"

    def session(self, session_id: str) -> str:
        """Afterlog's name for it. Two apps may each have a session `s1` with one user."""
        return key_of(self.name) + session_id

    def key(self, *labels: str) -> str:
        return key_of("adk", self.name, *labels)

    def header(
        self, session_id: str, updated: float, expect: Literal["present", "absent"]
    ) -> Draft:
        value, session = {"id": session_id, "updated": updated}, self.session(session_id)
        return Draft(
            key=self.key("session"), value=value, session=session, expect=expect, mask=False
        )

    def event(self, session: Session, event: Event) -> Draft:
        """Its key covers all of it, since ADK may give two different events one id."""
        value = _masked(event, session.events) if self.mask else _dumped(event)
        digest = derived_id("", orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode())
        key, place = self.key("event", digest), self.session(session.id)
        return Draft(key=key, value=value, session=place, expect="absent", mask=False)

    def state(self, scope: str, changes: Mapping[str, Any], session: str | None) -> list[Draft]:
        """The changes that belong to one scope. `temp:` ones belong to none."""
        return [
            Draft(
                key=self.key(scope, name.removeprefix(_PREFIXES[scope])),
                value=to_jsonable_python(value, bytes_mode="base64", serialize_unknown=True),
                session=session,
                mask=self.mask and not is_credential(name),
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


def _dumped(event: Event) -> dict[str, Any]:
    value: dict[str, Any] = well_formed(event.model_dump(mode="json", exclude_none=True))
    delta = value["actions"]["state_delta"]
    value["actions"]["state_delta"] = {k: v for k, v in delta.items() if _scope(k)}
    return value


def _masked(event: Event, before: Sequence[Event]) -> dict[str, Any]:
    """The model has seen this run's events as they were given, and may repeat their secrets."""
    value = _by_itself(event, before)
    content = value.get("content")
    if event.author == "user" or not content:
        return value
    thinks, secrets, is_masked = has_reasoning(content), set[str](), holds_mask(content)
    run = (
        n for n in reversed(range(len(before))) if before[n].invocation_id == event.invocation_id
    )
    # A run has one turn of the user's, unless it is live.
    for n in run if thinks else islice((n for n in run if before[n].author == "user"), _LIVE_TURNS):
        words = words_of(before[n].content)
        if not (thinks or may_hold_secret(words) or depends_on_question(words)):
            continue
        masked = _by_itself(before[n], before[:n])
        if holds_mask(masked.get("content")):
            is_masked = True
            secrets.update(secrets_in(_dumped(before[n])["content"], masked["content"]))
    if is_masked:
        value["content"] = without_repeats(without_reasoning(content), secrets)
    return value


def _by_itself(given: Event, before: Sequence[Event]) -> dict[str, Any]:
    """ADK's own calls carry the credentials of its sign-in flows, which it has to read back."""
    event = _dumped(given)
    event["actions"]["state_delta"] = mask_state(event["actions"]["state_delta"])
    asked = (words for earlier in reversed(before) if (words := agents_words(earlier)) != "")
    question = next(asked, None) or ""
    summary = event["actions"].get("compaction", {}).get("compacted_content", {})
    parts = [*event.get("content", {}).get("parts", ()), *summary.get("parts", ())]
    heard = [event.get(name, {}) for name in ("input_transcription", "output_transcription")]
    for part in [*parts, *heard, *(part.get("audio_transcription", {}) for part in parts)]:
        if "text" in part and (masked := mask_reply(part["text"], question)) != part["text"]:
            part["text"] = masked
            part.pop("words", None)  # A transcription spells it again there, word by word.
        for kind, name in _STRUCTURED:
            call = part.get(kind, {})
            if name in call and call.get("name") != _ASKS_FOR_CREDENTIAL:
                call[name] = mask_json(call[name])
    return event


def _scope(name: str) -> str | None:
    if name.startswith(State.TEMP_PREFIX):
        return None
    return next((scope for scope in ("user", "app") if name.startswith(_PREFIXES[scope])), "state")
