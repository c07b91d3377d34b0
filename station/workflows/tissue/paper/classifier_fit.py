"""The paper's classifier on a library, with the figures that the paper reports."""

import numpy as np

from station.errors import StationError
from station.workflows.tissue.features import COLUMNS, PAPER_PRESET
from station.workflows.tissue.figures import PAPER
from station.workflows.tissue.model import Atlas
from station.workflows.tissue.paper.bayes import QuadraticBayes, fit_bayes, leave_one_out
from station.workflows.tissue.settings import TissueSettings


def fit_as_published(
    atlas: Atlas, classes: list[str], settings: TissueSettings
) -> tuple[QuadraticBayes, list[str]]:
    counts = np.bincount(atlas.classes)
    if counts.min() < 2:
        raise StationError(
            f"the paper's method needs two cases of each class, and {classes[counts.argmin()]} has one"
        )
    if settings.paper_features == "preset":
        columns, source = [COLUMNS[name] for name in PAPER_PRESET], "The paper's own features"
    else:
        from station.workflows.tissue.paper import feature_search as search

        # With a case left out, a class's covariance has rank `count - 2` at most.
        largest = int(np.clip(counts.min() - 2, search.SMALLEST, search.LARGEST))
        rows = search.sample_of(atlas.classes)
        subsets = search.best_subsets(atlas.points[rows], atlas.classes[rows], largest)
        columns = search.smallest_good_subset(subsets).columns
        source = f"The best of all subsets of {search.SMALLEST} to {largest} features"
        if len(rows) < len(atlas.classes):
            source += f", on a sample of {len(rows)} cases"
    given = leave_one_out(atlas.points, atlas.classes, columns)
    notes = [f"{source}: {', '.join(PAPER.columns[column].name for column in columns)}."]
    for code, name in enumerate(classes):
        row = np.bincount(given[atlas.classes == code], minlength=len(classes))
        cells = ", ".join(f"{count} as {other}" for other, count in zip(classes, row, strict=True))
        notes.append(f"Leave-one-out truth table, {name}: {cells} ({row[code] / row.sum():.1%} right).")
    notes.append(
        f"Leave-one-out accuracy, as the paper reports it, is {(given == atlas.classes).mean():.1%}. It "
        "flatters wherever the same cases chose the features or share a patient: trust the nested figure."
    )
    return fit_bayes(atlas.points, atlas.classes, columns), notes
