"""Why a case got its suggestion: the figures that weighed most, and the most similar confirmed cases."""

from collections.abc import Sequence

import numpy as np

from station.workflows.assessment import Evidence, Neighbour, Ranges
from station.workflows.learning.neighbours import nearest
from station.workflows.learning.ranges import class_ranges
from station.workflows.protocol import Column
from station.workflows.tissue.figures import Figure
from station.workflows.tissue.model import TissueModel

MOST_EVIDENCE = 6
SIMILAR_CASES = 8
_CONSIDERED = 4 * MOST_EVIDENCE
_APPEARANCE = Column(
    "learned",
    title="appearance to the network",
    meaning="The log odds from 64 values that the outlining network sees in a nucleus; they have no names",
)


def evidence(
    model: TissueModel, point: np.ndarray, scores: np.ndarray, figures: Sequence[Figure], own: int | None
) -> list[Evidence]:
    """For the likeliest class against the next. `point` is standardised; patient `own` is in no range."""
    one, other = np.argsort(-scores, kind="stable")[:2]
    parts = model.classifier.contributions(model.readable(point), one, other)
    shown = np.array([figure.column.shown for figure in figures])
    library = model.atlas.cases().only(model.atlas.patients != own)
    # The network's activations mean nothing one by one, so they speak as one figure: their log odds.
    learned = parts[~shown].sum()
    total = np.abs(parts[shown]).sum() + abs(learned)
    heaviest = np.argsort(-np.abs(parts * shown))[: min(np.count_nonzero(parts * shown), _CONSIDERED)]
    values = library.points[:, heaviest] * model.spread[heaviest] + model.centre[heaviest]

    def item(column: Column, value: float, part: float, ranges: Ranges) -> Evidence:
        favours, unit = model.classes[one if part > 0 else other], column.unit(mpp)
        return Evidence(
            column.title, unit, float(value), float(abs(part) / total), favours, ranges, column.meaning
        )

    mpp = model.mpp_range and model.mpp_range[0]
    items = [
        item(
            figures[index].column,
            point[index] * model.spread[index] + model.centre[index],
            parts[index],
            ranges,
        )
        for index, ranges in zip(heaviest, class_ranges(values, library.classes, model.classes), strict=True)
    ]
    if learned:
        theirs = model.classifier.contributions(model.readable(library.points), one, other) @ ~shown
        ranges = class_ranges(theirs[:, None], library.classes, model.classes)[0]
        items.append(item(_APPEARANCE, learned, learned, ranges))
    # A figure can weigh against its own ranges, to offset another that it moves with. That is no reason.
    return sorted(filter(agrees_with_its_ranges, items), key=lambda each: -each.weight)[:MOST_EVIDENCE]


def agrees_with_its_ranges(item: Evidence) -> bool:
    """Whether the value is nearest to the class that it favours, by that class's range and by its median."""
    distances = {
        name: (max(low - item.value, item.value - high, 0), abs(median - item.value))
        for name, (low, median, high) in item.ranges.items()
    }
    to_range, to_median = distances.pop(item.favours)
    return all(to_range <= other[0] and to_median < other[1] for other in distances.values())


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
