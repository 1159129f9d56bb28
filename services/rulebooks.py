"""The rules that a generation was built under, which may not be those of the settings file."""

from afterlog.projections.rulebook.rulebook import Rulebook, Rulebooks
from afterlog.services.runtime import Runtime


def rulebooks_of(runtime: Runtime, generation: int) -> Rulebooks:
    return runtime.generation(generation).fold.rulebooks


def rulebook_of(runtime: Runtime, generation: int, tenant: str) -> Rulebook:
    return rulebooks_of(runtime, generation)[tenant]
