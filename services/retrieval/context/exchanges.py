"""Keeps a tool call together with its results. A chat API refuses either half alone."""

from collections.abc import Sequence

from afterlog.projections.rows import Episode

_RESULT_ROLES = ("tool", "function")


def exchange_at(turns: Sequence[Episode], index: int) -> Sequence[Episode]:
    """The turn at `index`, with the other half if it is part of a tool exchange."""
    start = end = index
    while start > 0 and turns[start].role in _RESULT_ROLES:
        start -= 1
    while end + 1 < len(turns) and turns[end + 1].role in _RESULT_ROLES:
        end += 1
    if start < end and _calls_a_tool(turns[start]):
        return turns[start : end + 1]
    return turns[index : index + 1]


def is_half(exchange: Sequence[Episode]) -> bool:
    """Whether it is a result with no call, or a call that lacks a result."""
    first = exchange[0].message
    if len(exchange) == 1 and first.get("tool_call_id"):
        return True
    return len(exchange) - 1 < len(first.get("tool_calls") or ())


def _calls_a_tool(episode: Episode) -> bool:
    message = episode.message
    return bool(message.get("tool_calls") or message.get("function_call"))
