"""Options that several commands have. Values are checked by the calls, as they are from Python."""

from typing import Annotated

from typer import Option

User = Annotated[str | None, Option(metavar="ID", help="Whose memory it is.")]
Subject = Annotated[
    str | None, Option(metavar="KIND:ID", help="Instead of --user, as in device:7 or shared:faq.")
]
Now = Annotated[
    str | None, Option(metavar="TIME", help='Anchors "last week". By default the clock.')
]
KnownAt = Annotated[
    str | None,
    Option(metavar="TIME", help="Answer from what was known then, as in 2026-04-02T09:30+08:00."),
]
Record = Annotated[bool, Option(help="Whether the read leaves a receipt.")]
