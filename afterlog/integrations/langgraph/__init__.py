"""A checkpointer and a store for LangGraph. The middleware is in `integrations.langchain`."""

from afterlog.integrations.extras import needs

with needs("langgraph"):
    from afterlog.integrations.langgraph.saver import AfterlogSaver
    from afterlog.integrations.langgraph.store import AfterlogStore

__all__ = ["AfterlogSaver", "AfterlogStore"]
