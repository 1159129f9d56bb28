"""What a business event says of a request, where no mapping says so."""

import pytest

from afterlog.projections.rulebook.mappings import news_in
from afterlog.projections.rulebook.schema import Schema


@pytest.mark.parametrize(
    ("name", "outcome", "news"),
    [
        ("RefundApproved", None, ("refund", "approved")),
        ("refund.paid", "success", ("refund", "fulfilled")),
        ("refund_review", "not_approved", ("refund", "open")),
        ("address_change", "已完成", ("address_change", "fulfilled")),
        ("order_cancelled", None, ("cancellation", "fulfilled")),
        ("refund_issued", "failed", None),
        ("refund_review", "completed", None),
        ("refund_sent", None, ("refund", "fulfilled")),
        ("refund_request_sent", None, None),
        ("refund_update", "sent", None),
        ("refund", None, None),
    ],
)
def test_the_type_and_the_outcome_give_the_action_and_the_state(name, outcome, news):
    assert news_in(name, outcome, Schema()) == news
