"""English predicates of who someone is and what they have."""

from afterlog.projections.extraction.english import preferences
from afterlog.projections.extraction.english.lexicon import (
    A_DIET,
    ADDRESS,
    ADJECTIVES,
    AILING,
    AILMENT,
    ALLERGEN,
    ALLERGY,
    AN_ALLERGY,
    ANIMAL,
    BELONGING,
    BUDGET,
    CONDITION,
    COUNT,
    DIET,
    DIET_KEPT,
    DONE,
    EMPLOYER,
    FOODSTUFF,
    HOME,
    HOUSING,
    JOB,
    JOB_HELD,
    LANGUAGE,
    MEMBERSHIP,
    PASTIME,
    PRICE,
    SEVERE,
    SIZE,
    TIER,
    TITLE,
    YEARS,
    ended,
)
from afterlog.projections.extraction.english.preferences import ALONE, OWNED
from afterlog.projections.extraction.patterns import Table
from afterlog.projections.extraction.table_forms import (
    Cue,
    Frame,
    Predicates,
    Shape,
    Shift,
    changed,
)

ASKED_HINT = (
    r"name|address|size|member|level|budget|spend|allerg|diet|birth|old are|age\b|live|city|based"
    r"|work|living|occupation|language|speaking|pleasure"
)

ASKED = Table(
    ("", r"name (?:of|for) (?!the account)|(?:your )?(?:last|maiden|user|\w+'s) name"),
    (
        "name",
        r"(?:your|ur|you|(?<!'s )full|first and last|the account|account holder'?s?) (?:full |first"
        r" (?:and last )?)?name|name(?= (?:on|for) (?:the|your) (?:account|order)|,? (?:and|or"
        r"|please)\b)"
        r"(?<!product name)(?<!item name)(?<!brand name)|who(?:m)? (?:am i|do i have the pleasure)",
    ),
    (
        "address",
        r"(?:your|the (?=new|full|correct|ship|deliv)|full|new)(?: ?(?:full|new|correct|current"
        r"|home"
        r"|shipping|delivery|mailing|street|complete))* address|what address",
    ),
    ("shoe_size", r"your shoe size|what shoe size|size shoes? (?:do you|are you)"),
    ("size", r"your (?:usual )?size|(?:what|which) size (?:do you|are you)"),
    (
        "membership",
        r"member(?:ship)? (?:level|status|tier)|your membership|level of member\w*"
        r"|(?:what|which) (?:level|tier|kind of member)|are you a (?:\w+,? ){1,5}member",
    ),
    ("budget", r"your budget|a budget|(?:like|want|looking|willing) to spend"),
    ("allergy", r"(?:you have any|your|^any) (?:food |known )?allergies|are you allergic to"),
    ("diet", r"dietary"),
    ("birthday", r"your (?:date of birth|birth ?da(?:y|te))|were you born"),
    ("age", r"how old are you|your age"),
    ("home", r"where (?:do you live|are you based)|(?:what|which) city (?:do you live|are you)"),
    ("employer", r"(?:where|who) do you work|company do you work"),
    ("job", r"do you do for (?:a living|work)|your occupation"),
    ("language", r"(?:what|which|preferred) language"),
    before=r"\b",
    after=r"(?:\b|(?<= ))",
)

ANSWERS: dict[str, tuple[Shape, str]] = {
    "name": ("name", ""),
    "address": ("address", ""),
    "size": ("exact", rf"(?:an? )?(?:size )?({SIZE})\b"),
    "shoe_size": ("exact", rf"(?:an? )?(?:size )?({SIZE})\b"),
    "membership": ("term", rf"(?:an? )?({TIER})(?: (?:level|member(?:ship)?|status|tier))*\b"),
    "budget": ("money", ""),
    "allergy": (
        "items",
        r"(?!no|nah|i\b|yes|my\b|we\b|let\b|why|one )(?:to |(?<=yes, )|(?<=yes )"
        rf"|(?=(?:\w+(?:,| and|, and) ){{0,4}}(?:[\w-]+ )?{ALLERGEN}\b))",
    ),
    "diet": ("term", rf"({DIET})"),
    "birthday": ("birthday", ""),
    "age": ("exact", r"(\d{1,2})\b(?: years old)?"),
    "home": ("proper", r"(?:in )?"),
    "employer": ("proper", r"(?:at |for )?"),
    "job": ("exact", rf"(?:an? )?((?:[a-z]+ ){{0,2}}{JOB})"),
    "language": ("exact", rf"(?:in )?({LANGUAGE})"),
}


_BEGAN = (
    r"(?:last \w+|this (?:week|month|year|spring|summer|autumn|fall|winter)|in (?:\w+ )?\d{4}"
    r"|in (?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*|(?:\w+ ){2,3}ago|recently)"
)
_SINCE = rf"(?: {_BEGAN})?"
_I_HAVE = r"(?:i|we)(?:'?ve| have)?(?: (?:just|since|recently|now))* "
_NO_LONGER = r"(?:no longer|don'?t|do not) "
_NOW = r" (?:now|these days|nowadays)$"
_NAME = r"([\w&'.-]+(?: [\w&'.-]+){0,3}?)"

_VERBS = Table(
    (ADDRESS, r"(?:lives?|living|resides?) (?:at|on)(?= \d)"),
    (changed("address", "address"), r"moved to(?= \d)"),
    (HOME, rf"(?:lives?|living|resides?|residing|settled) (?:\w+ )??in {HOUSING}"),
    (
        changed("home", "proper"),
        rf"(?:moved|relocated) (?:(?:back|over|house|here|from(?: \w+){{1,3}}) )?to {HOUSING}",
    ),
    (ended("home", "proper"), r"moved (?:out of|away from)"),
    (ended("employer", "proper"), r"(?:was |got )?(?:laid off|fired|let go) (?:from|by|at)"),
    (changed("employer", "proper"), r"started (?:work )?at(?! \d| the | home| night)"),
    (ended("allergy", "items"), r"(?:outgr[eo]wn?|gr[eo]wn? out of) (?:my|his|her) (\w+) allergy"),
    (Frame("hometown", "proper"), r"comes? from|grew up in|was (?:born and )?raised in"),
    (Frame("birthday", "birthday"), r"was born(?: on)?"),
    (
        JOB_HELD,
        rf"(?:work(?:s|ing)?|(?:earn|make) (?:my|a) living) as (?:an? )?"
        rf"("
        rf"(?:[a-z-]+ ){{0,3}}?[a-z-]+){DONE}",
    ),
    (
        EMPLOYER,
        r"(?:work(?:s|ing)?|teach(?:es)?) (?:(?:full|part)[ -]time |remotely |over )?(?:at|for)"
        r"(?: an? (?:\w+ ){1,2}(?:called|named))?",
    ),
    (
        changed("employer", "proper"),
        r"(?:started|got|took|accepted|landed) (?:an? |my )?(?:new )?(?:job|position|role|work)"
        r" (?:at|with)|(?:was |got )?hired (?:at|by)|(?:changed|switched) jobs to"
        r"|joined(?= \w+(?: as | last "
        r"| in \d|$))(?<=just joined)|joined(?= \w+ as )",
    ),
    (
        ended("employer", "proper"),
        r"(?:quit|left|lost) my (?:job|position|role) (?:at|with)|(?:resigned|retired) from"
        rf"|quit(?! (?:{FOODSTUFF}|coffee|tea|soda|\w+ing)\b)",
    ),
    (
        Frame("employer", "proper", cues=Cue.ENDED, also_ends=("home",)),
        rf"left(?= \w+(?: \w+)??(?: for (?:good|\w+(?: \w+)??))?{_SINCE}$)(?! .* for (?:an?"
        rf"|the)\b)",
    ),
    (changed("employer", "proper"), r"joined(?= \w+(?: \w+)?? (?:full[ -]time|from \w+$))"),
    (
        changed("job", "exact"),
        rf"(?:(?:was|got) (?:just )?)?promoted to (?:an? )?{TITLE}{DONE}"
        rf"|(?:retrained|qualified) as an? {TITLE}{DONE}",
    ),
    (HOME, r"(?:calls?|made) (\w+(?: \w+)?) (?:(?:my|our) )?home$|(?<=currently )stay in"),
    (
        changed("home", "proper"),
        r"(?:emigrated|immigrated|transferred) to(?= \w+ (?:for good|in \d))",
    ),
    (Frame("school", "proper"), r"(?:stud(?:y|ies|ying)|go(?:es)? to (?:school|college)) at"),
    (Frame("age", "exact"), rf"turned {YEARS}\b"),
    (Frame("name", "name"), r"go(?:es)? by|prefer to be called"),
    (Frame("language", "exact"), rf"(?:prefers?|only speaks?)(?: to \w+)?(?: in)? ({LANGUAGE})$"),
    (Frame("speaks", "items"), rf"speaks?(?: fluent| some| both)?(?= {LANGUAGE})"),
    (
        Frame("shoe_size", "exact"),
        rf"(?:wears?|takes?) (?:an? )?size ({SIZE}) (?:in )?(?:shoe|boot)s?",
    ),
    (
        Frame("size", "exact"),
        rf"(?:wears?|takes?(?= a size| size)) (?:an? )?(?:size )?({SIZE}){DONE}",
    ),
    (
        Frame("pet", "term"),
        rf"(?:keeps?|raises?|breeds?|owns?|adopted) (?:{COUNT} )?({ANIMAL}){DONE}",
    ),
    (Frame("owns", "items"), rf"owns?(?! up)|(?:drives?|rides?)(?= an? {ADJECTIVES}{BELONGING})"),
    (Frame("owns", "exact"), rf"keeps? (?:{COUNT} )?({BELONGING}){DONE}"),
    (Frame("owns", "exact"), rf"(?<=just )bought an? (?:new )?({BELONGING})$"),
    (ended("owns", "items"), r"(?:sold|gave away|got rid of) (?:my|our)"),
    (
        Frame("hobby", "term"),
        rf"(?:plays?|practi[sc]es?|do(?:es)?|go(?:es)?|t(?:ook|aken) up) (?:the )?({PASTIME})"
        r"(?! tomorrow| tonight| today| next)|collects? (?!my|the|it)((?:\w+ )?\w+s)\b",
    ),
    (DIET_KEPT, rf"(?:follow(?:s|ing)?|eats?|keeps?|adheres? to|sticks? to|maintains?) {A_DIET}"),
    (DIET_KEPT, rf"(?:only )?(?:keeps?|eats?) (?:only |strictly )?({DIET})"),
    (
        CONDITION,
        r"(?:suffer(?:s|ing)? from|(?:deal|struggle)s? with|(?:was (?:just "
        r"|recently )?)?diagnosed with"
        rf"|lives? with) {SEVERE}({AILMENT})",
    ),
    (
        changed("budget", "money"),
        r"(?:(?:need|want|have|had|decided) to )?(?:increased?|raised?|upped|cut|lower(?:ed)?"
        r"|reduced?"
        r"|changed?|revised?|adjust(?:ed)?|doubled?|stretch(?:ed)?) (?:my|our|the) budget to",
    ),
    (
        Frame("budget_per_person", "money"),
        r"(?:can|wants? to|looking to) spend(?=.{3,30} (?:per person|a head))",
    ),
    (
        BUDGET,
        r"(?:(?:'d|would) (?:like|prefer)|want|need|trying|hoping) to (?:stay|keep (?:it|things"
        rf"|the (?:cost|price|total))) (?:under|below|within)(?= {PRICE})",
    ),
    (
        BUDGET,
        r"can (?:only |actually |really )?(?:spend|afford)|(?:wants?|looking|willing|planning"
        r"|hoping"
        rf"|happy|prepared|ready) to spend|budgeted|(?:set|put) aside(?= {PRICE}\S* for (?:this"
        rf"|it))"
        rf"|(?:can|could) (?:go|stretch) (?:as high as|up to)(?= {PRICE})",
    ),
    (BUDGET, r"(?:can'?t|cannot) (?:spend|pay|go|afford) (?=more than|over|above)"),
    (Frame("", "money", denied="budget"), r"want to (?:spend|pay|go) (?=more than|over|above)"),
    (
        ALLERGY,
        r"(?:gets?|breaks? out in) (?:hives|a rash) (?:from|(?:when|whenever) i (?:eat|have|touch))"
        r"|developed an allergy to|carr(?:y|ies) an epi-?pen for(?: my)?"
        r"|go(?:es)? into anaphyla\w+(?: shock)? (?:from|with|when i eat)",
    ),
    (Frame("avoids", "items"), r"reacts? (?:badly|poorly|strongly) to"),
    (
        CONDITION,
        rf"(?:takes?|needs?|(?:have|has|need) to \w+|must \w+) .{{3,30}}? (?:for|because of) (?:my"
        rf"|his"
        rf"|her) {SEVERE}({AILMENT})",
    ),
    (
        changed("diet", "term"),
        rf"(?:switched|changed|moved|converted) to (?:an? |being (?:an? )?|eating )?({DIET})",
    ),
    *preferences.VERBS,
    before=" *+",
    after=r"(?:\b|(?<= ))",
)

_AFTER_BE = Table(
    (ALLERGY, r"(?:allergic|anaphylactic) to"),
    (CONDITION, r"(expecting (?:a baby|twins))"),
    (Frame("avoids", "items"), r"(?:intolerant|sensitive) (?:to|of)"),
    (CONDITION, rf"(?:an? )?(?:\w+ (?:weeks|months) )?({AILING})(?! to\b|'s)|in a (wheelchair)"),
    (DIET_KEPT, rf"(?:an? )?(?:(?:strict|ethical|lifelong|committed) )?({DIET})(?!'s)|on {A_DIET}"),
    (
        MEMBERSHIP,
        rf"(?:an? |at )?({TIER})(?:(?:[ -](?:level|tier|status))? (?:member|customer|user)"
        rf"|[ -](?:level|tier|status)|{DONE})|on the ({TIER}|pro|free) plan",
    ),
    (
        Frame("age", "exact"),
        rf"(?:an? )?{YEARS}(?:[ -](?:years?|yrs?)[ -]old| ?y/?o|(?=$|,| and | now))",
    ),
    (Frame("size", "exact"), rf"(?:an? )?size ({SIZE})|an? (small|medium|large|x+[sl]){DONE}"),
    (JOB_HELD, rf"an? {TITLE}{DONE}|(retired|unemployed|self-employed){DONE}"),
    (HOME, r"based (?:in|out of)|located in|a resident of|an? (\w+(?: \w+)?) resident$"),
    (changed("home", "proper"), r"in(?= \w+(?: \w+)? (?:these days|for good|permanently)$)"),
    (
        changed("home", "proper"),
        r"(?:(?<=moved, i'm )|(?<=moved, im )|(?<=anymore i'm )|(?<=anymore im )"
        r"|(?<=anymore, i'm ))in(?= \w+(?: \w+)? now$)",
    ),
    (Frame("employer", "proper"), r"(?<=no longer )(?:at|with)"),
    (Frame("spouse", "evident_name"), r"married to"),
    (Frame("hometown", "proper"), r"from"),
    (EMPLOYER, r"employed (?:at|by|with)"),
    (Frame("speaks", "items"), r"fluent in"),
    (Frame("name", "name"), r"called|named"),
    *preferences.AFTER_BE,
    (Frame("name", "evident_name"), r"(?=(?:[a-z.'-]+ ){0,3}[a-z'-]+" + DONE + ")"),
    before=" *+",
    after=r"\b",
)

_AFTER_HAVE = Table(
    (ALLERGY, rf"{SEVERE}(?:food )?(?:allerg(?:y|ies)|(?:allergic|anaphylactic) reactions?) to"),
    (ALLERGY, r"(?:had )?(?:an? )?(?:severe|serious|life-threatening) reactions? to"),
    (ALLERGY, rf"(?:had )?{AN_ALLERGY}"),
    (Frame("avoids", "items"), rf"{SEVERE}(?:intolerance|sensitivity) to"),
    (CONDITION, rf"(?:had )?{SEVERE}({AILMENT})(?! (?:question|quer|book|app))"),
    (EMPLOYER, r"an? (?:new )?job (?:at|with)|worked (?:at|for)(?=.{2,40} (?:since|for) )"),
    (HOME, r"lived in(?=.{2,40} (?:since|for|all my|my whole) )"),
    (MEMBERSHIP, rf"(?:an? |the )?({TIER})(?: level)? (?:membership|status)"),
    (BUDGET, r"an? (?:\w+ )?budget of|an? (\S+(?: \w+)?) budget"),
    (BUDGET, r"((?:\S+ ){1,4}?)(?:to (?:spend|(?:work|play) with)|(?<=dollars )for this)"),
    (Frame("pet", "term"), rf"{COUNT} {ADJECTIVES}({ANIMAL})(?:{DONE}| named| called)"),
    (Frame("owns", "exact"), rf"{COUNT} ({ADJECTIVES}{BELONGING}s?){DONE}"),
    *preferences.AFTER_HAVE,
    before=" *+",
    after=r"\b",
)

PREDICATES = Predicates(
    verbs=_VERBS,
    after_be=_AFTER_BE,
    after_have=_AFTER_HAVE,
    owned=OWNED,
    alone=ALONE,
    sequels={
        "job": Table((EMPLOYER, r"(?: over)? (?:at|for|with) "), (HOME, r" (?:living|based) in ")),
        "employer": Table((JOB_HELD, rf" as an? {TITLE}")),
        "pet": Table((Frame("pet", "term"), rf"(?:,| and|, and) (?:{COUNT} )?({ANIMAL}){DONE}")),
        "condition": Table((CONDITION, rf"(?:,| and|, and) {SEVERE}({AILMENT})\b")),
        "owns": Table((Frame("owns", "exact"), rf"(?:,| and|, and) {COUNT} ({BELONGING}s?){DONE}")),
        "age": Table((JOB_HELD, rf" {TITLE}{DONE}")),
        "name": Table((JOB_HELD, rf", an? {TITLE}{DONE}")),
    },
    diets=(("vegan",), ("vegetarian",), ("pescatarian", "pescetarian"), ("flexitarian",)),
    meat="meat",
    asked_hint=ASKED_HINT,
    asked=ASKED,
    answers=ANSWERS,
    answer_lead=(
        r" *(?:(?:yes|yeah|yep|sure|ok|okay|oh|um|hi|hello|sorry|of course|thanks|and|just|only"
        r"|unfortunately|sadly"
        r"|it'?s|it is|that'?s|that is|that would be|i'?m|i am|this is|under|usually)\b[ :]*)*"
    ),
    answer_end=(
        r" *(?:$|[,;|/\n!(-]|\.(?!\w)|(?:and|please|thanks?|here|is my|my|i|or so|max|tops"
        r"|instead|then)\b"
        r"|\S*[\d@])"
    ),
    not_an_answer=r"\b(?:old|previous|wrong|not|says|shows|was|her|his|their)\b",
    counting=r"how (?:many|long)|what (?:time|size|day|date)",
    turnabouts=Table(
        (
            "dislikes",
            r"(?:i )?(?:(?:don'?t|do not) (?:really )?(?:like|love|enjoy) (?:them|it) any ?more"
            r"|no longer (?:like|love|enjoy) (?:them|it)|(?:hate|can'?t stand) (?:them|it) (?:now"
            r"|any ?more|these days)|(?:(?<=now i )|(?<=days i ))(?:hate|can'?t stand) (?:them|it))"
            r"|i(?:'?ve| have)? gone off (?:them|it)",
        ),
        ("likes", r"i (?:(?:like|love) (?:them|it) now|(?<=now i )(?:like|love) (?:them|it))$"),
    ),
    shifts=Table(
        (
            Shift(("employer",), plain=True),
            rf"{_I_HAVE}(?:(?:quit|left|lost) my job|(?:was|got|been) (?:laid off|made redundant)"
            rf"|resigned){_SINCE}$",
        ),
        (Shift(("employer",), plain=True), rf"{_NAME} (?:just )?hired me{_SINCE}$"),
        (
            Shift(("employer",)),
            rf"{_I_HAVE}(?:quit {_BEGAN}|{_NO_LONGER}work there(?: any ?more)?)$",
        ),
        (
            Shift(("home",)),
            rf"{_I_HAVE}(?:moved away{_SINCE}|{_NO_LONGER}live there(?: any ?more)?)$",
        ),
        (
            Shift(("home", "employer")),
            rf"{_I_HAVE}(?:left|swapped|traded) .{{2,40}}? for {_NAME}{_SINCE}$",
        ),
        (
            Shift(("employer",)),
            rf"{_I_HAVE}(?:switched|jumped|moved on|went over)(?: over)? to {_NAME}{_SINCE}$",
        ),
        (Shift(("employer",)), rf"i(?:'?m| am) (?:now with {_NAME}$|with {_NAME}{_NOW})"),
        (Shift(("employer",), sure=False), rf"i(?:'?m| am) (?:now at {_NAME}$|at {_NAME}{_NOW})"),
        (
            Shift(("home",), sure=False),
            rf"(?:i(?:'?m| am)|we(?:'re| are)) (?:now in {_NAME}$|in {_NAME}{_NOW})",
        ),
    ),
    revision=(
        r" *(?:(?:(?:no|sorry|oops|wait|oh|actually|ok|okay|hmm+|um|so|well|fine|please|just"
        r"|let'?s|you know what|scratch that|on second thoughts?|(?P<polite>c(?:an|ould) (?:we"
        r"|you)))"
        r"\b[ ,]*)*(?:make (?:it|that)"
        r"|(?:change|raise|increase|lower|reduce|bump|drop|cut|up|push|bring|stretch|set|cap)"
        r" (?:it|that)(?: up| down)? (?:to|at)|(?<=s )(?:say|do|go (?:with|to))"
        r"|(?:(?:i|we) )?(?:can|could)(?: actually| really| only| probably)? (?:go (?:up )?to"
        r"|stretch to|do|afford|manage)|i meant?|(?:it"
        r"|that) should (?:be|have been)|correction:?)"
        r"|(?:\w+,? )?(?:no,? wait|wait,? no|typo|scratch that),?(?: it'?s)?|now (?:it'?s"
        r"|i have(?= [$€£]))"
        r"|(?:\w+,? )?actually,?(?: it'?s| it is)?|it'?s actually) "
    ),
)
