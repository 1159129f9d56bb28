"""Settings for `afterlog consume`."""

from pydantic import BaseModel

from afterlog.services.settings.fleet import KafkaSettings


class FeedSettings(BaseModel):
    source_kafka: KafkaSettings | None = None
    """The cluster that holds a team's own topic. By default the fleet's."""
