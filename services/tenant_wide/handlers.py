"""The calls that this area answers."""

from afterlog.services.handlers import Handlers
from afterlog.services.retrieval.reads import Reads


def tenant_wide_handlers(reads: Reads) -> Handlers:
    return {}
