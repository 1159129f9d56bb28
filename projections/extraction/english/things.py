"""How English speaks of the state of orders and goods."""

from afterlog.projections.extraction.patterns import Table
from afterlog.projections.extraction.tables.dealings import ThingWords

_NOT = (
    r"(?:(?:has|have|did|is|was)(?:n'?t| not| never| still not)|never|not|(?:has|is) yet to)"
    r"(?: (?:yet|even|been|be|still))*"
)
_WAS = r"(?:(?:has|have|is|was|got|been|being|already|just|finally|now|still|seems(?: to be)?) )*"
_PERIOD = r"(?P<period>(?:\d{1,3}|[a-z]{3,8})[ -](?:year|month|day)s?|lifetime)"
_THING = (
    r"(?:(?:the|my|our|this) )?(?P<thing>(?!it\b|that\b|they\b|i\b)[a-z0-9]+(?: [a-z0-9]+){0,2}?)"
)

THINGS = ThingWords(
    hint=(
        r"ship|arriv|deliver|receiv|came|come|show|turned|dispatch|sent|transit|way|late|delay"
        r"|stuck"
        r"|lost|missing|damag|broke|crush|cancel|return|refund|resolv|closed|got|get|process|here"
        r"|waiting"
    ),
    nouns=Table(
        ("order", r"order"),
        ("parcel", r"parcel|package|shipment|(?<=my )(?:stuff|delivery)|(?<=the )delivery"),
        ("ticket", r"ticket(?= #?\d)"),
        before=r"\b",
        after=r"\b",
    ),
    before=r" *(?:,? ?(?:and|while) )?(?:(?:my|the|our|this|that) )?(?:(?:last|latest|recent) )?#?",
    pronoun=r"(?:it|they)(?:s\b)?\b|",
    rival=(
        r"\b(?:refund|money|payment|e-?mail(?! address)|code|link|label|replacement|invoice|card"
        r"|other|another|new one|subscription|site|website)\b"
        r"|\bmy (?!order|pa[cr]|stuff|deliv|bad|mistake|door|neighb|name)\w+.{0,60}\bit"
    ),
    link=(
        r"\)?,?(?: (?:i (?:ordered|placed)|from|placed)(?: \w+){0,3}?(?= (?:has|is|was|never"
        r"|still)))?(?:'s)? *(?:(?:still|actually|did(?= arrive| come| ship)) )?"
    ),
    statuses=Table(
        ("", r"(?:was|is) (?:supposed|meant|due)|(?:\w+ )?(?:shipped|delivered|sent) to the wrong"),
        ("", rf"{_WAS}being (?:delivered|shipped|dispatched|cancell?ed|returned|refunded)"),
        ("", r"(?:is )?(?:delivered|shipped|arrive) (?:tomorrow|next)"),
        ("", r"(?:is |s )?(?:late (?:here|at night|now|for)|getting late|lost on)"),
        ("not shipped", rf"{_NOT} (?:ship(?:ped)?|dispatched|sent)|{_WAS}processing"),
        (
            "not delivered",
            rf"{_NOT} (?:arrived?|delivered|c[ao]me|(?:show(?:ed|n)?|turn(?:ed)?) up|here)",
        ),
        ("damaged", rf"(?:{_WAS}|(?:arrived|came) )(?:damaged|broken|crushed)"),
        (
            "shipped",
            rf"{_WAS}(?:shipped|dispatched|in transit|on (?:its|the) way|out for delivery)",
        ),
        (
            "delivered",
            rf"{_WAS}(?:delivered|arrived?|came(?! with| to| out| up| from| as| back)"
            r"|(?:showed|turned) up"
            r"|(?<=got )here|here(?= now|$))",
        ),
        ("delayed", rf"{_WAS}(?:delayed|(?:running |\w+ days )?late|stuck)"),
        ("lost", rf"{_WAS}(?:lost|(?:gone|went) missing|missing$)"),
        ("cancelled", rf"{_WAS}cancell?ed"),
        ("returned", rf"{_WAS}returned"),
        ("refunded", rf"{_WAS}refunded"),
        ("resolved", rf"{_WAS}(?:resolved|closed)"),
        after=r"\b",
    ),
    receipts=Table(
        (
            "not delivered",
            r"(?:(?:i|we)(?:'?ve)? )?(?:still )?(?:(?:have|did)(?:n'?t| not)|(?:have )?never|not)"
            r"(?: yet)? (?:rec[ei]{2}ved?|got(?:ten)?|get)|(?:i'?m |i am )?still waiting (?:on"
            r"|for)",
        ),
        (
            "delivered",
            r"(?:(?:i|we)(?:'?ve| have)? )?(?:(?:just|finally|already) )?(?:rec[ei]{2}ved|got)",
        ),
        ("cancelled", r"(?:i|we)(?:'ve| have)?(?: just| already)? cancell?ed"),
        ("returned", r"(?:i|we)(?:'ve| have)?(?: just| already)? returned"),
        after=r"\b",
    ),
    received=(
        r"(?:(?<=ved)|(?<=led)|(?<=ned)|(?<=ten)|(?<=finally got)|(?<=never got)) (?:it|them)\b"
        r"| (?:it|them) (?:today|yesterday|this morning|in the mail)"
    ),
    part=(
        r" (?:date|time|fee|address|driver|id|number|confirmation|status|details|e-?mail|receipt"
        r"|wrong|info)"
    ),
    warranty_hint="warranty",
    next_warranty=(
        rf"(?:,| and|, and|, while|, but) {_THING}(?: (?:has|have|only|just|is|an?))* {_PERIOD}"
        rf"(?=$|[,.!])"
    ),
    warranties=(
        rf"{_THING}(?:'s got| has| have| comes? with| came with"
        rf"| carries) (?:only )?(?:an? )?{_PERIOD}"
        rf"(?: of)? warranty",
        rf"(?:the )?warranty (?:on|for|of) {_THING} (?:is|lasts|runs)(?: for| only)? {_PERIOD}",
        rf"{_THING}(?:'s)? warranty (?:is|lasts|runs)(?: for| only)? {_PERIOD}",
        rf"{_THING} (?:is|are) under warranty for {_PERIOD}",
    ),
)
