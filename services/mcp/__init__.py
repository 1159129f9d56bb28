"""One subject's memory as MCP tools. Only `server.py` needs the SDK, which is an optional extra."""

from importlib.util import find_spec

from afterlog.errors import ConfigurationError


def require_sdk() -> None:
    if find_spec("mcp") is None:
        raise ConfigurationError(
            "MCP needs its SDK. In Afterlog's folder, run: pip install '.[mcp]'"
        )
