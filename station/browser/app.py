"""The page's routes. It changes nothing itself: commands go to the services that own them."""

import hashlib
import sqlite3
import time
from collections.abc import Awaitable, Callable
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request as HttpRequest
from starlette.responses import HTMLResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from station import NOTICE
from station.browser import objects, references
from station.browser.address import Address
from station.browser.crops import CropSides, crops_of
from station.browser.encoding import encoded
from station.browser.feed import Feed, until_set
from station.browser.guard import Guard
from station.browser.maps import MapTiles
from station.browser.orders import Crops, MapTile, Order, Place, Search, Waiting
from station.browser.outliner import Outliner
from station.browser.pyramid import Pyramid
from station.browser.state import listed_cases, state_of, table_of
from station.bus.client import Client
from station.bus.commands import COMMAND_TIMEOUT_S
from station.bus.messages import Request
from station.errors import StationError
from station.home import Home
from station.imaging.encode import encode_jpeg
from station.record.maps import MapRecord, view_on_map
from station.record.waiting import waiting_thumbnail
from station.settings import Settings
from station.store.store import Store
from station.support.text import scale_text

T = TypeVar("T")
STATIC = Path(__file__).with_name("static")
MAX_BODY_BYTES = 500_000  # a selection of 30,000 cells
POLL_S = 2.0  # events can be lost
LONGEST_WAIT_S = 25.0
STATUS_TIMEOUT_S = 10.0
REFUSALS = {StationError: 409, msgspec.MsgspecError: 400, UnicodeError: 400, sqlite3.OperationalError: 503}


class Site:
    """Make it on the event loop."""

    def __init__(self, home: Home, settings: Settings, address: Address) -> None:
        self._home, self._settings, self._address = home, settings, address
        self._client = Client(home, "browser")
        self._feed = Feed(self._client)
        self._pyramid, self._crop_sides = Pyramid(), CropSides()
        self._map_tiles = MapTiles()
        self._maps: list[MapRecord] = []  # of the last state, to place the live view on
        self._outliner = Outliner(home, settings)
        readers: dict[str, tuple[type, Callable[[Store, Any], object]]] = {
            "cases": (Search, lambda store, at: listed_cases(store, at.text, at.unsigned, at.before)),
            "drawing": (Place, lambda store, at: objects.drawing_of(store, at.field)),
            "objects": (Place, lambda store, at: objects.object_records(store, at.field)),
            "measurements": (Place, lambda store, at: objects.object_lines(store, at.field, at.object)),
            "close-up": (
                Place,
                lambda store, at: objects.close_up(store, self._pyramid, at.field, at.object),
            ),
            "reference": (Place, lambda store, at: references.reference_facts(store, at.field, at.object)),
            "neighbour": (
                Place,
                lambda store, at: references.reference_thumbnail(store, at.field, at.object),
            ),
            "waiting": (Waiting, lambda store, at: encode_jpeg(waiting_thumbnail(store, at.number))),
        }
        routes = [
            *(Route(f"/{path}", self._reading(*reader)) for path, reader in readers.items()),
            Route("/table", self._table),
            Route("/state", self._state),
            Route("/live", self._live),
            Route("/tile", self._tile),
            Route("/map-tile", self._map_tile),
            Route("/reference-outlines", self._reference_outlines),
            Route("/crops", self._crops, methods=["POST"]),
            Route("/command", self._command, methods=["POST"]),
            Mount("/static", StaticFiles(directory=STATIC)),
        ]
        app = Starlette(
            routes=[Route("/", self._page), Mount(f"/{address.token}", routes=routes)],
            exception_handlers={kind: _refusing(status) for kind, status in REFUSALS.items()},
            max_body_size=MAX_BODY_BYTES,
        )
        self.app = Guard(app, address)

    def forget_if_idle(self) -> None:
        self._pyramid.forget_if_idle()
        self._map_tiles.forget_if_idle()
        self._outliner.end_if_idle()

    async def _read(self, read: Callable[..., T], *arguments: Any) -> T:
        def with_store() -> T:
            with closing(Store(self._home, self._settings)) as store:
                return read(store, *arguments)

        return await run_in_threadpool(with_store)

    def _reading(self, kind: type, read: Callable[..., object]) -> Callable[..., Awaitable[Response]]:
        async def answer(request: HttpRequest) -> Response:
            return _json(await self._read(read, _query(request, kind)))

        return answer

    async def _page(self, _: HttpRequest) -> Response:
        page = (STATIC / "index.html").read_text("utf-8")
        return HTMLResponse(page.replace("$TOKEN", self._address.token).replace("$NOTICE", NOTICE))

    async def _table(self, _: HttpRequest) -> Response:
        """`build` tells a page that has outlasted an upgrade to load again."""
        build = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(STATIC.rglob("*.*"))))
        return _json(table_of(self._settings) | {"key": self._address.key, "build": build.hexdigest()})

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
        state = state_of(store, self._client.status(STATUS_TIMEOUT_S), self._crop_sides)
        self._maps = state["record"].maps if "record" in state else []
        return encoded(state | {"said": self._feed.announcement})

    async def _live(self, request: HttpRequest) -> Response:
        """The length of a JSON head in four bytes, the head, and then a JPEG."""
        after = msgspec.convert(request.query_params.get("after", 0), float, strict=False)
        if (view := await self._feed.view_after(after)) is None:
            return Response(status_code=204)
        added = {"jpeg": None, "scale": scale_text(view.mpp), "on_map": view_on_map(self._maps, view.place)}
        head = encoded(msgspec.structs.asdict(view) | added)
        parcel = len(head).to_bytes(4, "little") + head + view.jpeg
        return Response(parcel, media_type="application/octet-stream")

    async def _tile(self, request: HttpRequest) -> Response:
        place = _query(request, Place)
        find = references.stored_reference if place.reference else objects.stored_field
        stored = await self._read(find, place.field)
        tile, kind = await self._read(self._pyramid.tile, stored, place.level, place.column, place.row)
        return Response(tile, media_type=kind)

    async def _map_tile(self, request: HttpRequest) -> Response:
        at = _query(request, MapTile)
        tile = await self._read(self._map_tiles.tile, at.map, (at.left, at.top), at.pitch)
        return Response(tile, media_type="image/jpeg")

    async def _reference_outlines(self, request: HttpRequest) -> Response:
        answer = await self._outliner.outline(_query(request, Place).field, request.is_disconnected)
        return Response(answer, media_type="application/json")

    async def _crops(self, request: HttpRequest) -> Response:
        wanted = msgspec.json.decode(await request.body(), type=Crops)
        field = await self._read(objects.stored_field, wanted.field)
        return _json(await self._read(crops_of, field, wanted.objects, wanted.side))

    async def _command(self, request: HttpRequest) -> Response:
        order = msgspec.json.decode(await request.body(), type=Order)
        return _json(await self._read(self._send, order.request()))

    def _send(self, store: Store, command: Request) -> dict[str, Any]:
        """With the case as it now is, so that the page knows which state will hold the change."""
        return {"text": self._client.send(command, COMMAND_TIMEOUT_S).text, "case": store.cases.current()}


def _query(request: HttpRequest, kind: type[T]) -> T:
    return msgspec.convert(dict(request.query_params), kind, strict=False)


def _json(value: object, status: int = 200) -> Response:
    return Response(encoded(value), status, media_type="application/json")


def _refusing(status: int) -> Callable[[HttpRequest, Exception], Response]:
    return lambda _, error: _json({"error": str(error)}, status)
