"""The shapes that the model's answers must have. Messages are named by their number."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, StringConstraints

from afterlog.streams.events.enrichment import Task

Name = Annotated[str, StringConstraints(strip_whitespace=True, max_length=60)]
Phrase = Annotated[str, StringConstraints(strip_whitespace=True, max_length=300)]


class Cited(BaseModel):
    message: int
    quote: Phrase


class FoundFact(Cited):
    about: Name = "user"
    attribute: Name
    value: Phrase
    kind: Literal["identifier", "profile", "preference", "constraint", "state", "relation"]


class FoundConflict(Cited):
    known: int


class FactsAnswer(BaseModel):
    facts: list[FoundFact] = Field(max_length=20)
    conflicts: list[FoundConflict] = Field(default=[], max_length=5)


class SummaryAnswer(BaseModel):
    summary: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1500)]


class FoundLesson(Cited):
    lesson: Phrase


class LessonAnswer(BaseModel):
    lessons: list[FoundLesson] = Field(max_length=3)


class FoundTrait(BaseModel):
    evidence: list[Cited] = Field(max_length=10)
    trait: Phrase


class TraitsAnswer(BaseModel):
    traits: list[FoundTrait] = Field(max_length=5)


SHAPES: dict[Task, type[BaseModel]] = {
    "facts": FactsAnswer,
    "summary": SummaryAnswer,
    "lesson": LessonAnswer,
    "traits": TraitsAnswer,
}
