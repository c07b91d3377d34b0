"""What the page is told of a reference that is like the current case."""

import asyncio
import multiprocessing
import os
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import closing
from functools import cache
from typing import Any

from station.browser.objects import measurement_lines
from station.casework.frames import load_frame
from station.errors import StationError
from station.home import Home
from station.imaging.encode import encode_jpeg
from station.imaging.outlines import trace
from station.imaging.resize import shrink
from station.record.pictures import ReferenceView, reference_view
from station.record.wording import quantity_line
from station.settings import Settings
from station.store.fields import Drawing
from station.store.references import ReferencePicture
from station.store.store import Store
from station.support.processes import die_with_parent
from station.support.text import scale_text
from station.workflows.assessment import Neighbour
from station.workflows.protocol import NUCLEUS, TYPE, Field, Specimen, Workflow
from station.workflows.registry import build_workflow

THUMBNAIL_SIDE = 320
WORKER_KEPT_S = 300.0
_GONE = "that reference is no longer in the library"


def stored_reference(store: Store, picture_id: int) -> ReferencePicture:
    if stored := store.references.picture(picture_id):
        return stored
    raise StationError(_GONE)


def reference_thumbnail(store: Store, picture_id: int, object_id: int | None) -> bytes:
    return encode_jpeg(shrink(_view(store, picture_id, object_id).crop, THUMBNAIL_SIDE), 92)


def reference_facts(store: Store, picture_id: int, object_id: int | None) -> dict[str, Any]:
    view = _view(store, picture_id, object_id)
    height, width = view.rgb.shape[:2]
    facts = {"width": width, "height": height, "mpp": view.mpp, "scale": scale_text(view.mpp)}
    if view.measurements is None or view.row is None:
        return facts
    lines = measurement_lines(view.measurements, view.row)
    return facts | {"centre": view.measurements.centres[view.row], "lines": lines}


def _view(store: Store, picture_id: int, object_id: int | None) -> ReferenceView:
    verdict = store.cases.verdict(case) if (case := store.cases.current()) else None
    if view := verdict and reference_view(store, verdict.version, Neighbour(0, "", 0, picture_id, object_id)):
        return view
    raise StationError(_GONE)


class Outliner:
    """The library keeps no outlines. A child process draws them, so that its networks leave with it."""

    def __init__(self, home: Home, settings: Settings) -> None:
        self._home, self._settings = home, settings
        self._pool: ProcessPoolExecutor | None = None
        self._turn = asyncio.Lock()
        self._used_at = 0.0

    async def outline(self, picture_id: int, is_unwanted: Callable[[], Awaitable[bool]]) -> dict[str, Any]:
        """`is_unwanted` is awaited when its turn comes, since a person leafs faster than this draws."""
        async with self._turn:
            if await is_unwanted():
                return {}
            context = multiprocessing.get_context("spawn")
            self._pool = self._pool or ProcessPoolExecutor(1, context, die_with_parent, (os.getpid(),))
            try:
                return await asyncio.wrap_future(
                    self._pool.submit(_outline, self._home, self._settings, picture_id)
                )
            except BrokenExecutor:
                self._pool = None
                raise StationError("the reference could not be outlined") from None
            finally:
                self._used_at = time.monotonic()

    def end_if_idle(self) -> None:
        if self._pool and not self._turn.locked() and time.monotonic() - self._used_at > WORKER_KEPT_S:
            self._pool.shutdown(wait=False)
            self._pool = None


@cache
def _workflow(name: str, settings: Settings) -> Workflow:
    return build_workflow(name, settings)


def _outline(home: Home, settings: Settings, picture_id: int) -> dict[str, Any]:
    """The picture's drawing with the type of each object that counts, and the quantities of the whole reference case."""
    with closing(Store(home, settings)) as store:
        if (case := store.cases.current()) is None:
            raise StationError("no case is open")
        workflow, stored = _workflow(case.workflow, settings), stored_reference(store, picture_id)
        frame = load_frame(store.pictures, stored)
        fields = [
            Field(each.id, found)
            for each in store.references.pictures(stored.reference_id)
            if (found := store.references.measurements(each.id, workflow.version)) and found.sound
        ]
    objects = workflow.segment(frame, stored.selection.region, stored.selection.added)
    nuclei = None if objects.parts is None else trace(objects.labels * (objects.parts == NUCLEUS))
    own = next((field.measurements for field in fields if field.id == picture_id), None)
    quantities = workflow.assess(Specimen(fields), None).quantities
    return {
        "drawing": Drawing(trace(objects.labels), nuclei),
        "types": dict(zip(own.ids.tolist(), own.categories(TYPE), strict=True)) if own else {},
        "quantities": [quantity_line(*each) for each in quantities.items()],
    }
