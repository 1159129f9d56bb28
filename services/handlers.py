"""How a service says which calls it answers."""

from collections.abc import Awaitable, Callable
from typing import Any

from pydantic import BaseModel

from afterlog.services.api.base import Call
from afterlog.services.caller import Caller

Handlers = dict[type[Call[Any]], Callable[[Any, Caller], Awaitable[BaseModel]]]
