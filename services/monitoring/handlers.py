"""The calls of `monitor`."""

from functools import partial

from afterlog.services.api.monitor import CheckHealth, Pulse, TakePulse
from afterlog.services.caller import Caller
from afterlog.services.handlers import Handlers
from afterlog.services.monitoring.health import check_health
from afterlog.services.monitoring.meter import SECONDS, Meter
from afterlog.services.operations import Operations
from afterlog.services.runtime import Runtime


def monitor_handlers(runtime: Runtime, meter: Meter) -> Handlers:
    operations = Operations(runtime)

    async def pulse(call: TakePulse, caller: Caller) -> Pulse:
        ends = await runtime.ends()
        return Pulse(
            at=runtime.clock.now(),
            records=sum(ends) if caller.role == "operator" else None,
            lag=await operations.lag(ends, caller),
            seconds=SECONDS,
            beats=meter.beats(caller.tenant),
        )

    return {TakePulse: pulse, CheckHealth: partial(check_health, runtime)}
