"""Keeps what was read from a turn with the help of one that is forgotten. Pure.

"2033568069" is an order number only after the question that asked for one. Once that question is
destroyed, no rebuild could read the answer as the live fold did. So an erasure *pins* each later
turn that would be read otherwise: it carries what was read from the turn, less what it erases, and
the fold takes that in place of its own reading.
"""

from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict

import orjson
from pydantic import TypeAdapter

from afterlog.projections.extraction.model import Claim, Dialogue, Entity, Intent
from afterlog.projections.fold.episodes import Found, follow, logged_as, statements_of
from afterlog.projections.rows import Episode, origin_of
from afterlog.projections.rulebook.mappings import Promoted
from afterlog.projections.rulebook.rulebook import Rulebook
from afterlog.streams.control.events import PinnedTurn
from afterlog.streams.crypto.data_keys import DataKey
from afterlog.streams.crypto.sealing import Keys, open_text, seal_text
from afterlog.streams.events.base import SealedText
from afterlog.streams.events.governance import mark_of

Pins = Mapping[tuple[str, str], PinnedTurn]
"""Of one subject, by key id and mark."""

_CLAIM, _PROMOTED = TypeAdapter(Claim), TypeAdapter(Promoted)


def dialogue_after(turns: Iterable[Episode], rulebook: Rulebook) -> Dialogue:
    dialogue: Dialogue = {}
    for turn in turns:
        _, dialogue = _follow(turn, dialogue, rulebook)
    return dialogue


def pins_for(
    turns: Sequence[Episode],
    gone: Container[str],
    staying: Container[str],
    rulebook: Rulebook,
    keys: Keys,
) -> Iterator[PinnedTurn]:
    """`turns` are a run of one dialogue, in log order. `staying` are the ids of statements."""
    places = [n for n, turn in enumerate(turns) if turn.id in gone]
    if not places or len(places) == len(turns) - places[0]:
        return
    with_them = without = dialogue_after(turns[: places[0]], rulebook)
    for n, turn in enumerate(turns[places[0] :], places[0]):
        if n > places[-1] and with_them == without:
            return
        found, with_them = _follow(turn, with_them, rulebook)
        if turn.id not in gone:
            otherwise, without = _follow(turn, without, rulebook)
            if found != otherwise and (key := keys[turn.key_id]):
                yield _pin(turn, found, staying, rulebook, key)


def runs_of(turns: Iterable[Episode], resets: Collection[int]) -> list[list[Episode]]:
    """One session's turns, cut at the places in the chain where its dialogue began afresh."""
    runs: dict[int, list[Episode]] = {}
    for turn in turns:
        runs.setdefault(sum(reset < turn.seq for reset in resets), []).append(turn)
    return list(runs.values())


def as_pinned(
    pins: Pins, subject_hash: str, key: DataKey, rulebook: Rulebook, turn_id: str, own: Found
) -> Found:
    """Other rules than those that it was pinned under add what they find by themselves."""
    pin, keys = pins.get((key.id, mark_of(subject_hash, turn_id))), {key.id: key}
    text = pin and open_text(SealedText(keys=[key.id], data=pin.data, items=[[turn_id]]), keys)
    if not text:
        return own
    edition, entities, intent, *sealed = orjson.loads(text)
    claims, promoted = ([s and open_text(SealedText(**s), keys) for s in each] for each in sealed)
    found = Found(
        [Entity(**entity) for entity in entities],
        intent and Intent(**intent),
        [_CLAIM.validate_json(claim) if claim else None for claim in claims],
        [_PROMOTED.validate_json(each) if each else None for each in promoted],
    )
    if rulebook.has_rules_of(edition):
        return found
    said = {(c.about, c.attribute, c.value) for c in found.claims if c}
    more = (c for c in own.claims if c and (c.about, c.attribute, c.value) not in said)
    return found._replace(
        entities=list(dict.fromkeys([*found.entities, *own.entities])),
        claims=[*found.claims, *more],
    )


def _follow(turn: Episode, dialogue: Dialogue, rulebook: Rulebook) -> tuple[Found, Dialogue]:
    return follow(logged_as(turn), turn.text, turn.recorded_us, dialogue, rulebook)


def _pin(
    turn: Episode, found: Found, staying: Container[str], rulebook: Rulebook, key: DataKey
) -> PinnedTurn:
    """Each claim is sealed by itself, since its value may be from a turn that is forgotten next."""
    texts = [
        *(_CLAIM.dump_json(claim) if claim else b"" for claim in found.claims),
        *(_PROMOTED.dump_json(each) if each else b"" for each in found.promoted),
    ]
    statements = statements_of(origin_of(turn), turn, logged_as(turn), found, rulebook)
    sealed = [
        seal_text(text.decode(), [(key, [s.id])]).model_dump() if s and s.id in staying else None
        for text, s in zip(texts, statements, strict=True)
    ]
    claims, intent = len(found.claims), found.intent and asdict(found.intent)
    fields = [rulebook.edition, found.entities, intent, sealed[:claims], sealed[claims:]]
    data = seal_text(orjson.dumps(fields).decode(), [(key, [turn.id])]).data
    return PinnedTurn(mark=mark_of(turn.subject_hash, turn.id), key_id=key.id, data=data)
