"""Reads the examples' markup, which examples/README.md describes. Run on files, it checks them."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from afterlog.projections.extraction.labels import FLAGS, INTENTS, LABELS, STANCES

EXAMPLES = Path(__file__).with_name("examples")
_MARK = re.compile(r"\{([^{}|]+)\|([a-z_ ]+)\}")
_INTENT = re.compile(r" ?#([a-z_]+)\Z")


class Span(NamedTuple):
    start: int
    end: int
    label: str
    flags: frozenset[str] = frozenset()
    unknown: frozenset[str] = frozenset()
    """The flags that it may or may not have."""


class Example(NamedTuple):
    role: str
    text: str
    spans: tuple[Span, ...]
    intent: str | None = ""
    """Empty if it has none, and None if that is not known."""
    unmarked: frozenset[str] = frozenset()
    """The labels that may stand in it without a span."""
    language: str = "en"


def parse(line: str) -> Example:
    role = {"U ": "user", "A ": "assistant"}.get(line[:2])
    if role is None:
        raise ValueError("a turn starts with U or A, and a space")
    line, intent = line[2:].replace("⏎", "\n"), ""
    if tail := _INTENT.search(line):
        line, intent = line[: tail.start()], tail[1]
        if intent not in INTENTS:
            raise ValueError(f"#{intent} is not an intent")
    text, spans, taken = "", [], 0
    for mark in _MARK.finditer(line):
        label, *flags = mark[2].split()
        if label not in LABELS or not set(flags) <= {*STANCES, *FLAGS}:
            raise ValueError(f"{mark[0]} has an unknown label or flag")
        if len(set(flags) & set(STANCES)) > 1:
            raise ValueError(f"{mark[0]} has two of {', '.join(STANCES)}")
        text += line[taken : mark.start()]
        spans.append(Span(len(text), len(text) + len(mark[1]), label, frozenset(flags)))
        text, taken = text + mark[1], mark.end()
    text += line[taken:]
    if "{" in text or "}" in text:
        raise ValueError("a mark is malformed")
    return Example(role, text, tuple(spans), intent)


def read(file: Path) -> Iterator[Example]:
    for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1):
        if line.strip() and not line.startswith("#"):
            try:
                yield parse(line.rstrip())._replace(language=file.stem)
            except ValueError as error:
                raise SystemExit(f"{file}:{number}: {error}") from None


def written_examples(folder: str = "") -> dict[str, list[Example]]:
    """By language."""
    return {file.stem: list(read(file)) for file in sorted((EXAMPLES / folder).glob("??.txt"))}


def attribute_examples() -> dict[str, list[Example]]:
    """By the attribute whose values they mark as `detail`."""
    found: dict[str, list[Example]] = {}
    for section in (EXAMPLES / "attributes.txt").read_text(encoding="utf-8").split("\n# ")[1:]:
        name, *lines = filter(None, section.splitlines())
        found[name] = [parse(line[3:])._replace(language=line[:2]) for line in lines]
    return found


if __name__ == "__main__":
    for name in sys.argv[1:]:
        examples = list(read(Path(name)))
        spans = [span for example in examples for span in example.spans]
        labels = Counter(span.label for span in spans)
        print(name, len(examples), "turns;", dict(Counter(f for s in spans for f in s.flags)))
        print({label: labels[label] for label in LABELS})
