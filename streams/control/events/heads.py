"""Signed heads of the whole log."""

from typing import Any

from afterlog.streams.control.events.store import ControlEvent


class HeadSigned(ControlEvent):
    type = "head-signed"

    head: dict[str, Any]
    offsets: list[int]
    """Where the next head can take up from. They are void after a restore."""
