"""What is refused of a person's write: a value of the wrong form, and the staff's lessons."""

import re
from collections.abc import Callable

from pydantic import JsonValue

from afterlog.projections.facts import Interval
from afterlog.projections.facts.values import value_key, value_text
from afterlog.services.caller import Caller
from afterlog.streams.errors import InvalidInputError
from afterlog.streams.events import Actor

_EMAIL = re.compile(r"[^\s@,;<>]+@[\w-]+(?:\.[\w-]+)+")
_PHONE = re.compile(r"\+?[\d\s()./\-\u2010-\u2015]+(?:(?:x|ext\.?|#|转)\s*\d{1,6})?")


def _is_phone(text: str) -> bool:
    return bool(_PHONE.fullmatch(text)) and 5 <= sum(map(str.isdigit, text)) <= 21


def _has_a_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _is_a_code(text: str) -> bool:
    """Words with no digit among them are a remark."""
    return _has_a_digit(text) or (" " not in text and any(map(str.isalpha, text)))


_FORMS: dict[str, tuple[Callable[[str], object], str]] = {
    "email": (_EMAIL.fullmatch, "an e-mail address, such as mei@example.com"),
    "phone": (_is_phone, "a phone number, such as +44 20 7946 0958"),
    "age": (re.compile(r"1?\d{1,2}(?:\.\d+)?(?: ?[^\W\d][^\d]*)?").fullmatch, "an age in digits"),
    **dict.fromkeys(
        ("budget", "budget_per_person", "birthday", "postcode"),
        (_has_a_digit, "written with digits"),
    ),
    **dict.fromkeys(
        ("order_id", "ticket_id", "tracking_id", "account_id"),
        (_is_a_code, "an id, such as A-1234"),
    ),
}


def check_typed(attribute: str, value: JsonValue) -> None:
    """For what a person has typed. An application's own values may be of any form."""
    fits, form = _FORMS.get(attribute, (None, ""))
    if fits and not isinstance(value, dict | list) and not fits(value_key(value_text(value))):
        raise InvalidInputError(f"The value of {attribute} must be {form}.")


def is_staff_only(fact: Interval, caller: Caller) -> bool:
    """A key that is bound to a customer is in their hands, and a lesson is about them."""
    if not (caller.subject and fact.latest.kind == "lesson"):
        return False
    authors = {Actor.model_validate_json(each.actor).key for each in fact.statements}
    return not fact.latest.subject.startswith("shared:") and authors != {caller.key}
