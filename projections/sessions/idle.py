"""How long a session may be silent before it is idle, which depends on its channel."""

from collections.abc import Mapping

_MINUTE_US = 60_000_000
_SLOW_CHANNELS = {"email": 3 * 24 * 60}


def channel_key(channel: str) -> str:
    """`E-Mail` and `email` are one channel."""
    return "".join(filter(str.isalnum, channel.casefold())) or channel


class IdleTimes:
    def __init__(self, minutes: float, by_channel: Mapping[str, float]) -> None:
        self._default = minutes
        self._minutes = _SLOW_CHANNELS | {channel_key(name): m for name, m in by_channel.items()}

    def of(self, channel: str | None) -> int:
        """In microseconds."""
        return round(self._minutes.get(channel_key(channel or ""), self._default) * _MINUTE_US)
