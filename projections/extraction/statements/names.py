"""Tells where a person's name ends. Each function returns `start` if none begins there."""

from afterlog.projections.extraction.passage import Passage
from afterlog.projections.extraction.patterns import compiled
from afterlog.projections.extraction.tables.statements import ValueWords

_MOST_WORDS = 4


def evident_name_end(passage: Passage, words: ValueWords, start: int, end: int) -> int:
    """Where only its look says that it is a name."""
    match = compiled(words.evident_name).match(passage.cased, start, end)
    if not match:
        return start
    parts = passage.folded[start : match.end()].split(" ")
    # "Will Smith" is a name, "Very Upset" is none, and "Mia Thanks" ends early.
    while parts and parts[-1] in words.common and not _may_be_name(parts[-1], parts, words):
        parts.pop()
    if not parts or (parts[0] in words.common and not _may_be_name(parts[0], parts, words)):
        return start
    return start + len(" ".join(parts))


def _may_be_name(word: str, parts: list[str], words: ValueWords) -> bool:
    return word in words.also_names and not words.common.issuperset(parts)


def _case(written: str) -> tuple[bool, bool]:
    return written.islower(), written.isupper() and len(written) > 2


def name_end(passage: Passage, words: ValueWords, start: int, end: int) -> int:
    """Where the wording says that a name follows, so that it may be written any way."""
    folded = passage.folded
    stop = position = start
    for _ in range(_MOST_WORDS):
        word = compiled(words.name_word).match(folded, position, end)
        if not word:
            break
        capital = passage.text[position].isupper()
        if word[0] in words.common and not (word[0] in words.also_names and capital):
            break
        if stop > start and _case(passage.text[slice(*word.span())]) != _case(
            passage.text[start:stop]
        ):
            # A change of case ends it, but for a last word typed in haste: "Mia berg".
            hasty = word.end() == end and passage.text[position:end].islower()
            return end if hasty else max(stop, evident_name_end(passage, words, start, end))
        stop, position = word.end(), word.end() + 1
        if folded[stop:position] != " ":
            break
    return stop
