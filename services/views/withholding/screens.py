"""Each tenant's withheld classes, as the control log has them, and who may not see which."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple, TypedDict

from afterlog.api.base import SENSITIVE
from afterlog.api.ids import derived_id
from afterlog.services.core.dispatch import Caller
from afterlog.services.core.runtime import Runtime
from afterlog.services.views.link_groups import LinkGroup, LinkGroups
from afterlog.services.views.view import View
from afterlog.services.views.withholding.classes import Detector
from afterlog.services.views.withholding.contact import CONTACT
from afterlog.services.views.withholding.health import HEALTH
from afterlog.services.views.withholding.national_id import NATIONAL_ID
from afterlog.services.views.withholding.view import Screen, ScreenedView, Screening
from afterlog.streams.control.events import (
    ClassReleased,
    ClassWithheld,
    ControlEvent,
    SensitiveClass,
)

_BUILT_IN = {detector.name: detector for detector in (CONTACT, HEALTH, NATIONAL_ID)}


class Withheld(NamedTuple):
    definition: SensitiveClass
    detector: Detector
    digest: str


class Withholding(TypedDict):
    withheld: list[str]
    screened_for: list[str]


class Screens:
    """Today's classes apply to every read, also to one with `known_at`."""

    def __init__(self, runtime: Runtime) -> None:
        self._classes: dict[str, dict[str, Withheld]] = defaultdict(dict)
        runtime.control.fold_into(self)

    def apply(self, event: ControlEvent) -> None:
        if isinstance(event, ClassWithheld):
            self._classes[event.tenant][event.definition.name] = withheld_class(event.definition)
        elif isinstance(event, ClassReleased):
            self._classes[event.tenant].pop(event.name, None)

    def classes(self, tenant: str) -> dict[str, Withheld]:
        return self._classes.get(tenant, {})

    def of(self, caller: Caller) -> Screen | None:
        """None if the caller may see everything."""
        classes = sorted(self.classes(caller.tenant).items())
        denied = [each for name, each in classes if not caller.holds(SENSITIVE + name)]
        return screen_of(denied) if denied else None

    async def seen(self, link_groups: LinkGroups, link_group: LinkGroup, caller: Caller) -> View:
        """Any subject's view, as the caller may see it."""
        screen = self.of(caller)
        return (
            (await screening_of(link_groups, link_group, screen)).view
            if screen
            else link_group.view
        )

    def view(self, view: View, caller: Caller) -> View:
        """The same, of a subject that is linked to no customer."""
        screen = self.of(caller)
        return screening(view, screen).view if screen else view


def withheld_class(definition: SensitiveClass) -> Withheld:
    detector = _BUILT_IN.get(definition.name) or Detector(definition.name)
    digest = derived_id("", definition.model_dump_json())
    return Withheld(definition, detector.extended(definition), digest)


def screen_of(classes: list[Withheld]) -> Screen:
    return Screen(tuple(each.detector for each in classes), tuple(each.digest for each in classes))


async def screening_of(link_groups: LinkGroups, link_group: LinkGroup, screen: Screen) -> Screening:
    """Neither a visitor's id nor `known_at` may be a way round what is known of a customer."""
    top = own = link_group.currents[0].view
    if own.links.customer_hash is not None:
        top = (await link_groups.above(own.subject_hash))[-1]
    if link_group.is_past or top.subject_hash != own.subject_hash:
        whole = await link_groups.of(top.subject_hash)
        if whole.view is not link_group.view:
            return screening(whole.view, screen).of_part(link_group.view)
    return screening(link_group.view, screen)


def screening(view: View, screen: Screen) -> Screening:
    """It lives in the view, so an erasure, which drops the view, drops it too."""
    kept = view.memo.attached(screen.digests, lambda: Screening(view.subject_hash, screen))
    kept.catch_up(view)
    return kept


def withholding(views: Iterable[View]) -> Withholding:
    """For a receipt. It does not depend on the query, or it would tell what a query matched."""
    screened = [view for view in views if isinstance(view, ScreenedView)]
    return Withholding(
        withheld=sorted({name for view in screened for name in view.withheld}),
        screened_for=list(screened[0].screen.digests) if screened else [],
    )
