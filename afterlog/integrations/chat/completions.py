"""An exchange with the Chat Completions API."""

from collections import defaultdict
from itertools import takewhile

from afterlog.integrations.chat.exchange import Request
from afterlog.integrations.chat.plain import field, plain
from afterlog.integrations.turns import INSTRUCTIONS
from afterlog.projections.message_shapes import Message

_SAID = ("content", "refusal", "tool_calls", "function_call")


class Completion:
    continued = False

    def __init__(self, request: Request) -> None:
        self._request = request
        self.prompt = [plain(message) for message in request.get("messages", ())]
        self._whole: list[Message] = []
        self._texts: dict[str, list[str]] = defaultdict(list)
        self._calls: dict[object, Message] = {}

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
            for piece in field(delta, "tool_calls") or ():
                self._add_to_call(plain(piece))

    def reply(self) -> list[Message]:
        said = {name: "".join(pieces) for name, pieces in self._texts.items()}
        calls = list(self._calls.values())
        return [_reply({**said, "tool_calls": calls})] if said or calls else self._whole

    def _add_to_call(self, piece: Message) -> None:
        blank = {"id": None, "type": "function", "function": {"name": "", "arguments": ""}}
        index = piece.get("index")  # Some providers leave it out, and send each call whole.
        call = self._calls.setdefault(piece.get("id") if index is None else index, blank)
        call["id"] = piece.get("id") or call["id"]
        given, function = piece.get("function") or {}, call["function"]
        function["name"] = given.get("name") or function["name"]
        function["arguments"] += given.get("arguments") or ""


def _reply(message: Message) -> Message:
    said = {name: message[name] for name in _SAID if message.get(name)}
    return {"role": "assistant", "content": None} | said
