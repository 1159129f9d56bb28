"""Classes of data that a key sees only with the grant `sensitive:<class>`."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from afterlog.projections.rulebook.patterns import Pattern
from afterlog.services.api.base import ONE_OR_MANY, Access, Call, Result
from afterlog.services.api.policies import Phrases
from afterlog.streams.ids import Id

BUILT_IN = ("contact", "health", "national_id")


def _check_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w-]{0,39}", name):
        raise ValueError("must be up to 40 letters, digits, _ or -, such as health")
    return name


ClassName = Annotated[Id, AfterValidator(_check_name)]


class DataClass(Result):
    name: str
    withheld: bool
    built_in: bool
    attributes: list[str]
    """The tenant's own, as are the words and patterns. A built-in class has more."""
    words: list[str]
    patterns: list[str]


class DataClasses(Result):
    items: list[DataClass]


class ListClasses(Call[DataClasses]):
    """The built-in classes and the tenant's own, and whether each is withheld."""

    name = "sensitive.classes"
    access = Access.AUDIT
    result = DataClasses


class WithholdClass(Call[DataClass]):
    """Withholds a class from every key that is not granted it, in all past data too."""

    name = "sensitive.withhold"
    access = Access.ADMINISTER
    result = DataClass

    data_class: ClassName
    """`contact`, `health`, `national_id`, or a name for a class of your own."""
    attributes: Phrases = Field(default=[])
    """Names of facts' attributes, entity types, state variables and JSON fields."""
    words: Phrases = Field(default=[])
    """A clause that holds one is withheld."""
    patterns: Annotated[list[Pattern], Field(max_length=50), ONE_OR_MANY] = Field(default=[])
    """RE2. A match is withheld, or its first group."""

    @model_validator(mode="after")
    def _finds_something(self) -> Self:
        if self.data_class not in BUILT_IN and not (self.attributes or self.words or self.patterns):
            raise ValueError(
                f"a class other than {', '.join(BUILT_IN)} needs attributes, words or patterns"
            )
        if any(len(pattern) > 1000 for pattern in self.patterns):
            raise ValueError("a pattern may have at most 1,000 characters")
        return self


class ReleaseClass(Call[DataClass]):
    """Lets every key see a class again."""

    name = "sensitive.release"
    access = Access.ADMINISTER
    result = DataClass

    data_class: ClassName
