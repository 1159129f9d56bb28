"""What "it", "that order" and 那个 may mean. Pure: no I/O, no clock, no model."""

from afterlog.services.views.references.resolution import (
    Reference,
    Referent,
    act_by_rules,
    is_thing,
    latest_referents,
    opens_with_pronoun,
    resolve,
)

__all__ = [
    "Reference",
    "Referent",
    "act_by_rules",
    "is_thing",
    "latest_referents",
    "opens_with_pronoun",
    "resolve",
]
