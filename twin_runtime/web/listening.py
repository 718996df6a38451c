"""The web server's socket: TLS, and standing behind a reverse proxy."""

import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from twin_runtime.settings import Settings
from twin_runtime.web.proxy import forwarded


@asynccontextmanager
async def listening(
    app: web.Application, settings: Settings, tls: ssl.SSLContext | None
) -> AsyncIterator[int]:
    """Serve the app, and yield the port."""
    if settings.proxy_hops:
        app.middlewares.insert(0, forwarded(settings.proxy_hops))
    # No access log: paths name athletes, and links carry secrets.
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=2)
    await runner.setup()
    try:
        await web.TCPSite(runner, settings.host, settings.http_port, ssl_context=tls).start()
        yield runner.addresses[0][1]
    finally:
        await runner.cleanup()
