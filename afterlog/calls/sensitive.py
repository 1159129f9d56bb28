"""Classes of sensitive data, as `memory.sensitive`."""

from collections.abc import Sequence

from afterlog.api import admin as api
from afterlog.calls.base import AsyncCalls, BlockingCalls, blocking


class AsyncSensitive(AsyncCalls):
    async def classes(self) -> list[api.DataClass]:
        """The built-in classes and the tenant's own, and whether each is withheld."""
        return (await self._call(api.ListClasses)).items

    async def withhold(
        self,
        data_class: str,
        *,
        attributes: Sequence[str] = (),
        words: Sequence[str] = (),
        patterns: Sequence[str] = (),
    ) -> api.DataClass:
        """Withholds a class from every key that lacks the grant `sensitive:<class>`.

        `contact`, `health` and `national_id` are built in, and the other arguments add to them.
        Any other name defines a class. Calling it again replaces the definition.
        """
        return await self._call(
            api.WithholdClass,
            data_class=data_class,
            attributes=attributes,
            words=words,
            patterns=patterns,
        )

    async def release(self, data_class: str) -> api.DataClass:
        """Lets every key see a class again."""
        return await self._call(api.ReleaseClass, data_class=data_class)


class Sensitive(BlockingCalls):
    classes = blocking(AsyncSensitive.classes)
    withhold = blocking(AsyncSensitive.withhold)
    release = blocking(AsyncSensitive.release)
