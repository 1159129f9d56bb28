"""Middleware that gives a LangChain agent its user's memory, and records its turns."""

from collections.abc import Awaitable, Callable, Hashable, Sequence
from typing import Any, NamedTuple

from afterlog import AsyncMemory, Context
from afterlog.api.chat_formats import Message
from afterlog.errors import InvalidInputError
from afterlog.integrations.extras import needs
from afterlog.integrations.faces import AnyMemory, awaiting, blocking, finish
from afterlog.integrations.turns import Conversation, without_sound
from afterlog.services.masking.reasoning import without_reasoning

with needs("langchain"):
    from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
    from langchain_core.messages import BaseMessage, SystemMessage
    from langgraph.config import get_config
    from langgraph.runtime import Runtime

    from afterlog.integrations.langgraph.owners import user_of

Request = ModelRequest[Any]
Response = ModelResponse[Any]
_MOST_UNFINISHED = 1000


class _Told(NamedTuple):
    """Anthropic's models refuse signed thinking that comes back under another system message."""

    context: Context
    since: int
    """The messages before this one were written under other contexts."""

    def given_in(self, request: Request) -> Request:
        earlier, later = request.messages[: self.since], request.messages[self.since :]
        request = request.override(messages=[*map(_without_thinking, earlier), *later])
        return _with_context(request, self.context)


class AfterlogMiddleware(AgentMiddleware[AgentState[Any], Any, Any]):
    """Adds the context to the system message of each model call. The session is the thread.

    `user` is whose memory it is, or a function of the run's `Runtime`. By default it is the
    `user_id` of the run's context or configuration. Any other keyword goes to `memory.context`.
    """

    def __init__(
        self,
        memory: AnyMemory,
        *,
        user: str | Callable[[Runtime[Any]], str] | None = None,
        **context: Any,
    ) -> None:
        self._awaiting, self._blocking = awaiting(memory), blocking(memory)
        self._user, self._options = user, context
        self._unfinished: dict[Hashable, _Told] = {}
        """By turn, while its tools run."""

    def wrap_model_call(self, request: Request, handler: Callable[[Request], Response]) -> Response:
        conversation = self._conversation(self._blocking, request.runtime)
        prompt = _plain(request.messages)
        turn = _turn_of(conversation, request)
        told = self._held(turn, request) or _Told(
            finish(conversation.context(prompt)), len(request.messages)
        )
        response = handler(told.given_in(request))
        self._hold(turn, told, response)
        finish(conversation.record(prompt, _plain(response.result), told.context.receipt))
        return response

    async def awrap_model_call(
        self, request: Request, handler: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        conversation = self._conversation(self._awaiting, request.runtime)
        prompt = _plain(request.messages)
        turn = _turn_of(conversation, request)
        told = self._held(turn, request) or _Told(
            await conversation.context(prompt), len(request.messages)
        )
        response = await handler(told.given_in(request))
        self._hold(turn, told, response)
        await conversation.record(prompt, _plain(response.result), told.context.receipt)
        return response

    def after_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        """A run can end on a tool's result, which then no model call has recorded."""
        finish(self._conversation(self._blocking, runtime).record(_plain(state["messages"])))

    async def aafter_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        await self._conversation(self._awaiting, runtime).record(_plain(state["messages"]))

    def _held(self, turn: Hashable, request: Request) -> _Told | None:
        """A model that has thought before calling a tool needs its thoughts, and so its context."""
        told = self._unfinished.get(turn)
        since = request.messages[told.since :] if told else ()
        return told if any(_without_thinking(each) is not each for each in since) else None

    def _hold(self, turn: Hashable, told: _Told, response: Response) -> None:
        self._unfinished.pop(turn, None)
        if any(getattr(message, "tool_calls", None) for message in response.result):
            self._unfinished[turn] = told
            for abandoned in list(self._unfinished)[:-_MOST_UNFINISHED]:
                self._unfinished.pop(abandoned, None)

    def _conversation(self, memory: AsyncMemory, runtime: Runtime[Any]) -> Conversation:
        configured = get_config().get("configurable", {})
        user = self._user(runtime) if callable(self._user) else self._user
        user = user or user_of(get_config(), runtime.context)
        if not user:
            raise InvalidInputError(
                "AfterlogMiddleware does not know whose memory to use. Give it user=, or put "
                "user_id in the run's context or in its configurable."
            )
        thread = configured.get("thread_id")
        return Conversation(memory, user, None if thread is None else str(thread), self._options)


def _turn_of(conversation: Conversation, request: Request) -> Hashable:
    asked = [message.id for message in request.messages if message.type == "human"]
    return conversation.user, conversation.session, *asked[-1:]


def _without_thinking(message: Any) -> Any:
    """Only the signed blocks go that a provider can do without."""
    if isinstance(message.content, str):
        return message
    kept = [block for block in message.content if without_reasoning([block])]
    is_whole = len(kept) == len(message.content)
    return message if is_whole else message.model_copy(update={"content": kept})


def _with_context(request: Request, context: Context) -> Request:
    if not context.text:
        return request
    given = request.system_message or SystemMessage("")
    content: str | list[Any]
    if isinstance(given.content, list):  # Blocks may carry marks for a provider's prompt cache.
        content = [*given.content, {"type": "text", "text": context.text}]
    else:
        content = "\n\n".join(filter(None, [given.content, context.text]))
    return request.override(system_message=given.model_copy(update={"content": content}))


def _plain(messages: Sequence[BaseMessage]) -> list[Message]:
    """What was said. A summary of earlier turns is sent as the user's, who never said it."""
    return [
        _said(message)
        for message in messages
        if message.additional_kwargs.get("lc_source") != "summarization"
    ]


def _said(message: BaseMessage) -> Message:
    """Artifacts and providers' metadata need not be JSON, and are left out."""
    fields = ("type", "role", "id", "name", "tool_calls", "invalid_tool_calls", "tool_call_id")
    said = {name: value for name in fields if (value := vars(message).get(name))}
    extras = message.additional_kwargs
    if refusal := extras.get("refusal"):
        said["refusal"] = refusal
    if isinstance(audio := extras.get("audio"), dict):
        said["audio"] = without_sound(audio)
    return said | {"content": message.content}
