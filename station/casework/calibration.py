"""A camera's calibration: setting it, and binding it to a frame."""

import re
from dataclasses import dataclass
from functools import lru_cache

import msgspec

from station.cameras.protocol import Camera
from station.errors import StationError
from station.imaging.flat_field import corrected, from_blank
from station.imaging.frame import Frame
from station.store.store import Store
from station.support.packing import pack
from station.support.text import checked


@dataclass(frozen=True)
class Shot:
    """A frame on its way into a case."""

    frame: Frame  # corrected, and with its scale
    source: str
    flat_field: str | None = None


def objective_name(text: str | None) -> str:
    """`40`, `x40` and `40×` are one objective."""
    return re.sub(r"^[x×]?\s*(\d+(\.\d+)?)\s*[x×]?$", r"\1", checked(text, "the objective").lower())


class Calibrator:
    def __init__(self, store: Store, camera: Camera | None) -> None:
        self._store, self._camera = store, camera
        self._flat_field = lru_cache(maxsize=8)(store.pictures.read)

    @property
    def _identity(self) -> str:
        """Asked each time, since a device number leads to whichever camera is plugged in."""
        if self._camera is None:
            return "none"
        self._store.calibrations.carry_over(self._camera.name, identity := self._camera.identity)
        return identity

    def objective(self, frame: Frame | None) -> str:
        """The microscope's own word outranks a person's."""
        return (
            objective_name(frame.objective)
            if frame and frame.objective
            else self._store.calibrations.objective
        )

    def shot(self, frame: Frame, file_name: str | None = None, stated_mpp: float | None = None) -> Shot:
        objective = self.objective(frame)
        calibration = self._store.calibrations.of(self._identity, objective)
        mpp, flat_field, notes = frame.mpp, calibration.flat_field, list(frame.notes)
        # A file's own scale follows the objective, even when nobody has told the station of a change.
        if calibration.mpp and (frame.objective or not frame.mpp):
            if (
                calibration.width is None
            ):  # it was set with no picture in view, so it is for the first to come
                self._store.calibrations.change(self._identity, objective, width=frame.rgb.shape[1])
            if calibration.width in (None, frame.rgb.shape[1]):
                mpp = calibration.mpp
            else:
                notes.append(
                    f"the scale was set for pictures {calibration.width} pixels wide: calibrate again"
                )
        try:
            frame = corrected(frame, self._flat_field(flat_field) if flat_field else None)
        except StationError as error:
            flat_field = None
            notes.append(str(error))
        frame = msgspec.structs.replace(
            frame, mpp=stated_mpp or mpp, objective=objective or None, notes=tuple(notes)
        )
        return Shot(frame, file_name or (self._camera.name if self._camera else "none"), flat_field)

    def change_objective(self, text: str | None) -> str:
        objective = objective_name(text)
        self._store.calibrations.change_objective(objective)
        known = self._store.calibrations.of(self._identity, objective).mpp
        return f"Objective {objective}" + ("" if known else ", which has no scale yet")

    def set_scale(self, mpp: float, view: Frame | None, objective: str | None, width: int | None) -> str:
        """`width` is that of the pictures which the scale holds for; by default, of the one in view."""
        objective = objective_name(objective) if objective else self.objective(view)
        if not self._store.calibrations.objective:
            self._store.calibrations.change_objective(objective)
        others = [each.width for each in self._store.calibrations.all() if each.camera == self._identity]
        width = width or (view.rgb.shape[1] if view else next(filter(None, others), None))
        self._store.calibrations.change(self._identity, objective, mpp=mpp, width=width)
        pictures = f"pictures {width} pixels wide" if width else "pictures as wide as the next one"
        return (
            f"Scale {mpp:.4g} µm per pixel for {f'objective {objective} and ' if objective else ''}{pictures}"
        )

    def set_blank(self, blank: Frame, view: Frame | None) -> str:
        flat_field = self._store.pictures.put(pack(from_blank(blank.rgb)))
        self._store.calibrations.change(self._identity, self.objective(view), flat_field=flat_field)
        return "Blank field taken"
