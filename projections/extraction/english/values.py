"""Where English values begin and end."""

from afterlog.projections.extraction.english.common_words import ALSO_NAMES, COMMON
from afterlog.projections.extraction.patterns import one_of
from afterlog.projections.extraction.tables.statements import ValueWords

_STREET = one_of(
    "street st avenue ave road rd boulevard blvd lane ln drive dr court ct place pl terrace way"
    " square sq circle parkway pkwy highway hwy crescent close trail alley plaza"
    " walk row mews gardens grove parade quay wharf"
)
_STREET_WORD = (
    r"(?!(?:the|an?|of|to|in|on|for|and|or|my|your|is|by|that|days?|minutes?|hours?|weeks?|miles?"
    r"|dollars?|percent|items?|other|more|different|business)\b)(?:[a-z][a-z.'-]*+|\d+(?:st|nd"
    r"|rd|th))"
)
_UNIT = r"(?:,? +(?:(?:apt|apartment|suite|ste|unit|flat|floor)\.? ?#?|#) ?\w{1,5}\b)?"
_POSTCODE = r"(?:\d{5}(?:-\d{4})?|[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d)\b"
_TOWN = (
    r"(?!(?:and|but|so|i|my|it|is|please|thanks?|not|in|for|if|which|that|the|can|instead|now|zip"
    r"|by|on|to|from|as|or|with|where|when|what|we|you|phone|email|order)\b)[a-z][a-z'-]++"
)
_CAPITALISED = r"[A-ZÀ-Þ][^\W\d_]*(?:['’-](?!s\b|m\b|ve\b|ll\b|d\b|t\b)[^\W\d_]+)*\b"

VALUES = ValueWords(
    lead=(
        r"(?:also |to (?=\w+ ))?(?:(?:us(?:e|ing)(?! of)|(?:eat|drink|wear|watch|buy|follow)"
        r"(?:ing)?"
        r"|read|have"
        r"|purchase|consum(?:e|ing)|listen(?:ing)? to|stay(?:ing)? (?:in|at)|engag(?:e|ing) in)"
        r" (?!(?:out|in|at|with|on|from|and|or|alone)\b))?"
        r"(?:(?:any|all) (?:kinds?|forms?|types?|sorts?) of |(?:an?|any|all|some|both|the|two"
        r"|three|most|only) )?"
    ),
    tail=(
        r" (?:because|since|due to|owing to|as (?:i|it|they|a|an|much)|so|but|though|please|thanks"
        r"|rather than|instead|(?<!are )(?<!with )(?<!is )(?:over|more than|better than)(?! "
        r"(?:\d|one|two|three|four|five|ten))|any ?more|any longer|at all"
        r"|a lot(?! of)|very much|too$|as well|right now|now|nowadays|these days|lately|recently"
        r"|either|tbh|atm|rn|tho|pls|plz|thx|fyi|lmao|ngl|imo|honestly|unfortunately|sadly"
        r"|currently"
        r"|at the moment|for now|after all|just(?:$| so| fyi)"
        r"|(?<!are )(?<!is )(?<!do )(?<!that's )not(?= \w+$)|sorry|(?:very |really "
        r"|pretty )?badly|by the way"
        r"|again$|ok(?:ay)?$|entirely|altogether"
        r"|myself$|in particular|sometimes"
        r"|whenever possible|(?:when|where|if) possible|if (?:that|it|you)|at all costs|lol|haha"
        r"|the most|best$|in general|with a passion|regardless|no matter|actually|anyway|btw|here$"
        r"|for (?:\w+ )?reasons|(?<!known )for (?:their|its|years|ages|me)|last (?:week|month"
        r"|year|summer|winter|spring)|yesterday"
        r"|(?<!that )(?<!which )(?:and )?(?:i|i'm|my (?:\w+ ){1,2}is)|to (?:reduce|save|avoid"
        r"|keep))\b"
        r"|, and(?=(?: \w+){1,4} (?:is|are) )|, (?:even|especially|particularly|which|preferring"
        r"|avoiding|as|not|including|such as"
        r"|like|mostly)\b| ?[(:](?!\d\d)| - |[\U0001f300-\U0001faff☀-➿]"
    ),
    aside=r",? (?:like|such as|including)\b",
    vague=(
        r"(?:it|its|it's|that|that's|this|these|those|them|they|you|u|your|yours|him|her|his|me"
        r"|us|my"
        r"|our|their|what|how|when|where|why|which|who|if|one|ones|other|another|same|both|either"
        r"|neither|none|no|not|nothing|everything|everyone|there|here|so|too|to|of|at|for|with|and"
        r"|or|i|we|is|idea|sound of (?:that|it)|way|fact|much|more|less|any|all|being|having to"
        r"|food|right|late|anything(?! \w)|today|tonight|before|after|until|bad|stupid\w*"
        r"|nonsense|(?:mon|tues|wednes|thurs|fri|satur|sun)days?(?! \w)|former|latter|first|second"
        r"|last"
        r"|lot)\b(?<!food)(?!-)"
        r"|.* (?:are|is|with|of|that|which|to|and|or|the|an?|you|you guys|what|when|where|who"
        r"|how|not)$|from\b"
        r"|.*\b(?:refund|store credit|option|ending in|him|them|this|these|those|(?<!on )"
        r"(?<!in )it|(?:like|within|for|about) that|for the payment|seems"
        r"|would)\b|.*\""
        r"|all the\b|(?:something|replacement|exchange|mention|sound of|(?:cheap|earli|lat)e(?:r"
        r"|st))\b"
        r"|(?:anything|something|things?|stuff|food|people|home|work)$"
        r"|(?:\S+ ){1,2}(?:it|that|this|them|one|you|yours)$|[^a-z]*$"
    ),
    particular=(
        r"the (?!(?:taste|smell|texture|feel|colou?r|use|outdoors|beach|ocean|sea|mountains|cold"
        r"|heat|dark|gym|rain|country|hustle|look of (?!th|it))\b)|an? (?!good )|all the "
    ),
    separator=r",? (?:and|or|&|nor|as well as|and also)(?: to)? |, ?|/",
    simple_item=r"(?![\w-]+(?:ic|al|id|ed|ous|ive|ern|free)$)[\w']+",
    item=r"[\w'-]+(?: (?!(?:in|on|at|for|with|that|which|is|are|was|and)\b)[\w'-]+){0,3}",
    longest_phrase=130,
    roughly=(
        r"(?:(?:about|around|roughly|approximately|maybe|up to|under|at most|only|just|max"
        r"|over|like"
        r"|above|(?:no )?more than|less than|now|capped at|basically|probably|actually) |~)+"
    ),
    counted=r" ?(?:%|percent|(?:minute|hour|day|night|week|month|year|item|time)s?\b|people|of\b)",
    name_word=r"(?:mrs?|ms|dr|[a-z])\.(?= )|[^\W\d_]++(?:['-][^\W\d_]++)*+(?![\w@])",
    common=COMMON,
    also_names=ALSO_NAMES,
    evident_name=(
        r"[a-z]{3,12}(?= (?:is|'s) (?:\w+ly )?allergic\b| has an? \w+ allergy)|(?!\w+ like\b)"
        rf"(?:(?:Mrs?|Ms|Dr)\.? )?(?![A-Z]{{2}}|\w{{4,}}(?:ing|ed|ous|ful|able)\b"
        rf"|I\b){_CAPITALISED}"
        rf"(?: (?:(?:van|von|de|der|da|bin|al) )*(?!I\b|[A-Z]{{2}}){_CAPITALISED}){{0,3}}"
    ),
    proper=(
        r"(?:the )?(?:St\.? )?[A-ZÀ-Þ][\w&'’-]*(?: (?:(?:of|&|de|la|upon|am|on) (?=[A-Z][a-z]+\b"
        r"(?<!day)))?(?!I\b)[A-ZÀ-Þ][\w&'’-]*){0,4}|[\u4e00-\u9fff]{2,10}"
    ),
    address_hint=r"\d[a-z]? (?:[\w.'-]+ ){1,4}?" + _STREET + r"\b",
    address=(
        rf"(?<![\w$.,:/-])(\d{{1,6}}[a-z]? (?:{_STREET_WORD} ){{1,4}}{_STREET}\b"
        rf"(?: [ns][ew]\b)?{_UNIT}"
        rf"(?:\.?(?:,?\s+[a-z][a-z.'-]*+){{1,5}}?,? +{_POSTCODE}|\.?,? +{_POSTCODE}"
        rf"|(?:\.?, {_TOWN}(?: {_TOWN})?){{1,2}})?)"
    ),
)
