"""What "it", "that order" and 那个 may mean. Pure: no I/O, no clock, no model."""

from afterlog.services.views.references.resolution import (
    Reference,
    Referent,
    is_thing,
    latest_referents,
    only_chases,
    resolve,
)

__all__ = ["Reference", "Referent", "is_thing", "latest_referents", "only_chases", "resolve"]
