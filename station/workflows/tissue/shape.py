"""Size and shape: moments from each nucleus's pixels, roundness and concavity from its sub-pixel outline."""

from typing import NamedTuple

import numpy as np

from station.support.kernels import float_kernel, kernel

CHORD_UM = 2.5  # a tenth of a typical outline, as the paper's 20 px are of its 195
SMOOTHING_UM = 0.75  # of the outline; never under a pixel, or the pixel grid would read as indentations
_POINTS_A_CHORD = 8
_CHORD_STRIDE = 2  # chords start a quarter of their length apart
_EDGES_A_PIXEL = 4 / np.pi  # pixel edges in one pixel's length of outline, averaged over directions


class Census(NamedTuple):
    """One row a nucleus, in pixels."""

    ids: np.ndarray  # (n,) int32
    boxes: np.ndarray  # (n, 4) int32: x, y, width, height
    area: np.ndarray
    centres: np.ndarray  # (n, 2): x, y
    covariance: np.ndarray  # (n, 3): xx, yy, xy
    grey: np.ndarray  # the mean

    def only(self, rows: np.ndarray) -> "Census":
        return Census(*(column[rows] for column in self))

    def inside(self, width: int, height: int) -> np.ndarray:
        """Which nuclei the border of a picture of that size does not cut."""
        corner, size = self.boxes[:, :2], self.boxes[:, 2:]
        return ((corner > 0) & (corner + size < (width, height))).all(1)


def take_census(labels: np.ndarray, grey: np.ndarray) -> Census:
    """`labels` is (height, width) int32, and `grey` uint8 of the same shape."""
    flat, changes = labels.ravel(), np.empty(labels.size + 1, bool)
    np.not_equal(flat[1:], flat[:-1], out=changes[1:-1])
    changes[:: labels.shape[1]] = True
    starts = np.flatnonzero(changes)
    run_labels = flat[starts[:-1]]
    rows = int(run_labels.max(initial=0)) + 1
    sums = np.zeros((rows, 7), np.int64)
    extent = np.tile(np.array([*labels.shape[::-1], 0, 0], np.int32), (rows, 1))
    _sum_runs(starts, run_labels, grey, sums, extent)
    ids = np.flatnonzero(sums[:, 0]).astype(np.int32)
    boxes, area = extent[ids], sums[ids, 0].astype(float)
    boxes[:, 2:] -= boxes[:, :2]
    means = sums[ids, 1:] / area[:, None]
    centres = means[:, :2]
    covariance = means[:, 2:5] - centres[:, [0, 1, 0]] * centres[:, [0, 1, 1]]
    covariance[:, :2] += 1 / 12  # a pixel is a square, not a point
    return Census(ids, boxes, area, centres, covariance, means[:, 5])


def ellipses(census: Census) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Length, width and direction of the ellipses with the same moments.

    The direction is exp(2iθ), so that opposite directions are equal, times a weight that is 0 for a circle.
    """
    xx, yy, xy = census.covariance.T
    stretch = (xx - yy) + 2j * xy
    total, difference = xx + yy, np.abs(stretch)
    return np.sqrt(8 * (total + difference)), np.sqrt(8 * (total - difference)), stretch / total


def outline_features(labels: np.ndarray, census: Census, mpp: float) -> np.ndarray:
    """(n, 3): roundness, and the mean and standard deviation of concavity over chord positions.

    Roundness is perimeter² / (4π area), equation A10: 1 for a circle. A chord's concavity is the depth
    of the outline's deepest indentation below it, in thousandths of the perimeter: 0 if convex.
    """
    sigma = max(SMOOTHING_UM / mpp, 1) * _EDGES_A_PIXEL
    taps = np.exp(-0.5 * (np.arange(-round(2.5 * sigma), round(2.5 * sigma) + 1) / sigma) ** 2)
    spacing = max(CHORD_UM / mpp, 4) / _POINTS_A_CHORD
    longest = 2 * int(census.area.max(initial=0)) + 2  # no outline has more pixel edges
    edges, smooth = np.empty((2, 2, longest + len(taps)))
    even = np.empty((2, int(longest / spacing) + 3 * _POINTS_A_CHORD))
    result = np.zeros((len(census.ids), 3))
    _outlines(labels, census.ids, census.boxes, taps / taps.sum(), spacing, edges, smooth, even, result)
    return result


@kernel
def _sum_runs(
    starts: np.ndarray, labels: np.ndarray, grey: np.ndarray, sums: np.ndarray, extent: np.ndarray
) -> None:
    """A run is a stretch of one row with one label. `starts` are flat indices, and then the end."""
    for index, label in enumerate(labels):
        if label <= 0:
            continue
        y, x = divmod(starts[index], grey.shape[1])
        run = starts[index + 1] - starts[index]
        sum_x = (2 * x + run - 1) * run // 2
        sums[label, 0] += run
        sums[label, 1] += sum_x
        sums[label, 2] += run * y
        sums[label, 3] += run * x * (x + run - 1) + (run - 1) * run * (2 * run - 1) // 6
        sums[label, 4] += run * y * y
        sums[label, 5] += sum_x * y
        sum_grey = 0
        for offset in range(run):
            sum_grey += grey[y, x + offset]
        sums[label, 6] += sum_grey
        extent[label, 0] = min(extent[label, 0], x)
        extent[label, 1] = min(extent[label, 1], y)
        extent[label, 2] = max(extent[label, 2], x + run)
        extent[label, 3] = y + 1


@float_kernel
def _outlines(
    labels: np.ndarray,
    ids: np.ndarray,
    boxes: np.ndarray,
    taps: np.ndarray,
    spacing: float,
    edges: np.ndarray,
    smooth: np.ndarray,
    even: np.ndarray,
    result: np.ndarray,
) -> None:
    height, width = labels.shape
    for row in range(len(ids)):
        label = ids[row]
        first_x, first_y = int(boxes[row, 0]), int(boxes[row, 1])
        while labels[first_y, first_x] != label:
            first_x += 1

        # Walk clockwise from pixel corner to pixel corner, keeping the middle of each edge.
        x, y, dx, dy, count = first_x, first_y, 1, 0, 0
        while count == 0 or x != first_x or y != first_y:
            edges[0, count], edges[1, count] = x + dx / 2, y + dy / 2
            count += 1
            x, y = x + dx, y + dy
            left_x, left_y = x + (dx + dy - 1) // 2, y + (dy - dx - 1) // 2
            right_x, right_y = x + (dx - dy - 1) // 2, y + (dy + dx - 1) // 2
            if 0 <= left_x < width and 0 <= left_y < height and labels[left_y, left_x] == label:
                dx, dy = dy, -dx
            elif not (0 <= right_x < width and 0 <= right_y < height and labels[right_y, right_x] == label):
                dx, dy = -dy, dx

        # Smooth the closed outline. Its first point is repeated at the end.
        for axis in range(2):
            for i in range(len(taps)):
                edges[axis, count + i] = edges[axis, i]
            for i in range(count + 1):
                smooth[axis, i] = 0
            for tap in range(len(taps)):
                weight = taps[tap]
                for i in range(count + 1):
                    smooth[axis, i] += weight * edges[axis, i + tap]

        # Take points `spacing` apart, on past the start for the chords that span it.
        perimeter = area = ahead = 0.0
        points = 0
        for i in range(count):
            step_x, step_y = smooth[0, i + 1] - smooth[0, i], smooth[1, i + 1] - smooth[1, i]
            step = np.sqrt(step_x * step_x + step_y * step_y)
            area += (smooth[0, i] * step_y - smooth[1, i] * step_x) / 2
            perimeter += step
            while ahead < step:
                even[0, points] = smooth[0, i] + step_x * ahead / step
                even[1, points] = smooth[1, i] + step_y * ahead / step
                points += 1
                ahead += spacing
            ahead -= step
        if points <= _POINTS_A_CHORD or area <= 0:  # a speck
            result[row, 0] = 1
            continue
        for i in range(_POINTS_A_CHORD):
            even[0, points + i], even[1, points + i] = even[0, i], even[1, i]

        total = squares = chords = 0.0
        for chord in range((points + _CHORD_STRIDE - 1) // _CHORD_STRIDE):
            i = chord * _CHORD_STRIDE
            chord_x = even[0, i + _POINTS_A_CHORD] - even[0, i]
            chord_y = even[1, i + _POINTS_A_CHORD] - even[1, i]
            deepest = 0.0
            for j in range(1, _POINTS_A_CHORD):
                depth = chord_x * (even[1, i + j] - even[1, i]) - chord_y * (even[0, i + j] - even[0, i])
                deepest = max(deepest, depth)
            concavity = 1000 * deepest / np.sqrt(chord_x * chord_x + chord_y * chord_y + 1e-12) / perimeter
            total += concavity
            squares += concavity * concavity
            chords += 1
        result[row, 0] = perimeter * perimeter / (4 * np.pi * area)
        result[row, 1] = total / chords
        result[row, 2] = np.sqrt(abs(squares / chords - (total / chords) ** 2))
