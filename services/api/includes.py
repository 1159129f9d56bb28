"""The subjects that every search and context of a tenant sees."""

from typing import Annotated

from pydantic import AfterValidator, Field

from afterlog.services.api.base import Access, Call, Result, Subject
from afterlog.services.api.reading import MAX_INCLUDES


def _check_impersonal(subject: str) -> str:
    if not subject.startswith(("shared:", "agent:")):
        raise ValueError("must be a shared: or agent: subject, since every customer's read sees it")
    return subject


class Includes(Result):
    subjects: list[str]


class GetDefaultIncludes(Call[Includes]):
    """The subjects that every search and context of the tenant sees."""

    name = "includes.default"
    access = Access.READ
    result = Includes


class SetDefaultIncludes(Call[Includes]):
    """Replaces the subjects that every search and context of the tenant sees."""

    name = "includes.set_default"
    access = Access.ADMINISTER
    result = Includes

    subjects: list[Annotated[Subject, AfterValidator(_check_impersonal)]] = Field(
        max_length=MAX_INCLUDES
    )
