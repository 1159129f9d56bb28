"""The calls that say which classes of data are withheld, and the last look at every answer."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel

from afterlog.api import admin as api
from afterlog.api.audit import Export
from afterlog.api.base import Call, Served
from afterlog.errors import ForbiddenError, NotFoundError
from afterlog.services.core.dispatch import Caller, stamp
from afterlog.services.views.reads import Reads
from afterlog.services.views.withholding.cuts import marker
from afterlog.services.views.withholding.finder import Finder
from afterlog.services.views.withholding.screens import screening_of
from afterlog.services.views.withholding.view import Screen, Screening
from afterlog.streams.control.events import ClassReleased, ClassWithheld, SensitiveClass
from afterlog.streams.events import Actor


class Classes:
    def __init__(self, reads: Reads) -> None:
        self._runtime = reads.runtime
        self._screens = reads.screens

    async def classes(self, call: api.ListClasses, caller: Caller) -> api.DataClasses:
        await self._runtime.control.refresh()
        names = sorted({*api.BUILT_IN, *self._screens.classes(caller.tenant)})
        return api.DataClasses(items=[self._describe(name, caller) for name in names])

    async def withhold(self, call: api.WithholdClass, caller: Caller) -> api.DataClass:
        own = call.model_dump(include={"attributes", "words", "patterns"})
        event = ClassWithheld(
            **stamp(self._runtime, call, caller),
            tenant=caller.tenant,
            definition=SensitiveClass(name=call.data_class, **own),
        )
        await self._runtime.control.append(event)
        return self._describe(call.data_class, caller)

    async def release(self, call: api.ReleaseClass, caller: Caller) -> api.DataClass:
        control, name = self._runtime.control, call.data_class
        await control.refresh()
        if name in self._screens.classes(caller.tenant):
            when = stamp(self._runtime, call, caller)
            await control.append(ClassReleased(**when, tenant=caller.tenant, name=name))
        elif name not in api.BUILT_IN:
            raise NotFoundError(f"No class named {name} is withheld. See sensitive.classes.")
        return self._describe(name, caller)

    def _describe(self, name: str, caller: Caller) -> api.DataClass:
        withheld = self._screens.classes(caller.tenant).get(name)
        definition = withheld.definition if withheld else SensitiveClass(name=name)
        return api.DataClass(
            **definition.model_dump(), withheld=bool(withheld), built_in=name in api.BUILT_IN
        )


# The last look at what a call answers, for a key from which something is withheld.
# A read is screened before it ranks or packs. Any other call is screened here, unless it is listed
# as handing out no memory, so a new call withholds without knowing of it.


R = TypeVar("R", bound=BaseModel)

_GROUPS_WITHOUT_MEMORY = ("admin.", "includes.", "policies.", "privacy.", "sensitive.")
_CALLS_WITHOUT_MEMORY = {
    *("add", "import", "sync", "status", "forget", "erase", "erase_session"),
    *("audit.actions", "audit.receipts", "audit.verify_subject"),
    "replay",  # It screens its own lines, since it must also say whether they are exact.
}
_NAMES = {"id", "ids", "subject", "subjects", "subject_hash", "user", "customer", "visitor"}
_NAMES |= {"session", "cursor", "receipt", "head", "kind", "status", "state", "attribute", "rule"}
"""Fields that a caller passes back or branches on."""


class _HiddenError(Exception):
    """A fact is withheld whole. It takes with it all up to the nearest list."""


async def guard(reads: Reads, call: Call[R], caller: Caller, result: R) -> R:
    if caller.role == "operator" or isinstance(result, Served) or _hands_out_no_memory(call):
        return result
    await reads.runtime.control.refresh()
    screen = reads.screens.of(caller)
    if screen is None:
        return result
    if isinstance(call, Export):
        grants = ", ".join(f"sensitive:{each.name}" for each in screen.detectors)
        raise ForbiddenError(f"An export holds the records whole, so this key needs {grants}.")
    named = call.named_subjects()
    subjects = {}
    for subject in {*named, *_subjects_in(result)}:
        subject_hash = reads.runtime.journal.secret.subject_hash(caller.tenant, subject)
        link_group = await reads.link_groups.of(subject_hash)
        subjects[subject] = await screening_of(reads.link_groups, link_group, screen)
    own = subjects[min(named)] if named else None
    return _Walk(screen, subjects).whole(result, own)


class _Walk:
    def __init__(self, screen: Screen, subjects: Mapping[str, Screening]) -> None:
        self._subjects = subjects
        self._general = Finder(screen.detectors).reader()

    def whole(self, result: R, own: Screening | None) -> R:
        try:
            screened: R = self._model(result, own)
        except _HiddenError as hidden:
            if not hasattr(result, "attribute"):
                raise NotFoundError("That fact is withheld from this key.") from None
            # The write has been made, and its maker must be able to tell.
            blank: dict[str, Any] = {"evidence": [], "details": {}, "claim": None}
            return result.model_copy(
                update=blank | {"value": marker(str(hidden)), "reference": None}
            )
        return screened

    def _model(self, model: Any, own: Screening | None) -> Any:
        fields = vars(model)
        own = self._subjects.get(str(fields.get("customer") or fields.get("subject")), own)
        finder = own.view.finder.reader() if own else self._general
        if isinstance(attribute := fields.get("attribute"), str):
            name = finder.class_of(attribute) or (own and own.hidden.get(str(fields.get("id"))))
            if name:
                raise _HiddenError(name)
        left = {k: self._value(v, own, finder) for k, v in fields.items() if k not in _NAMES}
        return model.model_copy(update=left)

    def _value(self, value: Any, own: Screening | None, finder: Finder) -> Any:
        match value:
            case Actor():
                return value
            case BaseModel():
                return self._model(value, own)
            case str():
                return finder.screened(value)
            case list() if any(isinstance(item, BaseModel) for item in value):
                return list(self._items(value, own, finder))
            case dict() if any(isinstance(item, BaseModel) for item in value.values()):
                return {key: self._value(item, own, finder) for key, item in value.items()}
            case list() | dict():
                return finder.screened_json(value)
        return value

    def _items(self, items: list[Any], own: Screening | None, finder: Finder) -> Iterator[Any]:
        for item in items:
            try:
                yield self._value(item, own, finder)
            except _HiddenError:
                continue


def _hands_out_no_memory(call: Call[Any]) -> bool:
    return call.name in _CALLS_WITHOUT_MEMORY or call.name.startswith(_GROUPS_WITHOUT_MEMORY)


def _subjects_in(value: object) -> Iterator[str]:
    if isinstance(value, BaseModel):
        fields = vars(value)
        if isinstance(subject := fields.get("customer") or fields.get("subject"), str):
            yield subject
        value = list(fields.values())
    if isinstance(value, list):
        for item in value:
            yield from _subjects_in(item)
