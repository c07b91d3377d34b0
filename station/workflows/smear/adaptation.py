"""How a laboratory's confirmed cells correct the shipped network, and add classes to it.

The network's errors on the nearest confirmed cells are interpolated by a Gaussian process, and taken
off its chances. The correction fades with distance, so a library without blasts does not hide a blast.
"""

from collections.abc import Mapping

import numpy as np

from station.workflows.learning.neighbours import euclidean
from station.workflows.smear import columns, naming
from station.workflows.smear.attributes import learned_points
from station.workflows.smear.cell_types import OUTPUTS, TYPES
from station.workflows.smear.model import Retrieval
from station.workflows.smear.roles import role_of

_NEAREST = 24
_LENGTH = 0.6  # between learned points, where two classes lie about 1.4 apart
_NOISE = 0.1
_DISTANCES_AT_ONCE = 2_000_000


def _likeness(squared_distances: np.ndarray) -> np.ndarray:
    return np.exp(-np.sqrt(np.maximum(squared_distances, 0)) / _LENGTH)


def _influences(points: np.ndarray, model: Retrieval, own: int) -> tuple[np.ndarray, np.ndarray]:
    """Each point's nearest cells of other patients, and the weight of each: both (n, k)."""
    gallery = model.gallery
    library, squared = gallery.points.coordinates["learned"], gallery.points.squared["learned"]
    distances = euclidean(points, library, squared)
    distances[:, gallery.patients == own] = np.inf
    count = min(_NEAREST, len(library))
    near = np.argpartition(distances, count - 1, axis=1)[:, :count]
    towards = np.take_along_axis(distances, near, axis=1)
    usable = np.isfinite(towards)
    among = squared[near][:, None] + squared[near][..., None] - 2 * library[near] @ library[near].mT
    system = _likeness(among) * usable[:, None] * usable[..., None] + _NOISE * np.eye(count, dtype=np.float32)
    return near, np.linalg.solve(system, _likeness(towards**2)[..., None])[..., 0]


def adapted(
    values: np.ndarray, model: Retrieval, own: int, configured: Mapping[str, str]
) -> list[naming.Verdict]:
    """Over the library's classes, and those of the network's that the library does not have."""
    roles = [role_of(name, configured) for name in model.classes]
    others = [name for name in OUTPUTS if name not in TYPES or name not in roles]
    names, roles = [*model.classes, *others], [*roles, *others]
    # A type's chance is shared between the library's classes of that type, such as band and segmented.
    sharing = np.array([[role == output for role in roles] for output in OUTPUTS], np.float32)
    sharing /= sharing.sum(axis=1, keepdims=True)
    chances, points = values[:, columns.CHANCES] @ sharing, learned_points(values, model.gallery.space)
    step = max(1, _DISTANCES_AT_ONCE // len(model.chances))
    for batch in (slice(start, start + step) for start in range(0, len(values), step)):
        near, weights = _influences(points[batch], model, own)
        errors = (
            np.eye(len(names), dtype=np.float32)[model.gallery.labels[near]] - model.chances[near] @ sharing
        )
        chances[batch] += np.einsum("nk,nkc->nc", weights, errors)
    chances = np.maximum(chances, 1e-6)
    return naming.verdicts(values, chances / chances.sum(axis=1, keepdims=True), names, roles)
