"""Grants: what a key may do or see beyond its role."""

from typing import Annotated

from pydantic import AfterValidator

from afterlog.streams.ids import Id

ASK_TENANT = "tenant:read"
"""Lets an agent key ask questions across its tenant."""
SENSITIVE = "sensitive:"
"""With the name of a class of sensitive data, or `*` for all, lets a key see that class."""


def _check_grant(grant: str) -> str:
    """A misspelt grant would allow nothing, and say nothing of it."""
    name = grant.removeprefix(SENSITIVE)
    if grant != ASK_TENANT and (name == grant or name.split() != [name] or "," in name):
        raise ValueError(f"must be {ASK_TENANT}, {SENSITIVE}<class> or {SENSITIVE}*")
    return grant


Grant = Annotated[Id, AfterValidator(_check_grant)]
