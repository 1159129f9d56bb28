"""What an agent may ask a customer about themselves in English, and the shape of each answer."""

from afterlog.projections.extraction.english.lexicon import (
    ALLERGEN,
    DIET,
    JOB,
    LANGUAGE,
    SIZE,
    TIER,
)
from afterlog.projections.extraction.patterns import Table
from afterlog.projections.extraction.tables.statements import Shape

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
