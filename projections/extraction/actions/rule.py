"""Turns moves into requests, commitments and authorisations, and follows them through a session."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, takewhile

from afterlog.projections.extraction.actions.moves import Move, due_date, find_moves, terms_of
from afterlog.projections.extraction.actions.outcomes import (
    REMEDIES,
    is_instead,
    meant_state,
    not_done_after_all,
    rescheduled,
)
from afterlog.projections.extraction.labels import ACTIONS, IDS
from afterlog.projections.extraction.languages import language_of
from afterlog.projections.extraction.learned import CONFIDENCE
from afterlog.projections.extraction.model import Claim, Dialogue, Reading, carrying, described
from afterlog.projections.extraction.passage import Clause, Passage
from afterlog.projections.extraction.patterns import compiled
from afterlog.projections.extraction.table_forms import DealingWords, Mood
from afterlog.projections.kinds import GIVEN_UP, REOPENED, kind_of

_CONSENTED = "consented"
"""The action that the user last authorised, and for how many more turns "wait, no" means it."""
_PATIENCE = 3
_FIRST_CLAUSES = 4


def withdrawal(action: str, clause: Clause, rule: str) -> Claim:
    """Takes a consent back. With no action, it ends every authorisation."""
    span = clause.opening, clause.end
    return described(
        Claim("authorisation", action, *span, f"authorisation.{rule}", confidence=0.9, ends=True)
    )


def second_thoughts(passage: Passage, dialogue: Dialogue) -> Claim | None:
    if _CONSENTED not in dialogue:
        return None
    action, turns_left = dialogue[_CONSENTED]
    if passage.is_foreign and passage.clauses:
        refusals = (mark for mark in passage.marks if mark.stance == "no")
        if any(
            m.label == "that" or (m.label == "consent" and turns_left == _PATIENCE)
            for m in refusals
        ):
            return withdrawal(action, passage.clauses[0], "withdrawn")
    for clause in passage.clauses[:_FIRST_CLAUSES]:
        words = clause.language.dealings
        patterns = [words.second_thoughts, *([words.dissent] * (turns_left == _PATIENCE))]
        if clause.mood is Mood.STATED and any(
            compiled(pattern).match(passage.folded, start, clause.end)
            for pattern in patterns
            for start in (clause.opening, clause.start)
        ):
            return withdrawal(action, clause, "withdrawn")
    return None


def note_consent(dialogue: Dialogue, claims: list[Claim]) -> Dialogue:
    """After the user's turn."""
    for claim in reversed(claims):
        if kind_of(claim).is_consent and not claim.ends:
            return carrying(dialogue, _CONSENTED, [dict(claim.details)["action"], _PATIENCE])
    return aged(dialogue)


def aged(dialogue: Dialogue) -> Dialogue:
    """Also after the agent has asked something else, since a plain no then answers that."""
    if _CONSENTED not in dialogue:
        return dialogue
    action, turns_left = dialogue[_CONSENTED]
    return carrying(dialogue, _CONSENTED, [action, turns_left - 1] if turns_left > 1 else None)


_OPEN = "open"
"""By kind, the latest actions that are not settled, oldest first."""
_OFFER = "offer"
"""The terms that the agent has just asked the user to consent to."""
_CHOICE = "choice"
"""The actions that the agent has just offered."""
_REMEMBERED = 3
_HESITATION = re.compile(r"(?:h+m+|u+[hm]+|erm|euh|ähm?|呃|うーん|えっと)\W*")
_AND = re.compile(r",? (?:and|und|y|et|e|&) #?|[和与、と]")
_LONGEST_OFFER = 600
_LONGEST_CONSENT = 200
_CONSENT_SURE, _SURE_OF_A_YES = 0.65, 0.8
"""That the words answer an offer, and that they accept it."""


def read_user_dealings(passage: Passage, dialogue: Dialogue) -> Reading:
    claims = list(_consent(passage, dialogue[_OFFER])) if _OFFER in dialogue else []
    offered = [] if claims else dialogue.get(_CHOICE, [])
    moves = _moves(passage, True, dialogue, offered)
    for move in moves:
        claims += _user_claims(passage, move, dialogue)
    claims += _given_up_for(passage, moves)
    for action, span in not_done_after_all(passage, by_user=True):
        claims.append(_reopening(passage, action, span, "request"))
    if ending := second_thoughts(passage, dialogue):
        # "Cancel that" asks for no cancellation.
        claims = [each for each in claims if each.state != "open" or each.end != ending.end]
        claims.append(ending)
    if not _HESITATION.fullmatch(passage.folded):
        dialogue = carrying(carrying(dialogue, _OFFER, None), _CHOICE, None)
    dialogue = note_consent(dialogue, claims)
    return Reading(_followed(dialogue, claims), claims=tuple(claims))


def read_agent_dealings(passage: Passage, dialogue: Dialogue) -> Reading:
    claims: list[Claim] = []
    offers = []
    wanted = [*dialogue.get(_OPEN, {}).get("request", ()), *dialogue.get(_CONSENTED, ())[:1]]
    wanted = [each for each in wanted if each != "charge"]
    for action, span in not_done_after_all(passage, by_user=False):
        claims += (_reopening(passage, action, span, kind) for kind in ("request", "commitment"))
    for action, span, due in rescheduled(passage):
        moved = _claim_of({"action": action}, span, "commitment", "open", "moved")
        claims.append(replace(moved, due=due))
    for move in _moves(passage, False, dialogue, wanted):
        if move.state == "offered":
            offers.append(move)
        else:
            claims += _agent_claims(passage, move, dialogue)
    if offers or "?" in passage.folded:
        dialogue = aged(dialogue)
        dialogue = carrying(dialogue, _OFFER, _offer(passage, offers, dialogue))
        dialogue = carrying(dialogue, _CHOICE, [each.action for each in offers if each.action])
    return Reading(_followed(dialogue, claims), claims=tuple(claims))


def _moves(passage: Passage, by_user: bool, dialogue: Dialogue, discussed: list[str]) -> list[Move]:
    found = find_moves(passage, by_user, _may_deal(passage, dialogue), discussed)
    states = ((move, meant_state(passage, move, by_user)) for move in found)
    return [move._replace(state=state) for move, state in states if state]


def _given_up_for(passage: Passage, moves: list[Move]) -> Iterator[Claim]:
    """To ask for a refund instead is to withdraw the request for a replacement, if there is one."""
    named = {move.action for move in moves}
    for move in (each for each in moves if each.state == "open" and is_instead(passage, each)):
        for other in (action for action in REMEDIES if action not in named):
            yield _claim(passage, move._replace(action=other), "request", "revoked", GIVEN_UP)


def _reopening(passage: Passage, action: str, span: tuple[int, int], kind: str) -> Claim:
    ids = passage.entities_in(IDS, *span)
    terms = {"action": action} | ({"reference": ids[0].value} if ids else {})
    return _claim_of(terms, span, kind, "open", REOPENED)


def _words(passage: Passage) -> DealingWords:
    return language_of(passage.folded, 0, len(passage.folded)).dealings


def _may_deal(passage: Passage, dialogue: Dialogue) -> bool:
    words = _words(passage)
    return bool(
        compiled(words.hint).search(passage.folded)
        or (_OPEN in dialogue and compiled(words.pronoun_hint).search(passage.folded))
    )


def _latest(dialogue: Dialogue, kind: str) -> str:
    return str(dialogue.get(_OPEN, {}).get(kind, [""])[-1])


def _user_claims(passage: Passage, move: Move, dialogue: Dialogue) -> Iterator[Claim]:
    if move.state == "authorised":
        if move.action and not _is_conditional(passage, move):
            yield _claim(passage, move, "authorisation", "", "stated")
    elif move.state == "open":
        if move.action:
            yield from _for_each_id(passage, _claim(passage, move, "request", "open", "made"))
    elif move.state == "withdrawn":
        yield withdrawal(move.action, move.clause, "withdrawn")
    elif move.state != "promised" and (action := move.action or _latest(dialogue, "request")):
        yield _claim(passage, move._replace(action=action), "request", move.state, "moved")
        if move.state == "revoked":
            # The consent may be of an earlier session, and ending none does no harm.
            yield withdrawal(action, move.clause, "implied")


def _for_each_id(passage: Passage, claim: Claim) -> Iterator[Claim]:
    """As in "refund ORD-1 and ORD-2"."""
    yield claim
    terms = dict(claim.details)
    for one, other in pairwise(passage.entities_in(IDS, claim.start, len(passage.text))):
        is_joined = one.type == other.type and _AND.fullmatch(passage.folded, one.end, other.start)
        if one.value == terms.get("reference") and is_joined:
            terms = {"action": terms["action"], "reference": other.value}
            yield replace(claim, value=" ".join(terms.values()), details=tuple(terms.items()))


def _is_conditional(passage: Passage, move: Move) -> bool:
    later = (clause for clause in passage.clauses if clause.opening > move.clause.opening)
    sentence = [move.clause, *takewhile(lambda clause: clause.continues, later)]
    condition = compiled(move.clause.language.dealings.condition)
    return condition.search(passage.folded, move.action_end, sentence[-1].end) is not None


def _agent_claims(passage: Passage, move: Move, dialogue: Dialogue) -> Iterator[Claim]:
    """A move with nothing to move is harmless, and it may be in an earlier session."""
    promised, requested = _latest(dialogue, "commitment"), _latest(dialogue, "request")
    consented, turns_left = dialogue.get(_CONSENTED, ("", 0))
    if move.state == "promised" and not move.action and turns_left == _PATIENCE:
        move = move._replace(action=consented * (consented not in ("charge", promised)))
    # "I can't do that" is about what is being discussed, and an older promise stands.
    action = move.action or dialogue.get(_OPEN, {}).get("latest", "")
    if move.state == "open" or not action or not (move.action or promised or requested):
        return
    named, move = bool(move.action), move._replace(action=action)
    if move.state == "promised":
        if named or action == requested:
            claim = _claim(passage, move, "commitment", "open", "made")
            yield replace(claim, due=due_date(passage, move))
            yield _claim(passage, move, "request", "approved", "moved")
        return
    yield _claim(passage, move, "request", move.state, "moved")
    is_doubtful = move.state == "refused" and move.is_marked and not passage.is_foreign
    if move.state != "approved" and not is_doubtful:
        state = "revoked" if move.state == "refused" else move.state
        yield _claim(passage, move, "commitment", state, "moved")


def _claim(passage: Passage, move: Move, kind: str, state: str, rule: str) -> Claim:
    span = move.clause.start, move.clause.end
    claim = _claim_of(terms_of(passage, move), span, kind, state, rule)
    return _learned(claim) if move.is_marked else claim


def _learned(claim: Claim) -> Claim:
    return replace(claim, rule=f"reader.{claim.rule}", confidence=CONFIDENCE)


def _claim_of(
    terms: dict[str, str], span: tuple[int, int], kind: str, state: str, rule: str
) -> Claim:
    value = f"{terms['action']} {terms.get('reference', '')}".strip()
    details = tuple(terms.items())
    return described(
        Claim(kind, value, *span, f"{kind}.{rule}", confidence=0.9, state=state, details=details)
    )


def _offer(passage: Passage, offers: list[Move], dialogue: Dialogue) -> dict[str, str] | None:
    """A yes to one of two questions, or to a choice, consents to nothing."""
    folded = passage.folded
    if not offers or folded.count("?") > 1:
        return None
    words = offers[0].clause.language.dealings
    if compiled(words.choice).search(folded, offers[0].clause.start):
        return None
    # In "I can change it. The fare is $30 more. May I charge that?", a yes is to the charge.
    move = next((each for each in offers if each.action == "charge"), offers[0])
    is_several = len({each.action for each in offers} - {""}) > 1
    if is_several and passage.is_foreign and move.action != "charge":
        return None
    # "Shall I proceed?" is about what the turn has laid out, or else what was asked for.
    start = max(0, move.clause.start - _LONGEST_OFFER)
    laid_out = (hit.meaning for hit in words.actions.find_all(folded, start, move.clause.start))
    action = move.action or next(filter(None, laid_out), "") or _latest(dialogue, "request")
    return terms_of(passage, move._replace(action=action)) if action else None


def _consent(passage: Passage, terms: dict[str, str]) -> Iterator[Claim]:
    words, folded = _words(passage), passage.folded
    if len(folded) > _LONGEST_CONSENT:
        return
    ruled = None if passage.is_foreign else compiled(words.consent).match(folded)
    span = ruled.span() if ruled else _marked_consent(passage, terms["action"])
    if not span:
        return
    if not passage.is_foreign:
        is_joked = any(clause.mood is Mood.JOKED for clause in passage.clauses)
        doubts = words.reservation, words.condition
        if is_joked or any(compiled(doubt).search(folded, span[1]) for doubt in doubts):
            return
    claim = _claim_of(terms, span, "authorisation", "", "confirmed")
    yield claim if ruled else _learned(claim)


def _marked_consent(passage: Passage, action: str) -> tuple[int, int] | None:
    """The turn opens with a plain yes, or asks for just what was offered.

    It holds no question, and nothing in it takes that back or asks for something else.
    """
    own = ("consent", "that", action)
    marks = [mark for mark in passage.marks if mark.label in own or mark.label in ACTIONS]
    is_doubted = any(m.stance == "maybe" or (m.stance != "yes") == (m.label in own) for m in marks)
    if not marks or "?" in passage.folded or is_doubted or passage.marks[0].label not in own:
        return None
    yes = max(takewhile(lambda mark: mark.label in own, marks), key=lambda mark: mark.sure)
    is_sure = yes.sure >= _CONSENT_SURE and yes.stance_sure >= _SURE_OF_A_YES
    return (yes.start, yes.end) if is_sure else None


def _followed(dialogue: Dialogue, claims: list[Claim]) -> Dialogue:
    if not claims:
        return dialogue
    unsettled = dict(dialogue.get(_OPEN, {}))
    for claim in claims:
        if claim.ends or claim.rule.endswith((REOPENED, GIVEN_UP)):
            continue
        action = dict(claim.details)["action"]
        others = [each for each in unsettled.get(claim.kind, []) if each != action]
        if claim.state == "open":
            unsettled |= {claim.kind: [*others, action][-_REMEMBERED:], "latest": action}
        elif claim.state not in ("", "approved"):
            unsettled[claim.kind] = others
    return carrying(dialogue, _OPEN, {kind: kept for kind, kept in unsettled.items() if kept})
