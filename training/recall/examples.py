"""Reads the examples. README.md describes their files."""

import random
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from afterlog.projections.extraction.labels import PEOPLE
from training.markup import Example, written_examples

_TRAITS = {"allergy", "condition", "diet", "avoids", "requires", "likes", "dislikes", "job"}
_PERSONAL = {*_TRAITS, *PEOPLE, "employer", "age", "home", "birthday", "detail", "size"}
_LONGEST = 140


class Remark(NamedTuple):
    language: str
    turns: list[tuple[str, str]]
    """Each one's role and text. The user's hold the answer."""
    questions: list[str]
    """The first is in its language, and the second in English."""


def remarks(name: str) -> list[Remark]:
    def turn(text: str) -> tuple[str, str]:
        return ("assistant", text[3:]) if text.startswith("A: ") else ("user", text)

    return [
        Remark(language, [turn(text) for text in said.split(" / ")], questions)
        for language, (said, *questions) in _lines(name)
    ]


def messages() -> dict[str, list[str]]:
    """By kind, and by a heading such as "general de"."""
    found: dict[str, list[str]] = {}
    for heading, texts in _lines("messages"):
        for kind in dict.fromkeys((heading, heading.split()[0])):
            found.setdefault(kind, []).extend(texts)
    return found


@cache
def service_turns() -> dict[str, list[Example]]:
    """By language, a sample of the reader's examples that say nothing of anyone's life."""
    return _sample(lambda spans: _PERSONAL.isdisjoint(s.label for s in spans), 1200, 350)


@cache
def personal_turns() -> dict[str, list[Example]]:
    return _sample(
        lambda spans: any(
            span.label in _TRAITS and not span.flags & {"ask", "maybe", "bare"} for span in spans
        ),
        300,
        70,
    )


def _sample(fits, english: int, others: int) -> dict[str, list[Example]]:
    chance, found = random.Random(0), {}
    for language, examples in _written().items():
        some = [each for each in examples if len(each.text) < _LONGEST and fits(each.spans)]
        found[language] = chance.sample(
            some, min(english if language == "en" else others, len(some))
        )
    return found


_written = cache(written_examples)


def _lines(name: str) -> Iterator[tuple[str, list[str]]]:
    heading = ""
    for line in Path(__file__).with_name(f"{name}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("# "):
            heading = line[2:]
        elif line:
            yield heading, line.split(" | ")
