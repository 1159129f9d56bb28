"""Reads the state of a request from an application's own words for it."""

import re

from afterlog.projections.rulebook.schema import Schema

_WORDS = {
    "open": "open, opened, pending, requested, submitted, created, received, waiting, processing, "
    "in progress, in review, under review, pending approval, pending review, awaiting approval, "
    "not yet approved, not approved yet, not approved, unapproved, "
    "待处理, 待审核, 待审批, 审核中, 处理中, 未批准, 尚未批准, 已申请",
    "approved": "approved, accepted, granted, authorised, authorized, 已批准, 已通过, 已同意, 批准",
    "fulfilled": "fulfilled, completed, complete, done, paid, issued, refunded, processed, sent, "
    "已完成, 已退款, 已到账, 完成",
    "refused": "refused, rejected, denied, declined, 已拒绝, 已驳回, 拒绝, 驳回",
    "revoked": "revoked, cancelled, canceled, withdrawn, 已取消, 已撤销, 已撤回",
}
_STATES = {word: state for state, words in _WORDS.items() for word in words.split(", ")}
_BREAKS = re.compile(r"[\s_.:/-]+|(?<=[a-z])(?=[A-Z])")


def words_of(name: str) -> list[str]:
    """`refund.approved`, `refund_approved` and `RefundApproved` are the same two words."""
    return [word.casefold() for word in _BREAKS.split(name) if word]


def state_of(text: str, schema: Schema) -> str | None:
    words = words_of(text)
    own = (s for s, names in schema.states.items() if any(words_of(n) == words for n in names))
    return next(own, None) or _STATES.get(" ".join(words))
