"""Keyed JSON documents: notes in the log, put together on reading."""

from afterlog.services.api import documents as api
from afterlog.services.document_store.reading import DocumentReader
from afterlog.services.document_store.writing import DocumentWriter
from afterlog.services.handlers import Handlers
from afterlog.services.retrieval.reads import Reads


def document_handlers(reads: Reads) -> Handlers:
    reader, writer = DocumentReader(reads), DocumentWriter(reads)
    return {
        api.PutDocuments: writer.put,
        api.DeleteDocuments: writer.delete,
        api.GetDocuments: reader.get,
        api.ListDocuments: reader.matching,
        api.ListHolders: reader.holders,
    }
