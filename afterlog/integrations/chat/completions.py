"""An exchange with the Chat Completions API."""

from collections import defaultdict
from itertools import takewhile

from afterlog.api.chat_formats import Message
from afterlog.integrations.chat.exchange import Request
from afterlog.integrations.chat.plain import field, plain
from afterlog.integrations.turns import INSTRUCTIONS, without_sound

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
