"""What is still offered unasked. Whatever matches the query is recalled at any age."""

from afterlog.projections.facts import Interval
from afterlog.services.retrieval.context.brief import Brief

DETAIL_DAYS = 7
SUMMARY_DAYS = 30
LINE_DAYS = 90

_FACT_DAYS = {1: 30, 2: 30, 3: 90, 4: 90, 5: 365, 6: 365}
"""By importance, how long after it was last said or confirmed. The more important never age."""


def is_fresh(fact: Interval, brief: Brief) -> bool:
    days = _FACT_DAYS.get(fact.importance)
    if days is None or fact.latest.kind == "constraint":
        return True
    last_us = max(row.at_us for row in (fact.statements[-1], fact.confirmation) if row)
    return brief.days_since(last_us) <= days
