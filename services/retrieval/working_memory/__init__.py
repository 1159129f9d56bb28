"""The calls that read and write working memory."""

from afterlog.api import sessions
from afterlog.api.sessions import Bind
from afterlog.services.core.dispatch import Handlers
from afterlog.services.retrieval.working_memory.binding import Binder
from afterlog.services.retrieval.working_memory.reading import SessionReader
from afterlog.services.retrieval.working_memory.writing import SessionWriter
from afterlog.services.views.reads import Reads


def working_handlers(reads: Reads) -> Handlers:
    reader, writer = SessionReader(reads), SessionWriter(reads)
    return {
        sessions.ReadWorkingMemory: reader.working_memory,
        sessions.ListSessions: reader.sessions,
        sessions.Timeline: reader.timeline,
        sessions.OpenSession: writer.open,
        sessions.SetState: writer.set_state,
        sessions.UpdateTask: writer.update_task,
        sessions.SaveCheckpoint: writer.checkpoint,
        sessions.Resume: writer.resume,
        sessions.EndSession: writer.end,
        Bind: Binder(reads).bind,
    }
