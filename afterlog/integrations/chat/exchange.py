"""A request and its reply, in the Chat Completions API and in the Responses API."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import takewhile
from typing import Any, Protocol

from pydantic import BaseModel

from afterlog.api.chat_formats import Message
from afterlog.integrations.items import message_of
from afterlog.integrations.turns import INSTRUCTIONS, without_sound

Request = dict[str, Any]


class Exchange(Protocol):
    """One request to a model, and its reply."""

    prompt: list[Message]
    continued: bool
    """The provider holds the earlier turns."""

    def __init__(self, request: Request) -> None: ...

    def told(self, context: str) -> Request:
        """The request, with the context in it."""

    def take(self, response: object) -> None: ...

    def take_chunk(self, chunk: object) -> None: ...

    def reply(self) -> list[Message]:
        """All that has come so far, or nothing."""


_SAID = ("content", "refusal", "tool_calls", "function_call")


class Completion:
    continued = False

    def __init__(self, request: Request) -> None:
        self._request = request
        self.prompt = [plain(message) for message in request.get("messages", ())]
        self._whole: list[Message] = []
        self._texts: dict[str, list[str]] = defaultdict(list)
        self._calls: dict[object, Message] = {}
        self._others: dict[str, Message] = defaultdict(dict)

    def told(self, context: str) -> Request:
        """After the application's own instructions, which a prompt cache can then keep."""
        start = len(list(takewhile(lambda m: m.get("role") in INSTRUCTIONS, self.prompt)))
        told = [{"role": "system", "content": context}] if context else []
        return self._request | {"messages": [*self.prompt[:start], *told, *self.prompt[start:]]}

    def take(self, response: object) -> None:
        """Of several choices, the first."""
        choices = field(response, "choices") or []
        self._whole = [_reply(plain(field(choice, "message"))) for choice in choices[:1]]

    def take_chunk(self, chunk: object) -> None:
        for choice in field(chunk, "choices") or ():
            delta = None if field(choice, "index") else field(choice, "delta")
            for name in ("content", "refusal"):
                if text := field(delta, name):
                    self._texts[name].append(text)
            for name in ("audio", "function_call"):
                if piece := field(delta, name):
                    _extend(self._others[name], without_sound(plain(piece)))
            for piece in field(delta, "tool_calls") or ():
                self._add_to_call(plain(piece))

    def reply(self) -> list[Message]:
        said: Message = {name: "".join(pieces) for name, pieces in self._texts.items()}
        said |= self._others
        calls = list(self._calls.values())
        return [_reply({**said, "tool_calls": calls})] if said or calls else self._whole

    def _add_to_call(self, piece: Message) -> None:
        index = piece.get("index")  # Some providers leave it out, and send each call whole.
        kind = "custom" if piece.get("custom") else "function"
        blank = {"name": "", "input" if kind == "custom" else "arguments": ""}
        call = self._calls.setdefault(
            piece.get("id") if index is None else index, {"id": None, "type": kind, kind: blank}
        )
        call["id"] = piece.get("id") or call["id"]
        _extend(call[call["type"]], piece.get(call["type"]) or {})


def _extend(whole: Message, piece: Message) -> None:
    for name, value in piece.items():
        if value:
            grows = name in ("arguments", "input", "transcript")
            whole[name] = whole.get(name, "") + value if grows else value


def _reply(message: Message) -> Message:
    said = {name: message[name] for name in _SAID if message.get(name)}
    if audio := message.get("audio"):
        said["audio"] = without_sound(audio)
    return {"role": "assistant", "content": None} | said


_WORDS = ("response.output_text.delta", "response.refusal.delta")
_UNFINISHED = ("queued", "in_progress")


class Response:
    def __init__(self, request: Request) -> None:
        given = request.get("input") or []
        if isinstance(given, str):
            self._request, self._input = request, [{"role": "user", "content": given}]
        else:
            self._input = list(given)
            self._request = request | ({"input": self._input} if given else {})
        self.prompt = [message_of(plain(item)) for item in self._input]
        self.continued = bool(request.get("previous_response_id") or request.get("conversation"))
        self._items: dict[int, Message] = {}
        self._words: dict[int, list[str]] = defaultdict(list)
        self._background_id: str | None = None

    def told(self, context: str) -> Request:
        """In the instructions, which a provider does not carry into the next response."""
        request, own = self._request, self._request.get("instructions")
        if not context:
            return request
        if request.get("prompt") and not own:  # They could displace those of a stored prompt.
            return request | {"input": [{"role": "developer", "content": context}, *self._input]}
        return request | {"instructions": f"{own}\n\n{context}" if own else context}

    def take(self, response: object) -> None:
        if field(response, "background"):
            self._background_id = field(response, "id")
        if field(response, "status") not in _UNFINISHED:
            self._items |= dict(enumerate(map(plain, field(response, "output") or ())))

    def take_chunk(self, chunk: object) -> None:
        kind, place = field(chunk, "type"), field(chunk, "output_index") or 0
        if kind in _WORDS:
            self._words[place].append(field(chunk, "delta") or "")
        elif kind == "response.output_item.done":
            self._items[place] = plain(field(chunk, "item"))
        elif kind in ("response.created", "response.completed", "response.incomplete"):
            self.take(field(chunk, "response"))

    def reply(self) -> list[Message]:
        begun = {n: {"role": "assistant", "content": "".join(w)} for n, w in self._words.items()}
        if self._background_id:
            # It goes on without a reader, and may be fetched any number of times.
            return [
                message_of(item) | {"id": f"{self._background_id}/{n}"}
                for n, item in sorted(self._items.items())
            ]
        return [message_of(item) for _, item in sorted((begun | self._items).items())]


class Retrieval(Response):
    """Fetches a response. If that was made in the background, this is where its reply arrives."""

    def reply(self) -> list[Message]:
        return super().reply() if self._background_id else []


def plain(value: Any) -> Any:
    """Clients give pydantic models, dicts or plain objects."""
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", by_alias=True, exclude_unset=True, warnings=False)
    if isinstance(value, Mapping):
        return {name: plain(child) for name, child in value.items()}
    if isinstance(value, list | tuple):
        return [plain(child) for child in value]
    return (
        plain(vars(value)) if hasattr(value, "__dict__") and not isinstance(value, str) else value
    )


def field(holder: object, name: str) -> Any:
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)
