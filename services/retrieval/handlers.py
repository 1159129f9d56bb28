"""The calls that hand memory to an agent."""

from afterlog.services.api.includes import GetDefaultIncludes, SetDefaultIncludes
from afterlog.services.api.messages import History
from afterlog.services.api.recall import BuildContext, Search
from afterlog.services.handlers import Handlers
from afterlog.services.retrieval.history import HistoryService
from afterlog.services.retrieval.hits import SearchService
from afterlog.services.retrieval.reads import Reads
from afterlog.services.retrieval.recall import ContextService
from afterlog.services.retrieval.working import working_handlers


def retrieval_handlers(reads: Reads) -> Handlers:
    return {
        History: HistoryService(reads).history,
        Search: SearchService(reads).search,
        BuildContext: ContextService(reads).context,
        GetDefaultIncludes: reads.default_includes.get,
        SetDefaultIncludes: reads.default_includes.set,
        **working_handlers(reads),
    }
