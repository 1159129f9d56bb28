"""Puts TLS, with a client certificate required, in front of the local ClickHouse's HTTP port."""

import asyncio
import ssl
import threading
from contextlib import closing, contextmanager, suppress

from deploy.local.server import HOST


@contextmanager
def tls_proxy(target, certificates):
    async def copy(reader, writer):
        with closing(writer), suppress(OSError):
            while data := await reader.read(65536):
                writer.write(data)

    async def connect(reader, writer):
        inner_reader, inner_writer = await asyncio.open_connection(HOST, target)
        await asyncio.gather(copy(reader, inner_writer), copy(inner_reader, writer))

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=certificates / "cert.pem")
    context.load_cert_chain(certificates / "both.pem")
    context.verify_mode = ssl.CERT_REQUIRED
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        server = runner.run(asyncio.start_server(connect, HOST, 0, ssl=context))
        loop = runner.get_loop()
        thread = threading.Thread(target=loop.run_forever)
        thread.start()
        try:
            yield server.sockets[0].getsockname()[1]
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            server.close()
