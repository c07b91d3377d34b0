"""Fits the constants of station/workflows/tissue/paper/segmenter.py on the training sets, and prints them.

python -m training.paper_segmenter
"""

import itertools

import cv2
import numpy as np

from station.workflows.tissue.features import PAPER_MPP
from station.workflows.tissue.paper.segmenter import evenly_exposed, nearest_mean, opened_and_closed, spreads
from station.workflows.tissue.shape import outline_features, take_census
from training.public_data import read, read_mask, rows

SETS = {"nuinsseg": 0.25 / 1.4, "tnbc": 0.25, "consep": 0.275}  # µm per pixel, by the size of their nuclei
PICTURES_A_SET = 40
SIDE = 512
WIDTHS_UM = (0.75, 1.25, 1.75, 2.25, 2.75)  # octagons of 3 to 11 px


def pictures():
    """Grey pictures and their true labels, at the paper's scale."""
    for name, mpp in SETS.items():
        folder = f"nuclei/{name}"
        for row in np.random.default_rng(0).choice(rows(folder), PICTURES_A_SET, replace=False):
            zoom = {"dsize": None, "fx": mpp / PAPER_MPP, "fy": mpp / PAPER_MPP}
            grey = cv2.resize(cv2.cvtColor(read(folder, row), cv2.COLOR_RGB2GRAY), **zoom)
            truth = read_mask(folder, row)
            truth = cv2.resize(truth, **zoom, interpolation=cv2.INTER_NEAREST_EXACT)
            yield grey[:SIDE, :SIDE], truth[:SIDE, :SIDE].astype(np.int32)


def matches(mask, truth):
    """The mask's objects, and each one's overlap with a true nucleus where that is over a half, else 0."""
    count, labels = cv2.connectedComponents(mask, connectivity=4)
    table = np.bincount((labels * (truth.max() + 1) + truth).ravel(), minlength=count * (truth.max() + 1))
    table = table.reshape(count, -1)
    overlap = (table / np.maximum(table.sum(0) + table.sum(1)[:, None] - table, 1))[1:, 1:].max(1, initial=0)
    return labels, np.where(overlap > 0.5, overlap, 0)


def fit_rejection(masks, truths):
    """The best panoptic quality, and the limits that give it."""
    rows = []
    for mask, truth in zip(masks, truths, strict=True):
        labels, overlap = matches(mask, truth)
        census = take_census(labels, mask)
        shape = outline_features(labels, census, PAPER_MPP)
        rows.append(np.column_stack([overlap, shape[:, :2], census.area * PAPER_MPP**2]))
    overlap, roundness, concavity, area = np.concatenate(rows).T
    nuclei = sum(np.count_nonzero(np.unique(truth)) for truth in truths)

    def quality(limits):
        kept = (roundness <= limits[0]) & (concavity <= limits[1]) & (area >= limits[2])
        return overlap[kept].sum() / ((kept.sum() + nuclei) / 2)

    grid = itertools.product(np.arange(1.2, 4, 0.1), np.arange(0.5, 10, 0.5), range(2, 12))
    limits = max(grid, key=quality)
    return quality(limits), limits


def main():
    greys, truths = zip(*pictures(), strict=True)
    features = [spreads(evenly_exposed(grey)) for grey in greys]
    pairs = [(each, truth > 0) for each, truth in zip(features, truths, strict=True) if truth.any()]
    nucleus = np.mean([each[:, inside].mean(1) for each, inside in pairs], 0)
    background = np.mean([each[:, ~inside].mean(1) for each, inside in pairs], 0)
    masks = [nearest_mean(each, nucleus, background) for each in features]
    fits = {
        widths: fit_rejection([opened_and_closed(mask, *widths) for mask in masks], truths)
        for widths in itertools.product(WIDTHS_UM, WIDTHS_UM[:2])
    }
    widths = max(fits, key=fits.get)
    quality, limits = fits[widths]
    print("NUCLEUS_MEAN = ({:.4g}, {:.4g})".format(*nucleus))
    print("BACKGROUND_MEAN = ({:.4g}, {:.4g})".format(*background))
    print("OPENING_UM, CLOSING_UM = {}, {}".format(*widths))
    print("MOST_ROUNDNESS, MOST_CONCAVITY, LEAST_AREA_UM2 = {:.3g}, {:.3g}, {}".format(*limits))
    print(f"# Panoptic quality on these pictures: {quality:.3f}")


if __name__ == "__main__":
    main()
