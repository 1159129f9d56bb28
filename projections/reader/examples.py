"""Marks the words of a turn that are like a tenant's examples from conversations.

Examples are matched as those in the rules are, by teaching.py. That takes several of them, so with
fewer, and for a built-in attribute, the sentence must be on an example's topic too. A
counter-example must also hold back what the heads and the rules read, which takes a much closer
likeness: of the words, and of their sentence.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from afterlog.projections.embedding.embedder import unit
from afterlog.projections.embedding.encoder import ALL_LAYERS, Encoder, Floats, Token
from afterlog.projections.extraction.labels import label_of
from afterlog.projections.extraction.model import ATTRIBUTES
from afterlog.projections.facts.values import find_words
from afterlog.projections.reader.heads import Heads, Scores, mark_at
from afterlog.projections.reader.teaching import Teacher, rows_of
from afterlog.projections.rulebook.reading import OWN
from afterlog.projections.rulebook.schema import AttributeRule, Schema
from afterlog.projections.rulebook.teaching import TAUGHT, WRONG, Example, Sentence
from afterlog.streams.events.messages import Mark

_LIKE_WORDS = 0.6
_LIKE_SENTENCE = 0.7
"""From here on a counter-example doubts a fact, and from `reading.SURELY_WRONG` on drops it."""
_ON_TOPIC = 0.7
_ENOUGH = 3
_MOST_TOKENS = 400
_NO_BRACKETS = str.maketrans("[]", "()")


class _Meaning(NamedTuple):
    words: Floats
    sentence: Floats

    def likeness(self, other: "_Meaning") -> float:
        is_like = self.words @ other.words >= _LIKE_WORDS
        return float(self.sentence @ other.sentence) if is_like else 0


class _Known(NamedTuple):
    words: str
    wrong: bool
    meaning: _Meaning


class ExampleMatcher:
    """Of one tenant's examples. Thread-safe."""

    def __init__(
        self, encoder: Encoder, heads: Heads, examples: Sequence[Example], schema: Schema
    ) -> None:
        self._encoder = encoder
        usable = [each for each in examples if self._tokens(each.sentence)]
        self._shapes = {e.marked.attribute: e.marked for e in usable if not e.marked.wrong}
        rules = {name: _rule(name, usable, schema) for name in self._shapes}
        wanted = {name: rule for name, rule in rules.items() if rule.examples}
        self._teacher = Teacher(encoder, heads, Schema.model_construct(attributes=wanted))
        self._known: dict[tuple[str, str], list[_Known]] = defaultdict(list)
        for _, marked, _, role, sentence in usable:
            if meaning := self._meaning(sentence):
                known = _Known(sentence.words, marked.wrong, meaning)
                self._known[role, marked.attribute].append(known)
        wary = (n for n, rule in wanted.items() if len(rule.examples) < _ENOUGH or n in ATTRIBUTES)
        self._frames: dict[str, list[Floats]] = {name: [] for name in wary}
        for _, marked, _, _, sentence in usable:
            if marked.attribute in self._frames and not marked.wrong:
                self._frames[marked.attribute].append(self._frame(sentence))
        self._repeated = {name for name in wanted if ("user", name) in self._known}

    def marks(
        self, role: str, text: str, tokens: Sequence[Token], scores: Scores, others: Sequence[Mark]
    ) -> list[Mark]:
        """Of one window of the text. `others` are the marks that it has without the examples."""
        taught: list[Mark] = []
        for name, mark in self._taught(text, tokens, scores) if role == "user" else ():
            shape, label = self._shapes[name], TAUGHT + name
            if not any(
                m.label == label and m.start < mark.end and mark.start < m.end for m in taught
            ):
                own = {"label": label, "also": [], "kind": shape.kind, "many": shape.many}
                taught.append(mark.model_copy(update=own))
        return [*taught, *self._wrong(role, text, tokens, [*others, *taught])]

    def _taught(
        self, text: str, tokens: Sequence[Token], scores: Scores
    ) -> Iterator[tuple[str, Mark]]:
        for mark in self._teacher.marks(text, tokens, scores):
            name = mark.label.removeprefix(OWN)
            if name not in self._frames or self._is_on_topic(name, text, mark):
                yield name, mark
        # The heads may see no value where an example has one, which is why it was given.
        for name in sorted(self._repeated):
            known = self._known["user", name]
            for start, end in sorted(_repeats(known, text, tokens, wrong=False)):
                like, wrong = self._nearest(known, text, start, end)
                if like and not wrong and (rows := rows_of(tokens, start, end)):
                    own = {"start": start, "end": end, "sure": like}
                    yield name, mark_at(tokens, rows, scores).model_copy(update=own)

    def _is_on_topic(self, attribute: str, text: str, mark: Mark) -> bool:
        frame = self._frame(Sentence.around(text, mark.start, mark.end))
        return any(each @ frame >= _ON_TOPIC for each in self._frames[attribute])

    def _frame(self, sentence: Sentence) -> Floats:
        """What is said around the value, which would outweigh that."""
        tokens = self._encoder.tokens(f"{sentence.before}X{sentence.after}")[:_MOST_TOKENS]
        return unit(self._encoder.vectors(tokens, ALL_LAYERS).mean(axis=0))

    def _wrong(
        self, role: str, text: str, tokens: Sequence[Token], marks: Sequence[Mark]
    ) -> Iterator[Mark]:
        """The rules' claims are not known here, so the same words are judged wherever they are."""
        for (speaker, attribute), known in self._known.items():
            if speaker == role and any(each.wrong for each in known):
                labels = (label_of(attribute), OWN + attribute, TAUGHT + attribute)
                spans = {(mark.start, mark.end) for mark in marks if mark.label in labels}
                for start, end in sorted(spans | _repeats(known, text, tokens, wrong=True)):
                    like, wrong = self._nearest(known, text, start, end)
                    if like and wrong:
                        yield Mark(start=start, end=end, label=WRONG + attribute, sure=like)

    def _nearest(
        self, known: Sequence[_Known], text: str, start: int, end: int
    ) -> tuple[float, bool]:
        """Its likeness, or 0 if none is close, and whether it is a counter-example."""
        if not (meaning := self._meaning(Sentence.around(text, start, end))):
            return 0, False
        like, wrong = max((each.meaning.likeness(meaning), each.wrong) for each in known)
        return round(min(like, 1), 2) if like >= _LIKE_SENTENCE else 0, wrong

    def _tokens(self, sentence: Sentence) -> tuple[list[Token], list[int]] | None:
        """With the places of the words' own. None if the encoder can make nothing of them."""
        tokens = self._encoder.tokens("".join(sentence))
        start, end = len(sentence.before), len(sentence.before + sentence.words)
        rows = rows_of(tokens, start, end)
        return (tokens, rows) if rows and len(tokens) <= _MOST_TOKENS else None

    def _meaning(self, sentence: Sentence) -> _Meaning | None:
        if not (found := self._tokens(sentence)):
            return None
        states = self._encoder.vectors(found[0], ALL_LAYERS)
        return _Meaning(unit(states[1:][found[1]].mean(axis=0)), unit(states.mean(axis=0)))


def _repeats(
    known: Sequence[_Known], text: str, tokens: Sequence[Token], wrong: bool
) -> set[tuple[int, int]]:
    """Where a window has the very words of an example, or of a counter-example."""
    first, window = tokens[0].start, text[tokens[0].start : tokens[-1].end]
    sought = {each.words for each in known if each.wrong == wrong}
    return {(first + a, first + b) for words in sought for a, b in find_words(window, words)}


def _rule(attribute: str, examples: Sequence[Example], schema: Schema) -> AttributeRule:
    """With the examples in the rules. Where those list the values, examples find no others."""
    own = schema.attributes.get(attribute, AttributeRule())
    written = {False: list(own.examples), True: list(own.counter_examples)}
    for each in examples:
        if (each.marked.attribute, each.role) == (attribute, "user"):
            parts = (part.translate(_NO_BRACKETS) for part in each.sentence)
            written[each.marked.wrong].append("{}[{}]{}".format(*parts))
    return AttributeRule.model_construct(
        examples=[] if own.values else written[False], counter_examples=written[True]
    )
