"""Follows a bulk correction to the copies that were shared of the facts that it retracts."""

from afterlog.projections.rows import NoteRow, Statement
from afterlog.services.tenant_wide.population import Supposing
from afterlog.services.tenant_wide.reach import reach_of
from afterlog.services.tenant_wide.survey import Clue, Survey
from afterlog.streams.events.sharing import FactShared

_TRAILS = Clue(f"type = '{FactShared.type}'", {})


async def fallen_copies(survey: Survey, correction: str, supposing: Supposing) -> dict[str, str]:
    """The id of each, with the hash of the shared subject that holds it.

    A copy has a trail in each linked subject that its evidence lies in, and falls only with all.
    """
    fallen: dict[str, str] = {}
    standing: set[str] = set()
    async for some in survey.batches(NoteRow, _TRAILS):
        statements = await survey.rows(Statement, some)
        for subject_hash, notes in (await survey.rows(NoteRow, some, _TRAILS.sql)).items():
            said = statements[subject_hash]
            retracted = _retracted([*said, *supposing(said)], correction)
            for trail in (note.event for note in notes):
                assert isinstance(trail, FactShared)
                if retracted.isdisjoint(trail.evidence):
                    standing.add(trail.to_session)
                else:
                    fallen[trail.to_session] = survey.hash_of(trail.to)
    return {copy: holder for copy, holder in fallen.items() if copy not in standing}


def _retracted(statements: list[Statement], correction: str) -> set[str]:
    reach = reach_of(statements, correction)
    facts = [fact for effect, fact in reach.effects if effect == "retracted"] if reach else []
    return {statement.id for fact in facts for statement in fact.statements}
