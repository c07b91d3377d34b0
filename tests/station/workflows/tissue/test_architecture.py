import numpy as np
import pytest

from station.workflows.tissue.architecture import density_map, tissue_pattern

Y, X = np.indices((128, 128))
PLACES = np.random.default_rng(0).uniform(0.2, 0.8, (200, 2))
SPOTS = np.hypot(X % 8 - 4, Y % 8 - 4) < 1.5
STRIPES = 150 + 60 * np.sin(X * 2 * np.pi / 8)


def finest(grey, direction=1):
    density, _ = density_map(grey.astype(np.uint8), 2.0)
    means = tissue_pattern(density, PLACES, np.full(len(PLACES), direction, complex)).mean(0)
    return dict(zip(("contrast", "pallor", "banding", "palisading", "alignment"), means, strict=False))


def test_pallor_tells_pale_gaps_from_dark_spots():
    assert finest(np.where(SPOTS, 220, 80))["pallor"] > 0.5
    assert finest(np.where(SPOTS, 80, 220))["pallor"] < -0.5


def test_alignment_tells_stripes_from_spots():
    assert finest(STRIPES)["alignment"] > 0.95
    assert finest(np.where(SPOTS, 80, 220))["alignment"] < 0.1


def test_palisading_tells_nuclei_across_a_band_from_nuclei_along_it():
    assert finest(STRIPES, 1)["palisading"] > 0.6
    assert finest(STRIPES, -1)["palisading"] < -0.6


def test_the_lamp_does_not_matter():
    assert finest(STRIPES * 0.7) == pytest.approx(finest(STRIPES), abs=0.02)


def test_density_is_read_against_the_glass():
    density, white = density_map(np.where(X < 64, 196, 16).astype(np.uint8), 0.5)
    assert white == 196
    assert density[0, [0, -1]] == pytest.approx([0, 1])
