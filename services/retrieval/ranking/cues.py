"""Signs in a turn's own wording that it is, or is not, worth recalling."""

import re

from afterlog.projections.text.terms import terms

_QUESTION = re.compile(r"[?？]|[吗呢][。\s]*$")
_QUESTION_TAIL = 120
"""A question further from the end of a turn than this is not what the next turn answers."""

TIME_TERMS = frozenset(
    terms("yesterday today tonight tomorrow ago last next recently weekend week month year")
) | {"昨天", "今天", "明天", "前天", "昨晚", "今晚", "上周", "下周", "周末", "去年", "最近"}
"""A turn that says when is usually telling of something that happened."""

FIRST_PERSON_TERMS = frozenset(terms("I me my we our 我"))


def asks(text: str) -> bool:
    return _QUESTION.search(text[-_QUESTION_TAIL:]) is not None
