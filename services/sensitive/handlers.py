"""The calls that say which classes are withheld."""

from afterlog.services.api import sensitive as api
from afterlog.services.caller import Caller
from afterlog.services.handlers import Handlers
from afterlog.services.retrieval.reads import Reads
from afterlog.services.stamps import stamp
from afterlog.streams.control.events.sensitive import ClassReleased, ClassWithheld, SensitiveClass
from afterlog.streams.errors import NotFoundError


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


def sensitive_handlers(reads: Reads) -> Handlers:
    classes = Classes(reads)
    return {
        api.ListClasses: classes.classes,
        api.WithholdClass: classes.withhold,
        api.ReleaseClass: classes.release,
    }
