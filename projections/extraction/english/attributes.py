"""English clauses that name an attribute ("my budget is") or have no subject ("call me")."""

from afterlog.projections.extraction.english import tastes
from afterlog.projections.extraction.english.frames import (
    ADDRESS,
    ALLERGY,
    AN_ALLERGY,
    BUDGET,
    CONDITION,
    DIET_KEPT,
    DONE,
    IS,
    IS_NOW,
    JOB_HELD,
    MEMBERSHIP,
    PRICE,
    SEVERE,
    TITLE,
)
from afterlog.projections.extraction.english.lexicon import (
    AILING,
    AILMENT,
    ALLERGEN,
    DIET,
    FOODSTUFF,
    JOB,
    LANGUAGE,
    SIZE,
    TIER,
)
from afterlog.projections.extraction.patterns import Table
from afterlog.projections.extraction.tables.statements import Frame, Shape, changed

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
    *tastes.OWNED,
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
    *tastes.ALONE,
    after=r"(?:\b|(?<=[:= ]))",
)
