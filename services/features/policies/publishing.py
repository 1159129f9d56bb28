"""The calls that write and list policies."""

from typing import Any

from afterlog.api import policies as api
from afterlog.api.base import Listing
from afterlog.api.ids import derived_id
from afterlog.api.policies import Triggers
from afterlog.api.validation import bad_cursor, check_json
from afterlog.errors import ConflictError, InvalidInputError, NotFoundError
from afterlog.projections.extraction.reader import INTENTS
from afterlog.projections.policies import Version
from afterlog.services.core.dispatch import Caller, stamp
from afterlog.services.core.runtime import rulebook_of
from afterlog.services.masking import mask_json
from afterlog.services.views.lines import Line
from afterlog.services.views.policies import PolicyCatalogue, describe_version, policy_parts
from afterlog.services.views.reads import Reads
from afterlog.streams.events.facts import NOTE_PREFIX
from afterlog.streams.events.policies import PolicyPublished, PolicyWithdrawn

_PREFIX = "al_p"
_MOST_BYTES = 64 * 1024
_MOST_TRIES = 100
_CONTENT = {"title", "text", "steps", "triggers", "priority", "effective_to"}


class Publishing:
    def __init__(self, reads: Reads) -> None:
        self._reads = reads
        self._runtime = reads.runtime

    async def put(self, call: api.PutPolicy, caller: Caller) -> api.PublishedPolicy:
        """The log's order decides between two writers, so the answer is read back from it."""
        draft, number = self._draft(call, caller), 0
        for _ in range(_MOST_TRIES):
            versions = await self._versions(call, caller)
            if done := self._already_put(call, draft, versions):
                includes = self._reads.default_includes
                await includes.publish(caller.tenant, call.subject, draft.at, draft.actor)
                return self._answer(done, caller)
            latest = versions[-1].event.number if versions else 0
            if call.expected_version not in (None, latest):
                raise ConflictError(
                    f"expected_version is {call.expected_version}, and the policy is at version "
                    f"{latest}. Nothing was changed: read it again, and decide anew."
                )
            # A number that was tried and is not there belongs to a version since forgotten.
            number = max(latest, number) + 1
            own = {"number": number, "id": derived_id(_PREFIX, call.policy, str(number))}
            await self._runtime.journal.append([draft.model_copy(update=own)])
        raise ConflictError("Too many are writing this policy at once. Try again.")

    async def withdraw(self, call: api.WithdrawPolicy, caller: Caller) -> api.PublishedPolicy:
        if await self._versions(call, caller):
            note_id = derived_id(NOTE_PREFIX, call.write_id)
            await self._runtime.journal.append(
                [PolicyWithdrawn(**self._header(call, caller), id=note_id)]
            )
        if versions := await self._versions(call, caller):
            return api.PublishedPolicy(**dict(self._describe(versions[-1])), warnings=[])
        raise NotFoundError(f"{call.subject} has no policy named {call.policy!r}.")

    async def listing(self, call: api.ListPolicies, caller: Caller) -> Listing[api.PolicyVersion]:
        after = _read_cursor(call.cursor) if call.cursor else ("", 0)
        reading = await self._reads.begin(call, caller)
        found = [
            version
            for name, versions in sorted(PolicyCatalogue.of(reading.view).versions.items())
            for version in versions
            if call.policy in (None, name) and (name, version.event.number) > after
            if call.history or version.status(reading.now_us) == "in force"
        ]
        page = found[: call.limit]
        lines = [Line(policy_parts(version), version.id, "policy") for version in page]
        return Listing[api.PolicyVersion](
            items=[describe_version(version, reading.now_us) for version in page],
            cursor=f"{page[-1].event.number}_{page[-1].event.name}" if page != found else None,
            **await self._reads.finish(reading, lines),
        )

    def _draft(self, call: api.PutPolicy, caller: Caller) -> PolicyPublished:
        header = self._header(call, caller)
        if call.effective_to and call.effective_to <= header["effective_from"]:
            raise InvalidInputError(
                "effective_to must be later than effective_from, which defaults to now"
            )
        words = {"title": call.title or "", "text": call.text or "", "steps": list(call.steps)}
        check_json(words, "the policy", _MOST_BYTES)
        return PolicyPublished(
            **header,
            **(mask_json(words) if self._runtime.settings.mask_secrets else words),
            id="",
            number=0,
            write_id=call.write_id,
            triggers=Triggers.model_validate(call, from_attributes=True),
            priority=call.priority,
            effective_to=call.effective_to,
        )

    def _header(self, call: api.PolicyWrite, caller: Caller) -> dict[str, Any]:
        when = stamp(self._runtime, call, caller)
        return {
            **when,
            "tenant": caller.tenant,
            "subject": call.subject,
            "name": call.policy,
            "effective_from": call.effective_from or when["at"],
        }

    def _already_put(
        self, call: api.PutPolicy, draft: PolicyPublished, versions: list[Version]
    ) -> Version | None:
        """By this very call, or by one that said the same, as a deployment does each time."""
        if own := next((v for v in versions if v.event.write_id == call.write_id), None):
            return own
        if call.effective_from:
            rivals = [v for v in versions if v.event.effective_from == call.effective_from]
        else:
            rivals = [v for v in versions if v.status(self._runtime.clock.micros()) == "in force"]
        if not rivals or ((end := rivals[-1].end) and end.status == "withdrawn"):
            return None
        old, new = (each.model_dump(include=_CONTENT) for each in (rivals[-1].event, draft))
        return rivals[-1] if old == new else None

    async def _versions(self, call: api.PolicyWrite, caller: Caller) -> list[Version]:
        view = (await self._reads.link_group(call.subject, caller)).view
        return PolicyCatalogue.of(view).versions.get(call.policy, [])

    def _answer(self, version: Version, caller: Caller) -> api.PublishedPolicy:
        runtime, event, warnings = self._runtime, version.event, []
        if event.subject not in self._reads.default_includes.of(caller.tenant):
            warnings.append(
                f"{event.subject} is not among the default includes, so only a read that includes "
                "it sees this. Add it with includes.set_default."
            )
        own = rulebook_of(runtime, runtime.live.number, caller.tenant).schema.intents
        if unknown := [name for name in event.triggers.intents if name not in (*INTENTS, *own)]:
            warnings.append(
                f"No rule finds the intent {', '.join(unknown)}, so only a message that states it "
                f"sets this off. The rules find {', '.join((*INTENTS, *own))}."
            )
        return api.PublishedPolicy(**dict(self._describe(version)), warnings=warnings)

    def _describe(self, version: Version) -> api.PolicyVersion:
        return describe_version(version, self._runtime.clock.micros())


def _read_cursor(cursor: str) -> tuple[str, int]:
    number, _, name = cursor.partition("_")
    if not (name and number.isascii() and number.isdigit()):
        raise bad_cursor()
    return name, int(number)
