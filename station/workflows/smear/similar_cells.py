"""The library's likes of the cell that a person points at."""

import numpy as np

from station.workflows.assessment import Assessment, Neighbour, Query
from station.workflows.smear import columns
from station.workflows.smear.attributes import place
from station.workflows.smear.cells import Cells
from station.workflows.smear.model import Retrieval

_RETRIEVED = 8


def _queried_row(cells: Cells, query: Query) -> int | None:
    """The chosen cell, or with none chosen the largest nucleus of the chosen or the latest field.

    No other cell ever stands in for one that was chosen but does not count.
    """
    in_field = cells.fields == (cells.fields[-1] if query.field is None else query.field)
    rows = np.flatnonzero(in_field if query.object is None else in_field & (cells.ids == query.object))
    order = np.lexsort((cells.values[rows, columns.NUCLEUS_AREA.start], cells.whole[rows]))
    return int(rows[order[-1]]) if len(rows) else None


def retrieve(
    result: Assessment, cells: Cells, query: Query, model: Retrieval, own: int, voting: bool
) -> None:
    """`voting` is whether the cells' own nearest neighbours decided the result."""
    if (row := _queried_row(cells, query)) is None:
        return
    cell, gallery = cells.only(np.array([row])), model.gallery
    weights = model.applicable(dict.fromkeys(query.attributes, 1) or model.weights, cell)
    for name in sorted({*query.attributes} - {*weights}):
        cause = "the scales do not match" if name == "area" else "this method has no such attribute"
        result.warnings.append(f"The search leaves out {name}: {cause}.")
    result.queried = Query(int(cell.fields[0]), int(cell.ids[0]), tuple(weights))
    if weights:
        point = place(cell.values, gallery.space)
        found, distances = next(gallery.search(point, weights, np.array([own]), _RETRIEVED))
        for rank, (index, distance) in enumerate(zip(found, distances.tolist(), strict=True)):
            reference, field, number = gallery.origins[index].tolist()
            votes = voting and rank < gallery.voters and not query.attributes
            label = model.classes[gallery.labels[index]]
            result.neighbours.append(Neighbour(reference, label, distance, field, number, votes))
