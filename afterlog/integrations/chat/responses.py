"""An exchange with the Responses API."""

from collections import defaultdict

from afterlog.api.chat_formats import Message
from afterlog.integrations.chat.exchange import Request
from afterlog.integrations.chat.plain import field, plain
from afterlog.integrations.items import message_of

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
