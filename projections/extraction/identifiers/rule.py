"""Reads the identifiers in a turn, and keeps track of which ones the agent has asked for."""

import re
from collections.abc import Iterator, Sequence

from afterlog.projections.extraction.identifiers import candidates, labels
from afterlog.projections.extraction.identifiers import candidates as phones
from afterlog.projections.extraction.identifiers.candidates import (
    CONTACTS,
    IDS,
    Candidate,
    described_type,
    find_candidates,
    fits,
    is_distinctive,
    normalise,
)
from afterlog.projections.extraction.identifiers.labels import (
    CONFIDENCE,
    LINK,
    NAMED_AFTER,
    REACH,
    THIRD_PARTY,
    Found,
    Label,
    Question,
    label_after,
    label_before,
    labels_between,
)
from afterlog.projections.extraction.languages import in_any_language
from afterlog.projections.extraction.model import Claim, Dialogue, Entity, Reading, Turn, described

_ONLY_LINKS = re.compile(rf"(?:{LINK}|[!。)]){{0,16}}+")
_STREET_NUMBER = re.compile(r"\b\d{1,5} \w")
_SHORT_REPLY = 40


def answer(
    folded: str, candidate: Candidate, wanted: Sequence[str], following: Candidate | None
) -> Found | None:
    kinds = [kind for kind in wanted if fits(candidate, kind)]
    if candidate.shape == "dialled":
        kinds = [kind for kind in kinds if kind == "phone"]
    if not kinds:
        return None
    if len(kinds) > 1 and following and _are_alike(candidate, following):
        kinds = kinds[:1]  # Only the order in which they were asked for tells them apart.
    kinds = _likeliest(candidate, kinds)
    if kinds[0] in (*IDS, "account") and not _is_likely_answer(
        folded, candidate, following, kinds[0]
    ):
        return None
    return Found(candidate, kinds[0], "answer" if len(kinds) == 1 else "guess")


def _are_alike(first: Candidate, second: Candidate) -> bool:
    return len(first.text) >= 5 and _looks(first) == _looks(second)


def _looks(candidate: Candidate) -> tuple[object, ...]:
    is_phone = candidates.international(candidate.text) is not None
    return candidate.shape, candidate.has_letters, "-" in candidate.text, is_phone


def _is_likely_answer(
    folded: str, candidate: Candidate, following: Candidate | None, kind: str
) -> bool:
    """The shorter a value, the more it has to stand apart from the words around it."""
    if candidate.digit_count >= 6 or (candidate.has_letters and kind == "account"):
        return True
    if following and following.digit_count >= 6 and kind in IDS and "-" not in candidate.text:
        return False
    if candidate.has_letters and candidate.digit_count >= 2 and is_distinctive(candidate):
        return True
    if len(candidate.text) >= 3 and _stands_alone(folded, candidate):
        return True
    return is_distinctive(candidate) and _is_set_apart(folded, candidate)


def is_afterthought(folded: str, candidate: Candidate) -> bool:
    """A second id, or a corrected one, sent after the answer."""
    return (
        candidate.shape == "code"
        and (candidate.digit_count >= 6 or ("-" in candidate.text and is_distinctive(candidate)))
        and _stands_alone(folded, candidate)
    )


def _likeliest(candidate: Candidate, kinds: list[str]) -> list[str]:
    """Narrows the things asked for to those that usually look like this value."""
    usual: Sequence[str]
    if candidate.has_letters:
        usual = IDS if "-" in candidate.text else ("username", "account", "other")
    elif "postcode" in kinds:
        usual = ("postcode",)
    elif "phone" in kinds and candidates.international(candidate.text):
        # Any ten digits may be a valid number by chance. Eleven, or a layout, seldom are.
        usual = ("phone",) if len(candidate.text) > 10 else ("phone", *IDS)
    else:
        usual = IDS if any(kind in IDS for kind in kinds) else ("phone",)
    return [kind for kind in kinds if kind in usual] or kinds


def _stands_alone(folded: str, candidate: Candidate) -> bool:
    return bool(
        _ONLY_LINKS.fullmatch(folded, 0, candidate.start)
        and _ONLY_LINKS.fullmatch(folded, candidate.end)
    )


def _is_set_apart(folded: str, candidate: Candidate) -> bool:
    """In a short reply or an item of a list, rather than the postcode that ends an address."""
    before = folded[max(0, candidate.start - 64) : candidate.start]
    return not _STREET_NUMBER.search(before) and (
        len(folded) <= _SHORT_REPLY or bool(_ONLY_LINKS.fullmatch(before.rpartition(",")[2]))
    )


# Decides each candidate's type: by its label, its shape, its neighbour or the open question.


_CONJUNCTION = in_any_language(lambda language: language.grammar.conjunction)
_LISTED = re.compile(rf"(?:[\s,/&#;]|{_CONJUNCTION}|{LINK}){{1,8}}+")


def resolve(folded: str, candidates: Sequence[Candidate], question: Question) -> list[Found]:
    """What the text settles comes first, so that it cannot use up the question's other parts."""
    stated = list(_stated(folded, candidates))
    given = {found.kind for found in stated}
    taken = {found.candidate.start for found in stated}
    rest = [candidate for candidate in candidates if candidate.start not in taken]
    wanted = [kind for kind in question.kinds if kind not in given]
    unstated = _unstated(folded, rest, wanted, question.answered)
    return sorted([*stated, *unstated], key=lambda found: found.candidate.start)


def _stated(folded: str, candidates: Sequence[Candidate]) -> Iterator[Found]:
    unused: list[Label] = []
    previous: Found | None = None
    scanned = 0
    for candidate in candidates:
        unused = unused[-2:] + labels_between(folded, scanned, candidate.start)
        previous = _by_text(folded, candidate, unused) or _listed(folded, candidate, previous)
        scanned = candidate.end
        if previous:
            yield previous
            if previous.label:
                unused = [label for label in unused if label.start < previous.label.start]
                scanned = max(scanned, previous.label.end)


def _by_text(folded: str, candidate: Candidate, unused: Sequence[Label]) -> Found | None:
    label = label_before(folded, candidate, unused) or label_after(folded, candidate)
    if candidate.shape == "email":
        return Found(candidate, "email", "labelled" if label else "shape", label)
    described = described_type(candidate)
    if described and not (label and label.kind == described):
        overruled = label and label.certain and label.kind not in IDS
        if not overruled:
            return Found(candidate, described, "shape")
    return Found(candidate, label.kind, "labelled", label) if label else None


def _listed(folded: str, candidate: Candidate, previous: Found | None) -> Found | None:
    """In "orders 10234 and 10567", the second is what the first is."""
    if not previous or previous.kind not in (*IDS, "phone") or not fits(candidate, previous.kind):
        return None
    first = previous.candidate
    alike = first.has_letters == candidate.has_letters and (
        abs(first.digit_count - candidate.digit_count) <= 1
        and (first.shape == candidate.shape or previous.kind == "phone")
    )
    if alike and _LISTED.fullmatch(folded, first.end, candidate.start):
        return Found(candidate, previous.kind, "listed")
    return None


def _unstated(
    folded: str, candidates: Sequence[Candidate], wanted: list[str], answered: str
) -> Iterator[Found]:
    previous: Found | None = None
    for index, candidate in enumerate(candidates):
        following = candidates[index + 1] if index + 1 < len(candidates) else None
        reply = answer(folded, candidate, wanted, following) if wanted else None
        if reply:
            wanted.remove(reply.kind)
        previous = reply or _listed(folded, candidate, previous) or _phone(candidate)
        if not previous and answered and is_afterthought(folded, candidate):
            previous = Found(candidate, answered, "guess")
        if previous:
            yield previous


def _phone(candidate: Candidate) -> Found | None:
    """Ten bare digits could be anything, so they are a phone number only when called one."""
    if not fits(candidate, "phone"):
        return None
    if candidate.shape == "dialled" or (
        len(candidate.text) > 10 and phones.international(candidate.text)
    ):
        return Found(candidate, "phone", "shape")
    return None


_OWN = re.compile(in_any_language(lambda language: language.identifiers.own))
_SUPPOSED = re.compile(in_any_language(lambda language: language.grammar.supposition))
_OUTDATED = re.compile(in_any_language(lambda language: language.identifiers.outdated_before))
_OUTDATED_AFTER = re.compile(in_any_language(lambda language: language.identifiers.outdated_after))
_NEGATION = in_any_language(lambda language: language.grammar.negation)
_NEGATED = re.compile(rf"{_NEGATION}[ :#\"]{{0,3}}\Z")
_ALTERNATIVE = re.compile(" ?" + in_any_language(lambda language: language.grammar.conjunction))
_HEADING_WORD = in_any_language(lambda language: language.identifiers.heading)
_HEADING = re.compile(rf"(?:{_HEADING_WORD}|{LINK}){{0,24}}+")
_SENTENCE_END = re.compile(r"[.?!](?:\s|$)|[。\n]")
_CLAUSE_END = re.compile(rf"{_SENTENCE_END.pattern}|[,;|]|\s\s|\b(?:but|and|so)\b")
_SERVICE_MAILBOX = re.compile(r"(?:no-?reply|support|help|service|info|sales|billing|orders?)@")


def is_asserted(folded: str, found: Found, after: int) -> bool:
    """Neither denied nor an example. `after` is where the previous value ended."""
    lead = _lead(folded, found, after)
    label = found.label
    denied = _NEGATED.search(lead) or (
        label
        and _NEGATED.search(folded, max(after, label.start - 16), label.start)
        and label.end >= found.candidate.start - 2
    )
    return not (denied or _SUPPOSED.search(_CLAUSE_END.split(lead)[-1]))


def is_current(folded: str, found: Found, after: int) -> bool:
    clause = _CLAUSE_END.split(_lead(folded, found, after))[-1]
    outdated = _OUTDATED.search(clause) or _OUTDATED_AFTER.match(folded, found.candidate.end)
    return not outdated and is_asserted(folded, found, after)


def _lead(folded: str, found: Found, after: int) -> str:
    start = found.candidate.start
    return folded[max(after, start - REACH) : start]


def is_speakers(folded: str, found: Found, question: Question, after: int, inherited: bool) -> bool:
    """Takes a positive sign: a wrong phone number is worse than a missing one.

    `inherited` is false if the turn's previous contact detail was someone else's.
    """
    lead = _lead(folded, found, after)
    sentence = _SENTENCE_END.split(lead)[-1]
    for owner in (_owner_after(folded, found), _last_owner(sentence)):
        if owner is not None:
            return owner
    if _SERVICE_MAILBOX.match(found.candidate.text):
        return False
    if found.kind in question.kinds:
        return not question.about_others
    if not inherited or _last_owner(lead) is False:
        return False
    return _is_headed(folded, found, after)


def is_anothers(folded: str, found: Found, after: int) -> bool:
    return _last_owner(_lead(folded, found, after)) is False


def _owner_after(folded: str, found: Found) -> bool | None:
    """As in "… is my sister's number"."""
    end = found.candidate.end
    if _OWN.match(folded, end):
        return True
    if not NAMED_AFTER.match(folded, end):
        return None
    return _last_owner(_CLAUSE_END.split(folded[end : end + 48].lstrip(", "))[0])


def _last_owner(text: str) -> bool | None:
    """Whether the last one that the text points to is the speaker; None if it points to no one."""
    own = max((match.end() for match in _OWN.finditer(text)), default=-1)
    other = max((match.end() for match in THIRD_PARTY.finditer(text)), default=-1)
    return None if own == other == -1 else own > other


def _is_bare(text: str) -> bool:
    return _HEADING.fullmatch(text) is not None


def _is_headed(folded: str, found: Found, after: int) -> bool:
    """Whether the clause holds only the value and perhaps its name, as on a form."""
    start = found.candidate.start
    label = found.label if found.label and found.label.start < start else None
    opening = label.start if label else start
    if not _is_bare(_CLAUSE_END.split(folded[max(after, opening - REACH) : opening])[-1]):
        return False
    if label:
        return _is_bare(folded[label.end : start])
    end = found.candidate.end
    rest = _CLAUSE_END.split(folded[end : end + 32])[0]
    return _is_bare(rest) or _ALTERNATIVE.match(rest) is not None


_HINT = re.compile(r"[@0-9](?:(?<=@)|[0-9a-z-]|(?<=[a-z-][0-9]))")
_SHORTEST = 4
_REPLY = 100
"""In a longer turn, a word with a digit in it is seldom the account that was asked for."""
_OF_ACCOUNTS = {"account": "account_id", "username": "username", "postcode": "postcode"}


def read_identifiers(turn: Turn, folded: str, dialogue: Dialogue, language: str) -> Reading:
    question = labels.open_question(dialogue)
    from_user = turn.role == "user"
    found: list[Found] = []
    entities: tuple[Entity, ...] = ()
    claims: tuple[Claim, ...] = ()
    if _HINT.search(folded):
        found = resolve(
            folded, list(find_candidates(folded)), question if from_user else labels.Question()
        )
        entities = tuple(_entity(each, language) for each in found if each.kind in IDS + CONTACTS)
        if from_user:
            given = _claims(folded, found, question, language)
            claims = (*given, *_account_claims(turn, folded, found))
    if from_user:
        question = labels.after_user(question, folded, [each.kind for each in found])
    elif turn.role == "assistant":
        question = labels.after_agent(question, folded)
    return Reading(labels.with_question(dialogue, question), entities, claims)


def _entity(found: Found, language: str) -> Entity:
    candidate = found.candidate
    value = normalise(candidate, found.kind, language)
    return Entity(found.kind, value, candidate.start, candidate.end, CONFIDENCE[found.rule])


def _claims(
    folded: str, found: Sequence[Found], question: labels.Question, language: str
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
            and is_current(folded, each, after)
            and not is_anothers(folded, each, after)
        ):
            yield _claim(_OF_ACCOUNTS[each.kind], turn.text[start:end], each)
        after = end


def _claim(attribute: str, value: str, found: Found) -> Claim:
    said = attribute, value, found.candidate.start, found.candidate.end
    return described(Claim(*said, f"identifier.{found.rule}", confidence=CONFIDENCE[found.rule]))


def _given(folded: str, found: Sequence[Found], question: labels.Question) -> Iterator[Found]:
    after = 0
    # Whose the last contact detail was carries on: "her phone is …, e-mail …".
    speakers = True
    for each in found:
        if each.kind in CONTACTS:
            speakers = is_speakers(folded, each, question, after, speakers)
            if not is_current(folded, each, after):
                # What replaces an old value is the speaker's, unless the text says otherwise.
                speakers = not is_anothers(folded, each, after)
            elif speakers:
                yield each
        elif each.kind in IDS and is_asserted(folded, each, after):
            yield each
        after = each.candidate.end
