"""`mcp`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from afterlog.services.cli.invocation import Invocation
from afterlog.services.cli.options import Subject, User
from afterlog.services.cli.store import with_backend
from afterlog.services.mcp import require_sdk

if TYPE_CHECKING:
    from afterlog.services.api.base import Backend


def mcp(
    invocation: Invocation,
    user: User = None,
    subject: Subject = None,
    session: Annotated[str | None, Option(metavar="ID", help="The conversation.")] = None,
) -> None:
    """Offer one person's memory to an MCP client, over stdin and stdout."""
    require_sdk()
    from afterlog.services.api.admin import Whoami
    from afterlog.services.mcp.scope import scope_of
    from afterlog.services.mcp.server import serve_stdio

    async def serve(backend: "Backend") -> None:
        bound = (await backend.call(Whoami.of())).subject
        await serve_stdio(scope_of(backend.call, bound, user, subject, session))

    with_backend(invocation, serve, create=True)


COMMANDS = {"mcp": mcp}
