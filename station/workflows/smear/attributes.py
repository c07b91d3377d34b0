"""The distance between cells in each attribute: shape, texture, area, colour and learned."""

import msgspec
import numpy as np

from station.workflows.learning.neighbours import euclidean, squared_lengths
from station.workflows.smear import columns, fourier, texture

_SHRINKAGE = 0.2  # of a cell's own texture variances towards the library's
_LEARNED_WEIGHTS = np.repeat(np.array([1, 0.4], np.float32), columns.LEARNED_SIZE // 2)  # kind, detail
_CIRCLE = np.eye(2, dtype=np.float32).ravel()


class Space(msgspec.Struct):
    """Turns rows of measurements into points. It is fitted on the library."""

    centre: np.ndarray  # a typical row
    texture_axes: np.ndarray  # (15, 15): along these the library's mean covariance is the identity


class Points(msgspec.Struct):
    coordinates: dict[str, np.ndarray]  # attribute: (n, d) float32
    squared: dict[str, np.ndarray]  # their squared lengths
    texture_variances: np.ndarray  # (n, 15)

    def __len__(self) -> int:
        return len(self.texture_variances)

    def only(self, rows: np.ndarray | slice) -> "Points":
        return Points(
            {name: points[rows] for name, points in self.coordinates.items()},
            {name: lengths[rows] for name, lengths in self.squared.items()},
            self.texture_variances[rows],
        )


def texture_axes(mean_row: np.ndarray) -> np.ndarray:
    covariance = np.zeros((texture.SIZE, texture.SIZE))
    covariance[columns.UPPER_TRIANGLE] = mean_row[columns.TEXTURE_COVARIANCE]
    variances, axes = np.linalg.eigh(covariance, "U")
    return (axes / np.sqrt(np.maximum(variances, 0) + 1e-6)).astype(np.float32)


def _sizes(values: np.ndarray) -> np.ndarray:
    """The logs of the nucleus's area and of the whole cell's relative to it."""
    nucleus, cell = values[..., columns.AREAS].T
    nucleus = np.where(nucleus > 0, nucleus, cell)
    return np.log(np.stack([nucleus, cell / nucleus], axis=-1))


def learned_points(values: np.ndarray, space: Space) -> np.ndarray:
    return (values[:, columns.LEARNED] - space.centre[columns.LEARNED]) * _LEARNED_WEIGHTS


def place(values: np.ndarray, space: Space) -> Points:
    def centred(block: slice) -> np.ndarray:
        return values[:, block] - space.centre[block]

    shape = values[:, columns.SHAPE].copy()
    shape[:, :4] -= _CIRCLE
    coordinates = {
        "shape": shape,
        "texture": centred(columns.TEXTURE) @ space.texture_axes,
        "area": _sizes(values) - _sizes(space.centre),
        "colour": centred(columns.NUCLEUS_COLOUR),
    }
    if values.shape[1] > columns.LEARNED.start:
        coordinates["learned"] = learned_points(values, space)
    squared = {name: squared_lengths(points) for name, points in coordinates.items()}
    return Points(coordinates, squared, _texture_variances(values, space.texture_axes))


def _texture_variances(values: np.ndarray, axes: np.ndarray) -> np.ndarray:
    row, column = columns.UPPER_TRIANGLE
    products = axes[row] * axes[column]
    products[row != column] *= 2  # the lower triangle is not stored
    return (1 - _SHRINKAGE) * np.maximum(values[:, columns.TEXTURE_COVARIANCE] @ products, 0) + _SHRINKAGE


def _mahalanobis(queries: Points, library: Points) -> np.ndarray:
    """Under the mean of the two cells' covariances, each shrunk to its diagonal in the library's axes."""
    means, twos = library.coordinates["texture"], np.full(texture.SIZE, 2, np.float32)
    result = np.empty((len(queries), len(library)), np.float32)
    for row, mean, variances in zip(
        result, queries.coordinates["texture"], queries.texture_variances, strict=True
    ):
        squares = means - mean
        squares *= squares
        squares /= library.texture_variances + variances
        np.sqrt(squares @ twos, out=row)
    return result


def distances(queries: Points, library: Points, attribute: str) -> np.ndarray:
    """(queries, library) float32."""
    if attribute == "texture":
        return _mahalanobis(queries, library)
    own = queries.coordinates[attribute]
    points = library.coordinates[attribute]
    squared = library.squared[attribute]
    result = euclidean(own, points, squared)
    if attribute == "shape":
        np.minimum(result, euclidean(fourier.half_turned(own), points, squared), out=result)
    return result


def weighted_distances(queries: Points, library: Points, weights: dict[str, float]) -> np.ndarray:
    total = np.zeros((len(queries), len(library)), np.float32)
    for attribute, weight in weights.items():
        total += np.float32(weight) * distances(queries, library, attribute)
    return total
