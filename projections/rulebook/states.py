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
_STEPS = {"review", "approval", "decision"}
_FILLERS = {"request", "status", "state", "update", "updated", "changed", *_STEPS}
_CANCELLABLE = ("order", "booking", "subscription")
_SUCCESS = (None, "ok", "success", "succeeded")
_BREAKS = re.compile(r"[\s_.:/-]+|(?<=[a-z])(?=[A-Z])")


def words_of(name: str) -> list[str]:
    """`refund.approved`, `refund_approved` and `RefundApproved` are the same two words."""
    return [word.casefold() for word in _BREAKS.split(name) if word]


def state_of(text: str, schema: Schema) -> str | None:
    words = words_of(text)
    own = (s for s, names in schema.states.items() if any(words_of(n) == words for n in names))
    return next(own, None) or _STATES.get(" ".join(words))


def news_in(name: str, outcome: str | None, schema: Schema) -> tuple[str, str] | None:
    """The action and the state that a business event's type and outcome tell of, if they do."""
    words = words_of(name)
    splits = ((n, state_of(" ".join(words[n:]), schema)) for n in range(1, len(words)))
    length, state = next(((n, state) for n, state in splits if state), (len(words), None))
    if outcome not in _SUCCESS:
        state = state_of(outcome or "", schema)
    action = "_".join(word for word in words[:length] if word not in _FILLERS)
    if action in _CANCELLABLE and state == "revoked":
        return "cancellation", "fulfilled"
    # A review that is completed, or a request that is sent, is not a refund that is paid.
    steps = _FILLERS if "sent" in (*words, *words_of(outcome or "")) else _STEPS
    is_only_a_step = state == "fulfilled" and not steps.isdisjoint(words)
    return (action, state) if action and state and not is_only_a_step else None
