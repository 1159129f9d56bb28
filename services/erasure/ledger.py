"""A signed list of erasures, by which a restored backup is brought up to date with them."""

from collections import defaultdict

from afterlog.services.api.erasure import GetLedger, Ledger, Reapplied, Reapply
from afterlog.services.caller import Caller
from afterlog.services.erasure.eraser import Eraser
from afterlog.services.runtime import Runtime
from afterlog.services.stamps import stamp
from afterlog.streams.control.events.erasure import ErasureRequested, OptOutSet
from afterlog.streams.errors import ConflictError, InvalidInputError, NewerFormatError
from afterlog.streams.signing import is_signed

_TYPE = "afterlog-erasure-ledger"
_FORMAT = 1


class ErasureLedger:
    def __init__(self, runtime: Runtime, eraser: Eraser) -> None:
        self._eraser = eraser
        self._runtime = runtime
        self._erasures = runtime.control.erasures

    async def ledger(self, call: GetLedger, caller: Caller) -> Ledger:
        await self._runtime.control.refresh()
        requests = [r for each in self._erasures.requests.values() for r in each]
        ledger = {
            "type": _TYPE,
            "format": _FORMAT,
            "at": self._runtime.clock.now(),
            "erasures": [request.model_dump(mode="json") for request in requests],
            "opted_out": sorted(self._erasures.opted_out),
        }
        return Ledger(ledger=self._runtime.signer.sign(ledger))

    async def reapply(self, call: Reapply, caller: Caller) -> Reapplied:
        """A backup's keys and ids are those of the store that it was taken from."""
        runtime, ledger = self._runtime, call.ledger
        if ledger.get("type") != _TYPE or not is_signed(ledger, runtime.signer.public_key):
            raise InvalidInputError("ledger is not a ledger of erasures signed by this store")
        if ledger["format"] > _FORMAT:
            raise NewerFormatError("The ledger is from a later release of Afterlog. Upgrade.")
        await runtime.control.refresh()
        new = defaultdict(list)
        for request in map(ErasureRequested.model_validate, ledger["erasures"]):
            if request.erased.id not in self._erasures.jobs:
                new[request.erased.id].append(request)
        for subject_hash in set(ledger["opted_out"]) - self._erasures.opted_out:
            await runtime.control.append(
                OptOutSet(**stamp(runtime, call, caller), subject_hash=subject_hash, opted_out=True)
            )
        held: list[ErasureRequested] = []
        for parts in new.values():
            try:
                await self._eraser.repeat(parts)
            except ConflictError:
                held.append(parts[0])
        if held:
            raise await self._conflict(held, len(new))
        return Reapplied(erasures=len(new))

    async def _conflict(self, held: list[ErasureRequested], total: int) -> ConflictError:
        holds = {
            hold.id: f"legal hold {hold.id} ({hold.reason})"
            for whose in dict.fromkeys((r.tenant, r.erased.subject_hash) for r in held)
            for hold in await self._eraser.holds_on(*whose)
        }
        return ConflictError(
            f"{len(held)} of {total} erasures could not be applied, because of "
            f"{', '.join(holds.values()) or 'a legal hold'}. The others and the opt-outs were. "
            "An admin must release the holds, and then reapply the ledger."
        )
