"""What rows and JSON objects have in common, once their fields have our names."""

from typing import Any

from afterlog.services.api.base import SUBJECT_KINDS
from afterlog.services.importing.dates import is_clock_alone
from afterlog.services.importing.options import NeedsOptionError, quoted

_SIDES = {"question": "user", "answer": "assistant"}
_SUBJECT_PREFIXES = tuple(f"{kind}:" for kind in SUBJECT_KINDS)


def one_of(field: str, names: list[str]) -> str:
    if len(names) > 1:
        raise NeedsOptionError(
            f"{' and '.join(map(quoted, names))} could each be the {field}; choose with "
            f"--column {quoted(f'{field}={names[0]}')}"
        )
    return names[0]


def is_subject(value: object) -> bool:
    """To a help desk, a subject is a ticket's title."""
    return isinstance(value, str) and value.startswith(_SUBJECT_PREFIXES)


def turns_of(fields: dict[str, Any]) -> list[dict[str, Any]]:
    """One message, or two where a question and its answer share a row."""
    if "date" in fields:
        _join_date(fields)
    if "content" in fields or not any(fields.get(side) for side in _SIDES):
        return [fields]
    shared = {name: value for name, value in fields.items() if name not in _SIDES}
    turns = []
    for side, role in _SIDES.items():
        if fields.get(side):
            own_id = {"id": f"{shared['id']}:{side}"} if shared.get("id") else {}
            turns.append(shared | own_id | {"role": role, "content": fields[side]})
    return turns


def _join_date(fields: dict[str, Any]) -> None:
    at = fields.get("at")
    if at in (None, ""):
        fields["at"] = fields.pop("date")
    elif isinstance(at, str) and is_clock_alone(at):
        fields["at"] = f"{str(fields.pop('date')).removesuffix('T00:00:00')} {at}"
