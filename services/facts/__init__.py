"""The calls that state, correct and list facts."""

from afterlog.services.api.facts import Facts, Remember, Retract
from afterlog.services.facts.service import FactService
from afterlog.services.handlers import Handlers
from afterlog.services.retrieval.reads import Reads


def fact_handlers(reads: Reads) -> Handlers:
    facts = FactService(reads)
    return {Facts: facts.facts, Remember: facts.remember, Retract: facts.retract}
