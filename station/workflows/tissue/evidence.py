"""Why a case got its suggestion: the figures that weighed most, and the most similar confirmed cases."""

from collections.abc import Sequence

import numpy as np

from station.workflows.assessment import Evidence, Neighbour
from station.workflows.learning.discriminant import Discriminant
from station.workflows.learning.neighbours import nearest
from station.workflows.learning.ranges import class_ranges
from station.workflows.tissue.features import LEADING, Figure
from station.workflows.tissue.model import TissueModel

MOST_EVIDENCE = 6
SIMILAR_CASES = 8
_CONSIDERED = 3 * MOST_EVIDENCE


def named_figures(figures: Sequence[Figure], values: np.ndarray, mpp: float | None) -> dict[str, float]:
    """Those that mean something to a person, the most telling first."""
    places = {name: place for place, name in enumerate(LEADING)}
    pairs = zip((figure.feature for figure in figures), values.tolist(), strict=True)
    ordered = sorted(pairs, key=lambda pair: places.get(pair[0].name, len(places)))
    return {feature.key(mpp): value for feature, value in ordered if feature.shown}


def evidence(
    model: TissueModel, point: np.ndarray, scores: np.ndarray, figures: Sequence[Figure], own: int | None
) -> list[Evidence]:
    """For the likeliest class against the next. `point` is standardised; patient `own` is in no range."""
    one, other = np.argsort(-scores, kind="stable")[:2]
    parts = model.classifier.contributions(model.readable(point), one, other)
    shown = np.array([figure.feature.shown for figure in figures])
    library = model.atlas.cases().only(model.atlas.patients != own)
    # The network's activations mean nothing one by one, so they speak as one figure: their log odds.
    learned = parts[~shown].sum()
    total = np.abs(parts[shown]).sum() + abs(learned)
    heaviest = np.argsort(-np.abs(parts * shown))[: min(np.count_nonzero(parts * shown), _CONSIDERED)]
    values = library.points[:, heaviest] * model.spread[heaviest] + model.centre[heaviest]

    def item(name: str, unit: str, value: float, part: float, ranges: dict) -> Evidence:
        favours = model.classes[one if part > 0 else other]
        return Evidence(name, unit, float(value), float(abs(part) / total), favours, ranges)

    mpp = model.mpp_range and model.mpp_range[0]
    items = [
        item(
            figures[column].spoken,
            figures[column].feature.unit(mpp),
            point[column] * model.spread[column] + model.centre[column],
            parts[column],
            ranges,
        )
        for column, ranges in zip(heaviest, class_ranges(values, library.classes, model.classes), strict=True)
    ]
    if learned:
        theirs = model.classifier.contributions(model.readable(library.points), one, other) @ ~shown
        ranges = class_ranges(theirs[:, None], library.classes, model.classes)[0]
        items.append(item("appearance to the network", "", learned, learned, ranges))
    if isinstance(model.classifier, Discriminant):
        # A figure can weigh against its own ranges, to offset another that it moves with. That is no reason.
        rivals = model.classes[one], model.classes[other]
        items = [each for each in items if each.favours == _nearer_median(each, rivals)]
    return sorted(items, key=lambda each: -each.weight)[:MOST_EVIDENCE]


def _nearer_median(item: Evidence, classes: tuple[str, str]) -> str:
    return min(classes, key=lambda name: abs(item.ranges[name][1] - item.value))


def similar_cases(model: TissueModel, point: np.ndarray, own: int | None) -> list[Neighbour]:
    """By the figures that tell the classes apart, each with its most similar field. None of them votes."""
    atlas = model.atlas

    def distances_to(points: np.ndarray) -> np.ndarray:
        return np.sqrt(np.square(points - point) @ model.likeness**2)

    distances = distances_to(atlas.points)
    neighbours = []
    for row in nearest(distances, SIMILAR_CASES, atlas.patients, own):
        fields = slice(*np.searchsorted(atlas.field_cases, [row, row + 1]))
        field = atlas.field_ids[fields][distances_to(atlas.field_points[fields]).argmin()]
        label = model.classes[atlas.classes[row]]
        neighbours.append(
            Neighbour(int(atlas.references[row]), label, float(distances[row]), int(field), votes=False)
        )
    return neighbours
