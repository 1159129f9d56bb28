"""The calls that this area answers."""

from afterlog.services.handlers import Handlers
from afterlog.services.retrieval.reads import Reads


def policy_handlers(reads: Reads) -> Handlers:
    return {}
