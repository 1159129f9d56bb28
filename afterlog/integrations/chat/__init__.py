"""Memory for a plain chat loop, around any client that is shaped like OpenAI's."""

from afterlog.integrations.chat.client import with_memory

__all__ = ["with_memory"]
