"""The tools on the official SDK, over either transport."""

import io
import sys
from functools import cache, partial
from importlib.metadata import version
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic import ValidationError
from starlette.types import Message, Receive, Send
from starlette.types import Scope as Connection

from afterlog.api.ids import well_formed_json
from afterlog.api.validation import MAX_REQUEST_BYTES, describe
from afterlog.errors import AfterlogError
from afterlog.services.mcp.tools import TOOLS, Scope, Tool

_VERSION = version("afterlog")
_INSTRUCTIONS = (
    "Long-term memory of the one person you are talking to. Call context when a conversation "
    "starts, recall for a particular detail, and remember when you learn something that will "
    "matter later."
)


async def serve_stdio(scope: Scope) -> None:
    """Until the client closes standard input."""
    server = _server(scope)
    lines = _WellFormedLines(sys.stdin.buffer, encoding="utf-8", errors="replace")
    async with stdio_server(stdin=anyio.wrap_file(lines)) as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


async def answer_http(scope: Scope, connection: Connection, receive: Receive, send: Send) -> None:
    """Keeps nothing between requests, so any server of a fleet can take the next."""
    manager = StreamableHTTPSessionManager(_server(scope), json_response=True, stateless=True)
    async with manager.run():
        await manager.handle_request(connection, partial(_well_formed_body, receive), send)


class _WellFormedLines(io.TextIOWrapper):
    """The SDK's parser refuses a whole request for half an emoji."""

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        return well_formed_json(super().readline(size))


async def _well_formed_body(receive: Receive) -> Message:
    """Joins a body's chunks, since an escape may lie across two. Its length stays the same."""
    message, body = await receive(), bytearray()
    while message["type"] == "http.request":
        body += message.get("body", b"")
        if not message.get("more_body") or len(body) > MAX_REQUEST_BYTES:
            return {**message, "body": well_formed_json(body.decode("latin-1")).encode("latin-1")}
        message = await receive()
    return message


def _server(scope: Scope) -> Server[Any]:
    async def list_tools(_context: object, _request: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(*named) for named in TOOLS.items()])

    async def call_tool(_: object, request: types.CallToolRequestParams) -> types.CallToolResult:
        if request.name not in TOOLS:
            raise MCPError(types.INVALID_PARAMS, f"The tools are {', '.join(TOOLS)}.")
        try:
            answer = await TOOLS[request.name].model_validate(request.arguments or {}).run(scope)
        except ValidationError as error:
            return _result(describe(error, TOOLS[request.name]), is_error=True)
        except AfterlogError as error:
            return _result(str(error), is_error=True)
        return _result(answer.model_dump_json(), structured_content=answer.model_dump(mode="json"))

    return Server(
        "afterlog",
        version=_VERSION,
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


@cache
def _described(name: str, tool: type[Tool]) -> types.Tool:
    schema = tool.model_json_schema()
    return types.Tool(
        name=name,
        description=" ".join(schema.pop("description").split()),
        input_schema=schema,
        output_schema=tool.answer.model_json_schema(mode="serialization"),
        annotations=types.ToolAnnotations(
            read_only_hint=tool.effect == "reads",
            destructive_hint=tool.effect == "destroys",
            open_world_hint=False,
        ),
    )


def _result(text: str, **more: Any) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], **more)
