"""The kinds of fact: one table of all that is decided by kind.

Other code asks a kind for the property that it means, and does not compare names. Importance, and
whether several values hold at once, go by attribute: see `ATTRIBUTES` in extraction/model.py.
"""

from dataclasses import dataclass
from typing import Protocol

from afterlog.api.facts import Kind

UNSETTLED_STATES = ("open", "approved")
OPEN_STATES = (*UNSETTLED_STATES, "overdue")
"""Those that an unsettled task can be in when it is read."""
REOPENED, GIVEN_UP = "undone.moved", "instead.moved"
"""How the rule of a statement ends that moves only a task that is done, or only one that is not."""
SETTLED_TTL = "30d"
"""How long a task is kept once it is fulfilled, refused or revoked."""


@dataclass(frozen=True, slots=True, eq=False)
class FactKind:
    ttl: str | None = None
    """How long it holds after its latest evidence, unless the rules say. None is for ever."""

    # What its value is.
    is_identifier: bool = False
    """A code, which may be written in other groups or given by its last digits."""
    is_relation: bool = False
    """A person or thing, which other facts may be about."""
    is_task: bool = False
    """Something to be done. It has a state and a due date, and replaces no other value."""
    is_promise: bool = False
    """A task that only the agent can begin. The customer begins any other."""
    is_consent: bool = False
    """Leave to act. In doubt it is not given, and it holds only in its own session."""
    is_lesson: bool = False
    """Advice to staff about the customer. It is served as a lesson, and lessons add up."""
    is_personal: bool = False
    """Words about the customer, which may put withheld ones another way."""

    # Conflicts.
    is_critical: bool = False
    """It outranks other kinds, never ages out of a context, and no model ends it alone."""
    is_status: bool = False
    """How a thing stands. Once a system has verified it, what people say is only a claim."""

    # What an LLM finds.
    llm_adds: bool = False
    """A value that it finds stands beside the attribute's others, and does not replace them."""

    # Wording and search.
    guides_advice: bool = False
    """It ranks higher for a query that seeks advice."""
    summary_label: str | None = None
    """What a session's summary lists it under. A task is listed by its state."""

    @property
    def is_action(self) -> bool:
        """Its value names an action, as "refund R17" does. No LLM may infer one."""
        return self.is_task or self.is_consent


KINDS: dict[Kind, FactKind] = {
    "identifier": FactKind(is_identifier=True),
    "profile": FactKind(is_personal=True),
    "preference": FactKind(
        ttl="1y", is_personal=True, llm_adds=True, guides_advice=True, summary_label="Preferences"
    ),
    "constraint": FactKind(is_personal=True, is_critical=True, llm_adds=True, guides_advice=True),
    "state": FactKind(ttl="1w", is_status=True),
    "request": FactKind(is_task=True),
    "commitment": FactKind(is_task=True, is_promise=True),
    "authorisation": FactKind(ttl="1d", is_consent=True),
    "relation": FactKind(is_relation=True, llm_adds=True),
    "lesson": FactKind(is_lesson=True),
}
DEFAULT_KIND: Kind = "profile"
"""Of an attribute that no rule knows."""
TASK_KINDS = tuple(name for name, kind in KINDS.items() if kind.is_task)

_BY_NAME = {str(name): kind for name, kind in KINDS.items()}
_NO_KIND = FactKind()


class _OfAKind(Protocol):
    @property
    def kind(self) -> str: ...


def kind_named(name: str) -> FactKind:
    """A mark, such as a bulk correction's, has no kind, and so none of the properties."""
    return _BY_NAME.get(name, _NO_KIND)


def kind_of(said: _OfAKind) -> FactKind:
    """Of a statement, a claim or a finding."""
    return _BY_NAME.get(said.kind, _NO_KIND)
