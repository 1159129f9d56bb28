"""Keyed JSON documents: notes in the log, put together on reading."""

from afterlog.api import documents as api
from afterlog.services.core.dispatch import Handlers
from afterlog.services.features.documents.reading import DocumentReader
from afterlog.services.features.documents.writing import DocumentWriter
from afterlog.services.views.reads import Reads


def document_handlers(reads: Reads) -> Handlers:
    reader, writer = DocumentReader(reads), DocumentWriter(reads)
    return {
        api.PutDocuments: writer.put,
        api.DeleteDocuments: writer.delete,
        api.GetDocuments: reader.get,
        api.ListDocuments: reader.matching,
        api.ListHolders: reader.holders,
    }
