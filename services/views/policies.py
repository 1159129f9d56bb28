"""A shared subject's policies: their versions, what sets each off, and how each reads."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from afterlog.api.policies import PolicyVersion
from afterlog.api.times import from_micros, utc_offset_of
from afterlog.projections.extraction.patterns import fold
from afterlog.projections.facts import value_key
from afterlog.projections.policies import Logged, Version, versions_of
from afterlog.projections.rows import Source
from afterlog.projections.text.terms import Analyser, normalise, topic_terms
from afterlog.services.views.lines import Part, Said, on_one_line
from afterlog.services.views.view import View
from afterlog.streams.events import Actor
from afterlog.streams.events.policies import PolicyNote, PolicyPublished, PolicyWithdrawn

Words = tuple[str, ...]

_WORD = re.compile(r"[a-z]+|\d+|[^\W\x00-\x7f]")
_READ = 4000
_ABOUT_THE_SAME = 3
"""How many telling terms two texts share when they have one topic. A title's count twice."""
_SAY_NOTHING = frozenset(topic_terms("policy playbook customer order 政策 规定 客户 订单"))


class Signs(NamedTuple):
    """What a stretch of conversation shows."""

    intents: frozenset[str] = frozenset()
    entities: frozenset[str] = frozenset()
    texts: tuple[Words, ...] = ()

    def __or__(self, other: "Signs") -> "Signs":
        return Signs(
            self.intents | other.intents, self.entities | other.entities, self.texts + other.texts
        )


class Fired(NamedTuple):
    place: int
    """The version's, among those in force."""
    reasons: list[str]


class InForce:
    """The versions that hold over one stretch of time."""

    def __init__(self, versions: Sequence[Version]) -> None:
        self.versions = versions
        self.token = object()
        """Stands for it in a memo, which must not keep an erased policy alive."""
        self.always = [n for n, each in enumerate(versions) if each.event.triggers.always]
        self.by_text = [each for each in versions if not _has_triggers(each)]
        self.latest_wording_us = max((each.worded_us for each in versions), default=-(2**63))
        self._keys: dict[tuple[str, str], list[int]] = defaultdict(list)
        self._phrases: dict[Words, list[tuple[int, str, str]]] = defaultdict(list)
        self._lengths: dict[str, set[int]] = defaultdict(set)
        analyser = Analyser()
        for place, version in enumerate(versions):
            self._index(place, version, analyser)
        self.needs_a_reading = bool(self._keys)
        """Whether anything waits for an intent or an entity."""

    def fired(self, signs: Signs) -> list[Fired]:
        met: dict[int, dict[str, str]] = defaultdict(dict)
        for place, kind, trigger in self._met(signs):
            met[place].setdefault(kind, trigger)
        return [
            Fired(place, [f"{kind} {trigger}" for kind, trigger in kinds.items()])
            for place, kinds in met.items()
            if len(kinds) >= _kinds_needed(self.versions[place])
        ]

    def about(self, terms: Iterable[str]) -> list[int]:
        """Of those without triggers, the ones that speak of the same as a text with these terms."""
        shared = Counter(place for term in terms for place in self._topics.get(term, ()))
        return [place for place, count in shared.most_common() if count >= _ABOUT_THE_SAME]

    @cached_property
    def _topics(self) -> dict[str, list[int]]:
        topics = defaultdict(list)
        for place, version in enumerate(self.versions):
            if version.event.triggers.always or not _has_triggers(version):
                title = version.event.title or version.event.name
                for term in (*telling_terms(title), *telling_terms(version.event.wording)):
                    topics[term].append(place)
        return topics

    def _index(self, place: int, version: Version, analyser: Analyser) -> None:
        triggers = version.event.triggers
        for intent in triggers.intents:
            self._keys["intent", value_key(intent)].append(place)
        for entity in triggers.entities:
            self._keys["entity", ":".join(map(value_key, entity.split(":", 1)))].append(place)
        # The rules know no product by name, so a bare value is looked for in the words too.
        named = [("entity", each) for each in triggers.entities if not re.search("[:_]", each)]
        for kind, phrase in (*named, *(("words", each) for each in triggers.words)):
            if words := words_of(phrase, analyser):
                self._phrases[words].append((place, kind, phrase))
                self._lengths[words[0]].add(len(words))

    def _met(self, signs: Signs) -> Iterator[tuple[int, str, str]]:
        for kind, keys in (("intent", signs.intents), ("entity", signs.entities)):
            for key in sorted(keys):
                yield from ((place, kind, key) for place in self._keys.get((kind, key), ()))
        for words in signs.texts:
            for start, word in enumerate(words):
                for length in sorted(self._lengths.get(word, ())):
                    yield from self._phrases.get(words[start : start + length], ())


def words_of(text: str, analyser: Analyser | None = None) -> Words:
    """Stems, numbers and Chinese characters, in order."""
    words = _WORD.findall(normalise(fold(text[:_READ])))
    return tuple((analyser or Analyser()).terms(" ".join(words)))


def entity_keys(kind: str, value: str) -> tuple[str, ...]:
    """All the ways in which a trigger can name an entity. The last is the most exact."""
    kind, value = value_key(kind), value_key(value)
    return kind, value, f"{kind}:{value}"


def telling_terms(text: str) -> frozenset[str]:
    weights = topic_terms(fold(text[:_READ]))
    return frozenset(t for t, w in weights.items() if w >= 1 and not t.isdigit()) - _SAY_NOTHING


def _has_triggers(version: Version) -> bool:
    triggers = version.event.triggers
    return bool(triggers.always or triggers.intents or triggers.entities or triggers.words)


def _kinds_needed(version: Version) -> int:
    triggers = version.event.triggers
    given = (triggers.intents, triggers.entities, triggers.words)
    return sum(map(bool, given)) if triggers.match == "all" else 1


_TYPES = (PolicyPublished.type, PolicyWithdrawn.type)
_NONE = InForce([])


class PolicyCatalogue:
    def __init__(self) -> None:
        self.versions: dict[str, list[Version]] = {}
        """By the policy's name, each in log order."""
        self.nbytes = 0
        self._notes: dict[str, list[Logged]] = defaultdict(list)
        self._seen = 0
        self._changes: list[int] | None = None
        self._held: tuple[int, InForce] | None = None

    @classmethod
    def of(cls, view: View) -> "PolicyCatalogue":
        catalogue = view.memo.attached("policies", cls)
        if catalogue._seen < len(view.notes):
            catalogue._catch_up(view)
        return catalogue

    def in_force(self, now_us: int) -> InForce:
        """Worked out once for all reads, until a version is logged, begins or ends."""
        if not self.versions:
            return _NONE
        if self._changes is None:
            ends = (version.end.at_us for version in self._all() if version.end)
            self._changes = sorted({*ends, *(version.start_us for version in self._all())})
        stretch = bisect_right(self._changes, now_us)
        if self._held is None or self._held[0] != stretch:
            holding = [each for each in self._all() if each.status(now_us) == "in force"]
            self._held = stretch, InForce(holding)
        return self._held[1]

    def _all(self) -> Iterator[Version]:
        return chain.from_iterable(self.versions.values())

    def _catch_up(self, view: View) -> None:
        changed = []
        for row in view.notes[self._seen :]:
            if row.type in _TYPES and isinstance(event := row.event, PolicyNote):
                self._notes[event.name].append(Logged(row, event))
                self.nbytes += 3000 + 3 * len(row.body)
                changed.append(event.name)
        self._seen = len(view.notes)
        for name in dict.fromkeys(changed):
            self.versions[name] = versions_of(self._notes[name])
            self._changes = self._held = None


def policy_parts(version: Version) -> list[Part]:
    """Each step has a line of its own. No stored text does."""
    event, end = version.event, version.end
    until = f" until {_time(version, end.at_us).date()}" if end else ""
    when = f"{event.kind} v{event.number}, from {event.effective_from.date()}{until}"
    head = on_one_line(f"{event.title or event.name} ({when}): {event.text}".rstrip())
    steps = (f"\n  {n}. {on_one_line(step)}" for n, step in enumerate(event.steps, 1))
    return [Said(head + "".join(steps), [version.row])]


def predates_mark(versions: Sequence[Version], answer: Source) -> list[Part]:
    """It is sealed with the answer, since all of a line's parts come from one subject."""
    if not versions:
        return []
    names = (
        f"{v.event.title or v.event.name} v{v.event.number}, from {_time(v, v.worded_us).date()}"
        for v in versions
    )
    return [" [predates the policy in force: ", Said(on_one_line("; ".join(names)), [answer]), "]"]


def describe_version(version: Version, now_us: int) -> PolicyVersion:
    event, row = version.event, version.row
    return PolicyVersion(
        **event.model_dump(include={"id", "subject", "name", "title", "text", "steps", "priority"}),
        version=event.number,
        kind=event.kind,
        triggers=event.triggers,
        status=version.status(now_us),
        effective_from=event.effective_from,
        effective_to=_time(version, max(version.end.at_us, version.start_us))
        if version.end
        else None,
        recorded_at=from_micros(row.recorded_us),
        author=Actor.model_validate_json(row.actor),
    )


def _time(version: Version, micros: int) -> datetime:
    return from_micros(micros, utc_offset_of(version.event.effective_from))
