"""The outlines of a label image, compact enough to store and to send with every live frame."""

from collections.abc import Iterator

import cv2
import msgspec
import numpy as np

SUBPIXEL_BITS = 4  # of the points that OpenCV is given to draw


class Outlines(msgspec.Struct, frozen=True):
    """Closed polygons through each object's outermost pixels: filling one gives the object back."""

    ids: np.ndarray  # (polygons,) int32, ascending; an object in several pieces appears once for each
    starts: np.ndarray  # (polygons + 1,) int32: polygon i is points[starts[i] : starts[i + 1]]
    points: np.ndarray  # (points, 2) int32: column and row, so a pixel's centre is at +0.5 on a canvas

    def polygons(self) -> Iterator[tuple[int, np.ndarray]]:
        starts = self.starts.tolist()
        for object_id, start, end in zip(self.ids.tolist(), starts[:-1], starts[1:], strict=True):
            yield object_id, self.points[start:end]


def trace(labels: np.ndarray) -> Outlines:
    """`labels` is (height, width), with 0 for the background."""
    ids, contours = [], []
    for object_id, left, top, right, bottom in _bounds(labels).tolist():
        mask = (labels[top:bottom, left:right] == object_id).view(np.uint8)
        pieces, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=(left, top))
        ids += [object_id] * len(pieces)
        contours += pieces
    points = np.concatenate(contours).reshape(-1, 2) if contours else np.empty((0, 2), np.int32)
    return Outlines(np.array(ids, np.int32), np.cumsum([0, *map(len, contours)], dtype=np.int32), points)


def _bounds(labels: np.ndarray) -> np.ndarray:
    """A row of id, left, top, right and bottom for each object, found from the runs along the rows."""
    width = labels.shape[1]
    begins = np.ones(labels.shape, bool)
    np.not_equal(labels[:, 1:], labels[:, :-1], out=begins[:, 1:])
    starts = np.flatnonzero(begins)
    lengths = np.diff(starts, append=labels.size)
    owners = labels.ravel()[starts]
    runs = np.flatnonzero(owners)
    runs = runs[np.argsort(owners[runs])]
    firsts = np.flatnonzero(np.diff(owners[runs], prepend=0))
    rows, columns = np.divmod(starts[runs], width)
    lowest = [np.minimum.reduceat(each, firsts) for each in (columns, rows)]
    highest = [np.maximum.reduceat(each, firsts) for each in (columns + lengths[runs], rows + 1)]
    return np.column_stack([owners[runs[firsts]], *lowest, *highest])
