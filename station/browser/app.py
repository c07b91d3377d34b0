"""The page's routes. It changes nothing itself: commands go to the services that own them."""

import asyncio
import getpass
import hashlib
import socket
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request as HttpRequest
from starlette.responses import HTMLResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from station import NOTICE
from station.browser import content
from station.browser.address import Address
from station.browser.feed import Feed, until_set
from station.browser.guard import Guard
from station.browser.pyramid import TILE_SIDE, Pyramid
from station.bus.client import Client
from station.bus.commands import COMMAND_TIMEOUT_S, COMMANDS
from station.bus.messages import Request
from station.errors import StationError
from station.home import Home
from station.settings import Settings
from station.store.store import Store
from station.workflows.assessment import ATTRIBUTES
from station.workflows.registry import NAMES

T = TypeVar("T")
Number = Annotated[int, msgspec.Meta(ge=0, lt=2**53)]
STATIC = Path(__file__).with_name("static")
MAX_BODY_BYTES = 100_000  # the longest note, however it is spelt
MAX_CONNECTIONS = 200
POLL_S = 2.0  # events can be lost
LONGEST_WAIT_S = 25.0
STATUS_TIMEOUT_S = 10.0


class Order(msgspec.Struct, forbid_unknown_fields=True):
    """The part of a `Request` that a page may fill in."""

    name: str
    case: str | None = None
    value: str | None = None
    field: Number | None = None
    object: Number | None = None
    revision: Number | None = None
    reason: str | None = None
    patient: str | None = None
    workflow: str | None = None
    user: str = ""  # the signer


class Place(msgspec.Struct):
    """The query of a request for a picture or for outlines."""

    field: Number
    object: Number | None = None
    level: Number = 0
    column: Number = 0
    row: Number = 0
    enlarged: bool = False


class Site:
    """Make it on the event loop."""

    def __init__(self, home: Home, settings: Settings, address: Address) -> None:
        self._home, self._settings, self._address = home, settings, address
        self._client = Client(home, "browser")
        self._feed = Feed(self._client)
        self.pyramid = Pyramid()
        routes = [
            Route("/table", self._table),
            Route("/state", self._state),
            Route("/live", self._live),
            Route("/tile", self._tile),
            Route("/objects", self._objects),
            Route("/close-up", self._close_up),
            Route("/neighbour", self._neighbour),
            Route("/command", self._command, methods=["POST"]),
            Mount("/static", StaticFiles(directory=STATIC)),
        ]
        refusals = {
            StationError: 409,
            msgspec.MsgspecError: 400,
            UnicodeError: 400,
            sqlite3.OperationalError: 503,
        }
        app = Starlette(
            routes=[Route("/", self._page), Mount(f"/{address.token}", routes=routes)],
            exception_handlers={kind: _refusing(status) for kind, status in refusals.items()},
            max_body_size=MAX_BODY_BYTES,
        )
        self.app = Guard(app, address)

    async def _read(self, read: Callable[..., T], *arguments: Any) -> T:
        def with_store() -> T:
            with closing(Store(self._home, self._settings)) as store:
                return read(store, *arguments)

        return await run_in_threadpool(with_store)

    async def _page(self, _: HttpRequest) -> Response:
        page = (STATIC / "index.html").read_text("utf-8")
        return HTMLResponse(page.replace("$TOKEN", self._address.token).replace("$NOTICE", NOTICE))

    async def _table(self, _: HttpRequest) -> Response:
        workflows = sorted(NAMES, key=lambda name: name != self._settings.workflow)
        facts = {"attributes": ATTRIBUTES, "workflows": workflows, "tile_side": TILE_SIDE}
        return _json({"commands": COMMANDS, "user": getpass.getuser(), **facts})

    async def _state(self, request: HttpRequest) -> Response:
        """Answers once the state differs from the one whose ETag is `since`."""
        until = time.monotonic() + LONGEST_WAIT_S
        while time.monotonic() < until and not await request.is_disconnected():
            changed = self._feed.changed
            body = await self._read(self._describe)
            if (tag := f'"{hashlib.sha256(body).hexdigest()[:16]}"') != request.query_params.get("since"):
                return Response(body, headers={"etag": tag}, media_type="application/json")
            await until_set(changed, POLL_S)
        return Response(status_code=204)

    def _describe(self, store: Store) -> bytes:
        status = self._client.status(STATUS_TIMEOUT_S)
        faults = [f"{each.name}: {each.detail or each.state}" for each in status.services if each.trouble]
        faults += [f"{each.name} is {each.state}" for each in status.services if each.state != "ready"]
        capture = status.of("capture").values
        bench = {name: capture.get(name) for name in ("camera", "camera_lost", "automatic", "objective")}
        return content.as_json(
            {"case": content.current_case(store), "faults": faults, "said": self._feed.announcement, **bench}
        )

    async def _live(self, request: HttpRequest) -> Response:
        after = msgspec.convert(request.query_params.get("after", 0), float, strict=False)
        view = await self._feed.view_after(after)
        return _binary(content.live_parcel(view)) if view else Response(status_code=204)

    async def _tile(self, request: HttpRequest) -> Response:
        place = _place(request)
        field = await self._read(content.stored_field, place.field)
        tile, kind = await self._read(self.pyramid.tile, field, place.level, place.column, place.row)
        return Response(tile, media_type=kind)

    async def _objects(self, request: HttpRequest) -> Response:
        return _binary(await self._read(content.field_objects, _place(request).field))

    async def _close_up(self, request: HttpRequest) -> Response:
        place = _place(request)
        return _binary(await self._read(content.close_up, self.pyramid, place.field, place.object))

    async def _neighbour(self, request: HttpRequest) -> Response:
        place = _place(request)
        jpeg = await self._read(content.neighbour_jpeg, place.field, place.object, place.enlarged)
        return Response(jpeg, media_type="image/jpeg")

    async def _command(self, request: HttpRequest) -> Response:
        order = msgspec.json.decode(await request.body(), type=Order)
        if order.name == "sign" and order.revision is None:
            raise StationError("a signature must name the revision that was on screen")
        if order.user and order.name not in ("sign", "amend"):
            raise StationError("only a signature or an amendment takes a name")
        command = Request(**msgspec.structs.asdict(order), moment=time.monotonic())
        reply = await run_in_threadpool(self._client.send, command, COMMAND_TIMEOUT_S)
        return _json({"text": reply.text})


def _place(request: HttpRequest) -> Place:
    return msgspec.convert(dict(request.query_params), Place, strict=False)


def _json(value: object, status: int = 200) -> Response:
    return Response(content.as_json(value), status, media_type="application/json")


def _binary(data: bytes) -> Response:
    return Response(data, media_type="application/octet-stream")


def _refusing(status: int) -> Callable[[HttpRequest, Exception], Response]:
    return lambda _, error: _json({"error": str(error)}, status)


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
        site.pyramid.forget_if_idle()

    asyncio.run(run())
