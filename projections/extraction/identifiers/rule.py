"""Reads the identifiers in a turn, and keeps track of which ones the agent has asked for."""

import re
from collections.abc import Iterator, Sequence

from afterlog.projections.extraction.identifiers import ownership, questions
from afterlog.projections.extraction.identifiers.candidates import CONTACTS, IDS, find_candidates
from afterlog.projections.extraction.identifiers.found import CONFIDENCE, Found
from afterlog.projections.extraction.identifiers.resolution import resolve
from afterlog.projections.extraction.identifiers.shapes import normalise
from afterlog.projections.extraction.model import Claim, Dialogue, Entity, Reading, Turn
from afterlog.projections.extraction.vocabulary import described

_HINT = re.compile(r"[@0-9](?:(?<=@)|[0-9a-z-]|(?<=[a-z-][0-9]))")
_SHORTEST = 4
_REPLY = 100
"""In a longer turn, a word with a digit in it is seldom the account that was asked for."""
_OF_ACCOUNTS = {"account": "account_id", "username": "username", "postcode": "postcode"}


def read_identifiers(turn: Turn, folded: str, dialogue: Dialogue, language: str) -> Reading:
    question = questions.open_question(dialogue)
    from_user = turn.role == "user"
    found: list[Found] = []
    entities: tuple[Entity, ...] = ()
    claims: tuple[Claim, ...] = ()
    if _HINT.search(folded):
        found = resolve(
            folded, list(find_candidates(folded)), question if from_user else questions.Question()
        )
        entities = tuple(_entity(each, language) for each in found if each.kind in IDS + CONTACTS)
        if from_user:
            given = _claims(folded, found, question, language)
            claims = (*given, *_account_claims(turn, folded, found))
    if from_user:
        question = questions.after_user(question, folded, [each.kind for each in found])
    elif turn.role == "assistant":
        question = questions.after_agent(question, folded)
    return Reading(questions.with_question(dialogue, question), entities, claims)


def _entity(found: Found, language: str) -> Entity:
    candidate = found.candidate
    value = normalise(candidate, found.kind, language)
    return Entity(found.kind, value, candidate.start, candidate.end, CONFIDENCE[found.rule])


def _claims(
    folded: str, found: Sequence[Found], question: questions.Question, language: str
) -> Iterator[Claim]:
    claimed: set[str | tuple[str, str]] = set()
    for each in _given(folded, found, question):
        entity = _entity(each, language)
        # Of two phone numbers in one breath, the first is the main one.
        slot = (entity.type, entity.value) if entity.type in IDS else entity.type
        if slot not in claimed:
            claimed.add(slot)
            yield _claim(entity.type, entity.value, each)


def _account_claims(turn: Turn, folded: str, found: Sequence[Found]) -> Iterator[Claim]:
    after = 0
    for each in found:
        _, _, start, end = each.candidate
        if (
            each.kind in _OF_ACCOUNTS
            and end - start >= _SHORTEST
            and (each.rule == "labelled" or (each.rule == "answer" and len(folded) <= _REPLY))
            and ownership.is_current(folded, each, after)
            and not ownership.is_anothers(folded, each, after)
        ):
            yield _claim(_OF_ACCOUNTS[each.kind], turn.text[start:end], each)
        after = end


def _claim(attribute: str, value: str, found: Found) -> Claim:
    said = attribute, value, found.candidate.start, found.candidate.end
    return described(Claim(*said, f"identifier.{found.rule}", confidence=CONFIDENCE[found.rule]))


def _given(folded: str, found: Sequence[Found], question: questions.Question) -> Iterator[Found]:
    after = 0
    # Whose the last contact detail was carries on: "her phone is …, e-mail …".
    speakers = True
    for each in found:
        if each.kind in CONTACTS:
            speakers = ownership.is_speakers(folded, each, question, after, speakers)
            if not ownership.is_current(folded, each, after):
                # What replaces an old value is the speaker's, unless the text says otherwise.
                speakers = not ownership.is_anothers(folded, each, after)
            elif speakers:
                yield each
        elif each.kind in IDS and ownership.is_asserted(folded, each, after):
            yield each
        after = each.candidate.end
