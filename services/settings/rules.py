"""Settings that decide which facts are read out of messages."""

from typing import Any

from pydantic import BaseModel


class RuleSettings(BaseModel):
    def generation_rules(self) -> dict[str, Any]:
        """What a new generation is built under, as the JSON that the control log keeps."""
        return {}
