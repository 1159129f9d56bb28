"""The calls on facts, business events and feedback."""

from afterlog.api.facts import Confirm, Events, Facts, Record, Related, Remember, Retract
from afterlog.api.feedback import GiveFeedback, HandleFeedback, ListFeedback
from afterlog.services.core.dispatch import Handlers
from afterlog.services.features.facts.business_events import BusinessEvents
from afterlog.services.features.facts.feedback import FeedbackService
from afterlog.services.features.facts.listing import FactListing
from afterlog.services.features.facts.writing import FactWriter
from afterlog.services.views.reads import Reads


def fact_handlers(reads: Reads) -> Handlers:
    listing, writer = FactListing(reads), FactWriter(reads)
    events, feedback = BusinessEvents(reads), FeedbackService(reads)
    return {
        Facts: listing.facts,
        Related: listing.related,
        Remember: writer.remember,
        Retract: writer.retract,
        Confirm: writer.confirm,
        Record: events.record,
        Events: events.events,
        GiveFeedback: feedback.give,
        HandleFeedback: feedback.handle,
        ListFeedback: feedback.list,
    }
