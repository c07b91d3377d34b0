"""The library's cells, ready to be searched."""

from collections.abc import Iterator

import msgspec
import numpy as np

from station.workflows.learning.neighbours import nearest
from station.workflows.smear.attributes import Points, Space, weighted_distances

_DISTANCES_AT_ONCE = 2_000_000


class Gallery(msgspec.Struct):
    space: Space
    points: Points
    labels: np.ndarray  # (n,) indices into the model's classes
    patients: np.ndarray  # (n,) codes
    origins: np.ndarray  # (n, 3): reference, field and object id
    spreads: dict[str, float]  # each attribute's mean distance, by which it is normalised
    voters: int

    @property
    def per_patient(self) -> int:
        """The most votes that one patient may have: one short of a majority."""
        return self.voters // 2

    def remoteness(self, distances: np.ndarray) -> float:
        """How far a cell is from the library: its mean distance to the nearest majority of voters."""
        return float(distances[: self.voters // 2 + 1].mean())

    def search(
        self, queries: Points, weights: dict[str, float], own: np.ndarray, count: int
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each query's nearest cells and their distances. `own` is its patient's code, or -1."""
        normalised = {name: weight / self.spreads[name] for name, weight in weights.items()}
        step = max(1, _DISTANCES_AT_ONCE // len(self.labels))
        for start in range(0, len(queries), step):
            batch = slice(start, start + step)
            table = weighted_distances(queries.only(batch), self.points, normalised)
            for distances, patient in zip(table, own[batch].tolist(), strict=True):
                found = nearest(distances, count, self.patients, patient, self.per_patient)
                yield found, distances[found]
