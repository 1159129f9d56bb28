"""How English names the speaker and those close to them."""

from afterlog.projections.extraction.english.frames import DONE
from afterlog.projections.extraction.english.lexicon import AILING, DIET
from afterlog.projections.extraction.patterns import Table
from afterlog.projections.extraction.tables.statements import People

_WHICH = (
    r"(?:(?:little|big|older|younger|elder|oldest|eldest|youngest|baby|twin|best|close|good|dear"
    r"|new|lovely|teenage|pet|\w{1,6}[ -]year[ -]old) ){0,2}"
)

PEOPLE = People(
    speaker=r"(?:i|we)\b|i(?=m\b|ve\b)",
    pronouns=Table(
        ("he", r"he(?:\b|(?=s ))|(?=his )"),
        ("she", r"she(?:\b|(?=s ))|(?=her )"),
        ("who", r"(?<=, )who\b"),
    ),
    roles=Table(
        ("mother_in_law", r"mother[ -]in[ -]law"),
        ("father_in_law", r"father[ -]in[ -]law"),
        ("wife", r"wife"),
        ("husband", r"husband|hubby"),
        ("spouse", r"spouse"),
        ("partner", r"partner"),
        ("girlfriend", r"girl ?friend|gf"),
        ("boyfriend", r"boy ?friend|bf"),
        ("fiance", r"fianc[eé]e?"),
        ("parents", r"parents"),
        ("mother", r"mother|m[ou]m(?:my)?|mama"),
        ("father", r"father|dad(?:dy)?|papa"),
        ("sister", r"sister|sis"),
        ("brother", r"brother"),
        ("son", r"son|boy(?<=my boy)|boy(?<=little boy)"),
        ("daughter", r"daughter|girl(?<=little girl)"),
        ("child", r"child(?:ren)?|kids?(?<!kids(?= allergic))|toddler|baby"),
        ("grandmother", r"grand(?:mother|ma)|granny|nana"),
        ("grandfather", r"grand(?:father|pa|d?ad)"),
        ("grandson", r"grandson"),
        ("granddaughter", r"granddaughter"),
        ("aunt", r"aunt(?:ie)?"),
        ("uncle", r"uncle"),
        ("cousin", r"cousin"),
        ("niece", r"niece"),
        ("nephew", r"nephew"),
        ("friend", r"friend|buddy"),
        ("colleague", r"colleague|co-?worker"),
        ("boss", r"boss|manager|supervisor"),
        ("roommate", r"(?:room|flat|house)-?mate"),
        ("neighbour", r"neighbou?r"),
        ("doctor", r"doctor"),
        ("teacher", r"teacher"),
        ("assistant", r"assistant"),
        ("landlord", r"landl(?:ord|ady)"),
        ("dog", r"dog|puppy|pup"),
        ("cat", r"cat|kitten"),
        ("rabbit", r"rabbit|bunny"),
        ("bird", r"bird|parrot"),
        ("horse", r"horse"),
        ("hamster", r"hamster"),
        before=r"\b(?<!ex-)",
        after=r"(?:\b|(?=s (?:name|allergic|diabetic|vegan|vegetarian|pregnant)\b))"
        r"(?![ -]in[ -]law)",
    ),
    unmarked=r"m[ou]m|dad|grand[mp]a|hubby|wife|husband",
    my=rf"(?:my|our) {_WHICH}",
    of=(
        r"(?:'s|s(?= name)|his|her) (?!(?:an?|not|allergic|called|named|been|got|\d+|very|really"
        rf"|severely|also)\b|(?:{AILING}|{DIET}){DONE}){_WHICH}"
    ),
    introduced=(
        rf"\b(?:(?:my|our)(?<!g[ai]ve my)(?<!bought my)(?<!buy my)(?<!g[eo]t my)"
        r"(?<!sen[dt] my)(?<!ordered my)(?<!buying my)(?<!getting my)|(?:i|we)"
        rf"(?: have|'ve got| got| adopted| also have) an?) {_WHICH}"
    ),
    called=r",? (?:(?:who(?: is|'s)|is) )?(?:named|called(?! (?:me|you|us|the|to|in)\b)) ",
    beside=r"(?:,(?! \w+,? and (?:i|me)\b)| is)? \(?",
    is_my=rf"(?: is|'s|,) (?:my|our) {_WHICH}",
    parting=(
        r"(?:my \w+ and i|me and my \w+)(?: have| just)* (?:broke(?:n)? up|split up"
        r"|(?:got )?divorced)"
        r"|i(?:'ve| have| just)* (?:broke(?:n)? up with|split up with|divorced) my \w+\b(?!'s)"
    ),
    implied_speaker=False,
)
