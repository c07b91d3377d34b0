"""What the page is told of a reference that is like the current case."""

from typing import Any

from station.browser.objects import measurement_lines
from station.errors import StationError
from station.imaging.encode import encode_jpeg
from station.imaging.resize import shrink
from station.record.pictures import ReferenceView, reference_view
from station.store.references import ReferencePicture
from station.store.store import Store
from station.support.text import scale_text
from station.workflows.assessment import Neighbour

THUMBNAIL_SIDE = 320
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
