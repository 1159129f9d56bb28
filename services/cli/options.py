"""Options that several commands have. Values are checked by the calls, as they are from Python."""

import json
from typing import Annotated, Literal

from typer import Option

from afterlog.streams.errors import InvalidInputError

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
Since = Annotated[str | None, Option(metavar="TIME", help="From then on.")]
Until = Annotated[str | None, Option(metavar="TIME", help="Before then.")]
Limit = Annotated[int, Option(metavar="N")]
Cursor = Annotated[str | None, Option(help="From the previous page.")]
Columns = Annotated[
    list[str] | None,
    Option(metavar="FIELD=NAME", help="Where a field is, as in user=Email or role=author.type."),
]
Roles = Annotated[
    list[str] | None,
    Option(metavar="[WORD=]ROLE", help="What a word means, as in Ann=assistant; or all others."),
]
Timezone = Annotated[
    str | None, Option(metavar="ZONE", help="Of times that name none, as in Asia/Shanghai.")
]
DateOrder = Annotated[Literal["dmy", "mdy", "ymd"] | None, Option(help="How to read 03/04/2026.")]


def json_option(name: str, text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"{name} is not JSON: {error}") from None


def named_values(pairs: list[str] | None, option: str) -> dict[str, str]:
    if any("=" not in pair for pair in pairs or ()):
        raise InvalidInputError(f"{option} must be written NAME=VALUE")
    return dict(pair.split("=", 1) for pair in pairs or ())
