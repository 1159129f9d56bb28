"""A session service and a memory service for Google's Agent Development Kit."""

from afterlog.integrations.extras import needs

with needs("adk"):
    from afterlog.integrations.adk.memory import AfterlogMemoryService
    from afterlog.integrations.adk.sessions import AfterlogSessionService

__all__ = ["AfterlogMemoryService", "AfterlogSessionService"]
