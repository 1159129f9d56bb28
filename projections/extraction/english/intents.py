"""The default intents in English."""

from afterlog.projections.extraction.patterns import Table

_MY = r"(?:(?:my|the|an?|this|our) )?(?:\w+ )?"
_PARCEL = r"(?:order|package|parcel|shipment|delivery|item)"

INTENTS = Table(
    (
        "human_agent",
        r"(?:speak|talk|transfer me|connect me) (?:to|with) (?:an? |the |your )?(?:real |live )?"
        r"(?:human|person|agent|manager|supervisor|representative|someone)|(?:real|live) "
        r"(?:person|agent)",
    ),
    ("refund", r"refund\w*|money back|reimburs\w+"),
    ("exchange", r"exchange|swap|replacement"),
    ("return", r"return(?:ing|s)?(?! flight| trip| ticket| to\b)|send (?:it|them|this) back"),
    ("cancel", r"cancel\w*|unsubscribe"),
    (
        "change_address",
        rf"(?:change|update|correct|fix) {_MY}(?<!mail )address|wrong address|address "
        rf"(?:is wrong|has changed)",
    ),
    (
        "change_order",
        rf"(?:change|modify|update|upgrade|edit) {_MY}(?:order|booking|reservation|flight|shipping"
        r"|delivery)|reschedule",
    ),
    (
        "track_order",
        rf"where(?:'s| is| are) (?:it|{_MY}{_PARCEL})|track(?:ing)?|(?:status of"
        rf"|check on) {_MY}{_PARCEL}"
        r"|(?:order|shipping|delivery|shipment) status|when will .{0,30}(?:arrive|ship|come"
        r"|get here)"
        r"|(?:has|have|did)(?:n'?t| not) (?:yet |been )?(?:arrived?|shipped|received?|come"
        r"|delivered)"
        r"|never (?:arrived|came|received|got)",
    ),
    (
        "account_access",
        r"password|(?:log|sign)(?:ging|ing)? ?in(?:to)?|locked out|forgot my user ?name"
        r"|two.factor|2fa"
        r"|access(?:ing)? my account",
    ),
    (
        "account_change",
        r"(?:change|update|correct) (?:my|the) (?:\w+ )?(?:name|e-?mail|phone|account|payment)",
    ),
    ("invoice", r"invoice|(?:copy of|need) (?:an?|the|my) receipt"),
    (
        "billing",
        r"(?:over|double.)?charged|charge|bill(?:ed|ing)|my bill|payment|card (?:was|is) "
        r"(?:\w+ )?(?:declined|rejected)",
    ),
    (
        "product_issue",
        r"damaged|broken|defective|faulty|stain(?:ed)?|torn|wrong (?:size|colou?r|item)"
        r"|stopped working",
    ),
    ("promotion", r"promo\w*|coupon|discount|voucher"),
    ("subscription", r"subscription|(?:premium|my) membership|renew\w*"),
    (
        "technical_issue",
        r"(?:web ?site|site|app|page|cart|search)(?: \w+){0,3}? (?:slow|down|crash\w*|working"
        r"|loading"
        r"|updating|freez\w+)|error",
    ),
    ("complaint", r"complain\w*|unacceptable|(?:terrible|awful|poor|worst) service"),
    ("booking", r"book (?:an?|the|me)|reserve|make (?:a reservation|a booking|an appointment)"),
    ("recommendation", r"recommend\w*|suggest(?:ions?)?"),
    (
        "product_question",
        r"(?:in|out of) stock|how much (?:is|are|does)|do you (?:sell|carry)|warranty"
        r"|questions? about (?:an?|the|one of|your|some) (?!order|account|refund|return|promo"
        r"|sub)\w+",
    ),
    before=r"\b(?=[a-z2])",
    after=r"\b",
)
