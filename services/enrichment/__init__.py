"""The optional LLM. It runs beside the pipeline, and what it finds is logged as events."""

from afterlog.services.enrichment.accounts import enrichment_counts, enrichment_warning
from afterlog.services.enrichment.handlers import enrichment_handlers, start_enricher

__all__ = ["enrichment_counts", "enrichment_handlers", "enrichment_warning", "start_enricher"]
