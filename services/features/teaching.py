"""The `teaching` calls: examples from conversations, and their preview, versions and roll-back.

Applying makes no generation. It gives the tenant a new edition, under which its turns count as
unread, and views/reader_backlog.py then reads them again.
"""

import re
from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any, NamedTuple

from afterlog.api import teaching as api
from afterlog.api.base import Call
from afterlog.api.ids import derived_id
from afterlog.errors import (
    ConfigurationError,
    ConflictError,
    ForbiddenError,
    InvalidInputError,
    LimitExceededError,
    NotFoundError,
)
from afterlog.projections.erased_rows import redact, unerased
from afterlog.projections.extraction.model import ATTRIBUTES, Claim
from afterlog.projections.facts.differences import FactChange, fact_changes
from afterlog.projections.facts.retractions import MARKED_RULE
from afterlog.projections.facts.values import find_words
from afterlog.projections.fold.late_readings import Unread, fold_reading
from afterlog.projections.rows import Episode, NoteRow, Origin, RecordRow, Rows, Statement
from afterlog.projections.rulebook.rulebook import Rulebook, Shape, admit
from afterlog.projections.rulebook.teaching import Example, spoken_at
from afterlog.projections.stores.clickhouse.queries.teaching import example_notes, subjects_from
from afterlog.services.core.dispatch import Caller, stamp
from afterlog.services.core.runtime import rulebook_of
from afterlog.services.features.tenant_wide.snapshot import (
    TenantSnapshot,
    cursor_at,
    just_after,
    read_cursor,
)
from afterlog.services.views.reader_backlog import read_turns, share_before, swept, within
from afterlog.services.views.reads import Reads
from afterlog.services.views.teaching import kept, taught_rulebook, with_messages
from afterlog.services.views.withholding.screens import screening_of
from afterlog.streams.control.events import ExampleName, TeachingApplied, TeachingRolledBack
from afterlog.streams.events.facts import NOTE_PREFIX
from afterlog.streams.events.teaching import ExampleAdded, ExampleRemoved

_SUBJECTS_A_PAGE = 100
_MESSAGES_A_PAGE = 300
_MESSAGES_A_SUBJECT = 1000
"""A few seconds' work each."""


class _Examples(NamedTuple):
    """All of one tenant's that are not erased, the oldest first."""

    all: list[Example]
    removed: set[str]
    in_force: set[str]
    switch: str

    @property
    def wanted(self) -> list[Example]:
        return [each for each in self.all if each.row.id not in self.removed]

    @property
    def draft(self) -> str | None:
        ids = sorted(each.row.id for each in self.wanted)
        return None if set(ids) == self.in_force else derived_id("al_d", self.switch, *ids)


class TeachingService:
    def __init__(self, reads: Reads) -> None:
        self._reads = reads
        self._runtime = reads.runtime
        self._teachings = reads.runtime.control.teachings

    async def add(self, call: api.AddExample, caller: Caller) -> api.Example:
        turn = await self._message(call, caller)
        examples, rulebook = await self._examples(caller), self._rulebook(caller)
        attribute = rulebook.attribute(call.attribute)
        start, end = await self._place(call, turn, attribute, caller)
        shape = _shape(call, attribute, examples.wanted, rulebook)
        _check_teachable(turn, start, end, attribute, shape, call.wrong, rulebook)
        marked = ExampleAdded(
            **self._beside(turn, call, caller),
            id=derived_id(NOTE_PREFIX, turn.subject_hash, call.write_id),
            message=turn.id,
            start=start,
            end=end,
            attribute=attribute,
            wrong=call.wrong,
            kind=shape.kind,
            many=shape.many,
        )
        rivals = [each for each in examples.wanted if _are_rivals(each, marked)]
        for each in rivals:
            if _gist(each.marked) == _gist(marked):
                return _describe(each.marked, turn, examples, caller)
        if len(examples.wanted) - len(rivals) >= api.MOST_EXAMPLES:
            raise LimitExceededError(
                f"A tenant may have {api.MOST_EXAMPLES:,} examples. Remove some first."
            )
        events = [*(self._removal(each, call, caller) for each in rivals), marked]
        if not await self._runtime.journal.append_under([(e, turn.key_id) for e in events]):
            raise NotFoundError("The message has been erased meanwhile.")
        return _describe(marked, turn, examples, caller)

    async def remove(self, call: api.RemoveExample, caller: Caller) -> api.Teaching:
        examples, link_group = (
            await self._examples(caller),
            await self._reads.link_group(call.whose, caller),
        )
        named = (e for e in examples.all if e.row.id == call.id)
        example = next((e for e in named if e.row.subject_hash in link_group.hashes), None)
        if example is None:
            raise NotFoundError(f"{call.whose} has no example with the id {call.id}.")
        if call.id not in examples.removed:
            removal = self._removal(example, call, caller)
            await self._runtime.journal.append_under([(removal, example.row.key_id)])
            examples.removed.add(call.id)
        return await self._state(examples, caller)

    async def show(self, call: api.ShowTeaching, caller: Caller) -> api.Teaching:
        return await self._state(await self._examples(caller), caller)

    async def apply(self, call: api.ApplyTeaching, caller: Caller) -> api.Teaching:
        examples, switch_id = await self._examples(caller), _switch_id(call, caller)
        if switch_id not in self._teachings.counted:
            if call.draft not in (None, examples.draft):
                raise ConflictError(
                    "The examples have changed since that preview. Nothing was applied."
                )
            if examples.draft:
                await self._require_reader()
                rows = (each.row for each in examples.wanted)
                names = [ExampleName.model_validate(row, from_attributes=True) for row in rows]
                own = {"id": switch_id, "tenant": caller.tenant, "follows": examples.switch}
                when = stamp(self._runtime, call, caller)
                await self._switch(TeachingApplied(**when, **own, examples=names))
        return await self._state(await self._examples(caller), caller)

    async def roll_back(self, call: api.RollBackTeaching, caller: Caller) -> api.Teaching:
        await self._runtime.control.refresh()
        taught, switch_id = self._teachings.of(caller.tenant), _switch_id(call, caller)
        if switch_id not in self._teachings.counted and call.to != taught.version:
            if taught.switch is None or taught.roll_back_to is None:
                raise ConflictError("No examples are in force, so there is nothing to roll back.")
            if call.to not in (None, taught.roll_back_to):
                raise ConflictError(
                    f"Version {taught.version} is in force, and a roll-back leads to "
                    f"{taught.roll_back_to}, not {call.to}. Nothing was changed."
                )
            own = {"id": switch_id, "tenant": caller.tenant, "follows": taught.switch.id}
            await self._require_reader()
            await self._switch(TeachingRolledBack(**stamp(self._runtime, call, caller), **own))
        return await self._state(await self._examples(caller), caller)

    async def preview(self, call: api.PreviewTeaching, caller: Caller) -> api.TeachingPreview:
        """It keeps nothing between pages, so any server may answer the next."""
        begun, start = read_cursor(call.cursor, "", "")
        snapshot = await TenantSnapshot(self._reads, caller).open(with_receipts=False)
        examples = await self._examples(caller)
        if call.cursor and begun != examples.draft:
            raise ConflictError("The examples have changed since the first page. Start again.")
        if examples.draft is None:
            return api.TeachingPreview(changes=[], withheld=0, draft=None, progress=1, cursor=None)
        await self._require_reader()
        teaching = await kept(
            self._runtime, (caller.tenant, "draft"), examples.draft, examples.wanted
        )
        applied = await taught_rulebook(self._runtime, snapshot.generation, caller.tenant)
        drafted = snapshot.generation.fold.rulebooks[caller.tenant].taught(teaching)
        tables = snapshot.generation.tables
        found = await subjects_from(tables, caller.tenant, start, _SUBJECTS_A_PAGE)
        subjects = within(found, _MESSAGES_A_PAGE)
        episodes = await snapshot.rows(Episode, subjects)
        statements = await snapshot.rows(Statement, subjects)
        notes = await snapshot.rows(NoteRow, subjects)
        changes: list[api.TaughtChange | None] = []
        for each in filter(episodes.get, subjects):
            rows = Rows(episodes[each], statements[each], notes[each])
            # What waits to be read in any case is no change of the draft's.
            before = await self._read_again(rows, applied)
            after = await self._read_again(before, drafted)
            for change in fact_changes(before.statements, after.statements, snapshot.now_us):
                if _is_news(change):
                    changes.append(await self._change(change, rows.episodes, caller))
        is_last = len(subjects) == len(found) < _SUBJECTS_A_PAGE
        is_cut = any(count > _MESSAGES_A_SUBJECT for _, count in found[: len(subjects)])
        return api.TeachingPreview(
            changes=list(filter(None, changes)),
            withheld=changes.count(None),
            draft=examples.draft,
            progress=1 if is_last else share_before(subjects[-1]),
            cursor=None if is_last else cursor_at(examples.draft, just_after(subjects[-1])),
            warnings=[
                f"Of a long history, the latest {_MESSAGES_A_SUBJECT:,} messages are previewed."
            ]
            * is_cut,
        )

    async def _read_again(self, rows: Rows, rulebook: Rulebook) -> Rows:
        """One subject's rows, as they would be were its turns read so and that folded."""
        unread = Unread().of(rows.episodes, rows.notes, rulebook.edition)[-_MESSAGES_A_SUBJECT:]
        events = await read_turns(self._runtime, rulebook, rows, unread, urgent=False)
        seq, now_us = max(row.seq for t in rows for row in t), self._runtime.clock.micros()
        statements = list(rows.statements)
        for n, (event, key_id) in enumerate(events, seq + 1):
            whose = rows.episodes[0].subject_hash
            record = RecordRow(whose, n, 0, "", event.type, now_us, "", key_id, "")
            logged = replace(rows.episodes[0], seq=n, recorded_us=now_us, key_id=key_id)
            origin = {field.name: getattr(logged, field.name) for field in fields(Origin)}
            entry = fold_reading(record, origin | {"session": event.session}, event, rulebook)
            folded = redact(entry, await self._runtime.control.erasures.history(whose)).statements
            statements += (replace(each, n=place) for place, each in enumerate(folded))
        return rows._replace(statements=statements)

    async def _change(
        self, change: FactChange, turns: Sequence[Episode], caller: Caller
    ) -> api.TaughtChange | None:
        """None if it is withheld."""
        said, (_, _, before, after) = change.statement, change
        turn = next((each for each in turns if each.id == said.message_id), None)
        span = said.span_start, said.span_end
        quotation = _quotation(turn, *span) if turn and turn.kind == "message" else None
        if not await self._may_see(caller, said.subject_hash, said.attribute, turn, *span):
            return None
        return api.TaughtChange(
            change=change.change,
            subject=said.subject,
            about=said.about,
            attribute=said.attribute,
            before=before.fact.latest.value if before else None,
            after=after.fact.latest.value if after else None,
            status_before=before.status if before else None,
            status_after=after.status if after else None,
            quotation=quotation,
        )

    async def _examples(self, caller: Caller) -> _Examples:
        runtime = self._runtime
        snapshot = await TenantSnapshot(self._reads, caller).open(with_receipts=False)
        taught = self._teachings.of(caller.tenant)
        switch, names = taught.switch, {name.id for name in taught.examples}
        notes = await example_notes(snapshot.generation.tables, caller.tenant)
        removed = {note.example for row in notes if isinstance(note := row.event, ExampleRemoved)}
        found = await with_messages(runtime, notes)
        in_force = names.intersection(each.row.id for each in found)
        return _Examples(found, removed, in_force, switch.id if switch else "")

    async def _state(self, examples: _Examples, caller: Caller) -> api.Teaching:
        taught, schema = self._teachings.of(caller.tenant), self._rulebook(caller).schema
        gone = examples.removed - examples.in_force
        listed = [each for each in reversed(examples.all) if each.row.id not in gone]
        shown = [
            _describe(marked, turn, examples, caller)
            for _, marked, turn, _, _ in listed
            if await self._may_see(
                caller, turn.subject_hash, marked.attribute, turn, marked.start, marked.end
            )
        ]
        own = [each.marked.attribute for each in listed if not each.marked.wrong]
        known = [*own, *schema.attributes, *schema.entities, *ATTRIBUTES]
        return api.Teaching(
            examples=shown,
            withheld=len(listed) - len(shown),
            draft=examples.draft,
            version=taught.version,
            roll_back_to=taught.roll_back_to,
            changed_at=taught.switch.at if taught.switch else None,
            changed_by=caller.view_of(taught.switch.actor) if taught.switch else None,
            progress=await swept(self._runtime, caller.tenant),
            attributes=list(dict.fromkeys(known)),
        )

    async def _message(self, call: api.AddExample, caller: Caller) -> Episode:
        """As it is logged, which may be with a linked visitor."""
        link_group = await self._reads.link_group(call.whose, caller)
        home = link_group.homes_of(call.message)[0]
        view = next(m.view for m in link_group.members if m.subject_hash == home.subject_hash)
        turn = view.episode_by_id.get(home.id)
        if turn is None or turn.kind != "message":
            raise NotFoundError(f"{call.whose} has no message with the id {call.message}.")
        if any(
            [
                await self._runtime.journal.opted_out(h)
                for h in (link_group.hashes[0], home.subject_hash)
            ]
        ):
            raise ForbiddenError(f"{call.whose} has opted out of being remembered.")
        return turn

    async def _place(
        self, call: api.AddExample, turn: Episode, attribute: str, caller: Caller
    ) -> tuple[int, int]:
        words = call.words.strip()
        if not re.search(r"\w", words):
            raise InvalidInputError("words must hold a letter or a digit")
        exact = [match.span() for match in re.finditer(re.escape(words), turn.text)]
        whole = list(find_words(turn.text, words))
        # Words that were typed may differ in case, and are seldom meant as part of a longer one.
        spans = [span for span in exact if span in whole or span[0] == call.start] or whole or exact
        for span in sorted(spans, key=lambda span: abs(span[0] - call.start)):
            if await self._may_see(caller, turn.subject_hash, attribute, turn, *span):
                return span
        # The same answer whether or not they are there, or it would tell what is withheld.
        if not await self._may_see(caller, turn.subject_hash, attribute, turn, 0, len(turn.text)):
            raise ForbiddenError(
                "Those words are not in a sentence that this key may see whole, or the attribute "
                "is withheld from it."
            )
        raise InvalidInputError("The message does not hold those words.")

    async def _may_see(
        self,
        caller: Caller,
        subject_hash: str,
        attribute: str,
        turn: Episode | None,
        start: int,
        end: int,
    ) -> bool:
        """A quotation is in three parts, each harmless alone, so all or none of it is shown."""
        if not (screen := self._reads.screens.of(caller)):
            return True
        link_groups = self._reads.link_groups
        view = (await screening_of(link_groups, await link_groups.of(subject_hash), screen)).view
        if view.finder.class_of(attribute):
            return False
        if turn is None:
            return True
        shown, quotation = view.episode_by_id.get(turn.id), _quotation(turn, start, end)
        if shown is None or not await unerased([turn], self._runtime.control.erasures):
            return False
        parts = quotation.before, quotation.words, quotation.after
        return shown.text == turn.text or "".join(parts) in shown.text

    async def _switch(self, event: TeachingApplied | TeachingRolledBack) -> None:
        await self._runtime.control.append(event)
        if event.id not in self._teachings.counted:
            raise ConflictError(
                "Someone else has just applied or rolled back. Nothing was changed."
            )
        self._runtime.progressed.notify()

    async def _require_reader(self) -> None:
        if not await self._runtime.reader.is_available():
            raise ConfigurationError(
                "Teaching needs the learned reader, and this process runs without it. See the "
                "setting `reader`."
            )

    def _rulebook(self, caller: Caller) -> Rulebook:
        return rulebook_of(self._runtime, self._runtime.live.number, caller.tenant)

    def _removal(
        self, example: Example, call: api.AddExample | api.RemoveExample, caller: Caller
    ) -> ExampleRemoved:
        removal_id = derived_id(NOTE_PREFIX, "removed", example.row.id)
        beside = self._beside(example.turn, call, caller)
        return ExampleRemoved(**beside, id=removal_id, example=example.row.id)

    def _beside(self, turn: Episode, call: Call[Any], caller: Caller) -> dict[str, Any]:
        whose = {"tenant": turn.tenant, "subject": turn.subject, "session": turn.session}
        return {**whose, **stamp(self._runtime, call, caller)}


def _shape(
    call: api.AddExample, attribute: str, examples: Sequence[Example], rulebook: Rulebook
) -> Shape:
    """Only an attribute's first example can say what it is like."""
    earlier = (e.marked for e in examples if e.marked.attribute == attribute and not e.marked.wrong)
    if taught := next(earlier, None):
        shape = rulebook.shape(attribute, Shape(taught.kind, many=taught.many))
    elif attribute in rulebook.schema.entities and not rulebook.knows(attribute):
        shape = rulebook.shape(attribute, Shape("identifier", many=True))
    elif rulebook.knows(attribute):
        shape = rulebook.shape(attribute)
    else:
        return rulebook.shape(attribute, Shape(call.kind or Shape().kind, many=bool(call.many)))
    if call.kind not in (None, shape.kind) or call.many not in (None, shape.many):
        raise ConflictError(
            f"{attribute} is known already, with kind={shape.kind} and many={shape.many}. Leave "
            "those out, or give the new attribute another name."
        )
    return shape


def _check_teachable(
    turn: Episode, start: int, end: int, attribute: str, shape: Shape, wrong: bool, book: Rulebook
) -> None:
    spoken = spoken_at(turn, start, end)
    if spoken is None or spoken.role not in ("user", "assistant"):
        raise InvalidInputError(
            "No fact is read from those words, since they are not the customer's or the agent's "
            "own. They are quoted mail, markup, or from a tool or a system prompt."
        )
    if wrong:
        return
    if not book.rule(attribute).extract:
        raise InvalidInputError(f"The rules say that {attribute} is never read from conversations.")
    claim = Claim(attribute, spoken.sentence.words, start, end, MARKED_RULE, kind=shape.kind)
    if not admit(spoken.role, replace(claim, state="open"), book):
        raise InvalidInputError(
            f"{attribute} is not read from those words. An agent's give only commitments and the "
            "ids that it issues, a customer's give the rest, and the company's own details none."
        )


def _are_rivals(example: Example, marked: ExampleAdded) -> bool:
    """Of two that speak of the same words and attribute, the later replaces the earlier."""
    old = example.marked
    is_same = (old.subject, old.message, old.attribute) == (
        marked.subject,
        marked.message,
        marked.attribute,
    )
    return is_same and old.start < marked.end and marked.start < old.end


def _gist(marked: ExampleAdded) -> tuple[int, int, bool]:
    return marked.start, marked.end, marked.wrong


def _is_news(change: FactChange) -> bool:
    """A fact that someone has retracted was not served before, and will not be."""
    return any(side and side.status != "retracted" for side in (change.before, change.after))


def _switch_id(call: api.ApplyTeaching | api.RollBackTeaching, caller: Caller) -> str:
    return derived_id("", caller.tenant, call.name, call.write_id)


def _quotation(turn: Episode, start: int, end: int) -> api.Quotation:
    spoken = spoken_at(turn, start, end)
    before, _, after = spoken.sentence if spoken else ("", "", "")
    words = turn.text[start:end]
    return api.Quotation(message=turn.id, start=start, words=words, before=before, after=after)


def _describe(
    marked: ExampleAdded, turn: Episode, examples: _Examples, caller: Caller
) -> api.Example:
    is_applied, is_removed = marked.id in examples.in_force, marked.id in examples.removed
    return api.Example(
        id=marked.id,
        subject=marked.subject,
        attribute=marked.attribute,
        wrong=marked.wrong,
        quotation=_quotation(turn, marked.start, marked.end),
        status="removed" if is_removed else "applied" if is_applied else "new",
        at=marked.at,
        by=caller.view_of(marked.actor),
    )
