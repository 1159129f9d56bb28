"""The calls that read and write working memory."""

from afterlog.services.api import sessions
from afterlog.services.api.binding import Bind
from afterlog.services.handlers import Handlers
from afterlog.services.retrieval.reads import Reads
from afterlog.services.retrieval.working.binding import Binder
from afterlog.services.retrieval.working.reading import SessionReader
from afterlog.services.retrieval.working.writing import SessionWriter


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
