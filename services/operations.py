"""Reports on the projections, and waits for them."""

from afterlog.projections.clickhouse.checkpoints import Checkpoints
from afterlog.projections.clickhouse.vectors import VectorTable
from afterlog.services.api.generations import GenerationInfo
from afterlog.services.api.operations import GenerationStatus, Status, StoreStatus, Sync, Synced
from afterlog.services.caller import Caller
from afterlog.services.enrichment import enrichment_counts
from afterlog.services.facts.feedback import feedback_counts
from afterlog.services.progress import wait_for
from afterlog.services.quarantine import live_quarantine
from afterlog.services.runtime import Runtime
from afterlog.streams.control.state import GenerationState


class Operations:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    async def sync(self, call: Sync, caller: Caller) -> Synced:
        control = self._runtime.control
        await control.refresh()
        ends, erasures = await self._runtime.ends(), set(control.erasures.unfinished)

        async def behind() -> list[str]:
            if not erasures.isdisjoint(control.erasures.unfinished):
                return ["purge"]
            return [name for name, lag in (await self.lag(ends)).items() if lag]

        await wait_for(self._runtime, behind, call.timeout, ["projection", "vectors", "purge"])
        return Synced()

    async def status(self, call: Status, caller: Caller) -> StoreStatus:
        runtime, control = self._runtime, self._runtime.control
        await control.refresh()
        ends, live = await runtime.ends(), runtime.live
        embedder = await runtime.vectorizer.embedder()
        kept = [state for state in control.state.generations.values() if state.status != "dropped"]
        infos = [await generation_info(runtime, state) for state in kept]
        return StoreStatus(
            mode=runtime.stores.mode,
            location=runtime.stores.location,
            tenant=caller.tenant,
            records=sum(ends),
            **await live.tables.counts(caller.tenant),
            quarantined=sum(await live_quarantine(runtime).counts()),
            embedder=embedder.label if embedder else None,
            lag=await self.lag(ends),
            generation=live.number,
            generations=[GenerationStatus.model_validate(i, from_attributes=True) for i in infos],
            feedback=await feedback_counts(runtime, caller.tenant),
            enrichment=await enrichment_counts(runtime, caller.tenant),
            erasures_unfinished=sum(
                job.request.tenant == caller.tenant for job in control.erasures.unfinished.values()
            ),
            warnings=[*filter(None, [rules_warning(runtime)]), *map(str, runtime.faults.values())],
        )

    async def lag(self, ends: list[int]) -> dict[str, int]:
        """For each projection, how many records before these offsets it has yet to take in."""
        runtime, live = self._runtime, self._runtime.live
        snapshots = [await live.working.read(partition, {}) for partition in range(len(ends))]
        offsets = {
            "working": [snapshot.applied if snapshot else 0 for snapshot in snapshots],
            "tables": await _offsets(runtime, live.tables.checkpoints),
        }
        if embedder := await runtime.vectorizer.embedder():
            table = VectorTable(runtime.stores.clickhouse, embedder.name)
            offsets["vectors"] = await _offsets(runtime, table.checkpoints(live.number))
        return {
            name: sum(max(end - offset, 0) for end, offset in zip(ends, reached, strict=True))
            for name, reached in offsets.items()
        }


async def generation_info(runtime: Runtime, state: GenerationState) -> GenerationInfo:
    return GenerationInfo(
        number=state.number,
        status=state.status,
        started_at=state.started_at,
        records=sum(await _offsets(runtime, runtime.generation(state.number).tables.checkpoints)),
        rules=state.rules,
        embedder=state.embedder["name"] if state.embedder else None,
        trial=state.trial,
    )


def rules_warning(runtime: Runtime) -> str | None:
    """A process with no rules of its own has no quarrel with those that are live."""
    own, live = runtime.settings.generation_rules(), runtime.control.state.live
    command = "afterlog reprocess"
    if own.get("rules") and own["rules"] != live.rules.get("rules"):
        cause = "The rules in the settings differ from those"
    elif own.get("version") != live.rules.get("version"):
        cause = "This release's built-in rules are not the ones"
        if live.rules.get("rules"):
            command += " --keep-rules"
    else:
        return None
    return (
        f"{cause} that generation {live.number} was built under. Its own settings stay in force. "
        f"To apply the new ones to all that is stored, run `{command}`."
    )


async def _offsets(runtime: Runtime, checkpoints: Checkpoints) -> list[int]:
    return await checkpoints.offsets(runtime.stores.events.partitions)
