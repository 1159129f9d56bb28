"""Middleware that gives a LangChain agent its user's memory, and records its turns."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from afterlog import AsyncMemory, Context
from afterlog.api.chat_formats import Message
from afterlog.errors import InvalidInputError
from afterlog.integrations.extras import needs
from afterlog.integrations.faces import AnyMemory, awaiting, blocking, finish
from afterlog.integrations.turns import Conversation, without_sound

with needs("langchain"):
    from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
    from langchain_core.messages import BaseMessage, SystemMessage
    from langgraph.config import get_config
    from langgraph.runtime import Runtime

    from afterlog.integrations.langgraph.owners import user_of

Request = ModelRequest[Any]
Response = ModelResponse[Any]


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

    def wrap_model_call(self, request: Request, handler: Callable[[Request], Response]) -> Response:
        conversation = self._conversation(self._blocking, request.runtime)
        prompt = _plain(request.messages)
        context = finish(conversation.context(prompt))
        response = handler(_told(request, context))
        finish(conversation.record(prompt, _plain(response.result), context.receipt))
        return response

    async def awrap_model_call(
        self, request: Request, handler: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        conversation = self._conversation(self._awaiting, request.runtime)
        prompt = _plain(request.messages)
        context = await conversation.context(prompt)
        response = await handler(_told(request, context))
        await conversation.record(prompt, _plain(response.result), context.receipt)
        return response

    def after_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        """A run can end on a tool's result, which then no model call has recorded."""
        finish(self._conversation(self._blocking, runtime).record(_plain(state["messages"])))

    async def aafter_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        await self._conversation(self._awaiting, runtime).record(_plain(state["messages"]))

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


def _told(request: Request, context: Context) -> Request:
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
