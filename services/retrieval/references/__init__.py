"""What "it", "that order" and 那个 may mean. Pure: no I/O, no clock, no model."""

from afterlog.services.retrieval.references.referents import Referent, latest_referents
from afterlog.services.retrieval.references.resolution import Reference, is_thing, resolve
from afterlog.services.retrieval.references.topics import only_chases

__all__ = ["Reference", "Referent", "is_thing", "latest_referents", "only_chases", "resolve"]
