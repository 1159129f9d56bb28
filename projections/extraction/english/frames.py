"""Frames and pieces of pattern that several English tables share."""

from afterlog.projections.extraction.english.lexicon import JOB
from afterlog.projections.extraction.tables.statements import Frame, Shape
from afterlog.projections.extraction.tables.syntax import Cue


def ended(attribute: str, shape: Shape) -> Frame:
    return Frame(attribute, shape, cues=Cue.ENDED)


ALLERGY, CONDITION = Frame("allergy", "items"), Frame("condition", "term")
DIET_KEPT, HOME, JOB_HELD = Frame("diet", "term"), Frame("home", "proper"), Frame("job", "exact")
EMPLOYER, BUDGET = Frame("employer", "proper"), Frame("budget", "money")
ADDRESS, MEMBERSHIP = Frame("address", "address"), Frame("membership", "term")

DONE = (
    r"(?=$|[,)]| (?:and|but|so|at|in|for|with|who|by|now|from|on|i|since|here|too|as|any|over"
    r"|btw|tbh|lol|atm|tho|fyi|last)\b)"
)
TITLE = (
    rf"((?:(?!(?:of|the|an?|to|for|with|bad|good|new|former|big|great|excellent|terrible|amazing"
    rf"|avid)\b)[a-z-]+ ){{0,3}}{JOB})"
)
COUNT = r"(?:an?|one|two|three|four|five|six|\d{1,2}|some|several|a (?:few|couple of))"
ADJECTIVES = r"(?:(?!(?:of|for|about|with|my|your|the|to|no|on|in|hot)\b)[a-z0-9-]+ ){0,2}?"
SEVERE = (
    r"(?:an? )?(?:(?:very|really|severe|serious|mild|bad|slight|strong|chronic|terrible|deadly"
    r"|life-threatening|known|strict) ){0,2}+"
)
_CAUSE = (
    r"(?!(?:an?|the|no|not|never|had|any|some|few|zero|many|several|multiple|about|with|of|for|to"
    r"|severe|serious|mild|bad|possible)\b)[a-z]+"
)
AN_ALLERGY = rf"{SEVERE}((?:{_CAUSE},? ){{0,4}}{_CAUSE}) allerg(?:y|ies)"
IS = (
    r"(?: is|'s|(?<=budget)s| are|:| =| would be| should be| will be| remains)"
    r"(?: still)?(?! not| no\b)"
)
IS_NOW = (
    r"(?:(?: is|'s) (?:now|actually)|(?: is not| isn'?t) \S+ it'?s|(?: was"
    r"| used to be) \S+ but (?:now it'?s|it'?s now)"
    r"|(?: has| have|'s)? (?:just )?(?:changed|(?:been )?(?:increased"
    r"|raised|cut|reduced)|(?:gone|went) (?:up|down)|dropped|doubled|halved)(?: from \S+)?(?: to"
    r"|:))"
)
PRICE = r"(?:[$€£¥]\d|\d[\d.,]*k? ?(?:dollars|bucks|euros?|pounds|quid|usd|eur|gbp|yuan))"
HOUSING = r"(?:an? (?:\w+ ){0,2}(?:flat|apartment|house|town|village|suburb) (?:in|of|called) )?"
YEARS = r"(\d{1,2}|(?:twen|thir|for|fif|six|seven|eigh|nine)ty(?:[ -][a-z]{3,5})?)"
A_DIET = (
    rf"{SEVERE}(?!(?:an?|the|my|new|this)\b)([a-z-]+(?:,? (?:and )?[a-z-]+){{0,3}}?) (?:diet"
    rf"|lifestyle(?<=an lifestyle))"
)
