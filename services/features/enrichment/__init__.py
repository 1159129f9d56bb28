"""The optional LLM. It runs beside the pipeline, and what it finds is logged as events."""

from afterlog.services.features.enrichment.scheduler import (
    enrich,
    start_enricher,
)

__all__ = ["enrich", "start_enricher"]
