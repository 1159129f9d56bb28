"""The table for English."""

from afterlog.projections.extraction.times import digits
from afterlog.projections.extraction.times.english import clock, dates, relative, words
from afterlog.projections.extraction.times.language import Language

_UNITS = [unit.split()[-1] + plural for unit in words.UNITS for plural in ("", "s")]
_PAST_VERBS = (
    "was|were|did|didn'?t|wasn'?t|had|came|went|got|bought|sent|paid|made|took|saw|said|told|left"
    "|met|spoke|gave|lost|broke|began|wrote|flew|ran|won|found|ate|born|been|haven'?t|hasn'?t|since"
)
_PAST = rf"\b(?:{_PAST_VERBS}|[a-z]{{2,}}[a-df-z]ed)\b"
_FUTURE = (
    r"\b(?:will|won'?t|shall|should|gonna|going to|(?:need|want)s? (?:it|them|this)|can|be [a-z]+"
    r"|expect(?:s|ing)?|plan(?:s|ning)?|let'?s|arrives|leaves|starts|expires|coming"
    r"|(?:am|is|are) (?:due|[a-z]+ing|scheduled|expected|supposed|booked))\b"
    r"|'ll\b|'(?:m|s|re) (?:due|[a-z]+ing|scheduled|expected|supposed|booked)\b"
)
_STARTS_NO_FORM = (
    "i|it|is|you|your|we|me|my|to|and|was|for|that|have|of|with|be|will|can|so|but|not|are|do|if"
)

ENGLISH = Language(
    forms=(*digits.DATES, *relative.FORMS, *clock.FORMS, *dates.FORMS),
    words=[
        *words.MONTHS, *words.WEEKDAYS, *words.NEAR_DAYS, *words.DAYPARTS, *words.SEASONS, *_UNITS,
        *(name for name in words.HOLIDAYS if " " not in name), *words.ZONES,
        "tonight", "tonite", "noon", "midday", "midnight", "clock", "oclock", "pm", "eod",
        "weekends", "past", "nineteen", "thousand", "thirty", "fifteen",
    ],
    marks=(
        r"\d(?<!\w\d)\d{0,3}+(?:[/:]\d|[-.]\d\d?[-.]\d|(?:st|nd|rd|th)\b| ?[ap]\.?m\b"
        r"|(?<=(?:19|20)\d\d)(?![-\d]\d{5}|\d))|\d(?<=q\d)"
    ),
    idle=(
        r"may (?:i|be|have|not)\b(?<!in may i)|(?:(?<=good |nice )|(?<=great )|(?<=wonderful )"
        rf"|(?<=of your ))(?:day|morning|afternoon|evening|night)\b|{relative.GREETING}"
    ),
    lead=36,
    sequel=r",? (?:at|around|from|between|the|\d)",
    edge=rf"\b(?=\w)(?!(?:{_STARTS_NO_FORM})\b)",
    glue=(
        r"[ ,]{0,2}(?:(?:on|at|of|in|around|about|from|by|before|after|between|@) ){0,2}(?:the )?"
        r"|-|'s "
    ),
    link=rf"{words.TO}(?:the )?",
    pair=r",? and (?:the )?",
    pair_opening=r"\bbetween (?:the )?",
    bounds_before={
        "by": r"\b(?:by|until|till?|through|as of|no later than|on or before|up to) (?:the )?",
        "before": r"\b(?:before|prior to|earlier than) (?:the |around )?",
        "since": r"\b(?:since|(?:starting|beginning)(?: from| on| in)?|on or after) (?:the )?",
        "after": r"\b(?:after|later than) (?:the |around )?",
    },
    bounds_after={
        "since": r" (?:onwards?|(?:or|and) later(?! [a-z]))\b",
        "by": r" (?:at the latest|(?:or|and) (?:earlier|sooner))\b",
    },
    leans_before={"future": rf"{_FUTURE}|\b(?:for|to) (?:the )?$", "past": _PAST},
    leans_after={"future": _FUTURE, "past": _PAST},
    clause_end=r"[.!?](?: |$)|[!?;\n]",
    habit=(
        r"\b(?:(?:every|each)(?: other| [a-z]+ (?:at|on|from))?|(?:usually|always)(?: [a-z]+){0,2}"
        r"|(?:daily|weekly|[a-z]+days|open|opens|closes?)(?: at| from| on| between)?"
        r"|hours(?: are| of|:)|an?|happy) "
    ),
    not_a_time=(
        r" (?:et|pt|ct|cst|ist|eastern|pacific|central)\b"
        r"| (?:of )?(?:every|each) (?:day|week|month|year|morning|night)| (?:street|st|ave|road)\b"
        r"|,? (?:of )?(?:the (?:following|same|next|previous)|that) (?:year|month|week|day)\b"
    ),
    occasions={
        "latest": (
            r"\b(?:most recent(?:ly)?|latest|newest|when (?:was|is) the last time"
            r"|when did \w+ last|(?:my|our|his|her|their) (?:last|previous)"
            r"(?! (?:name|time|conversation|chat|session|call|talk|discussion)))\b"
        ),
        "previous_session": (
            r"\b(?:(?:last|previous) time|(?:last|previous|earlier|prior) "
            r"(?:conversation|chat|session|call|talk|discussion)|we last (?:spoke|talked|chatted)"
            r"|where we left off)\b"
        ),
        "first": (
            r"\b(?:first time|earliest|very first|(?:my|our|his|her|their|'s) first(?! name| class)"
            r"|(?:did|when) \w+ first|originally)\b"
        ),
    },
)  # fmt: skip
