"""The calls that this area answers."""

from afterlog.services.api.handover import Handover, ReadBrief
from afterlog.services.api.links import LinkVisitor, ListLinks, UnlinkVisitor
from afterlog.services.handlers import Handlers
from afterlog.services.links.handover import Handovers
from afterlog.services.links.linking import Linker
from afterlog.services.retrieval.reads import Reads


def link_handlers(reads: Reads) -> Handlers:
    linker, handovers = Linker(reads), Handovers(reads)
    return {
        LinkVisitor: linker.link,
        UnlinkVisitor: linker.unlink,
        ListLinks: linker.links,
        Handover: handovers.handover,
        ReadBrief: handovers.brief,
    }
