"""The calls of an auditor."""

from functools import partial

from afterlog.services.api import audit as api
from afterlog.services.api.recall import Replay
from afterlog.services.audit.actions import Actions
from afterlog.services.audit.exporting import Exporter
from afterlog.services.audit.heads import Heads
from afterlog.services.audit.knowledge import Knowledge
from afterlog.services.audit.receipts import list_receipts
from afterlog.services.audit.replay import Replayer
from afterlog.services.audit.verifying import Verifier
from afterlog.services.handlers import Handlers
from afterlog.services.retrieval.reads import Reads


def audit_handlers(reads: Reads) -> Handlers:
    runtime = reads.runtime
    knowledge, heads = Knowledge(reads), Heads(runtime)
    verifier = Verifier(runtime, heads, reads.families)
    return {
        Replay: Replayer(reads).replay,
        api.ListReceipts: partial(list_receipts, reads),
        api.GetAuditPolicy: reads.required_receipts.get,
        api.RequireReceipts: reads.required_receipts.set,
        api.ListActions: Actions(runtime).list,
        api.ListChanges: knowledge.changes,
        api.GetLineage: knowledge.lineage,
        api.SignHead: heads.head,
        api.Verify: verifier.verify,
        api.VerifySubject: verifier.verify_subject,
        api.Export: Exporter(reads).export,
    }
