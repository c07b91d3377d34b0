"""The nuclei of a case's fields as one table, with people's corrections applied."""

from collections.abc import Sequence

import numpy as np

from station.workflows.assessment import Exhibit
from station.workflows.protocol import Field
from station.workflows.tissue.features import COLUMNS, EPITHELIAL, LYMPHOCYTE
from station.workflows.tissue.figures import DEFAULT
from station.workflows.tissue.summary import types_of

MITOSIS = "mitosis"  # the mark, and the column that ranks it


class NucleiTable:
    def __init__(self, fields: Sequence[Field]) -> None:
        """The fields are measured by the default method, and all have a scale or all have none."""
        self._fields = fields
        self.mpp = fields[0].measurements.mpp
        self.sizes = np.array([len(field.measurements.ids) for field in fields])
        self.field_rows = np.repeat(np.arange(len(fields)), self.sizes)
        self.ids = np.concatenate([field.measurements.ids for field in fields])
        types = np.concatenate([types_of(field, DEFAULT) for field in fields])
        self.epithelial, self.lymphocytes = types == EPITHELIAL, types == LYMPHOCYTE
        self.accepted, self.rejected = self._marked(True), self._marked(False)

    def __getitem__(self, name: str) -> np.ndarray:
        parts = [field.measurements.values[:, COLUMNS[name]] for field in self._fields]
        return np.concatenate(parts, dtype=float)

    def exhibit(self, row: int, caption: str) -> Exhibit:
        return Exhibit(self._fields[self.field_rows[row]].id, int(self.ids[row]), caption)

    def _marked(self, answer: bool) -> np.ndarray:
        marked = np.zeros(len(self.ids), bool)
        for field, end, size in zip(self._fields, self.sizes.cumsum(), self.sizes, strict=True):
            if numbers := [number for number, said in field.marks.get(MITOSIS, {}).items() if said == answer]:
                marked[end - size : end] = np.isin(field.measurements.ids, numbers)
        return marked
