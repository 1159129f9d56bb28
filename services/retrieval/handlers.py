"""The calls that hand memory to an agent."""

from afterlog.services.api.includes import GetDefaultIncludes, SetDefaultIncludes
from afterlog.services.api.messages import History
from afterlog.services.api.recall import BuildContext, Search
from afterlog.services.handlers import Handlers
from afterlog.services.retrieval.history import HistoryService
from afterlog.services.retrieval.reads import Reads
from afterlog.services.retrieval.recall import Recall


def retrieval_handlers(reads: Reads) -> Handlers:
    recall = Recall(reads)
    return {
        History: HistoryService(reads).history,
        Search: recall.search,
        BuildContext: recall.context,
        GetDefaultIncludes: reads.default_includes.get,
        SetDefaultIncludes: reads.default_includes.set,
    }
