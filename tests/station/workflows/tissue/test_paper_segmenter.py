import cv2
import numpy as np
import pytest

from station.imaging.frame import Frame
from station.workflows.tissue.paper.segmenter import nuclear_mask, octagon, segment_as_published, spreads


def test_spreads_follow_the_equations():
    grey = np.random.default_rng(0).integers(256, size=(9, 11), dtype=np.uint8)
    window = np.pad(grey[2:7, 4:9].astype(float), 5)
    m, n = np.mgrid[0:6, -5:6]
    a = np.array(
        [(window * np.roll(window, shift, (0, 1))).sum() for shift in zip(m.flat, n.flat, strict=True)]
    )
    m, n = m.ravel() - a @ m.ravel() / a.sum(), n.ravel() - a @ n.ravel() / a.sum()
    assert spreads(grey)[:, 4, 6] == pytest.approx([a @ (m * n), a @ (m * n) ** 2], rel=1e-3)


def test_the_papers_element_is_an_octagon():
    assert octagon(2.75).sum(1).tolist() == [5, 7, 9, 11, 11, 11, 11, 11, 9, 7, 5]


@pytest.mark.parametrize(("mpp", "lamp"), [(0.125, 1), (0.25, 1), (0.5, 1), (0.5, 0.4)])
def test_single_nuclei_are_kept_and_clumps_and_specks_rejected(mpp, lamp):
    grey = np.full((round(60 / mpp), round(120 / mpp)), 170, np.uint8)
    grey[:, round(108 / mpp) :] = 250  # glass
    clump = [(50, 30), (57, 30), (64, 30), (71, 30), (57, 37), (57, 44), (57, 23)]
    for x, y, radius in [(15, 15, 4), (96, 40, 5), (30, 50, 0.8), *[(*place, 4) for place in clump]]:
        cv2.circle(grey, (round(x / mpp), round(y / mpp)), round(radius / mpp), 100, -1)
    labels = segment_as_published(Frame(np.dstack([grey * lamp] * 3).astype(np.uint8), mpp)).labels
    radii_um = np.sqrt(np.bincount(labels.ravel())[1:] / np.pi) * mpp
    assert radii_um == pytest.approx([4, 5], abs=0.6)  # half the window


def test_tiles_leave_no_seams():
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(500, 500)), (0, 0), 4)
    grey = np.clip(150 + 40 * noise / noise.std(), 0, 255).astype(np.uint8)
    whole, part = nuclear_mask(grey, 0.25), nuclear_mask(grey[200:, 200:], 0.25)
    assert 0.2 < part.mean() < 0.8
    assert (whole[220:, 220:] == part[20:, 20:]).all()
