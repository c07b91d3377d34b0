"""The paper's exhaustive search for the features that quadratic Bayes classifies best by leave-one-out."""

from typing import NamedTuple

import numpy as np

from station.support.kernels import float_kernel
from station.workflows.tissue.paper.bayes import class_scatters

SMALLEST, LARGEST = 2, 5
MOST_CASES = 300  # the paper had 92, and each further one costs another pass over 443,667 subsets


class Subset(NamedTuple):
    columns: list[int]
    errors: int  # by leave-one-out


def sample_of(classes: np.ndarray) -> np.ndarray:
    """About `MOST_CASES` rows, in the classes' own proportions, and never too few of a class to fit it."""
    random, rows = np.random.default_rng(0), []
    for code, count in enumerate(np.bincount(classes)):
        kept = max(round(count * MOST_CASES / len(classes)), 4 * LARGEST)
        rows.append(random.permutation(np.flatnonzero(classes == code))[:kept])
    return np.sort(np.concatenate(rows))


def best_subsets(points: np.ndarray, classes: np.ndarray, largest: int = LARGEST) -> list[Subset]:
    """The best subset of each size from two to `largest`; of equals, the one with the widest margin.

    `points` is (n, d), standardised. `classes` are codes from 0, each with at least two points.
    """
    counts, (cases, width) = np.bincount(classes).astype(float), points.shape
    residuals = np.empty((largest, len(counts), width, cases))
    scatters = np.empty((largest, len(counts), width, width))
    means, scatters[0] = class_scatters(points, classes)
    residuals[0] = points.T - means[:, :, None]
    distances, log_volumes = np.zeros((largest + 1, len(counts), cases)), np.zeros((largest + 1, len(counts)))
    subset, best = np.zeros(largest, np.int64), np.zeros((largest + 1, largest), np.int64)
    fewest, widest = np.full(largest + 1, cases + 1), np.zeros(largest + 1)
    _search(
        classes.astype(np.int64),
        counts,
        np.log(counts),
        np.log(counts - 1),
        residuals,
        scatters,
        distances,
        log_volumes,
        subset,
        best,
        fewest,
        widest,
    )
    return [Subset(best[size, :size].tolist(), int(fewest[size])) for size in range(SMALLEST, largest + 1)]


def smallest_good_subset(subsets: list[Subset]) -> Subset:
    """As in the paper, more features must gain more than one case."""
    fewest = min(subset.errors for subset in subsets)
    return next(subset for subset in subsets if subset.errors <= fewest + 1)


@float_kernel
def _search(
    classes: np.ndarray,
    counts: np.ndarray,
    log_counts: np.ndarray,
    log_rests: np.ndarray,
    residuals: np.ndarray,
    scatters: np.ndarray,
    distances: np.ndarray,
    log_volumes: np.ndarray,
    subset: np.ndarray,
    best: np.ndarray,
    fewest: np.ndarray,
    widest: np.ndarray,
) -> None:
    """Walks the tree of subsets depth first.

    At each depth, `residuals` and `scatters` are what the features chosen so far leave unexplained in
    each class. One more feature then adds one term to a Mahalanobis distance and a log determinant.
    The scores are those of `bayes.leave_one_out`.
    """
    largest, class_count, width, cases = residuals.shape
    depth = 0
    while depth >= 0:
        feature, size = subset[depth], depth + 1
        if feature == width:
            depth -= 1
            if depth >= 0:
                subset[depth] += 1
            continue
        for k in range(class_count):
            precision = 1 / scatters[depth, k, feature, feature]
            log_volumes[size, k] = log_volumes[depth, k] - np.log(precision)
            for i in range(cases):
                residual = residuals[depth, k, feature, i]
                distances[size, k, i] = distances[depth, k, i] + residual * residual * precision

        errors, margin = 0, 1e300  # the margin is the least lead of a case's own class, in log odds
        for i in range(cases):
            own = classes[i]
            leverage = distances[size, own, i] * counts[own] / (counts[own] - 1)
            slack = max(1 - leverage, 1e-12)
            score = (2 + size) * log_rests[own] - log_volumes[size, own] - np.log(slack)
            score -= counts[own] * leverage / slack
            lead = 1e300
            for k in range(class_count):
                rival = (2 + size) * log_counts[k] - log_volumes[size, k] - counts[k] * distances[size, k, i]
                if k != own:
                    lead = min(lead, score - rival)
            errors, margin = errors + (lead < 0), min(margin, lead)
            if errors > fewest[size] or (errors == fewest[size] and margin <= widest[size]):
                break  # it can no longer win
        else:
            fewest[size], widest[size] = errors, margin
            for place in range(size):
                best[size, place] = subset[place]

        if size == largest:
            subset[depth] += 1
            continue
        for k in range(class_count):
            for later in range(feature + 1, width):
                slope = scatters[depth, k, feature, later] / scatters[depth, k, feature, feature]
                for i in range(cases):
                    explained = slope * residuals[depth, k, feature, i]
                    residuals[size, k, later, i] = residuals[depth, k, later, i] - explained
                for other in range(later, width):
                    explained = slope * scatters[depth, k, feature, other]
                    scatters[size, k, later, other] = scatters[depth, k, later, other] - explained
        subset[size] = feature + 1
        depth = size
