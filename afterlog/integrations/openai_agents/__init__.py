"""A session and memory tools for the OpenAI Agents SDK."""

from afterlog.integrations.extras import needs

with needs("openai-agents"):
    from afterlog.integrations.openai_agents.session import AfterlogSession
    from afterlog.integrations.openai_agents.tools import memory_tools

__all__ = ["AfterlogSession", "memory_tools"]
