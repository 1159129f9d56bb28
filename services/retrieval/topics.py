"""Whether a query names anything to look for."""

from afterlog.projections.text.terms import query_terms

_MARKER = "afterlog"


def topic_terms(text: str) -> dict[str, float]:
    """Never stop words, which `query_terms` falls back on when a text has nothing else."""
    return {t: weight for t, weight in query_terms(f"{text} {_MARKER}").items() if t != _MARKER}
