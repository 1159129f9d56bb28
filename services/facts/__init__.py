"""The calls on facts, business events and feedback."""

from afterlog.services.api.business_events import Events, Record
from afterlog.services.api.facts import Confirm, Facts, Related, Remember, Retract
from afterlog.services.api.feedback import GiveFeedback, HandleFeedback, ListFeedback
from afterlog.services.facts.business_events import BusinessEvents
from afterlog.services.facts.feedback import FeedbackService
from afterlog.services.facts.listing import FactListing
from afterlog.services.facts.writing import FactWriter
from afterlog.services.handlers import Handlers
from afterlog.services.retrieval.reads import Reads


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
