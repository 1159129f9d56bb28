"""Which policies have changed since an agent gave an answer that they bear on."""

import re
from functools import partial
from itertools import islice

from afterlog.projections.policies import Version
from afterlog.projections.rows import Episode, Source, Statement
from afterlog.services.policies.relevant import in_force
from afterlog.services.policies.signs import SignReader
from afterlog.services.policies.triggers import InForce, Signs, telling_terms
from afterlog.services.retrieval.reads import Reading

_STATES_SOMETHING = re.compile(r"[^\W_][^.!?。！？]{5,}(?:[.!。！]|$)|^[^?？]*$")
_LOOK_BACK = 20
_MOST_NAMED = 2


class Predating:
    """For the answers in one read's own subject."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._shelves = [held for each in reading.all if (held := in_force(each)).versions]
        self._reader = SignReader(reading)

    def of(self, row: Source) -> list[Version]:
        """Of a turn, or of a statement that was read from one."""
        view = self._reading.view
        if not self._shelves or row.subject_hash != view.subject_hash:
            return []
        turn = view.episode_by_id.get(row.message_id) if isinstance(row, Statement) else row
        if not (isinstance(turn, Episode) and (turn.role, turn.kind) == ("assistant", "message")):
            return []
        found = []
        for held in self._shelves:
            if turn.at_us < held.latest_wording_us:
                standing = self._reader.standing(view.working.by_id[turn.session])
                key = "predates", turn.id, held.token, standing
                places = view.memo.get(key, partial(self._newer, turn, held), 0)
                found += [held.versions[place] for place in places]
        return found[:_MOST_NAMED]

    def _newer(self, answer: Episode, held: InForce) -> list[int]:
        """The answer sets it off, or the turn that it replies to does.

        Further from that turn, the answer must also share a term with the policy, or "goodbye"
        would be marked. A mere question states no rule.
        """
        if not _STATES_SOMETHING.search(answer.text[:2000]):
            return []
        session = self._reading.view.working.by_id[answer.session]
        exchanges = session.outline.exchanges
        if exchanges.of(answer).calls:
            return []
        place = exchanges.place[answer.id]
        before = [each.first for each in exchanges.all[max(place - _LOOK_BACK, 0) : place]][::-1]
        spoken = (
            t for t in before if t.role in ("user", "assistant") and not exchanges.of(t).calls
        )
        question = [turn for turn in islice(spoken, 1) if turn.role == "user"]
        near = self._reader.of_turn(answer)
        for turn in question:
            near |= self._reader.of_turn(turn)
        terms = telling_terms(answer.text)
        places = [fired.place for fired in sorted(held.fired(near), key=lambda f: -len(f.reasons))]
        places += [
            fired.place
            for fired in held.fired(self._reader.of_topic(Signs(), session, before))
            if not terms.isdisjoint(telling_terms(held.versions[fired.place].event.wording))
        ]
        places += held.about(sorted(terms.union(*(telling_terms(turn.text) for turn in question))))
        newer = [n for n in dict.fromkeys(places) if answer.at_us < held.versions[n].worded_us]
        return sorted(newer, key=lambda n: -held.versions[n].event.priority)[:_MOST_NAMED]
