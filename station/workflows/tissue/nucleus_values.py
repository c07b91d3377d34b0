"""From outlines to one row of features a nucleus, in the order of `features.DEFAULT_FEATURES`.

`mpp` may be only an estimate, made from the nuclei's size. It sets the reach of windows and chords, but
sizes are given in `unit`s a pixel: the true scale, or 1. So an estimate never evens out a difference.
"""

import cv2
import numpy as np

from station.imaging.frame import Frame
from station.imaging.region import Region
from station.workflows.learning.colour import colour_statistics
from station.workflows.protocol import Measurements, Objects
from station.workflows.tissue.architecture import density_map, optical_density, tissue_pattern
from station.workflows.tissue.features import DEFAULT_FEATURES, PAPER_FEATURES, PAPER_MPP, TEXTURE_MPP
from station.workflows.tissue.shape import Census, ellipses, outline_features, take_census
from station.workflows.tissue.surroundings import crowding, nearest_nuclei, polarity_loss
from station.workflows.tissue.texture import texture_features

LYMPHOCYTE_AREA_UM2, LYMPHOCYTE_ELONGATION = 28.0, 1.5  # at most: round, and under 6 µm across
INFILTRATE_AREA_UM2 = 42.0
SPINDLE_ELONGATION, SPINDLE_CROWDING = 2.5, 0.2  # at least, and at most: long, and in loose tissue


def measure(frame: Frame, objects: Objects, as_published: bool) -> Measurements:
    """Nuclei cut by the border, or by the edge of the region, count as neighbours but get no row."""
    region = Region(*map(int, objects.extras.get("region", (0, 0, *objects.labels.shape[::-1]))))
    rgb, labels = frame.rgb[region.slices], np.require(objects.labels[region.slices], np.int32, ["C", "W"])
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    census = take_census(labels, grey)
    mpp, unit = frame.mpp or objects.working_mpp, frame.mpp or 1.0
    if not (mpp and len(census.ids)):
        census = census.only(np.arange(0))
        values = np.empty((0, len(PAPER_FEATURES if as_published else DEFAULT_FEATURES)), np.float32)
    elif as_published:
        values = paper_values(grey, labels, census, mpp, unit)
    else:
        values = default_values(grey, labels, census, mpp, unit, objects.extras["embedding"][census.ids - 1])
    boxes = census.boxes + np.array([region.x, region.y, 0, 0], np.int32)
    measurements = Measurements(census.ids, boxes, values, frame.mpp, colour_statistics(rgb), objects.problem)
    return measurements.only(census.inside(region.width, region.height))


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


def default_values(
    grey: np.ndarray, labels: np.ndarray, census: Census, mpp: float, unit: float, embedding: np.ndarray
) -> np.ndarray:
    height, width = grey.shape
    long_axis, short_axis, directions = ellipses(census)
    elongation, log_area = long_axis / short_axis, np.log(census.area)
    neighbours, distances = nearest_nuclei(census.centres)
    crowded = crowding(census, width, height, mpp)
    tissue_density, white = density_map(grey, mpp)
    density = optical_density(census.grey, white)
    beyond = (
        long_axis * unit,
        short_axis * unit,
        elongation,
        density,
        distances[:, :3].mean(1) * unit,
        np.abs(log_area[neighbours] - log_area[:, None]).mean(1),
        polarity_loss(directions, neighbours),
        crowded,
        tumour_like(census.area * mpp**2, elongation, density, crowded, neighbours),
    )
    pattern = tissue_pattern(tissue_density, (census.centres + 0.5) / (width, height), directions)
    paper = paper_values(grey, labels, census, mpp, unit, TEXTURE_MPP)
    return np.hstack([paper, np.stack(beyond, 1), pattern, embedding], dtype=np.float32)


def tumour_like(
    area_um2: np.ndarray,
    elongation: np.ndarray,
    density: np.ndarray,
    crowded: np.ndarray,
    neighbours: np.ndarray,
) -> np.ndarray:
    """False for what looks like a lymphocyte (small, round, darker than the rest) or a stromal cell."""
    small_round = (area_um2 < LYMPHOCYTE_AREA_UM2) & (elongation < LYMPHOCYTE_ELONGATION)
    spindle = (elongation > SPINDLE_ELONGATION) & (crowded < SPINDLE_CROWDING)
    rest = density[~small_round & ~spindle]
    dark = density > (np.median(rest) if len(rest) else np.inf)
    lymphocyte = small_round & dark
    # In an infiltrate, cells squeeze each other out of round, and plasma cells are larger.
    infiltrate = dark & (area_um2 < INFILTRATE_AREA_UM2) & (lymphocyte[neighbours].sum(1) >= 2)
    return ~(lymphocyte | infiltrate | spindle)
