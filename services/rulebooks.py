"""The rules that a generation was built under, which may not be those of the settings file."""

from weakref import WeakKeyDictionary

from afterlog.projections.rulebook.rulebook import Rulebook, Rulebooks
from afterlog.services.runtime import Runtime

_LOADED: WeakKeyDictionary[Runtime, dict[int, Rulebooks]] = WeakKeyDictionary()


def rulebooks_of(runtime: Runtime, generation: int) -> Rulebooks:
    loaded = _LOADED.setdefault(runtime, {})
    if generation not in loaded:
        loaded[generation] = Rulebooks(runtime.control.state.generations[generation].rules)
    return loaded[generation]


def rulebook_of(runtime: Runtime, generation: int, tenant: str) -> Rulebook:
    return rulebooks_of(runtime, generation)[tenant]
