"""The calls that erase, or govern erasure."""

from functools import partial

from afterlog.services.api import erasure as api
from afterlog.services.erasure.eraser import Eraser
from afterlog.services.erasure.ledger import ErasureLedger
from afterlog.services.erasure.policy import Policies
from afterlog.services.erasure.preview import preview_forget
from afterlog.services.erasure.retention import Retention
from afterlog.services.erasure.rotation import rotate
from afterlog.services.erasure.sharing import Sharing
from afterlog.services.handlers import Handlers
from afterlog.services.retrieval.reads import Reads


def erasure_handlers(reads: Reads) -> Handlers:
    runtime = reads.runtime
    eraser = Eraser(runtime, reads.views)
    policies, ledger = Policies(runtime, reads.families, eraser), ErasureLedger(runtime, eraser)
    retention = Retention(runtime, eraser)
    return {
        api.Forget: eraser.forget,
        api.PreviewForget: partial(preview_forget, reads, eraser),
        api.EraseSession: eraser.erase_session,
        api.Erase: eraser.erase,
        api.ListErasures: policies.erasures,
        api.OptOut: policies.opt,
        api.OptIn: policies.opt,
        api.PlaceHold: policies.place_hold,
        api.ReleaseHold: policies.release_hold,
        api.GetPolicy: policies.policy,
        api.SetRetention: policies.set_retention,
        api.ApplyRetention: retention.apply_now,
        api.ResumeRetention: retention.resume,
        api.Share: Sharing(reads).share,
        api.RotateMasterKey: partial(rotate, runtime),
        api.GetLedger: ledger.ledger,
        api.Reapply: ledger.reapply,
    }
