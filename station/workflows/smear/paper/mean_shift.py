"""Steps 2 to 7 of the paper's segmentation: clustering colours by mean shift."""

import numpy as np

from station.support.kernels import float_kernel, kernel
from station.workflows.learning.neighbours import euclidean

_LEAST_DENSITY = 0.002  # the paper's T1, as a share of all points
_VALLEY = 0.75  # between two clusters the density must fall below this share of the lower peak
_VOTERS = 3


@float_kernel
def _sphere(axes: np.ndarray, centre: np.ndarray, radius: float, mean: np.ndarray) -> int:
    """Counts the points within `radius` and writes their mean. `axes` is (3, n), sorted along the first."""
    low, high = 0, axes.shape[1]
    while low < high:
        middle = (low + high) // 2
        if axes[0, middle] < centre[0] - radius:
            low = middle + 1
        else:
            high = middle
    count, sum_l, sum_u, sum_v = 0, 0.0, 0.0, 0.0
    for index in range(low, axes.shape[1]):
        dl, du, dv = axes[0, index] - centre[0], axes[1, index] - centre[1], axes[2, index] - centre[2]
        if dl > radius:
            break
        inside = dl * dl + du * du + dv * dv <= radius * radius
        count += inside
        sum_l, sum_u, sum_v = sum_l + inside * dl, sum_u + inside * du, sum_v + inside * dv
    share = 1 / max(count, 1)
    mean[0] = centre[0] + sum_l * share
    mean[1] = centre[1] + sum_u * share
    mean[2] = centre[2] + sum_v * share
    return count


@kernel
def _climb(axes: np.ndarray, point: np.ndarray, radius: float, mean: np.ndarray) -> None:
    """Moves `point` up the density until the mean shift vanishes."""
    for _ in range(60):
        _sphere(axes, point, radius, mean)
        moved = 0.0
        for axis in range(3):
            moved += (mean[axis] - point[axis]) ** 2
            point[axis] = mean[axis]
        if moved < (0.02 * radius) ** 2:
            return


def _sample_set(
    points: np.ndarray, axes: np.ndarray, radius: float, random: np.random.Generator
) -> np.ndarray:
    """Points drawn at random, at least `radius` apart and in no sparsely populated place."""
    pool, samples, mean = points[random.permutation(len(points))[:2000]], [], np.empty(3, np.float32)
    covered = np.zeros(len(pool), bool)
    columns = np.ascontiguousarray(pool.T)
    for index, point in enumerate(pool):
        if not covered[index] and _sphere(axes, point, radius, mean) >= _LEAST_DENSITY * len(points):
            samples.append(point)
            covered |= np.square(columns - point[:, None]).sum(axis=0) < radius**2
    return np.array(samples or [pool[0]])


def _chained(near: np.ndarray) -> np.ndarray:
    """Numbers the groups that a square matrix of nearness links together."""
    groups = np.arange(len(near))
    while ((lowest := np.where(near, groups, len(near)).min(axis=1)) < groups).any():
        groups = lowest[lowest]
    return np.unique(groups, return_inverse=True)[1]


def _surviving(centres: np.ndarray, axes: np.ndarray, radius: float) -> np.ndarray:
    """For each centre, itself, or the denser one from which no valley parts it."""
    mean = np.empty(3, np.float32)
    peaks = np.array([_sphere(axes, centre, radius, mean) for centre in centres])
    gaps, order = euclidean(centres, centres), np.argsort(-peaks, kind="stable")
    heirs = np.arange(len(centres))
    for rank, lower in enumerate(order):
        for higher in sorted(order[:rank], key=gaps[lower].__getitem__):
            path = np.linspace(
                centres[lower], centres[higher], int(2 * gaps[lower, higher] / radius) + 2, dtype=np.float32
            )
            if all(_sphere(axes, point, radius, mean) >= _VALLEY * peaks[lower] for point in path[1:-1]):
                heirs[lower] = heirs[higher]
                break
    return heirs


def cluster(points: np.ndarray, radius: float, random: np.random.Generator) -> np.ndarray:
    """The cluster, numbered from 0, of each of the (n, 3) float32 points."""
    axes = np.ascontiguousarray(points[np.argsort(points[:, 0])].T)
    samples = _sample_set(points, axes, radius, random)
    modes, mean = samples.copy(), np.empty(3, np.float32)
    for mode in modes:
        _climb(axes, mode, radius, mean)
        mode += random.normal(0, radius / 8, 3)  # a plateau can stop the climb early
        _climb(axes, mode, radius, mean)
    groups = _chained(np.linalg.norm(modes[:, None] - modes, axis=2) < radius)
    centres = np.array([modes[groups == group].mean(axis=0) for group in range(groups.max() + 1)])
    of_sample = _surviving(centres, axes, radius)[groups]

    distances, votes = euclidean(points, samples), []
    for _ in range(_VOTERS):
        closest = distances.argmin(axis=1)
        votes.append(of_sample[closest])
        distances[np.arange(len(points)), closest] = np.inf
    return np.unique(np.where(votes[1] == votes[2], votes[1], votes[0]), return_inverse=True)[1]
