"""The public data sets in ../shared/data, as training and the benchmarks read them."""

import csv
from pathlib import Path

import cv2

SHARED = Path(__file__).parents[2] / "shared"
DATA = SHARED / "data"


def rows(name):
    with (DATA / name / "index.csv").open() as table:
        return list(csv.DictReader(table))


def read(name, row):
    return cv2.imread(DATA / name / row["path"], cv2.IMREAD_COLOR_RGB)


def read_mask(name, row):
    return cv2.imread(DATA / name / row["mask"], cv2.IMREAD_UNCHANGED)
