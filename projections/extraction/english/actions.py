"""How English speaks of actions, orders and goods, and why a customer has come."""

from afterlog.projections.extraction.patterns import Table
from afterlog.projections.extraction.table_forms import DealingWords, ThingWords

_IT = r"(?:(?:it|this|that|them|these|those|you|(?:the|my|your|this|that|an?)(?: [\w$]+){1,2}?) )"
_SEND = r"(?:send(?:ing)?|sent|ship(?:ping|ped)?)(?: out)?(?: you| me)?(?: out)?"
_CHANGE = r"(?:chang(?:e|ed|ing)|updat(?:e|ed|ing)|correct(?:ed)?|modif(?:y|ied))"
_SOON = r"(?: (?:now|also|just|then|definitely|certainly|gladly|happily|personally|immediately))*"
_AHEAD = (
    rf"{_SOON}(?: (?:go|gone|went) ahead and| make sure (?:to|(?:that )?you(?= get| receive))"
    r"| make sure(?: that)?(?= (?:the|your) (?:money|[$€£]))"
    rf"| have (?:someone|a colleague|our team)| be sure to| be(?= \w+ing))?{_SOON}"
)
_WE = r"(?:i|we)"
_WANT = (
    r"(?:(?:i|we)(?: (?:just|really|still|also|do|actually|now))*(?: want(?:ed)?| need(?:ed)?"
    r"| wanna"
    r"| wish| demand| insist on| expect| request|(?:'d| would|d)(?: (?:just|really|also"
    r"|still))? (?:like"
    r"|love|prefer|appreciate)"
    r"|(?:'m| am|m) (?:requesting|after|seeking|(?:gonna|going to) need|asking for|looking(?= to)"
    r"|here(?= to"
    r"| for)|writing(?= to)|trying)"
    r"|(?:'ve| have)? (?:requested|asked for|applied for)| have(?= to)|(?:'ll| will) "
    r"(?:just )?take)"
    r"|(?:would like|want|need))"
)
_BEEN = (
    r"(?:(?:has|have|'?s) (?:now |already |just )?been|was|(?:is|'?s)(?: now)?|got)"
    r"(?: \w+ly| already)?"
)

DEALINGS = DealingWords(
    hint=(
        r"refund|re(?:turn|place|imburs|send|sent|ship|pair|schedul|serv|ceipt)| back|exchang"
        r"|swap|cancel|chang|updat|ship|sen[dt]|call|mail|escalat|manager|supervisor|credit"
        r"|discount"
        r"|waive|invoice|book|taxi|cab|charg|bill|debit|payment|deliver|follow|proceed|modif"
        r"|ring |phone you"
    ),
    pronoun_hint=(
        r"do (?:that|it|this)|approved|denied|rejected|declined|never ?mind|forget it|done"
        r"|through|keep"
    ),
    actions=Table(
        (
            "",
            r"do (?:that|it|this)|proceed(?! with)|go ahead$|(?<=forget )it$"
            r"|keep (?:it|them)(?: then| after all| instead| anyway)?$",
        ),
        (
            "refund",
            rf"refund(?:ed|ing)?|reimburs\w+|(?:(?:my|your|the) )?(?:money|[$€£][\d.,]+) back"
            rf"|{_IT}(?:be )?refunded|(?:the|your) (?:money|[$€£][\d.,]+) (?:is|gets|goes) back",
        ),
        ("return", rf"return(?:ed|ing)?(?! to| your call)|send {_IT}back"),
        ("exchange", rf"exchang(?:e|ed|ing)|swap|{_IT}exchanged"),
        (
            "replacement",
            rf"replac(?:ement|e|ed|ing)|re-?(?:send|sent|ship(?:ped)?)(?! (?:\w+ ){{1,2}}(?:code"
            rf"|link|e-?mail))"
            rf"|{_SEND} (?:an? (?:replacement|new (?!(?:\w+ )?(?:link|e-?mail|code|label|password"
            rf"|invoice|receipt"
            r"|confirmation|message|request|ticket|verification|tracking)\b)\w+)"
            rf"|another(?! link"
            rf"| e-?mail| code))|{_IT}replaced",
        ),
        ("cancellation", rf"cancel(?:l?ed|l?ing|lation)?|{_IT}cancell?ed"),
        (
            "address_change",
            rf"{_CHANGE} (?:the|my|your) (?:(?:shipping|delivery|mailing) )?address",
        ),
        (
            "change",
            rf"{_CHANGE} (?:the|my|your|this) (?:order|booking|reservation|flight|delivery"
            rf"|shipping)"
            r"|reschedul(?:e|ed|ing)",
        ),
        ("repair", rf"repair(?:ed|ing)?|{_IT}repaired"),
        (
            "callback",
            r"(?:call(?:ing)?|ring|phone) (?:you|me(?= back))(?: back)?|call ?back|(?:give"
            r"|giving) (?:you"
            r"|me) a call"
            r"|get(?:ting)? back to you|follow(?:ing)? up with you|(?:phone )?call(?= from"
            r"| shortly)",
        ),
        ("invoice", rf"(?:{_SEND} (?:an?|the|my|your) )?(?:invoice|receipt)"),
        (
            "email",
            rf"e-?mail(?:ed|ing)? (?:you|me|it|the)|{_SEND} (?:an?|the|your) (?:\w+ ){{0,2}}"
            rf"(?:e-?mail"
            r"|link|code|label|confirmation)|(?:confirmation )?e-?mail(?= (?:with|from|shortly"
            r"|soon))",
        ),
        (
            "shipment",
            rf"(?:ship(?:ped|ping)?|dispatch(?:ed)?)(?= (?:it|them|that|the|your|my) ?)|{_SEND} "
            rf"(?:the|your) (?:order|package|parcel|item)",
        ),
        (
            "escalation",
            r"escalat(?:e|ed|ing|ion)|(?:(?:speak|talk) (?:to|with)|notif(?:y|ied)|contact(?:ed)?"
            rf"|(?:forward|pass)(?:ed)? {_IT}(?:on )?to) (?:an?|the|my|your) (?:manager"
            rf"|supervisor)",
        ),
        ("credit", r"credit(?:ed|ing)?(?! card)"),
        ("discount", r"discount|waiv(?:e|ed|ing)"),
        ("taxi", r"(?:(?:book|call|order)(?: me| you)? an? )?(?:taxi|cab)"),
        ("booking", r"book(?:ed)?(?= (?:an?|the|you|it|that|me)\b)|reserved?(?= (?:an?|the|it)\b)"),
        (
            "charge",
            r"(?:charg(?:e|ed|ing)|bill|debit)(?= (?:the|your|my|it|you|me|that|any|\S?\d))"
            r"|(?:charged?|payment)(?= of| any ?more| please|$)|(?:my|the) card charged",
        ),
        before=r"(?<![a-z])",
        after=r"\b",
    ),
    before_action=(
        r" *(?:(?:you |for you )?to (?:please )?)?(?:be )?(?:(?:get(?:ting)?|have|make|do"
        r"|request|start"
        r"(?:ed|ing)?|process(?:ed|ing)?|issu(?:e|ed|ing)|initiat(?:e|ed|ing)|giv(?:e|en|ing)|gave"
        r"|offer|arranged?|appl(?:y|ied)|add(?:ed)?|submit(?:ted)?|provide|sen[dt]|put through"
        r"|receive"
        r"|proceed with|complete|accept|honou?r)(?: you| me)? )?(?:(?:an?|the|my|your|that|this) )?"
        r"(?:(?![$€£][\d.,]+ back)(?:full|partial|free|store|complete|immediate"
        r"|[$€£]?\d[\d.,]*%?(?: dollars?)?) ){0,2}"
    ),
    also=r" and(?: then| also)? ",
    user_leads=Table(
        (
            "authorised",
            r"i (?:hereby )?(?:authori[sz]e|approve|consent to|agree to"
            r"|confirm(?!.* (?:is|was|has|did|never)(?:n'?t)?\b))|you (?:have my"
            r" (?:permission|consent)|are authori[sz]ed)|(?:please )?(?:go ahead (?:and|with)"
            r"|proceed with)",
        ),
        (
            "withdrawn",
            r"i (?:don'?t|do not|didn'?t|did not|never|no longer) (?:authori[sz]ed?|approved?"
            r"|consent(?:ed)? to|agreed? to)|i (?:withdraw|revoke|take back) (?:my|the) (?:consent"
            r"|authori[sz]ation|permission|approval)(?: for)?",
        ),
        ("urged", r"(?:can|could|would|will) (?:you|u) (?:please|pls|plz|kindly)(?: just)?"),
        (
            "asked",
            r"(?:can|could|would|will) (?:you|u)(?: guys)?(?: just| also| help me"
            r"| mind)?(?! \w+ \w{3,}s\b(?<!this))",
        ),
        (
            "revoked",
            rf"{_WE} (?:no longer (?:want|need)|(?:don'?t|do not) (?:want|need)|withdraw)"
            r"(?: you(?= to))?"
            r"|(?:please )?(?:don'?t worry about|don'?t|do not|forget(?: about)?|never ?mind"
            r"|nvm|no need(?: for)?"
            r"|hold off(?: on)?|stop(?= charging| the))"
            rf"|{_WE}(?:'?ll| will|(?:'ve| have)? decided to)(?: just)?(?= keep (?:it|them)\b)"
            r"|(?:please )?cancel(?= (?:my|the|that) (?:refund|return|exchange|charge|payment))",
        ),
        (
            "fulfilled",
            rf"{_WE}(?:'ve| have)?(?: just| already| finally)? (?:got|received)(?= (?:my|the) re)",
        ),
        ("open", _WANT),
        (
            "open",
            r"(?:(?:please|pls|just|kindly) )+|(?=(?:refund|cancel|replace|exchange|change|update)"
            r" (?:it|me|my|the|this|that|order)\b|(?:give|send|call) me\b|\w+,? please$)",
        ),
        after=r"(?:\b|(?<= ))",
    ),
    agent_leads=Table(
        (
            "offered",
            r"(?:shall|should|may|can) (?:i|we)(?: go ahead and)?|(?:would you like|do you want"
            r"|do you wish)(?: for)?(?: me| us)?(?= to)(?: to go ahead and)?|(?:do|can|could) you"
            r" (?:please )?(?:confirm|authori[sz]e|approve|agree to)(?: that)?(?: you(?:'d| would)?"
            r" (?:want|like))?(?: me| us)?|is it (?:ok|okay|alright) (?:for me )?(?=to)",
        ),
        (
            "refused",
            rf"{_WE}(?: (?:really|actually|just|unfortunately|still))?(?: can'?t| cannot"
            rf"| can not| won'?t"
            r"(?: be able)?| will not(?: be able)?| can no longer|(?: aren'?t| am not"
            r"| wasn'?t) able|(?:'m|'re| am| are| was) "
            r"(?:unable|not"
            r" (?:able|allowed|authori[sz]ed|going(?: to be able)?)|no longer able)"
            r"| couldn'?t)(?: actually)?"
            rf"|{_WE} (?:have to|must) (?:withdraw|take back(?: what i said about)?|decline"
            rf"|deny)|you(?:'re"
            rf"| are) not eligible for|(?:it|(?:that|this|the|your) ?\w*) (?:is not"
            rf"|isn't) eligible for|no(?= \w+ (?:is|(?:will|can) be) (?:possible|issued|given))",
        ),
        (
            "promised",
            rf"(?:{_WE}|(?:our|the|a|my) (?:\w+ )?(?:team|manager|colleague|agent)|someone){_SOON}"
            r"(?:'ll|ll| will| shall|(?:'m|'re|m| am| are)(?: now| also| just)?(?: going to"
            r"| gonna|(?= \w+ing))"
            rf"| promise(?: to| i'll| i will)| can(?= go ahead)){_AHEAD}|let me{_AHEAD}"
            r"|(?=refunding (?:the|your|it|that).{0,20} now$)"
            r"|(?:you can |please )?expect(?= an? (?:full )?(?:call|refund|replacement|e-?mail))"
            r"|you(?:'ll| will)(?= (?:get|receive|have|be (?:refunded|credited|reimbursed)))",
        ),
        ("approved", rf"{_WE}(?:'ve| have)?{_SOON} approved"),
        (
            "fulfilled",
            rf"{_WE}(?:'ve|ve| have)?(?: already| successfully)?{_AHEAD}(?= (?:\w+ed|sent|given"
            rf"|gave)\b)",
        ),
        after=r"\b",
    ),
    nouns=Table(
        ("refund", r"refund|money|[$€£][\d.,]+(?=.{0,16} refunded)"),
        ("return", r"return"),
        ("exchange", r"exchange"),
        ("replacement", r"replacement"),
        (
            "cancellation",
            r"cancellation|(?:order|booking|reservation|subscription)(?=.{0,30} cancell?ed)",
        ),
        ("address_change", r"address(?=.{0,20} (?:changed|updated))"),
        ("repair", r"repair"),
        ("credit", r"credit(?! card)"),
        ("invoice", r"invoice"),
        after=r"\b",
    ),
    subject=(
        r"(?:(?:the|your|my|an?|that|this) )?(?:(?:full|partial|[$€£]\d[\d.,]*) (?!will|has"
        r"|was))?"
    ),
    after_subject=(
        r"(?: request)?(?: #?[a-z-]{0,4}\d[\w-]*)?(?: (?:of|for|in the amount of)(?: \S+){1,3}?"
        r"(?= (?:has|was|is|will)\b))?"
    ),
    outcomes=Table(
        ("open", r"would be (?:great|good|nice|appreciated|best|perfect|ideal)"),
        ("refused", rf"(?:(?<=refund )|(?<=return )|(?<=replacement )){_BEEN} cancell?ed"),
        ("approved", rf"{_BEEN} (?:approved|accepted|authori[sz]ed)"),
        (
            "refused",
            rf"{_BEEN} (?:reversed|withdrawn|denied|rejected|declined|refused|not possible)"
            rf"|isn't possible|(?:can'?t|cannot|won'?t) be (?:possible|issued|processed|done|made"
            rf"|approved|given)",
        ),
        (
            "fulfilled",
            rf"(?:{_BEEN} (?:issued|processed|completed?|done|refunded|credited|(?<!it was )sent"
            rf"|paid|applied"
            r"|cancell?ed|changed|updated|shipped)|(?:has )?(?:gone|went|came) through)"
            r"(?<!that is done)",
        ),
        (
            "promised",
            r"will be (?:issued|processed|refunded|credited|sent|paid|applied|cancell?ed|shipped)"
            r"|will (?:arrive|reach|ship|go out)",
        ),
        before=" ?",
        after=r"\b",
    ),
    pronoun=(
        r"(?:it|that|this)(?:\b|(?=s ))(?=.{0,24}(?:approved|denied|rejected|declined"
        r"|through))"
    ),
    not_an_action=(
        r" (?:status|polic|process\b|period|window|label|method|amount|address|number|id\b|info"
        r"|question|code|fee|option|date|update|type)"
    ),
    general=r" (?:on |for )?(?!this|thus|us\b)(?:\w+ )??(?:items|orders|products|purchases)\b",
    reference=r"(?: request)?(?: (?:number|no\.|id|on|for))? #?([a-z]{1,4}-?\d[\da-z-]{0,20})\b",
    choice=r"\bor\b",
    consent=(
        r"\W*(?:(?:ok(?:ay)?|oh|great|perfect)\W+)?(?:yes|yeah|yep|yup|sure|absolutely"
        r"|confirm(?! (?:the|my|what|how)\b)(?:ed)?"
        r"|i (?:confirm|agree|approve)|go ahead|please (?:do|go ahead|proceed)|proceed|do it)\b"
    ),
    reservation=(
        r"\?|\b(?:but|not|no|if|unless|wait|instead|first|before|only|except|however|actually)\b"
        r"|n't|\b(?:dont|never|nah|nope|later|let me (?:check|think|ask|see)|(?:hold|hang) on)\b"
    ),
    condition=(
        r"\b(?<!know )(?<!tell me )(?<!mail me )(?<!text me )"
        r"(?:if|unless|once|after(?! all)|when|until|(?:as|so) long as"
        r"|provided(?<=, provided)|provided that"
        r"|and (?:i|we)(?:'ll| will) (?:sue|report|dispute|complain))\b"
    ),
    second_thoughts=(
        r"(?:i(?:'?ve| have)? )?changed my mind|i take (?:that|it) back|(?:please )?(?:(?:cancel"
        r"|scratch|undo|stop) that|hold off|(?:don'?t|do not) (?:do (?:it|that)|go ahead|proceed))"
        r"|i (?:withdraw|revoke|take back) (?:my|that|the) (?:consent|authori|permission|approval)"
    ),
    dissent=(
        r"(?:(?:actually|oh|sorry|please|on second thoughts?)\W+)*(?:(?:no|wait|stop|don'?t|not yet"
        r"|(?:hold|hang) on|never ?mind|nvm|forget it|actually(?= no)|please)\b\W*)+$(?<!^please)"
        r"|(?:please |i'?ll )?keep (?:it|the|my)\b|(?:please )?use (?:my |a "
        r"|the )?(?:\w+ ){1,2}instead"
    ),
    not_due=r"\b(?:from|placed|made|ordered|bought|since|of|dated|purchased)(?: on)? $",
    arrival=r"\b(?:you(?:'ll| will| should)|it(?:'ll| will| should)|expect|allow|takes?)\b",
)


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
