"""`consume`."""

from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from afterlog.services.cli.invocation import Invocation
from afterlog.services.cli.options import Columns, DateOrder, Roles, Timezone
from afterlog.services.cli.results import show
from afterlog.services.cli.store import settings_of, with_backend
from afterlog.services.cli.terminal import say
from afterlog.streams.errors import ConfigurationError

if TYPE_CHECKING:
    from afterlog.services.api.base import Backend


def consume(
    invocation: Invocation,
    topic: Annotated[str, Argument(help="Of JSON messages, or CloudEvents that hold them.")],
    servers: Annotated[
        str | None, Option(metavar="HOST:PORT", help="By default the source_kafka setting.")
    ] = None,
    group: Annotated[
        str | None, Option(metavar="NAME", help="By default afterlog-consume-TOPIC.")
    ] = None,
    rejected: Annotated[
        str | None, Option(metavar="TOPIC", help="For bad records. By default TOPIC.rejected.")
    ] = None,
    user_from: Annotated[
        Literal["key", "subject"] | None,
        Option(help="The user is the record's key, or the CloudEvent's subject."),
    ] = None,
    column: Columns = None,
    role: Roles = None,
    timezone: Timezone = None,
    date_order: DateOrder = None,
    once: Annotated[bool, Option("--once", help="Stop at the end of the topic.")] = False,
) -> None:
    """Add the messages of your own Kafka topic, until Ctrl-C or SIGTERM. Run any number."""
    import asyncio
    import signal

    from afterlog.services.feeds.consumer import Consumer
    from afterlog.services.feeds.records import RecordReader
    from afterlog.services.feeds.topic import open_topic
    from afterlog.services.fleet_stores import kafka_access
    from afterlog.services.importing.options import (
        ImportOptions,
        parse_columns,
        parse_roles,
        parse_zone,
    )
    from afterlog.services.importing.report import Counts

    settings = settings_of(invocation, source_kafka=servers and {"servers": servers})
    if not (kafka := settings.source_kafka or settings.kafka):
        raise ConfigurationError("Say where Kafka is, with --servers or the source_kafka setting.")
    options = ImportOptions(
        columns=parse_columns(column or ()),
        roles=parse_roles(role or ()),
        timezone=parse_zone(timezone) if timezone else None,
        date_order=date_order,
    )
    names = topic, group or f"afterlog-consume-{topic}", rejected or f"{topic}.rejected"
    counts = Counts()

    async def work(backend: "Backend") -> None:
        async with open_topic(kafka_access(kafka), *names) as opened:
            consumer = Consumer(
                opened, RecordReader(options, user_from), backend.call, counts.count
            )
            running = asyncio.create_task(consumer.run(until_caught_up=once))
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, running.cancel)
            await asyncio.wait([running])
            if not running.cancelled():
                running.result()

    with_backend(invocation, work, create=True)
    show(invocation, counts, lambda _: say(str(counts)))


COMMANDS = {"consume": consume}
