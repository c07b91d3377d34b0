"""The HTTP server round the page's routes."""

import asyncio
import socket
from collections.abc import Callable

import uvicorn

from station.browser.address import Address
from station.browser.app import Site
from station.home import Home
from station.settings import Settings

MAX_CONNECTIONS = 200


def serve(
    home: Home, settings: Settings, listener: socket.socket, address: Address, beat: Callable[[], None]
) -> None:
    """For ever. `beat` is called every second from the event loop, so that it stops if the loop hangs."""

    async def run() -> None:
        site = Site(home, settings, address)
        config = uvicorn.Config(
            site.app,
            http="h11",
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,  # a path holds the token
            proxy_headers=False,
            server_header=False,
            limit_concurrency=MAX_CONNECTIONS,
            timeout_graceful_shutdown=0,
            callback_notify=lambda: tick(site),
            timeout_notify=0,
        )
        await uvicorn.Server(config).serve([listener])

    async def tick(site: Site) -> None:
        beat()
        site.forget_if_idle()

    asyncio.run(run())
