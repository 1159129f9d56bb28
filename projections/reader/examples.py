"""Marks the words of a turn that are like a tenant's examples from conversations.

Examples are matched as those in the rules are, by teaching.py. A counter-example must also hold
back what the heads and the rules read, which takes a much closer likeness: of the words, and of
their sentence too.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from afterlog.projections.embedding.embedder import unit
from afterlog.projections.embedding.encoder import ALL_LAYERS, Encoder, Floats, Token
from afterlog.projections.facts.values import find_words
from afterlog.projections.reader.heads import Heads, Scores
from afterlog.projections.reader.teaching import Teacher
from afterlog.projections.rulebook.reading import OWN, label_of
from afterlog.projections.rulebook.schema import AttributeRule, Schema
from afterlog.projections.rulebook.teaching import TAUGHT, WRONG, Example, Sentence
from afterlog.streams.events.messages import Mark

_LIKE_WORDS = 0.6
_LIKE_SENTENCE = 0.7
"""From here on, a fact is in doubt. It is dropped from `reading.SURELY_WRONG` on."""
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
        doubted = {each.marked.attribute for each in usable if each.marked.wrong}
        self._known: dict[tuple[str, str], list[_Known]] = defaultdict(list)
        for _, marked, _, role, sentence in usable:
            if marked.attribute in doubted and (meaning := self._meaning(sentence)):
                known = _Known(sentence.words, marked.wrong, meaning)
                self._known[role, marked.attribute].append(known)

    def marks(
        self, role: str, text: str, tokens: Sequence[Token], scores: Scores, others: Sequence[Mark]
    ) -> list[Mark]:
        """Of one window of the text. `others` are the marks that it has without the examples."""
        taught = list(self._taught(text, tokens, scores)) if role == "user" else []
        return [*taught, *self._wrong(role, text, tokens, [*others, *taught])]

    def _taught(self, text: str, tokens: Sequence[Token], scores: Scores) -> Iterator[Mark]:
        for mark in self._teacher.marks(text, tokens, scores):
            shape = self._shapes[mark.label.removeprefix(OWN)]
            own = {"label": TAUGHT + shape.attribute, "kind": shape.kind, "many": shape.many}
            yield mark.model_copy(update=own)

    def _wrong(
        self, role: str, text: str, tokens: Sequence[Token], marks: Sequence[Mark]
    ) -> Iterator[Mark]:
        """The rules' claims are not known here, so the same words are judged wherever they are."""
        first, last = tokens[0].start, tokens[-1].end
        for (speaker, attribute), known in self._known.items():
            if speaker != role:
                continue
            labels = (label_of(attribute), OWN + attribute, TAUGHT + attribute)
            spans = {(mark.start, mark.end) for mark in marks if mark.label in labels}
            for words in {each.words for each in known if each.wrong}:
                spans |= {(first + a, first + b) for a, b in find_words(text[first:last], words)}
            for start, end in sorted(spans):
                if meaning := self._meaning(Sentence.around(text, start, end)):
                    like, wrong = max((k.meaning.likeness(meaning), k.wrong) for k in known)
                    if wrong and like >= _LIKE_SENTENCE:
                        sure = round(min(like, 1), 2)
                        yield Mark(start=start, end=end, label=WRONG + attribute, sure=sure)

    def _tokens(self, sentence: Sentence) -> tuple[list[Token], list[int]] | None:
        """With the places of the words' own. None if the encoder can make nothing of them."""
        tokens = self._encoder.tokens("".join(sentence))
        start, end = len(sentence.before), len(sentence.before + sentence.words)
        rows = [n for n, token in enumerate(tokens) if token.start < end and start < token.end]
        return (tokens, rows) if rows and len(tokens) <= _MOST_TOKENS else None

    def _meaning(self, sentence: Sentence) -> _Meaning | None:
        if not (found := self._tokens(sentence)):
            return None
        states = self._encoder.vectors(found[0], ALL_LAYERS)
        return _Meaning(unit(states[1:][found[1]].mean(axis=0)), unit(states.mean(axis=0)))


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
