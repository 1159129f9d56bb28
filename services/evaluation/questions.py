"""Reads labelled questions from JSON Lines."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from afterlog.services.api.recall import BuildContext, Query
from afterlog.services.importing.entries import BadLine, Entry
from afterlog.services.importing.json_lines import read_json_lines
from afterlog.services.importing.source import open_source
from afterlog.services.problems import describe
from afterlog.streams.errors import InvalidInputError
from afterlog.streams.times import Time

_MOST_SHOWN = 10


def _as_list(given: Any) -> Any:
    return [] if given is None else given if isinstance(given, list) else [given]


Label = Annotated[str, Field(pattern=r"\S")]
Labels = Annotated[list[Label], BeforeValidator(_as_list)]


class Question(BaseModel):
    # A misspelt label would silently measure nothing, so unknown fields are refused.
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    id: str | None = None
    user: str | None = None
    subject: str | None = None
    session: str | None = None
    now: Time | None = None
    query: Query
    evidence: Labels = []
    """Ids of the messages that hold the answer."""
    facts: Labels = []
    """Words or values that the context must hold."""
    stale: Labels = []
    """Ids or values that are out of date, and so must be left out or marked."""
    junk: Labels = []
    """Ids or words that must not be served."""
    answerable: bool = True
    """If not, whatever is recalled is junk."""
    metadata: Any = None
    """The author's own. It is not read."""

    def context_call(self, budget: int) -> BuildContext:
        fields = self.model_dump(include={"user", "subject", "session", "now", "query"})
        return BuildContext.of(**fields, budget=budget, record=False)


def read_questions(file: str, encoding: str | None = None) -> dict[int, Question]:
    """By line number. One bad line refuses the file, since a part would give other figures."""
    with open_source(file) as source:
        entries = [entry for piece in read_json_lines(source, encoding) for entry in piece]
    parsed = dict(_parse(entries))
    if problems := [f"line {n}: {one}" for n, one in parsed.items() if isinstance(one, str)]:
        more = [f"and {len(problems) - _MOST_SHOWN} more"] if len(problems) > _MOST_SHOWN else []
        fields = f"A question's fields are {', '.join(Question.model_fields)}."
        lines = [f"Bad questions in {source.name}:", *problems[:_MOST_SHOWN], *more, fields]
        raise InvalidInputError("\n".join(lines))
    if not parsed:
        raise InvalidInputError(f"There are no questions in {source.name}.")
    return {line: one for line, one in parsed.items() if isinstance(one, Question)}


def _parse(entries: list[Entry | BadLine]) -> Iterator[tuple[int, Question | str]]:
    for entry in entries:
        try:
            yield entry.line, entry.reason if isinstance(entry, BadLine) else _question(entry)
        except ValidationError as error:
            yield entry.line, describe(error)
        except InvalidInputError as error:
            yield entry.line, str(error)


def _question(entry: Entry) -> Question:
    question = Question.model_validate(entry.message)
    question.context_call(budget=1)  # The call knows what makes a user or a session valid.
    if not question.query.strip():
        raise InvalidInputError("query is empty")
    if not question.answerable and (question.evidence or question.facts):
        raise InvalidInputError("a question that is not answerable has no evidence or facts")
    return question
