"""A visitor signs in, and a session is handed over: `link`, `unlink`, `links` and `handover`."""

from afterlog.api.base import Listing
from afterlog.api.links import (
    Handover,
    HandoverBrief,
    Link,
    LinkVisitor,
    ListLinks,
    ReadBrief,
    Unlinked,
    UnlinkVisitor,
)
from afterlog.services.cli.commands.declaring import prints
from afterlog.services.cli.output import moment, note_served, print_table, say


@prints("link", LinkVisitor)
def _print_link(made: Link) -> None:
    _print_links([made])


def _print_links(found: list[Link]) -> None:
    rows = [(k.visitor, k.user, moment(k.linked_at), ", ".join(k.sessions)) for k in found]
    print_table(("Visitor", "Linked to", "Since", "Sessions"), rows, prose="Sessions")


@prints("links", ListLinks)
def _print_listing(found: Listing[Link]) -> None:
    _print_links(found.items)
    note_served(found)


@prints("unlink", UnlinkVisitor)
def _print_unlinked(result: Unlinked) -> None:
    say("Unlinked." if result.was_linked else "They were not linked, so nothing has changed.")


@prints("brief", ReadBrief)
@prints("handover", Handover)
def _print_brief(found: HandoverBrief) -> None:
    say(found.text)
    note_served(found)
