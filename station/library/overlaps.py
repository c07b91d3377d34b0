"""The pictures of one imported or queried case may overlap. An object counts in the first to show it."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from station.imaging.decode import decode_picture
from station.imaging.overlap import Signature, locate_all, signature_of
from station.store.references import ReferencePicture
from station.store.store import Store
from station.workflows.protocol import Measurements

ALL_REPEATED = "other pictures of its case show the same"
COMPARED_WITH = 1000  # earlier pictures of a case; a station's own case holds no more


def less_repeats(
    measurements: Measurements, signature: Signature, earlier: Sequence[Signature]
) -> Measurements:
    """`earlier` are the pictures that count. A picture of one cell stands for that cell alone."""
    if measurements.subject is not None or not measurements.sound:
        return measurements
    repeated = np.zeros(len(measurements.ids), bool)
    for placement in filter(None, locate_all(signature, earlier[-COMPARED_WITH:])):
        repeated |= placement.covers(measurements.boxes)
    return measurements.only(~repeated)


class LibraryOverlaps:
    """Give it the pictures of each reference in the order of their ids, and save each before the next."""

    def __init__(self, store: Store, version: str) -> None:
        self._store, self._version = store, version
        self._signature = lru_cache(COMPARED_WITH + 1)(self._read_signature)
        self._given: dict[str, Signature] = {}
        self._counts: dict[int, bool] = {}

    def less_repeats(
        self, picture: ReferencePicture, measurements: Measurements, signature: Signature | None
    ) -> Measurements:
        if signature is None or measurements.subject is not None:
            return measurements
        self._given = {picture.picture: signature}
        self._counts[picture.id] = not measurements.problem
        pictures = self._store.references.pictures(picture.reference_id)
        earlier = [each for each in pictures if each.id < picture.id and self._is_counted(each)]
        signatures = [self._signature(each.picture, each.mpp) for each in earlier[-COMPARED_WITH:]]
        return less_repeats(measurements, self._signature(picture.picture, picture.mpp), signatures)

    def _is_counted(self, picture: ReferencePicture) -> bool:
        if picture.id not in self._counts:
            measurements = self._store.references.measurements(picture.id, self._version)
            self._counts[picture.id] = not (measurements and measurements.problem)
        return self._counts[picture.id]

    def _read_signature(self, picture: str, mpp: float | None) -> Signature:
        """Only a picture of an earlier import has to be decoded again."""
        if picture in self._given:
            return self._given[picture]
        return signature_of(decode_picture(self._store.pictures.read(picture), "a stored picture", mpp))
