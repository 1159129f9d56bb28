"""Which classes of data a tenant withholds from its keys."""

from pydantic import BaseModel, ConfigDict

from afterlog.streams.control.events.store import ControlEvent


class SensitiveClass(BaseModel):
    """A built-in class has these on top of its own."""

    model_config = ConfigDict(frozen=True)

    name: str
    attributes: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()


class ClassWithheld(ControlEvent):
    """It replaces any earlier class of that name."""

    type = "class-withheld"

    tenant: str
    definition: SensitiveClass


class ClassReleased(ControlEvent):
    type = "class-released"

    tenant: str
    name: str
