"""`--csv`: a listing for a spreadsheet."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Option

from afterlog.services.cli.pages import note_next_page
from afterlog.services.cli.results import note_served
from afterlog.services.cli.terminal import write_exact
from afterlog.services.spreadsheets import to_csv

if TYPE_CHECKING:
    from afterlog.services.api.facts import Fact
    from afterlog.services.api.messages import Message
    from afterlog.services.api.reading import Listing

Csv = Annotated[bool, Option("--csv", help="Print CSV that is safe to open in a spreadsheet.")]

_FACT_COLUMNS = (
    *("subject", "about", "attribute", "value", "kind", "status", "state", "source"),
    *("valid_from", "valid_to", "recorded_at", "id"),
)


def write_messages(page: "Listing[Message]") -> None:
    """In columns that `import` reads."""
    from afterlog.projections.message_text import text_of

    rows = [
        (item.subject, item.session, item.at.isoformat(), item.role, text_of(item.message), item.id)
        for item in page.items
    ]
    write_exact(to_csv(("subject", "session", "at", "role", "content", "id"), rows))
    note_next_page(page.cursor)
    note_served(page)


def write_facts(found: "Listing[Fact]") -> None:
    write_rows(_FACT_COLUMNS, (fact.model_dump(mode="json") for fact in found.items))
    note_served(found)


def write_rows(
    columns: Sequence[str], rows: Iterable[Mapping[str, object]], cursor: str | None = None
) -> None:
    write_exact(to_csv(columns, ([_cell(row.get(name)) for name in columns] for row in rows)))
    note_next_page(cursor)


def _cell(value: object) -> object:
    return value if isinstance(value, str | None) else json.dumps(value, ensure_ascii=False)
