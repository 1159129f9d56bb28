"""A store, served over HTTP."""

import secrets
import socket
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from ipaddress import ip_address
from pathlib import Path

from afterlog.api.protocol import is_loopback
from afterlog.errors import ConfigurationError
from afterlog.services.app.connect import advertise
from afterlog.services.app.service import Service
from afterlog.services.app.wiring import open_service
from afterlog.services.core.folder import Folder
from afterlog.services.core.settings import Settings
from afterlog.services.governance.access.authentication import Authenticator
from afterlog.services.http.app import create_app
from afterlog.services.http.listening import bind, listening
from afterlog.services.http.monitoring import Monitor


@asynccontextmanager
async def serve(settings: Settings) -> AsyncIterator[str]:
    """Opens the store, and gives its URL. Leaving finishes the calls in hand, and closes it."""
    async with AsyncExitStack() as stack:
        # First, so that a port that is taken is reported before a store is created.
        listener = stack.enter_context(bind(settings.host, settings.port))
        yield await open_and_serve(settings, listener, stack)


async def open_and_serve(settings: Settings, listener: socket.socket, stack: AsyncExitStack) -> str:
    service = await open_service(settings)
    stack.push_async_callback(service.close)
    service.runtime.may_start_helpers = True
    return await stack.enter_async_context(serving(service, listener))


@asynccontextmanager
async def serving(service: Service, listener: socket.socket) -> AsyncIterator[str]:
    """Serves a store that is open already, and leaves it so."""
    stores, folder_key = service.runtime.stores, secrets.token_urlsafe(32)
    authenticator = Authenticator(service.runtime, service.directory, folder_key)
    address, port, *_ = listener.getsockname()
    if authenticator.keyless and not is_loopback(address):
        raise ConfigurationError(
            f"Refusing to serve {address} without API keys, as anyone who can reach it could read "
            "every memory. Run `afterlog keys create --role admin` first, or set "
            "AFTERLOG_OPERATOR_KEY."
        )
    monitor, url = Monitor(service.runtime), _local_url(address, port)
    async with AsyncExitStack() as stack:
        stack.push_async_callback(authenticator.close)
        await stack.enter_async_context(monitor.on_metrics_port())
        app = create_app(service, authenticator, monitor)
        await stack.enter_async_context(listening(app, listener))
        stack.callback(app.state.closing.set)
        if stores.mode == "embedded":
            stack.enter_context(advertise(Folder(Path(stores.location)), url, folder_key))
        yield url


def _local_url(address: str, port: int) -> str:
    ip = ip_address(address)
    if ip.version == 6:
        return f"http://[{'::1' if ip.is_unspecified else ip}]:{port}"
    return f"http://{'127.0.0.1' if ip.is_unspecified else ip}:{port}"
