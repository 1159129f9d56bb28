"""How English points back at things."""

import re

NOUNS = {
    "order": ("order_id",),
    "purchase": ("order_id",),
    "parcel": ("tracking_id", "order_id"),
    "package": ("tracking_id", "order_id"),
    "shipment": ("tracking_id", "order_id"),
    "delivery": ("tracking_id", "order_id"),
    "ticket": ("ticket_id",),
    "case": ("ticket_id", "case_id"),
    "complaint": ("ticket_id",),
    "booking": ("booking_id", "reservation_id"),
    "reservation": ("reservation_id", "booking_id"),
    "address": ("address",),
    "email": ("email",),
    "number": ("phone",),
}
"""Any other noun stands for the entity type of its name, as "invoice" does for `invoice_id`."""

TYPED = re.compile(
    r"\b(?:th(?:at|is|ose|ese|e)|my|our)(?: (?:same|last|latest|recent|previous|other))? "
    r"(?P<noun>[a-z]+?)s?\b",
    re.IGNORECASE,
)

PRONOUN = re.compile(
    r"\b(?:it|its|them|they|(?:that|this|the same|the last) one"
    r"|(?:that|this|those|these)(?=\W*$|[,.?!]| (?:is|was|has|for|please|been|now|yet)\b))\b",
    re.IGNORECASE,
)

EMPTY = re.compile(
    r"\b(?:is it|it is|it's|would it be|was it) (?:possible|ok|okay|true|necessary|time)\b"
    r"|\b(?:got|appreciate|forget|that's|that is|damn) it\b|\bit (?:seems|depends|rains)\b"
    r"|\b(?:what (?:time|day) is it|how(?:'s| is) it going|that is all)\b",
    re.IGNORECASE,
)
"""Where a pronoun stands for nothing."""
