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
    r"|\b(?:got|appreciate|forget|that's|that is|damn) it\b|\bit (?:seems|depends)\b"
    r"|\b(?:what (?:time|day) is it|how(?:'s| is) it going|that is all)\b"
    r"|\bit(?:'s| is| will)? (?:going to |gonna )?(?:be )?(?:rain|snow|sunny|cloudy|windy)"
    r"|\bit(?:'s| is| be)? (?:cold|hot|warm) (?:in|outside|there)\b",
    re.IGNORECASE,
)
"""Where a pronoun stands for nothing."""

CHASING = re.compile(
    r"\b(?:updates?|news|status|eta|progress|any (?:word|luck|sign)|(?:still|been) waiting"
    r"|follow(?:ing)?[ -]up|check(?:ing)? (?:in|back|on)|chas(?:e|ing)|heard? (?:back|anything)"
    r"|(?:still|so far) nothing|nothing (?:yet|so far)|how much longer|taking so long|hold-?up"
    r"|arrived?|shipped|dispatched|delivered|(?:turn|show)(?:ed)? up|on (?:its|the) way"
    r"|sorted|resolved|fixed|processed|approved|(?:go|gone|went) through"
    r"|where (?:are we|do (?:we|things) stand)|(?:that|the) thing|my (?:stuff|things)"
    r"|anything (?:new|happened)|(?:find|found) (?:out|anything)|movement|going on|get here)\b",
    re.IGNORECASE,
)
"""Asks how a matter stands, without saying which."""

FRAMING = re.compile(
    r"\b(?:still|already|today|latest|current|new|quick|want(?:ed)?|wonder(?:ing)?|get|got|give"
    r"|tell|let|know|see|ask(?:ing)?|need|like|expect|thanks?|sorry|pls|guys|back"
    r"|problem|issue|matter|(?:one|two|three|\d{1,2}) (?=days|weeks)|(?:day|week)s?"
    r"|good (?:morning|afternoon|evening))\b",
    re.IGNORECASE,
)
"""What may stand around such a question and add nothing to it. Stop words are left out anyway."""
