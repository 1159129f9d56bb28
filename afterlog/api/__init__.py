"""Every call and its result. Python, HTTP, the CLI and MCP all speak in these."""
