"""Settings for Kafka, Redis and ClickHouse."""

from pydantic import BaseModel


class FleetSettings(BaseModel):
    pass
