"""English predicates of who someone is, and the questions that ask for the same."""

from afterlog.projections.extraction.english import tastes
from afterlog.projections.extraction.english.lexicon import (
    AILING,
    AILMENT,
    ANIMAL,
    BELONGING,
    DIET,
    JOB,
    LANGUAGE,
    PASTIME,
    SIZE,
    TIER,
)
from afterlog.projections.extraction.english.questions import ANSWERS, ASKED, ASKED_HINT
from afterlog.projections.extraction.patterns import Table
from afterlog.projections.extraction.tables.statements import Frame, Predicates, Shape
from afterlog.projections.extraction.tables.syntax import Cue


def _changed(attribute: str, shape: Shape) -> Frame:
    return Frame(attribute, shape, cues=Cue.CORRECTION)


def _ended(attribute: str, shape: Shape) -> Frame:
    return Frame(attribute, shape, cues=Cue.ENDED)


_ALLERGY, _CONDITION = Frame("allergy", "items"), Frame("condition", "term")
_DIET, _HOME, _JOB = Frame("diet", "term"), Frame("home", "proper"), Frame("job", "exact")
_EMPLOYER, _BUDGET = Frame("employer", "proper"), Frame("budget", "money")
_ADDRESS, _MEMBERSHIP = Frame("address", "address"), Frame("membership", "term")

_DONE = r"(?=$|[,)]| (?:and|but|so|at|in|for|with|who|by|now|from|on|i|since|here|too|as|any)\b)"
_TITLE = (
    rf"((?:(?!(?:of|the|an?|to|for|with|bad|good|new|former|big|great|excellent|terrible|amazing"
    rf"|avid)\b)[a-z-]+ ){{0,3}}{JOB})"
)
_COUNT = r"(?:an?|one|two|three|four|five|six|\d{1,2}|some|several|a (?:few|couple of))"
_ADJECTIVES = r"(?:(?!(?:of|for|about|with|my|your|the|to|no|on|in|hot)\b)[a-z0-9-]+ ){0,2}?"
_SEVERE = (
    r"(?:an? )?(?:(?:very|really|severe|serious|mild|bad|slight|strong|chronic|terrible|deadly"
    r"|life-threatening|known|strict) ){0,2}+"
)
_IS = r"(?: is|'s| are|:| =| would be| should be| will be| remains)(?: still)?(?! not| no\b)"
_IS_NOW = (
    r"(?:(?: is|'s) (?:now|actually)|(?: has| have|'s)? (?:just )?(?:changed|(?:been )?(?:increased"
    r"|raised|cut|reduced)|(?:gone|went) (?:up|down)|dropped|doubled|halved)(?: from \S+)?(?: to"
    r"|:))"
)
_HOUSING = r"(?:an? (?:\w+ ){0,2}(?:flat|apartment|house|town|village|suburb) (?:in|of) )?"
_YEARS = r"(\d{1,2}|(?:twen|thir|for|fif|six|seven|eigh|nine)ty(?:[ -][a-z]{3,5})?)"
_A_DIET = (
    rf"{_SEVERE}(?!(?:an?|the|my|new|this)\b)([a-z-]+(?:,? (?:and )?[a-z-]+){{0,3}}?) (?:diet"
    rf"|lifestyle(?<=an lifestyle))"
)

_VERBS = Table(
    (_ADDRESS, r"(?:lives?|living|resides?) (?:at|on)(?= \d)"),
    (_changed("address", "address"), r"moved to(?= \d)"),
    (_HOME, rf"(?:lives?|living|resides?|residing|settled) (?:\w+ )??in {_HOUSING}"),
    (
        _changed("home", "proper"),
        rf"(?:moved|relocated) (?:(?:back|over|house|here|from(?: \w+){{1,3}}) )?to {_HOUSING}",
    ),
    (_ended("home", "proper"), r"moved (?:out of|away from)"),
    (Frame("hometown", "proper"), r"comes? from|grew up in|was (?:born and )?raised in"),
    (Frame("birthday", "birthday"), r"was born(?: on)?"),
    (_JOB, rf"work(?:s|ing)? as (?:an? )?((?:[a-z-]+ ){{0,3}}?[a-z-]+){_DONE}"),
    (
        _EMPLOYER,
        r"(?:work(?:s|ing)?|teach(?:es)?) (?:(?:full|part)[ -]time |remotely )?(?:at|for)"
        r"(?: an? (?:\w+ ){1,2}(?:called|named))?",
    ),
    (
        _changed("employer", "proper"),
        r"(?:started|got|took|accepted|landed) (?:an? |my )?(?:new )?(?:job|position|role|work)"
        r" (?:at|with)|(?:changed|switched) jobs to|joined(?= \w+(?: as | last "
        r"| in \d|$))(?<=just joined)|joined(?= \w+ as )",
    ),
    (
        _ended("employer", "proper"),
        r"(?:quit|left|lost) my job at|(?:resigned|retired) from|quit|left(?= \w+(?: last \w+)?$)",
    ),
    (Frame("school", "proper"), r"(?:stud(?:y|ies|ying)|go(?:es)? to (?:school|college)) at"),
    (Frame("age", "exact"), rf"turned {_YEARS}\b"),
    (Frame("name", "name"), r"go(?:es)? by|prefer to be called"),
    (Frame("language", "exact"), rf"(?:prefers?|only speaks?)(?: to \w+)?(?: in)? ({LANGUAGE})$"),
    (Frame("speaks", "items"), rf"speaks?(?: fluent| some| both)?(?= {LANGUAGE})"),
    (
        Frame("shoe_size", "exact"),
        rf"(?:wears?|takes?) (?:an? )?size ({SIZE}) (?:in )?(?:shoe|boot)s?",
    ),
    (
        Frame("size", "exact"),
        rf"(?:wears?|takes?(?= a size| size)) (?:an? )?(?:size )?({SIZE}){_DONE}",
    ),
    (
        Frame("pet", "term"),
        rf"(?:keeps?|raises?|breeds?|owns?|adopted) (?:{_COUNT} )?({ANIMAL}){_DONE}",
    ),
    (Frame("owns", "items"), rf"owns?(?! up)|(?:drives?|rides?)(?= an? {_ADJECTIVES}{BELONGING})"),
    (Frame("owns", "exact"), rf"keeps? (?:{_COUNT} )?({BELONGING}){_DONE}"),
    (_ended("owns", "items"), r"(?:sold|gave away|got rid of) (?:my|our)"),
    (
        Frame("hobby", "term"),
        rf"(?:plays?|practi[sc]es?|do(?:es)?|go(?:es)?|t(?:ook|aken) up) (?:the )?({PASTIME})"
        r"(?! tomorrow| tonight| today| next)|collects? (?!my|the|it)((?:\w+ )?\w+s)\b",
    ),
    (_DIET, rf"(?:follow(?:s|ing)?|eats?|keeps?|adheres? to|sticks? to|maintains?) {_A_DIET}"),
    (_DIET, rf"(?:only )?(?:keeps?|eats?) (?:only |strictly )?({DIET})"),
    (
        _CONDITION,
        rf"(?:suffer(?:s|ing)? from|(?:was )?diagnosed with|lives? with) {_SEVERE}({AILMENT})",
    ),
    (
        _changed("budget", "money"),
        r"(?:increased|raised|upped|cut|lowered|reduced|changed) (?:my|our|the) budget to",
    ),
    (
        Frame("budget_per_person", "money"),
        r"(?:can|wants? to|looking to) spend(?=.{3,30} (?:per person|a head))",
    ),
    (_BUDGET, r"can (?:only )?(?:spend|afford)|(?:wants?|looking|willing|planning) to spend"),
    (Frame("", "money", denied="budget"), r"want to (?:spend|pay|go) (?=more than|over|above)"),
    (_ALLERGY, r"(?:gets?|breaks? out in) (?:hives|a rash) from|developed an allergy to"),
    *tastes.VERBS,
    before=" *+",
    after=r"(?:\b|(?<= ))",
)

_AFTER_BE = Table(
    (_ALLERGY, r"allergic to"),
    (Frame("avoids", "items"), r"(?:intolerant|sensitive) (?:to|of)"),
    (_CONDITION, rf"(?:an? )?(?:\w+ (?:weeks|months) )?({AILING})(?! to\b)|in a (wheelchair)"),
    (_DIET, rf"(?:an? )?(?:(?:strict|ethical|lifelong|committed) )?({DIET})|on {_A_DIET}"),
    (
        _MEMBERSHIP,
        rf"(?:an? |at )?({TIER})(?:(?:[ -](?:level|tier|status))? (?:member|customer|user)"
        rf"|[ -](?:level|tier|status)|{_DONE})|on the ({TIER}|pro|free) plan",
    ),
    (
        Frame("age", "exact"),
        rf"(?:an? )?{_YEARS}(?:[ -](?:years?|yrs?)[ -]old| ?y/?o|(?=$|,| and | now))",
    ),
    (Frame("size", "exact"), rf"(?:an? )?size ({SIZE})|an? (small|medium|large|x+[sl]){_DONE}"),
    (_JOB, rf"an? {_TITLE}{_DONE}|(retired|unemployed|self-employed){_DONE}"),
    (_HOME, r"based (?:in|out of)|located in|a resident of"),
    (_changed("home", "proper"), r"in(?= \w+(?: \w+)? (?:these days|for good|permanently)$)"),
    (Frame("spouse", "evident_name"), r"married to"),
    (Frame("hometown", "proper"), r"from"),
    (_EMPLOYER, r"employed (?:at|by|with)"),
    (Frame("speaks", "items"), r"fluent in"),
    (Frame("name", "name"), r"called|named"),
    *tastes.AFTER_BE,
    (Frame("name", "evident_name"), r"(?=(?:[a-z.'-]+ ){0,3}[a-z'-]+" + _DONE + ")"),
    before=" *+",
    after=r"\b",
)

_AFTER_HAVE = Table(
    (_ALLERGY, rf"{_SEVERE}(?:food )?(?:allerg(?:y|ies)|allergic reactions?) to"),
    (_ALLERGY, rf"(?!no |any ){_SEVERE}((?:[a-z]+,? ){{0,4}}[a-z]+) allerg(?:y|ies)"),
    (Frame("avoids", "items"), rf"{_SEVERE}(?:intolerance|sensitivity) to"),
    (_CONDITION, rf"(?:had )?{_SEVERE}({AILMENT})"),
    (_EMPLOYER, r"an? (?:new )?job (?:at|with)|worked (?:at|for)(?=.{2,40} (?:since|for) )"),
    (_HOME, r"lived in(?=.{2,40} (?:since|for|all my) )"),
    (_MEMBERSHIP, rf"(?:an? |the )?({TIER})(?: level)? (?:membership|status)"),
    (_BUDGET, r"an? (?:\w+ )?budget of|an? (\S+(?: \w+)?) budget|(\S+(?: \w+)?) to spend"),
    (Frame("pet", "term"), rf"{_COUNT} {_ADJECTIVES}({ANIMAL})(?:{_DONE}| named| called)"),
    (Frame("owns", "exact"), rf"{_COUNT} ({_ADJECTIVES}{BELONGING}s?){_DONE}"),
    *tastes.AFTER_HAVE,
    before=" *+",
    after=r"\b",
)

_NOUNS: tuple[tuple[str, Shape, str], ...] = (
    ("name", "name", r"(?:full |first |real |legal |preferred )?name"),
    ("address", "address", r"(?:(?:home|shipping|delivery|mailing|street|full) )?address"),
    ("budget", "money", r"(?:(?:total|max|maximum|overall) )?budget(?: for(?: \w+){1,3}?)?"),
    ("birthday", "birthday", r"birthday|birth ?date|date of birth|dob"),
    ("employer", "proper", r"employer"),
    ("hometown", "proper", r"home ?town"),
    ("home", "proper", r"home(?= is in)|city"),
    ("hobby", "items", r"(?:main |favou?rite )?hobb(?:y|ies)"),
    ("allergy", "items", r"allerg(?:y|ies)"),
)
_LISTED = (
    (Frame("shoe_size", "exact"), r"shoe size", SIZE),
    (Frame("size", "exact"), r"(?:(?:shirt|dress|usual|clothing) )?size", SIZE),
    (Frame("age", "exact"), r"age", r"\d{1,2}"),
    (_MEMBERSHIP, r"member(?:ship)?(?: (?:level|status|tier))?", TIER),
    (
        Frame("language", "exact"),
        r"(?:(?:native|first|preferred) )?language|mother tongue",
        LANGUAGE,
    ),
    (_JOB, r"job(?: title)?|occupation|profession", rf"(?:[a-z]+ ){{0,2}}{JOB}"),
)
_ATTRIBUTES = (
    *((_changed(name, shape), f"(?:{noun}){_IS_NOW}") for name, shape, noun in _NOUNS),
    *((Frame(name, shape), f"(?:{noun}){_IS}(?: in| on| to)?") for name, shape, noun in _NOUNS),
    *(
        (frame, rf"(?:{noun})(?:{_IS_NOW}|{_IS}) (?:an? )?({value})\b")
        for frame, noun, value in _LISTED
    ),
)
_SET = r"(?:please |let'?s |i(?: need| want|'d like| would like) to )?"
_SEND = r"(?:ship|send|deliver|mail)(?: (?:it|them|this|that|everything|(?:the|my) \w+))? to"

_OWNED = Table(
    (
        Frame("budget_per_person", "money"),
        rf"budget(?: per person{_IS}|{_IS}(?=.{{3,30}} (?:per person|a head)))",
    ),
    (_changed("address", "address"), rf"(?:new|correct) (?:\w+ )?address{_IS}"),
    (_changed("budget", "money"), rf"new budget{_IS}"),
    (
        _ALLERGY,
        rf"{_SEVERE}(\w+(?: nut)?)(?<!food) allergy(?= is (?:very |really )?(?:severe|serious"
        rf"|bad)| means)",
    ),
    *tastes.OWNED,
    *_ATTRIBUTES,
    (Frame("name", "evident_name"), r"names? "),
    before=r" *+(?:current )?",
    after=r"(?:\b|(?<=[:= ]))",
)

_ALONE = Table(
    (
        _changed("budget", "money"),
        rf"{_SET}(?:make|change|set|update|raise|increase|lower|reduce|cut|bump|drop|up)"
        rf" (?:the|my|our) budget(?: up| down)?(?: from \S+)?(?: to| at)?|(?:the )?new budget{_IS}"
        rf"|(?:the )?budget{_IS_NOW}",
    ),
    (_BUDGET, rf"(?:the )?budget(?:{_IS}| of)?"),
    (
        _changed("address", "address"),
        rf"{_SET}(?:change|update) (?:the|my) (?:\w+ )?address to|(?:the )?(?:new|correct|right)"
        rf" (?:\w+ )?address{_IS}",
    ),
    (_ADDRESS, rf"(?:please )?{_SEND}|(?:\w+ )?address:"),
    (_changed("name", "name"), rf"{_SET}(?:change|update|correct) my name to"),
    (
        Frame("name", "evident_name"),
        r"(?:please |just |you can |(?:everyone|people|friends) )?calls? me",
    ),
    (Frame("name", "name"), r"(?:the |full |customer |account )?name(?: is|'s|:)"),
    (
        Frame("name", "evident_name"),
        rf"(?<![\s\S]{{40}})this is(?=(?: [a-z.'-]+){{1,3}}{_DONE})|(?<![\s\S]{{16}})"
        rf"(?:it'?s )?(\w+"
        rf"(?: \w+)?) here$",
    ),
    (
        _MEMBERSHIP,
        rf"(?:as an? |member(?:ship)?(?: level)?: ?)({TIER})(?: member|$)|({TIER}) member$",
    ),
    (
        Frame("language", "exact"),
        rf"(?:please )?(?:reply|answer|respond|write|speak)(?: to me)? in ({LANGUAGE})",
    ),
    (_ALLERGY, r"(?:severely |very )?allergic to|allerg(?:y|ies):|(\w+) allergy(?: here)?$"),
    (_ALLERGY, rf"(?:because of|due to|given|with) my {_SEVERE}(\w+(?: nut)?)(?<!food) allergy"),
    (_DIET, rf"(?:as|being) (?:an? )?(?:strict )?({DIET})|({DIET}) here"),
    (
        _CONDITION,
        rf"(?:as|being) (?:an? )?({AILING})|(?:as someone with|(?:due to|because of"
        rf"|given) my) {_SEVERE}({AILMENT})",
    ),
    (_JOB, rf"as an? {_TITLE}{_DONE}"),
    (
        _changed("home", "proper"),
        r"(?:just |recently )?(?<![\w,] )moved to|(?:just|recently) moved to|home is(?: now)?"
        r"(?: in)?",
    ),
    (_ALLERGY, r"(\w+(?: \w+)?) (?:gives? me (?:hives|a rash)|makes? me break out)"),
    *tastes.ALONE,
    after=r"(?:\b|(?<=[:= ]))",
)

PREDICATES = Predicates(
    verbs=_VERBS,
    after_be=_AFTER_BE,
    after_have=_AFTER_HAVE,
    owned=_OWNED,
    alone=_ALONE,
    sequels={
        "job": Table((_EMPLOYER, r" (?:at|for|with) "), (_HOME, r" (?:living|based) in ")),
        "employer": Table((_JOB, rf" as an? {_TITLE}")),
        "pet": Table((Frame("pet", "term"), rf"(?:,| and|, and) (?:{_COUNT} )?({ANIMAL}){_DONE}")),
        "condition": Table((_CONDITION, rf"(?:,| and|, and) {_SEVERE}({AILMENT})\b")),
        "age": Table((_JOB, rf" {_TITLE}{_DONE}")),
        "name": Table((_JOB, rf", an? {_TITLE}{_DONE}")),
    },
    asked_hint=ASKED_HINT,
    asked=ASKED,
    answers=ANSWERS,
    answer_lead=(
        r" *(?:(?:yes|yeah|yep|sure|ok|okay|oh|um|hi|hello|sorry|of course|thanks|and|just|only"
        r"|it'?s|it is|that'?s|that is|that would be|i'?m|i am|this is|under|usually)\b[ :]*)*"
    ),
    answer_end=(
        r" *(?:$|[,;|/\n!(-]|\.(?!\w)|(?:and|please|thanks?|here|is my|my|i|or so|max|tops)\b"
        r"|\S*[\d@])"
    ),
    not_an_answer=r"\b(?:old|previous|wrong|not|says|shows|was|her|his|their)\b",
    revision=(
        r" *(?:(?:(?:no|sorry|oops|wait|oh|actually|ok|please|let'?s)\b[ ,]*)*(?:make (?:it|that)"
        r"|change (?:it|that) to|i meant?|(?:it|that) should (?:be|have been)|correction:?)"
        r"|(?:\w+,? )?actually,?(?: it'?s| it is)?|it'?s actually) "
    ),
)
