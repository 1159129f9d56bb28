"""How identifiers are spoken of in English."""

from afterlog.projections.extraction.table_forms import Grammar, IdentifierWords

_NUMBER = (
    r"(?:'s)?[ _-]?(?:(?:id|i\.d\.?|ref|reference|confirmation)(?: ?(?:number|no\b\.?|code|#))?s?"
    r"|numbers?|num|nbr|nr|no\b\.?|code|#)"
)
# "Account and order ID" names two things.
_SHARED = rf"(?=(?:,? and |,? or | ?[&/,] ?)(?:your |the )?\w{{4,8}}{_NUMBER})"
_PHONE = r"(?:tele|cell ?|mobile )?phone|mobile|cell|tel|whatsapp"
_EMAIL = r"e-?mail(?: address)?"
_WHICH = (
    r"(?:new|current|correct|right|own|personal|work|home|office|best|main|primary|contact|direct"
    r"|registered|updated|preferred|daytime|callback|actual|real)"
)
_CONTACT = rf"(?:{_PHONE}|{_EMAIL}|number|contact|address|details|info|line)"
_PEOPLE = (
    r"sister|brother|mother|father|mom|mum|dad|parents?|wife|husband|spouse|partner|son|daughter"
    r"|(?:girl|boy)?friend|colleague|co-?worker|boss|manager|assistant|neighbou?r|room-?mate|aunt"
    r"|uncle|cousin|niece|nephew|grand\w{2,8}|fianc[eé]e?|landlord|doctor|lawyer|recipient|seller"
    r"|vendor|merchant|courier|driver|carrier|restaurant|hotel|store|shop|bank|airline|clinic"
    r"|school|supplier|support|customer service|someone|somebody"
)

GRAMMAR = Grammar(
    request=(
        r"\b(?:please|pls|need|provide|give|tell|share|send|enter|confirm|verify|require"
        r"|what|which|may i|can i|could i|can you|could you|do you|let me (?:have|get|know)"
        r"|(?:and|also|now) (?:your|the)|how about|as well|should|double.check)\b"
    ),
    copula=r"\b(?:is|was|are|were|be|its|reads|says|to|at|on)\b|'s\b",
    filler=(
        r"\b(?:it|that|this|which|here|should|would|will|must|now|actually|just|still|also"
        r"|i think|i believe|i have|i got|as follows|the following|changed|has|not|number|no"
        r"|please|um|uh|oh|yes|yeah|yep|sure|i'm|i mean|i meant|oops|"
        r"ok|okay|sorry|thanks|hi|hello|and|from|used|longer)\b"
    ),
    conjunction=r"\b(?:and|or|plus|not|to|but|instead of|rather than)\b",
    negation=r"(?:n't|\b(?:not|isnt|never|no longer|instead of|rather than))(?: use| be)?",
    supposition=r"\b(?:for example|e\.g\.?|such as|looks? like|suppose|what if|if my)\b",
    unit=(
        r"(?:dollars?|bucks|usd|eur|euros?|pounds?|gbp|rmb|yuan|cents?|percent|points|miles"
        r"|(?:second|minute|min|hour|day|week|month|year|time|item|unit|piece|digit)s?"
        r"|pcs|pairs|boxes|copies|kg|lbs?|oz|ml|[cm]m|[gmt]b|[ap]m|of)\b"
    ),
    third_party=(
        rf"\b(?:{_PEOPLE}|his|her|hers|him|their|theirs|them|he|she)\b"
        rf"|\b(?!(?:it|that|here|there|what|let|account)')[a-z]++'s? (?:\w+ )?{_CONTACT}"
    ),
)

IDENTIFIERS = IdentifierWords(
    names={
        "order_id": rf"(?:order|oder|purchase){_NUMBER}|order{_SHARED}|(?:which|what) order",
        "ticket_id": rf"(?:ticket|case|incident|complaint|request|support){_NUMBER}",
        "tracking_id": (
            rf"(?:tracking|shipment|shipping|parcel|package|waybill|consignment|awb){_NUMBER}"
        ),
        "email": _EMAIL,
        "phone": (
            rf"(?:{_PHONE}|contact|callback) ?(?:numbers?|num|no\b\.?|#)|telephone"
            rf"|(?:{_WHICH}|good) number|number (?:to|(?:where |that )?(?:we|i|you) can) "
            r"(?:reach|call|text|contact)"
        ),
        "account": (
            rf"(?:ac{{1,3}}ount|acct|customer|member|membership|loyalty){_NUMBER}"
            rf"|account{_SHARED}"
        ),
        "username": r"user ?(?:name|id)|login",
        "postcode": r"zip(?: ?code)?|post(?:al)? ?code",
        "other": (
            r"(?:card|serial|model|item|product|part|invoice|flight|room|seat|transaction|fax"
            rf"|booking|reservation|passport|policy|routing|security|tax){_NUMBER}"
            r"|(?:promo|coupon|discount|verification|error|voucher) code|pin(?: number)?"
            r"|password|sku|imei|isbn|ssn|date of birth"
        ),
    },
    hint=(
        r"id\b|ids\b|i\.d|n(?:um|br|r\b|o\.)|#|ref(?:\b|er)|co(?:de|nfirmation)|mail|phone|order"
        r"|user|login|zip|p(?:in\b|assword)|sku|imei|isbn|ssn|birth| no\b"
    ),
    mentions={
        "order_id": r"orders?|purchase",
        "ticket_id": r"tickets?|case|incident",
        "tracking_id": r"tracking|track|waybill|awb|shipment|parcel|package",
        "phone": (
            rf"{_PHONE}|(?<=my )number|(?<=old )number|(?<=her )number|(?<=his )number"
            r"|(?:call|text|ring|reach|contact)(?: (?:me|us|him|her|them))?(?: back)?"
            r"|called|reached|reachable"
        ),
        "account": r"account",
        # "Order" as a verb is followed by goods.
        "other": (
            r"(?:(?:want|wanted|like|need|trying|tried|going|how) to|i|we|please|pre)[ -]order"
            r"|card|code|model|item|invoice|flight|total|price|amount|fax|address"
        ),
    },
    numbered=r"#|\b(?:the|its|with) (?:number|no\.|id|i\.d\.?)|, (?:number|no\.)",
    offer=r"i (?:do |only |just )?(?:have|got|found)|i've (?:got|found)|here(?:'s| is)",
    named_after=r"[ ,]{1,2}(?:(?:that |this )?(?:is|was)|that's|for) (?:my|the|our) | ?\(",
    own=(
        rf"\b(?:my|our) (?:(?:{_WHICH}|old|previous) ){{0,2}}{_CONTACT}"
        r"|\b(?:me|us)(?: back)? (?:at|on|via)\b"
        r"|\bmine\b|\bi(?:'m| am| can be) (?:at|on|reach\w+|contacted|available)\b"
        r"|\bi (?:now )?(?:use|used|registered|signed up|log in)\b|\bmy account\b"
        r"|\b(?:call|text|e-?mail|reach|contact|send|get) me\b"
        r"|\bsend (?:it|that|them|(?:the|my) (?:\w+ ){0,2}\w+) to\b"
    ),
    heading=(
        rf"\b(?:the|a|one|use|try|with|under|update|change|set|old|previous|account|{_WHICH})\b"
    ),
    outdated_before=(
        r"\b(?:old|previous|former|wrong|incorrect|outdated|used to|no longer|remove|delete"
        r"|stop (?:using|sending)|(?:don't|dont|do not|never) (?:use|call|text|send|e-?mail)"
        r"|lost access|(?:you|they) have)\b|\bfrom ?$"
        r"|^(?:is|was) (?:it true (?:that )?)?my\b|\b(?:don'?t|do not) think my\b"
        r"|\bif i (?:chang|updat|switch)|\b(?:some(?:one|body)|hacker) (?:has |just )?changed\b"
    ),
    outdated_after=(
        r",? (?:(?:which|that|it|but it|but that) )?(?:(?:is|was|has been) (?:not|no longer"
        r"|wrong|incorrect|old|outdated|dead|disconnected|closed|(?:my|the|an) (?:old|previous"
        r"|wrong))|isn't|wasn't|(?:doesn't|does not) (?:work|exist)|no longer|any ?more)\b"
    ),
    phone_region="US",
    phone_shape=r"(?:1[ .-]?)?\(?\d{3}\)?[ .-]?\d{3}[ .-]?\d{4}",
)
