"""Each class's usual range of a figure."""

import numpy as np

from station.workflows.assessment import Ranges


def class_ranges(values: np.ndarray, codes: np.ndarray, classes: list[str]) -> list[Ranges]:
    """The ranges of each column of (n, columns) values, whose rows have those class codes."""
    found = {
        name: np.percentile(values[codes == code], [10, 50, 90], axis=0).T.tolist()
        for code, name in enumerate(classes)
        if code in codes
    }
    return [{name: tuple(rows[column]) for name, rows in found.items()} for column in range(values.shape[1])]
