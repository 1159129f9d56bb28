"""The calls that this area answers."""

from functools import partial

from afterlog.services.api import corrections as bulk
from afterlog.services.api import tenant_wide as api
from afterlog.services.handlers import Handlers
from afterlog.services.retrieval.reads import Reads
from afterlog.services.tenant_wide.correcting import Corrections
from afterlog.services.tenant_wide.customers import list_customers
from afterlog.services.tenant_wide.facts import tenant_facts
from afterlog.services.tenant_wide.finding import find_customers
from afterlog.services.tenant_wide.happenings import tenant_events, tenant_feedback


def tenant_wide_handlers(reads: Reads) -> Handlers:
    corrections = Corrections(reads)
    return {
        api.TenantFacts: partial(tenant_facts, reads),
        api.TenantEvents: partial(tenant_events, reads),
        api.FindCustomers: partial(find_customers, reads),
        api.ListCustomers: partial(list_customers, reads),
        api.TenantFeedback: partial(tenant_feedback, reads),
        bulk.RetractInBulk: corrections.retract,
        bulk.UndoCorrection: corrections.undo,
        bulk.ReportCorrection: corrections.report,
        bulk.ListCorrections: corrections.list,
    }
