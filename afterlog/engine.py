"""All that the public names need of the engine, which is loaded only once it is called for.

`afterlog-client` has no engine, and so has its own copy of this module, in `clients/python/`.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

from afterlog.api.audit import Verdict
from afterlog.api.base import Backend
from afterlog.client.settings import ClientSettings


def load_settings(config: Path | str | None, arguments: Mapping[str, Any]) -> ClientSettings:
    from afterlog.services.app.connect import settings_for

    return settings_for(config, **arguments)


async def open_store(settings: ClientSettings) -> Backend:
    """Takes what `load_settings` gave."""
    from afterlog.services.app.connect import open_backend
    from afterlog.services.core.settings import Settings

    return await open_backend(cast(Settings, settings))


def verify_offline(document: object, public_key: str | None = None) -> Verdict:
    """Checks a subject's export, a certificate or a head with no store at hand.

    Without `public_key` the document's own is used, which proves it whole, not genuine.
    """
    from afterlog.services.governance.audit import offline_check

    return offline_check.verify_offline(document, public_key)
