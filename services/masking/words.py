"""Tells a secret from the words that people say about one."""

import re

_GRAMMAR_WORDS = """
    a about above after again all almost already also always am an and another any anything are as
    at back be because been before below but by can cannot could did do does done down either else
    even ever everything fine for from get go had has have he hello help her here hers hey hi him
    his hmm hold how i idk if in into is it its just kind kinda let like may maybe me might mine
    more most much must my n/a na nah neither never no none nope not nothing now null of off oh ok
    okay on once one only oops or other our ours out over please pretty quite rather she should
    since so some somehow something sometimes somewhere soon sorry sort still such sure than thank
    thanks that the their theirs them then there these they this those to today tomorrow too um
    under until up us very wait was way we well were what whatever when where which who why will
    with within without would yeah yep yes yesterday yet you your yours
"""
_STATE_WORDS = """
    absent accurate active alphanumeric alright awful bad blank broken bust case certain change
    clear common complete complex confidential correct corrupt current dead default different
    difficult due easy empty enough error fake false faulty forgot forgotten found free garbage
    gibberish given gone good great hard hidden identical important inaccurate inactive incomplete
    incorrect insecure invalid junk known left long longer lost lowercase mandatory mismatch
    moment necessary new nonsense numeric obsolete obvious odd old open optional perfect personal
    possible impossible present private problem problematic random ready reset right rubbish safe
    same secure sent set short shorter shown similar simple stale stolen strange string strong
    stronger stuck stupid taken temporary terrible horrible tough tricky trouble true unclear
    unique unknown unsafe unset unsure uppercase used valid visible invisible void weak weaker
    weird written wrong
"""
GRAMMAR = frozenset(_GRAMMAR_WORDS.split())
_STATES = frozenset(_STATE_WORDS.split())

# Participles, adverbs and adjectives are too many to list, but their endings give them away.
_INFLECTED = re.compile(r"[a-z]{3,}(?:ed|ing|ly|able|ive|less|ous|ful)|[a-z]+(?:['’/-][a-z]+)+")
_PLAIN = re.compile(r"[^\W\d_]+(?:['’/-][^\W\d_]+)*")
_NOT_A_SECRET = re.compile(
    r"""\d{1,3}(?:[-~]\d{1,3})?\+?(?:-[a-z-]+|st|nd|rd|th|x|h|fa|[ap]m|mins?|hours?|days?|chars?)?
      | \d{4}-\d\d-\d\d | \d\d?/\d\d?/\d{2,4} | \d\d?:\d\d(?:[ap]m)?
      | https?://.* | www\..* | [a-z]+(?:\.+[a-z]+)+ | [\W_]* | <.*> | \$?\{.*\}
      | \[(?:masked|card).*
    """,
    re.VERBOSE | re.I,
)
_EMAIL = re.compile(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}")
_INNER_CAPITAL = re.compile(r"[a-z]{2}[A-Z]|[a-z][A-Z]+[a-z]+[A-Z]")


def is_inflected(word: str) -> bool:
    return _INFLECTED.fullmatch(word.lower()) is not None


def is_ordinary(token: str) -> bool:
    """Whether it is what one would say of a password: "wrong", "expired", "8", a placeholder."""
    word = token.rstrip("!").lower()
    return (
        word in GRAMMAR
        or word in _STATES
        or (is_inflected(word) and not _INNER_CAPITAL.search(token))
        or _NOT_A_SECRET.fullmatch(word) is not None
    )


def looks_secret(token: str) -> bool:
    """Whether it could not be a word, an address or a quantity, wherever it stood."""
    word = token.rstrip("!")
    if len(word) < 4 or _NOT_A_SECRET.fullmatch(word) or _EMAIL.fullmatch(word):
        return False
    return not _PLAIN.fullmatch(word) or _INNER_CAPITAL.search(word) is not None
