"""The `monitor` group."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from afterlog.services.cli.invocation import Invocation
from afterlog.services.cli.results import counted, show
from afterlog.services.cli.store import ask
from afterlog.services.cli.tables import moment, print_pairs
from afterlog.services.cli.terminal import say

if TYPE_CHECKING:
    from afterlog.services.api.monitor import Health, Pulse


def pulse(invocation: Invocation) -> None:
    """Show a server's last five minutes, and what lags."""
    from afterlog.services.api.monitor import TakePulse

    show(invocation, ask(invocation, TakePulse.of()), _print_pulse)


def health(
    invocation: Invocation,
    sample: Annotated[int, Option(metavar="N", help="How many contexts to look at.")] = 200,
) -> None:
    """Show how the latest contexts fared."""
    from afterlog.services.api.monitor import CheckHealth

    show(invocation, ask(invocation, CheckHealth.of(sample=sample)), _print_health)


def _print_pulse(found: "Pulse") -> None:
    totals = {
        name.title(): f"{sum(getattr(beat, name) for beat in found.beats):,}"
        for name in ("reads", "writes", "messages", "failures")
    }
    timed = [beat for beat in found.beats if beat.median_ms is not None]
    latency = [f"median {b.median_ms} ms, 95th percentile {b.p95_ms} ms" for b in timed[-1:]]
    lags = (f"{name}: {counted(lag, 'record')}" for name, lag in found.lag.items())
    print_pairs(totals | {"Latest latency": "".join(latency), "Lag": "\n".join(lags)})


def _print_health(found: "Health") -> None:
    if found.since is None:
        say("No context has been served yet.")
        return
    print_pairs(
        {
            "Contexts": f"{found.contexts:,}, since {moment(found.since)}",
            "Truncated": f"{found.truncated:,}",
            "Empty": f"{found.empty:,}",
            "Tokens": f"{found.tokens_served:,} served, from histories of about "
            f"{found.tokens_of_history:,}",
        }
    )


GROUPS = {"monitor": "Live figures, and how well memory is serving."}
COMMANDS = {"monitor pulse": pulse, "monitor health": health}
