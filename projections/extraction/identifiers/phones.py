"""Phone numbers. The library is slow to load and to run, so it sees only likely ones."""

import re

from afterlog.projections.extraction.languages import LANGUAGES

_REGIONS = tuple(
    (re.compile(language.identifiers.phone_shape), language.identifiers.phone_region)
    for language in LANGUAGES
)


def normalise(written: str, language: str = "") -> str:
    """E.164 if the number is valid. Otherwise its digits, with no country guessed.

    In another language, a number that would be valid in the USA or China is seldom from there.
    """
    digits, plus = "".join(filter(str.isdigit, written)), "+" * written.startswith(("+", "(+"))
    if plus:
        return international(f"+{written.partition('+')[2]}") or plus + digits
    return (international(written) if language in ("", "en", "zh") else None) or digits


def international(written: str) -> str | None:
    """The number in E.164, if it is one that could be in service."""
    if written.startswith("+"):
        return _parse(written, None)
    for shape, region in _REGIONS:
        if shape.fullmatch(written) and (number := _parse(written, region)):
            return number
    return None


def _parse(written: str, region: str | None) -> str | None:
    import phonenumbers

    try:
        number = phonenumbers.parse(written, region)
    except phonenumbers.NumberParseException:
        return None
    if not phonenumbers.is_valid_number(number):
        return None
    return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
