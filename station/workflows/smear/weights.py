"""The attributes' weights, by downhill simplex on the summed recall of the classes."""

import numpy as np

_STARTS = 16


def mean_recall(distances: np.ndarray, query_labels: np.ndarray, labels: np.ndarray, voters: int) -> float:
    """The paper's objective over the number of classes. A query without a majority counts as wrong."""
    voters = min(voters, distances.shape[1])
    limit = np.partition(distances, voters - 1, axis=1)[:, voters - 1 : voters]
    for_own = ((distances <= np.nan_to_num(limit)) & (labels == query_labels[:, None])).sum(axis=1)
    counts = np.bincount(query_labels)
    return float(np.mean(np.bincount(query_labels, 2 * for_own > voters)[counts > 0] / counts[counts > 0]))


def _tessellation(size: int) -> list[np.ndarray]:
    """Starting simplexes in the first `size - 1` weights. For three, 16 triangles tile all mixtures."""
    if size != 3:
        return [
            corners[:, :-1] for corners in np.random.default_rng(0).dirichlet(np.ones(size), (_STARTS, size))
        ]
    upward, downward = np.array([[0, 0], [1, 0], [0, 1]]), np.array([[1, 1], [1, 0], [0, 1]])
    triangles = [
        (shape + np.array([x, y])) / 4 for shape in (upward, downward) for x in range(4) for y in range(4)
    ]
    return [corners for corners in triangles if corners.sum(axis=1).max() <= 1]


def best_weights(
    by_attribute: np.ndarray, barred: np.ndarray, query_labels: np.ndarray, labels: np.ndarray, voters: int
) -> tuple[np.ndarray, float]:
    """Weights that sum to 1 for (attributes, queries, cells) distances, and their mean recall.

    `barred` (queries, cells) is added to the distances: infinite for a query's own patient.
    """
    from scipy.optimize import minimize

    def weights_of(free: np.ndarray) -> np.ndarray:
        weights = np.maximum(np.append(free, 1 - free.sum()), 0)
        return (weights / weights.sum()).astype(np.float32)

    def cost(free: np.ndarray) -> float:
        return -mean_recall(
            np.tensordot(weights_of(free), by_attribute, 1) + barred, query_labels, labels, voters
        )

    options = {"xatol": 0.03, "fatol": 0.01, "maxfev": 30}
    runs = [
        minimize(cost, corners[0], method="Nelder-Mead", options=options | {"initial_simplex": corners})
        for corners in _tessellation(len(by_attribute))
    ]
    best = min(runs, key=lambda run: run.fun)
    return weights_of(best.x), -best.fun
