"""Asks an OpenAI-compatible endpoint for JSON of a given shape, and retries what may pass."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import httpx
import orjson
from pydantic import BaseModel, ValidationError
from tenacity import (
    AsyncRetrying,
    RetryCallState,
    retry_if_exception,
    stop_after_attempt,
    wait_exponential,
)

from afterlog.api.ids import well_formed_json
from afterlog.projections.embedding.endpoint import api_url, client_options
from afterlog.services.core.settings import LlmSettings

TRIES = 3
LONGEST_PAUSE_SECONDS = 60
_MOST_REPLY_BYTES = 256 * 1024
_REFUSES_THIS_REQUEST = (400, 413, 422)
_WORTH_RETRYING = (0, 408, 409, 429)
"""With no status, the call timed out or its answer was bad."""
_CUT_OFF = "the answer was cut off at the limit of tokens"
_HARMLESS = '{"messages": [{"message": 1, "role": "user", "text": "Hello."}]}'

FOR_THIS_TEXT = " for this text alone"
"""Ends the problem where the endpoint refused a conversation, and took a greeting."""


@dataclass(slots=True)
class Reply:
    answer: BaseModel | None = None
    problem: str | None = None
    """In our own words: an endpoint's may quote the customer."""
    unavailable: bool = False
    """The problem lies with the endpoint, and not with this conversation."""
    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0


@dataclass(slots=True, eq=False)
class _CallError(Exception):
    problem: str
    unavailable: bool = False
    status: int = 0
    retry_after: float = 0


class LlmClient:
    def __init__(self, settings: LlmSettings) -> None:
        self._settings = settings
        key = settings.api_key.get_secret_value() if settings.api_key else None
        self._url = api_url(str(settings.url), "/chat/completions")
        self._http = httpx.AsyncClient(**client_options(self._url, key), timeout=None)

    async def close(self) -> None:
        await self._http.aclose()

    async def ask(
        self, messages: list[dict[str, str]], shape: type[BaseModel], is_last_run: bool
    ) -> Reply:
        """`is_last_run` says that a bad answer will have the job given up."""
        reply, body = Reply(), {"messages": messages, **self._format(shape)}
        try:
            async for attempt in AsyncRetrying(
                retry=retry_if_exception(_may_pass),
                wait=self._pause,
                stop=stop_after_attempt(TRIES),
                reraise=True,
            ):
                with attempt:
                    reply.answer = _parse(await self._complete(body, reply), shape)
        except _CallError as error:
            reply.problem, reply.unavailable = error.problem, error.unavailable
            refused = error.status in _REFUSES_THIS_REQUEST
            if refused or (is_last_run and error.problem == _CUT_OFF):
                await self._probe(body, reply, refused)
        return reply

    def _format(self, shape: type[BaseModel]) -> dict[str, Any]:
        if (kind := self._settings.response_format) != "json_schema":
            return {} if kind == "none" else {"response_format": {"type": kind}}
        schema = {"name": shape.__name__, "schema": _without_lengths(shape.model_json_schema())}
        return {"response_format": {"type": kind, "json_schema": schema}}

    def _pause(self, state: RetryCallState) -> float:
        asked: float = getattr(state.outcome and state.outcome.exception(), "retry_after", 0)
        pause = wait_exponential(self._settings.retry_seconds, min=asked)(state)
        return min(pause, LONGEST_PAUSE_SECONDS)

    async def _probe(self, body: dict[str, Any], reply: Reply, was_refused: bool) -> None:
        """Sends the same request with a greeting in it, to learn whose fault the problem is.

        Providers answer 400 to an empty balance and to an unknown option, as to a text too long.
        """
        messages = [*body["messages"][:-1], {"role": "user", "content": _HARMLESS}]
        try:
            await self._complete(body | {"messages": messages}, reply)
        except _CallError as error:
            if error.problem != _CUT_OFF or not was_refused:
                reply.unavailable = True
                return
        if was_refused:
            reply.problem = f"{reply.problem}{FOR_THIS_TEXT}"

    async def _complete(self, body: dict[str, Any], reply: Reply) -> str:
        settings = self._settings
        reply.calls += 1
        try:
            async with asyncio.timeout(settings.timeout_seconds):
                data = await self._post({"model": settings.model, **body, **settings.options})
        except TimeoutError:
            raise _CallError(f"no answer within {settings.timeout_seconds:g} s", True) from None
        except httpx.HTTPError as error:
            raise _CallError(f"cannot reach the endpoint ({type(error).__name__})", True) from None
        try:
            completion = orjson.loads(well_formed_json(data.decode()))
            usage = completion.get("usage") or {}
            reply.prompt_tokens += _count(usage.get("prompt_tokens"))
            reply.completion_tokens += _count(usage.get("completion_tokens"))
            choice = completion["choices"][0]
            if choice.get("finish_reason") == "length":
                # Asking again at once would only pay for the same long answer.
                raise _CallError(_CUT_OFF, status=200)
            return well_formed_json(str(choice["message"]["content"]))
        except (ValueError, LookupError, TypeError, AttributeError):
            raise _CallError("the reply is not a chat completion", True) from None

    async def _post(self, body: dict[str, Any]) -> bytes:
        async with self._http.stream("POST", self._url, json=body) as response:
            if (status := response.status_code) != httpx.codes.OK:
                unavailable = status not in _REFUSES_THIS_REQUEST
                raise _CallError(f"HTTP {status}", unavailable, status, _retry_after(response))
            data = b""
            async for chunk in response.aiter_bytes():
                data += chunk
                if len(data) > _MOST_REPLY_BYTES:
                    raise _CallError(f"the reply is over {_MOST_REPLY_BYTES // 1024} KiB")
            return data


def _may_pass(error: BaseException) -> bool:
    return isinstance(error, _CallError) and (
        error.status in _WORTH_RETRYING or error.status >= 500
    )


def _without_lengths(schema: Any) -> Any:
    """Not every endpoint takes limits on strings, so they are only checked on the answer."""
    if not isinstance(schema, dict):
        return schema
    kept = (name for name in schema if name not in ("minLength", "maxLength"))
    return {name: _without_lengths(schema[name]) for name in kept}


def _parse(content: str, shape: type[BaseModel]) -> BaseModel:
    """Models like to think aloud first, and to put a fence around their JSON."""
    answer = content.rpartition("</think>")[2]
    try:
        return shape.model_validate_json(answer[answer.find("{") : answer.rfind("}") + 1])
    except ValidationError as error:
        is_json = error.errors()[0]["type"] != "json_invalid"
        problem = "the answer does not fit its schema" if is_json else "the answer is not JSON"
        raise _CallError(problem) from None


def _count(tokens: object) -> int:
    return tokens if isinstance(tokens, int) and 0 <= tokens < 2**32 else 0


def _retry_after(response: httpx.Response) -> float:
    with suppress(ValueError):
        return int(response.headers.get("retry-after", ""))
    return 0
