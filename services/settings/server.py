"""Settings for the HTTP service and its client."""

from pydantic import BaseModel


class ServerSettings(BaseModel):
    pass
