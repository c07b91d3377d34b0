"""From outlines to one row a nucleus, in the order of `features.DEFAULT_COLUMNS`.

`mpp` may be only an estimate, made from the nuclei's size. It sets the reach of windows and chords, but
sizes are given in `unit`s a pixel: the true scale, or 1. So an estimate never evens out a difference.
"""

from typing import NamedTuple

import cv2
import numpy as np

from station.imaging.frame import Frame
from station.imaging.region import Region
from station.workflows.learning.colour import colour_statistics
from station.workflows.protocol import Measurements
from station.workflows.tissue.architecture import density_map, optical_density, tissue_pattern
from station.workflows.tissue.features import COLUMNS, EPITHELIAL, PAPER_MPP, TEXTURE_MPP
from station.workflows.tissue.figures import Method
from station.workflows.tissue.mitosis import mitosis_scores
from station.workflows.tissue.network_version import EMBEDDING_SIZE
from station.workflows.tissue.nucleus_types import name_types
from station.workflows.tissue.objects import TissueObjects
from station.workflows.tissue.shape import Census, ellipses, outline_features, take_census
from station.workflows.tissue.surroundings import crowding, nearest_nuclei, polarity_loss, territories
from station.workflows.tissue.texture import texture_features

_TEXTURE_TRAITS = [
    COLUMNS[name]
    for name in (
        "grey_skewness",
        "correlation_d1",
        "correlation_d3",
        "homogeneity_d1",
        "entropy_d1",
        "entropy_d3",
    )
]


class Description(NamedTuple):
    values: np.ndarray  # the graded columns; `tumour_like` waits for the types
    traits: np.ndarray  # what the types are named from
    neighbours: np.ndarray
    territories: np.ndarray


def measure(frame: Frame, objects: TissueObjects, method: Method) -> Measurements:
    """Nuclei cut by the border, or by the edge of the region, count as neighbours but get no row."""
    region = objects.region or Region(0, 0, *objects.labels.shape[::-1])
    rgb, labels = frame.rgb[region.slices], np.require(objects.labels[region.slices], np.int32, ["C", "W"])
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    census = take_census(labels, grey)
    mpp, unit = frame.mpp or objects.working_mpp, frame.mpp or 1.0
    whole = census.inside(region.width, region.height) & bool(mpp)
    if not (mpp and whole.any()):
        values = np.empty((0, len(method.columns)), np.float32)
    elif method.typed:
        found = describe(grey, labels, census, mpp, unit, objects.looks[census.ids - 1])
        types, likeness = name_types(found.traits, found.neighbours)
        found.values[:, COLUMNS["tumour_like"]] = types == EPITHELIAL
        mitosis = mitosis_scores(rgb, census.centres[whole], mpp, likeness[whole])
        named = types[whole], mitosis, found.territories[whole], likeness[whole]
        values = np.hstack([found.values[whole], np.stack(named, 1)], dtype=np.float32)
    else:
        values = paper_values(grey, labels, census, mpp, unit)[whole]
    return Measurements(
        census.ids[whole],
        census.boxes[whole] + np.array([region.x, region.y, 0, 0], np.int32),
        values,
        frame.mpp,
        colour_statistics(rgb),
        objects.problem,
        columns=method.columns,
        notes=objects.notes,
    )


def paper_values(
    grey: np.ndarray,
    labels: np.ndarray,
    census: Census,
    mpp: float,
    unit: float,
    texture_mpp: float = PAPER_MPP,
) -> np.ndarray:
    """The paper's 36 columns."""
    area = census.area[:, None] * unit**2
    texture = texture_features(grey, labels, census, texture_mpp / mpp)
    return np.hstack([area, outline_features(labels, census, mpp), texture], dtype=np.float32)


def describe(
    grey: np.ndarray, labels: np.ndarray, census: Census, mpp: float, unit: float, looks: np.ndarray
) -> Description:
    height, width = grey.shape
    long_axis, short_axis, directions = ellipses(census)
    elongation, log_area = long_axis / short_axis, np.log(census.area)
    neighbours, distances = nearest_nuclei(census.centres)
    spacing, places = distances[:, :3].mean(1), (census.centres + 0.5) / (width, height)
    tissue_density, white = density_map(grey, mpp)
    among = np.column_stack(
        [
            np.abs(log_area[neighbours] - log_area[:, None]).mean(1),
            polarity_loss(directions, neighbours),
            crowding(census, width, height, mpp),
        ]
    )
    pattern = tissue_pattern(tissue_density, places, directions)
    paper = paper_values(grey, labels, census, mpp, unit, TEXTURE_MPP)
    own = long_axis * unit, short_axis * unit, elongation, optical_density(census.grey, white), spacing * unit
    values = paper, np.stack(own, 1), among, np.ones((len(paper), 1)), pattern, looks[:, :EMBEDDING_SIZE]
    sizes = census.area * mpp**2, long_axis * mpp, short_axis * mpp, elongation, spacing * mpp + 1
    unevenness = np.log((paper[:, COLUMNS["grey_variance"], None] + 1) / (census.grey[:, None] + 8) ** 2)
    traits = np.log(np.stack(sizes, 1)), np.log1p(paper[:, 1:4]), paper[:, _TEXTURE_TRAITS], among, pattern
    return Description(
        np.hstack(values, dtype=np.float32),
        np.hstack([*traits, unevenness, looks], dtype=np.float32),
        neighbours,
        territories(tissue_density, places) * (width * height * unit**2),
    )
