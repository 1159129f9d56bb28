"""What the learned reader can mark. The heads' outputs stand in this order."""

from afterlog.streams.events.messages import Mark, Marks


def _each(names: str) -> tuple[str, ...]:
    return tuple(names.split())


IDS = _each("order_id tracking_id ticket_id booking_id loyalty_id account_id")
ISSUED = _each("order_id tracking_id ticket_id booking_id")
"""The desk gives these out, so they are taken from the agent's turns too."""
VALUES = (
    *_each("name email phone address postcode home"),
    *IDS,
    *_each("username allergy condition diet avoids requires likes dislikes channel language seat"),
    *_each("meal membership employer job age birthday size budget problem detail"),
)
PEOPLE = _each(
    "wife husband partner girlfriend boyfriend mother father sister brother son daughter child "
    "grandmother grandfather friend colleague neighbour boss dog cat"
)
STATUSES = _each("not_shipped shipped not_delivered delivered delayed lost damaged")
ACTIONS = _each(
    "refund return exchange replacement cancellation address_change change repair shipment "
    "callback visit send_email escalation credit discount invoice booking taxi charge dispute "
    "that"
)
LABELS = ("", *VALUES, *PEOPLE, *STATUSES, *ACTIONS, "amount", "due", "consent")
STANCES = _each("yes no maybe done offer ask")
LANGUAGES = _each("en zh es de fr pt ja")
FLAGS = _each("other fix bare")
INTENTS = (
    "",
    *_each("refund return exchange cancel track_order change_address change_order product_issue"),
    *_each("billing invoice account_access account_change subscription promotion booking"),
    *_each("recommendation product_question technical_issue complaint human_agent"),
)


def label_of(attribute: str) -> str:
    """What the heads call a built-in attribute."""
    return "channel" if attribute in ("contact_channel", "refused_channel") else attribute


def built_in(marks: Marks | None) -> list[Mark]:
    """Without those of a tenant's own attributes."""
    return [mark for mark in marks.marks if mark.label in LABELS] if marks else []
