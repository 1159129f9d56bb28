"""The table for English."""

from afterlog.projections.extraction.times import digits
from afterlog.projections.extraction.times.english import clock, dates, relative, words
from afterlog.projections.extraction.times.language import Language

_UNITS = [unit.split()[-1] + plural for unit in words.UNITS for plural in ("", "s")]
_PAST_VERBS = (
    "was|were|did|didn'?t|wasn'?t|had|came|went|got|bought|sent|paid|made|took|saw|said|told|left"
    "|met|spoke|gave|lost|broke|began|wrote|flew|ran|won|found|ate|born|been|haven'?t|hasn'?t|since"
)

ENGLISH = Language(
    forms=(*digits.DATES, *relative.FORMS, *clock.FORMS, *dates.FORMS),
    words=[
        *words.MONTHS, *words.WEEKDAYS, *words.NEAR_DAYS, *words.DAYPARTS, *words.SEASONS, *_UNITS,
        *(name for name in words.HOLIDAYS if " " not in name), *words.ZONES,
        "tonight", "tonite", "noon", "midday", "midnight", "clock", "oclock", "pm", "half", "eod",
        "business",
    ],
    marks=r"\d(?<!\d\d)\d{0,3}+(?!\d)(?:[-/:]\d|\.\d+\.|[a-z]| ?[ap]\.?m\b| o'|(?<=(?:19|20)\d\d))",
    lead=36,
    edge=r"\b(?=\w)",
    glue=r"[ ,]{0,2}(?:(?:on|at|of|in|around|about|from|by|before|between|@) ){0,2}(?:the )?|-|'s ",
    link=rf"{words.TO}(?:the )?",
    pair=(r"\bbetween (?:the )?", r",? and (?:the )?"),
    bounds_before={
        "by": r"\b(?:by|until|till?|through|as of|no later than|on or before|up to) (?:the )?",
        "before": r"\b(?:before|prior to|earlier than) (?:the )?",
        "since": r"\b(?:since|starting(?: from| on| in)?|on or after) (?:the )?",
        "after": r"\b(?:after|later than) (?:the )?",
    },
    bounds_after={"since": r" (?:onwards?|or later|or after)\b", "by": r" (?:at the latest)\b"},
    tenses={
        "future": (
            r"\b(?:will|won'?t|shall|should|gonna|going to|(?:need|want)s? (?:it|them|this)|can"
            r"|expect(?:s|ing)?|plan(?:s|ning)?|let'?s|arrives|leaves|starts|expires|coming"
            r"|(?:'[msre]+|am|is|are|be) (?:due|[a-z]+ing|scheduled|expected|supposed|booked))\b"
            r"|'ll\b|\bbe [a-z]+\b|\b(?:for|to) (?:the )?$"
        ),
        "past": rf"\b(?:{_PAST_VERBS}|[a-z]{{2,}}[a-df-z]ed)\b",
    },
    habit=(
        r"\b(?:(?:every|each|daily|usually|always)(?: [a-z]+){0,2}|[a-z]+days(?: [a-z]+)?"
        r"|(?:are|is|'re) open(?: [a-z]+)?|hours(?: are|:)|an?|happy) "
    ),
    not_a_time=(
        r" (?:et|pt|ct|cst|ist|eastern|pacific|central)\b"
        r"| (?:of )?(?:every|each) (?:day|week|month|year|morning|night)| (?:street|st|ave|road)\b"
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
