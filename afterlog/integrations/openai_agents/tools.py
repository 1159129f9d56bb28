"""Tools by which an agent searches and edits one user's memory."""

from collections.abc import Callable
from typing import Any

import orjson
from agents import FunctionTool, RunContextWrapper, function_tool

from afterlog.api.methods import explains_keywords
from afterlog.errors import InvalidInputError, NotFoundError
from afterlog.integrations.faces import AnyMemory, awaiting

_HIT_FIELDS = {"id", "kind", "text", "at", "role"}


@explains_keywords
def memory_tools(
    memory: AnyMemory,
    *,
    user: str | Callable[[Any], str],
    session: str | None = None,
    limit: int = 8,
) -> list[FunctionTool]:
    """`recall`, `remember` and `forget`. The model cannot choose whose memory they touch.

    `user` may be a function of the run's context. What is remembered belongs to `session`.
    """
    store = awaiting(memory)

    def whose(run: RunContextWrapper[Any]) -> str:
        return user(run.context) if callable(user) else user

    async def recall(run: RunContextWrapper[Any], query: str) -> str:
        """Search what this customer has said before, and what is known about them.

        Args:
            query: What to look for, in plain words, such as "delivery address".
        """
        hits = await store.search(query, user=whose(run), limit=limit, current_session=session)
        told = [hit.model_dump(include=_HIT_FIELDS) | {"text": hit.marked_text} for hit in hits]
        return orjson.dumps(told).decode()

    async def remember(run: RunContextWrapper[Any], attribute: str, value: str) -> str:
        """Keep a lasting fact about this customer, or correct one.

        Args:
            attribute: What the fact is about, such as "email" or "seat_preference".
            value: Its value now.
        """
        fact = await store.remember(
            attribute, value, user=whose(run), session=session, source="assistant"
        )
        if fact.status == "pending":
            return f"Noted as {fact.id}, but it does not hold until the business confirms it."
        return f"Remembered as {fact.id}."

    async def forget(run: RunContextWrapper[Any], id: str) -> str:
        """Erase one message or fact for good. Use it only when the customer asks you to.

        Args:
            id: The id that recall gave for it.
        """
        await store.forget(id, user=whose(run))
        return "Forgotten."

    tools: list[Callable[..., Any]] = [recall, remember, forget]
    return [function_tool(tool, failure_error_function=_explain) for tool in tools]


def _explain(run: RunContextWrapper[Any], error: Exception) -> str:
    """The model can mend its arguments if told how. Of any other failure it is told little."""
    if isinstance(error, InvalidInputError | NotFoundError):
        return str(error)
    return f"The call failed ({type(error).__name__}), so do not take it as done."
