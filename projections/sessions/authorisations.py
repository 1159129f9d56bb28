"""Where an authorisation holds: in the session that gave it, and for a while."""

from collections.abc import Iterator

from afterlog.projections.facts import Interval
from afterlog.projections.rows import Statement
from afterlog.projections.sessions.session import Session

FOR_EVER = 2**63
NEVER = -(2**63)


def authorised_until(fact: Interval, session: Session) -> int:
    """Consent that is given again elsewhere is the same fact, but renews nothing here."""
    ends = (_end(grant, given_us, session) for grant, given_us in _grants(fact, session))
    return max(ends, default=NEVER)


def _grants(fact: Interval, session: Session) -> Iterator[tuple[Statement, int]]:
    """With when each was given. What the application grants in no session holds in all."""
    confirmed = fact.confirmation
    for statement in fact.statements:
        if statement.session not in ("", session.id):
            continue
        if confirmed and confirmed.seq > statement.seq:
            yield statement, max(statement.at_us, confirmed.at_us)
        elif not statement.held:
            yield statement, statement.at_us


def _end(grant: Statement, given_us: int, session: Session) -> int:
    if grant.session and session.ended_us is not None and session.ended_us >= given_us:
        return NEVER
    if grant.valid_to_us is not None:
        return grant.valid_to_us
    return max(given_us, grant.valid_from_us) + grant.ttl_us if grant.ttl_us else FOR_EVER
