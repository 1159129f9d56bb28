"""The tools on the official SDK, over either transport."""

from functools import cache
from importlib.metadata import version
from typing import Any

from mcp import MCPError, types
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic import ValidationError
from starlette.types import Receive, Send
from starlette.types import Scope as Connection

from afterlog.services.mcp.scope import Scope
from afterlog.services.mcp.tools import TOOLS, Tool
from afterlog.services.problems import describe
from afterlog.streams.errors import AfterlogError

_VERSION = version("afterlog")
_INSTRUCTIONS = (
    "Long-term memory of the one person you are talking to. Call context when a conversation "
    "starts, recall for a particular detail, and remember when you learn something that will "
    "matter later."
)


async def serve_stdio(scope: Scope) -> None:
    """Until the client closes standard input."""
    server = _server(scope)
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


async def answer_http(scope: Scope, connection: Connection, receive: Receive, send: Send) -> None:
    """Keeps nothing between requests, so any server of a fleet can take the next."""
    manager = StreamableHTTPSessionManager(_server(scope), json_response=True, stateless=True)
    async with manager.run():
        await manager.handle_request(connection, receive, send)


def _server(scope: Scope) -> Server[Any]:
    async def list_tools(_context: object, _request: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(*named) for named in TOOLS.items()])

    async def call_tool(_: object, request: types.CallToolRequestParams) -> types.CallToolResult:
        if request.name not in TOOLS:
            raise MCPError(types.INVALID_PARAMS, f"The tools are {', '.join(TOOLS)}.")
        try:
            answer = await TOOLS[request.name].model_validate(request.arguments or {}).run(scope)
        except ValidationError as error:
            return _result(describe(error), is_error=True)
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
