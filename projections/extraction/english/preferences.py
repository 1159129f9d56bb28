"""English predicates of liking, disliking and doing without, and clauses that name an attribute."""

from afterlog.projections.extraction.english.lexicon import (
    ADDRESS,
    AILING,
    AILMENT,
    ALLERGEN,
    ALLERGY,
    AN_ALLERGY,
    BUDGET,
    CONDITION,
    DIET,
    DIET_KEPT,
    DONE,
    FOODSTUFF,
    IS,
    IS_NOW,
    JOB,
    JOB_HELD,
    LANGUAGE,
    MEMBERSHIP,
    PRICE,
    SEVERE,
    SIZE,
    TIER,
    TITLE,
)
from afterlog.projections.extraction.patterns import Table, one_of
from afterlog.projections.extraction.table_forms import Cue, Frame, Shape, changed

LIKES = Frame("likes", denied="dislikes")
PREFERS = Frame("likes", "choice", denied="dislikes")
DISLIKES = Frame("dislikes")
AVOIDS = Frame("avoids")
REQUIRES = Frame("requires", "choice")

_DEGREE = r"(?:an? |such an? )?(?:[a-z-]{3,14} ){0,2}?"
_EAT = r"(?:eat(?:s|ing)?|consum(?:e|es|ing))"
_USE = one_of(
    r"drink(?:s|ing)? wear(?:s|ing)? watch(?:es)? listens?_to reads? plays? uses? buys? purchase"
    r" shops?_(?:at|for|from) stays?_(?:at|in) drives? rides? fly(?:_with)? travel(?:_by)? consider"
    r" support follow choose"
)
_KINDS = r"(?= (?:[\w,-]+ ){0,3}?(?:\w{3,}(?<![su'])s|coffee|tea|milk|wool|leather|fur|music|tv)\b)"
"""A plural or a mass noun: "I don't wear heels" is a habit, and "I don't use my account" is not."""
_NOT_TRANSIENT = (
    r"(?! (?:to )?(?:know|talk|discuss|share|go into|ask|say|bother|be|pay|wait|do|get|give"
    r"|cancel|return|keep)\b)"
)

_CHANNEL = r"e-?mail|text|sms|phone|whatsapp|wechat|post"
_AGAIN = r"(?= (?:again|now|these days)\b)"

VERBS = (
    (
        Frame("avoids", "exact", cues=Cue.ENDED),
        rf"(?:can (?:eat|have|drink)|eats?|(?<=started )eating) ([a-z]+(?: food)?){_AGAIN}"
        r"(?<! it)(?<! out)|(?:back to|(?<=started)) ?eating (meat)",
    ),
    (
        Frame("dislikes", "exact", cues=Cue.ENDED),
        rf"(?:drinks?|(?<=started )drinking) ([a-z]+){_AGAIN}(?<! it)",
    ),
    (
        DISLIKES,
        r"(?:can'?t|cannot|can not) (?:\w+ly )?(?:stand|bear|abide|stomach)(?! up| to wait)",
    ),
    (
        AVOIDS,
        rf"(?:can'?t|cannot|can not|mustn'?t|must not|shouldn'?t|should not) (?:{_EAT}|drink|wear"
        rf"|tolerate|digest|(?:have|take|handle|do)(?= (?:any |too much )?(?:{FOODSTUFF}|spicy|milk"
        r"|coffee|stairs|\w+(?:in|fen))\b))"
        rf"|(?:must|(?:have|has|needs?|got) to|should) (?:avoid|stay away from|cut out)(?: {_EAT})?"
        rf"|(?:avoid(?:s|ing)?|cut(?:ting)? out|g[ai]ven? up|quit|abstains? from)(?: {_EAT}"
        rf"|(?= (?:all |any )?{FOODSTUFF}\b))|(?:stays?|keeps?) off(?= {FOODSTUFF}\b)",
    ),
    (
        DISLIKES,
        rf"(?:prefers?|rather|chooses?) (?:not(?: to)?|to not|to avoid|avoid|to stay away from)"
        rf"{_NOT_TRANSIENT}|(?:refuses?|declines?) to{_NOT_TRANSIENT}|(?:hates?|dislikes?|detests?"
        rf"|despises?|loathes?|abhors?|avoids?|boycotts?|shuns?|opposes?){_NOT_TRANSIENT}"
        r"|(?:steers? clear of|(?:stays?|keeps?|shy) away from|objects? to|gone off(?! to| on)"
        r"|(?:g[ai]ven? up|quit)(?= (?:coffee|tea|smoking|drinking|soda)))",
    ),
    (
        DISLIKES,
        r"(?:grown|got(?:ten)?|grew) (?:so |really )?(?:tired|sick|bored) of(?! \w+ing\b)"
        r"|(?:could never|can'?t|just can'?t) get into(?= \w+$)(?! \w*(?:account|app|site|e?mail))",
    ),
    (LIKES, r"(?:can'?t|cannot|can never) get enough of|(?<=really )digs?(?= \w+$)"),
    (
        DISLIKES,
        r"finds? (?!it\b)(.{3,80}?) (?:to be )?(?:\w+ly |too |very |so |quite )?(?:boring|dull"
        r"|annoying|tedious|unappealing|unpleasant|disgusting|distasteful|off-putting|uncomfortable"
        r"|stressful|overwhelming|irritating|ugly|gross|unbearable|frustrating|distracting)\b"
        r"|(?:finds? it (?:\w+ )?(?:difficult|hard)|struggles?) to (?:stay \w+|focus|learn|engage"
        r"|concentrate|enjoy)(?: (?:in|on|with|from|through))?",
    ),
    (
        LIKES,
        r"finds? (?!it\b|things|some|ways?|an? )(.{3,80}?) (?:to be )?(?:\w+ly |very |so |quite "
        r"|most )?(?:relaxing|fun"
        r"|enjoyable|fascinating|appealing|delicious|engaging|soothing|rewarding)\b",
    ),
    (
        Frame("likes", "exact", denied="dislikes"),
        rf"(?:prefers?|rather)(?: to)? (?:be|being) (?:contacted|reached) (?:by|via) ({_CHANNEL})",
    ),
    (
        PREFERS,
        rf"(?:prefers?|rather have|favou?rs?|prioriti[sz]es?|opts? for"
        rf"|gravitates? towards?){_NOT_TRANSIENT}"
        r"|(?:learns?|works?|stud(?:y|ies)|sleeps?) (?:best|better) (?:in|with|through|by|from|on)"
        r"|thrives? (?:in|on|with)",
    ),
    (
        LIKES,
        rf"(?:(?<![-,—] )(?<![—(,])likes?(?!-)|loves?|enjoys?|(?<=stopped )(?:lik|lov|enjoy)ing"
        rf"|adores?|care for){_NOT_TRANSIENT}",
    ),
    (
        Frame("likes", "choice"),
        rf"(?:only|exclusively) (?:ever )?(?:{_USE}|{_EAT})(?! (?:an?|the|\d+|one|two)\b)"
        rf"|(?:{_USE}|{_EAT}) (?:only|exclusively)|always (?:{_USE}|order|book|pick|go for)",
    ),
    (REQUIRES, rf"insists? on|can only (?:{_EAT}|drink|wear|tolerate)|requires?(?= \w+[ -]free)"),
    (
        REQUIRES,
        r"(?:needs?|requires?|must have|uses?) (?:an? )?((?:wheelchair|step-free|accessible|ground"
        r"[ -]floor|hearing aid|sign language|screen reader|large print|(?:gluten|nut"
        r"|dairy)[ -]free"
        r"|halal|kosher)(?:[ -](?:access\w*|assistance|rooms?|meals?|food|options?|interpreter))*)",
    ),
    (Frame("", denied="avoids"), rf"{_EAT}|(?:drink(?:s|ing)?|do|touch)(?= {FOODSTUFF}\b)"),
    (Frame("", denied="dislikes"), rf"drink(?:s|ing)?|wear(?:s|ing)?|{_USE}{_KINDS}|consider"),
    (Frame("", denied="dislikes"), r"(?:do|touch)(?= (?:coffee|tea|spicy)\b)"),
)

AFTER_BE = (
    (Frame("", "exact"), r"like"),
    (
        LIKES,
        rf"{_DEGREE}(?:fan|lover|admirer|advocate|supporter|proponent) (?:of|for)|(?:fond of|into"
        r"|keen on|big on|crazy about|passionate about|obsessed with|partial to|addicted to"
        r"|drawn to|fascinated by|a sucker for|(?<=m )all about|hooked on|mad about|nuts about)",
    ),
    (
        Frame("likes", "exact", denied="dislikes"),
        r"an? (?:(?:big|huge|real|massive|avid|total|die-?hard) )?(?!big |huge )"
        r"([a-z-]{3,16}(?: [a-z]{3,12})?) (?:fan|lover|enthusiast|buff|addict|drinker|"
        r"(?<=coffee )person|(?<=tea )person|(?<=dog )person|(?<=cat )person)\b(?! of)",
    ),
    (DISLIKES, r"(?:sick|tired) of(?! \w+ing\b)|(?<=so )over(?= [a-z]+s$)"),
    (AVOIDS, rf"(?:staying )?off(?= {FOODSTUFF}\b)"),
    (DISLIKES, r"done with(?= \w+ (?:food|music|movies|shoes)$)"),
    (Frame("", denied="dislikes"), r"interested in|comfortable (?:with|in|around)"),
    (Frame("likes", "choice"), r"only (?:interested in|comfortable (?:with|in))"),
    (
        DISLIKES,
        r"(?:averse|opposed) to|against|(?:uncomfortable|uneasy) (?:with|in|around)|put off by"
        r"|(?:afraid|scared|terrified) of|(?:un|dis)interested in|(?:disgusted|repulsed) by",
    ),
)

AFTER_HAVE = (
    (LIKES, r"always (?:liked|loved|enjoyed)"),
    (DISLIKES, r"never (?:really )?(?:liked|enjoyed|cared for)|always (?:hated|disliked)"),
    (
        DISLIKES,
        rf"{_DEGREE}(?:aversion|dislike|distaste|disdain|hatred|fear|phobia|objection|disinterest)"
        r" (?:to|for|of|towards?|in)|(?:no|zero|little) (?:interest in|(?:taste|patience) for)"
        rf"|{_DEGREE}preference (?:against|for (?:avoiding|not)|to avoid)",
    ),
    (
        PREFERS,
        rf"(?!no ){_DEGREE}(?:preference|passion|fondness|love|liking|weakness|soft spot|affinity)"
        r" (?:for|of|towards?)",
    ),
)

_FAVOURITE = r"favou?rite(?: [a-z]{2,14}){0,3}?"
_NO_STATE = (
    r"(?! (?:now |always |still )?(?:out of|sold out|gone|broken|missing|unavailable|too|back"
    r"|on sale|\w{3,}(?<!e)ed(?:$| (?:now|today|again|at|on|in|for|by)))\b)"
)
"""In "my favourite shop is closed", what follows is not the favourite."""
_TASTES_OWNED = (
    (DISLIKES, rf"least {_FAVOURITE} (?:is|are){_NO_STATE}|pet peeve is"),
    (
        Frame("likes", "choice"),
        rf"(?:(?:all-time|absolute) )?{_FAVOURITE} (?:is|are|has to be){_NO_STATE}",
    ),
    (
        Frame("likes", "choice"),
        rf"preferences? (?:is|are)(?: for)?|preferred (?!name|lang)\w+ is{_NO_STATE}",
    ),
)
_THING = r"(?=.{0,64} my )((?:[\w'-]+ ){0,4}?[\w'-]+)"
_TASTES_ALONE = (
    (
        DISLIKES,
        r"([a-z]{3,14}) (?:is|are) (?:just |so |absolutely )?(?:disgusting|gross|revolting|nasty)$"
        r"|([a-z]{3,14}s) are the worst$"
        r"|(?!th[ia]|you)([a-z]{4,14}) (?:makes? me (?:gag|retch)|gross(?:es)? me out)",
    ),
    (DISLIKES, rf"{_THING} (?:is|are)(?: just| really)?(?: not|n't) (?:my thing|my cup of tea)"),
    (DISLIKES, r"(?!th[ia])([a-z]{4,14}) (?:aren't for me$|do(?:es)?n'?t do (?:it|much) for me)"),
    (LIKES, r"(?!th[ia])([a-z]{4,14}) (?:has|have) (?:really )?grown on me"),
    (DISLIKES, r"not (?:really |too |that )?(?:a (?:big |huge )?fan of|keen on|fond of|into)"),
    (DISLIKES, r"(?:really )?(?:can'?t stand|hate|don'?t (?:really )?like|never liked)(?! to)"),
    (LIKES, r"(?:really |absolutely )?love(?= [a-z]{3,14}(?<![su])s$)(?! yous| thanks)"),
    (
        Frame("likes"),
        rf"{_THING} (?:is|are) my (?:(?:all-time|absolute) )?(?:favou?rite|passion|go-to"
        r"|(?:number one|top) priority)",
    ),
    (AVOIDS, rf"no ({FOODSTUFF})(?: for me|,? (?:please|pls))"),
    (
        AVOIDS,
        rf"({FOODSTUFF}) (?:(?:is|are) (?:off[ -]limits|a no(?:[ -]go)?|out) for me"
        r"|(?:doesn'?t|don'?t) agree with me|upsets? my stomach)",
    ),
    (Frame("likes", "choice"), r"nothing beats(?: an?(?: good| nice)?)?"),
    (
        Frame("likes", "exact"),
        rf"(?:please )?(?:only )?(?:contact|reach) me (?:only )?(?:by|via|over) ({_CHANNEL})"
        r"(?: only| from now on| in (?:the )?future)",
    ),
    (LIKES, r"(?:a )?(?:big|huge) fan of"),
)


_OWN_ADDRESS = "home|shipping|delivery|mailing|street|full"
_NOUNS: tuple[tuple[str, Shape, str], ...] = (
    ("name", "name", r"(?:full |first |real |legal |preferred )?name"),
    ("address", "address", rf"(?:(?:{_OWN_ADDRESS}) )?address"),
    ("budget", "money", r"(?:(?:total|max|maximum|overall) )?budget(?: for(?: \w+){1,3}?)?"),
    (
        "budget",
        "money",
        r"price (?:range|point|ceiling)|(?:(?:spending )?cap|ceiling)(?= is [$€£])",
    ),
    ("birthday", "birthday", r"birthday|birth ?date|date of birth|dob"),
    (
        "employer",
        "proper",
        r"(?:new )?employer|workplace|company(?! is (?:in|based|located|paying)\b)",
    ),
    ("hometown", "proper", r"home ?town"),
    ("home", "proper", r"home(?= is in| is \w+ now$)|city"),
    ("hobby", "items", r"(?:main |favou?rite )?hobb(?:y|ies)"),
    ("allergy", "items", rf"allerg(?:y|ies)(?=.{{0,40}}\b{ALLERGEN}\b)"),
)
_LISTED = (
    (Frame("shoe_size", "exact"), r"shoe size", SIZE),
    (Frame("size", "exact"), r"(?:(?:shirt|dress|usual|clothing) )?size", SIZE),
    (Frame("age", "exact"), r"age", r"\d{1,2}"),
    (MEMBERSHIP, r"member(?:ship)?(?: (?:level|status|tier))?", TIER),
    (
        Frame("language", "exact"),
        r"(?:(?:native|first|preferred) )?language|mother tongue",
        LANGUAGE,
    ),
    (JOB_HELD, r"job(?: title)?|occupation|profession", rf"(?:[a-z]+ ){{0,2}}{JOB}"),
)
_ATTRIBUTES = (
    *((changed(name, shape), f"(?:{noun}){IS_NOW}") for name, shape, noun in _NOUNS),
    *((Frame(name, shape), f"(?:{noun}){IS}(?: in| on| to)?") for name, shape, noun in _NOUNS),
    *(
        (frame, rf"(?:{noun})(?:{IS_NOW}|{IS}) (?:an? )?({value})\b")
        for frame, noun, value in _LISTED
    ),
)
_SET = r"(?:please |pls |let'?s |i(?: need| want|'d like| would like) to )?"
_SEND = r"(?:ship|send|deliver|mail)(?: (?:it|them|this|that|everything|(?:the|my) \w+))? to"

OWNED = Table(
    (
        Frame("budget_per_person", "money"),
        rf"budget(?: per person{IS}|{IS}(?=.{{3,30}} (?:per person|a head)))",
    ),
    (changed("address", "address"), rf"(?:new|correct) (?:\w+ )?address{IS}"),
    (changed("budget", "money"), rf"new budget{IS}"),
    (BUDGET, rf"(?:max(?:imum)?|(?:spending|upper|price) limit){IS}(?= [$€£])"),
    (
        ALLERGY,
        rf"{SEVERE}(\w+(?: nut)?)(?<!food) allergy(?= is (?:very |really )?(?:severe|serious"
        rf"|bad)| means)",
    ),
    *_TASTES_OWNED,
    *_ATTRIBUTES,
    (Frame("name", "evident_name"), r"names? "),
    before=r" *+(?:current )?",
    after=r"(?:\b|(?<=[:= ]))",
)

ALONE = Table(
    (
        changed("budget", "money"),
        rf"{_SET}(?:make|change|set|update|raise|increase|lower|reduce|cut|bump|drop|up|revise"
        r"|adjust|take|bring|push|stretch|move|trim|cap|double|boost|extend)"
        r" (?:the|my|our) budget(?: up| down)?(?: from \S+)?(?: to| at)?"
        rf"|(?:the )?new budget(?:{IS})?"
        rf"|(?:the )?budget{IS_NOW}",
    ),
    (BUDGET, rf"(?:let'?s (?:go with|say|do) an? |with an? |the |max )?budget(?:{IS}| of)?"),
    (
        BUDGET,
        rf"(?:nothing|no more|not more) (?:over|above|than|more than)(?= {PRICE}\d*,? please)",
    ),
    (BUDGET, r"budget[ -]wise,?"),
    (BUDGET, r"(?:trying|looking|hoping) to (?:spend|(?:stay|keep it) (?=under \D))"),
    (
        changed("address", "address"),
        rf"{_SET}(?:change|update) (?:the|my) (?:\w+ )?address to|(?:the )?(?:new|correct|right)"
        rf" (?:\w+ )?address{IS}",
    ),
    (ADDRESS, rf"(?:please )?{_SEND}|(?:(?:{_OWN_ADDRESS}|billing|current|updated) )?address:"),
    (changed("name", "name"), rf"{_SET}(?:change|update|correct) my name to"),
    (
        Frame("name", "evident_name"),
        r"(?:please |just |you can |(?:everyone|people|friends) )?calls? me",
    ),
    (Frame("name", "name"), r"(?:the |full |customer |account )?name(?: is|'s|:)"),
    (
        Frame("name", "evident_name"),
        rf"(?<![\s\S]{{40}})this is(?=(?: [a-z.'-]+){{1,3}}{DONE})|(?<![\s\S]{{16}})"
        rf"(?:it'?s )?(\w+"
        rf"(?: \w+)?) here$(?<!ic here)(?<!allergy here)",
    ),
    (
        MEMBERSHIP,
        rf"(?:as an? |member(?:ship)?(?: level)?: ?)({TIER})(?: member|$)|({TIER}) member$",
    ),
    (
        Frame("language", "exact"),
        rf"(?:please )?(?:reply|answer|respond|write|speak)(?: to me)? in ({LANGUAGE})",
    ),
    (
        ALLERGY._replace(anyones=True),
        r"(?:severely |very )?allergic to|allerg(?:y|ies):(?! *(?:n/?a|nil|unknown)\b)"
        rf"|(?=\w+ allergy(?: here)?$){AN_ALLERGY}|got (?=an? ){AN_ALLERGY}",
    ),
    (Frame("home", "proper"), r"(?<![\w,] )(?:living|based) in|(?<=currently )(?:living|based) in"),
    (ALLERGY, rf"(?:because of|due to|given|with) my {SEVERE}(\w+(?: nut)?)(?<!food) allergy"),
    (DIET_KEPT, rf"(?:as|being) (?:an? )?(?:strict )?({DIET})|({DIET}) here"),
    (
        CONDITION,
        rf"({AILING}) here|(?:as|being|been) (?:an? )?({AILING})|(?:as someone with|(?:due to"
        r"|because of"
        rf"|given) my) {SEVERE}({AILMENT})",
    ),
    (JOB_HELD, rf"as an? {TITLE}{DONE}"),
    (
        changed("home", "proper"),
        r"(?:just |recently )?(?<![\w,] )moved to|(?:just|recently) moved to|home is(?: now)?"
        r"(?: in)?",
    ),
    (ALLERGY, r"(\w+(?: \w+)?) (?:gives? me (?:hives|a rash)|makes? me (?:break out|swell up))"),
    (
        ALLERGY,
        rf"({FOODSTUFF}) (?:will |would |could |can )?(?:(?:sends?|puts?|lands?) me (?:to|in) "
        r"(?:the )?(?:er|hospital|a&e)|makes? my throat (?:swell|close))",
    ),
    *_TASTES_ALONE,
    after=r"(?:\b|(?<=[:= ]))",
)
