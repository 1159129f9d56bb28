"""The calls that this area answers."""

from functools import partial

from afterlog.api import corrections as bulk
from afterlog.api import tenant_wide as api
from afterlog.services.core.dispatch import Handlers
from afterlog.services.features.tenant_wide.corrections import Corrections
from afterlog.services.features.tenant_wide.customers import list_customers
from afterlog.services.features.tenant_wide.events import tenant_events, tenant_feedback
from afterlog.services.features.tenant_wide.facts import tenant_facts
from afterlog.services.features.tenant_wide.find import find_customers
from afterlog.services.views.reads import Reads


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
