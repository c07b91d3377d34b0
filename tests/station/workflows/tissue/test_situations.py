"""What is in the picture besides well-stained tissue."""

import cv2
import numpy as np
import pytest

from station.imaging.decode import read_picture
from station.imaging.frame import Frame
from station.workflows.tissue.segmenter import segment_nuclei


@pytest.fixture
def reported(data):
    return lambda name: read_picture(data / "reported" / name).rgb


@pytest.fixture(params=["TCGA-21-5784", "TCGA-G9-6348"])
def section(data, request):
    """Real tissue, 200 µm a side at 0.5 µm per pixel."""
    rgb = read_picture(next((data / "nuclei/monuseg/images").glob(f"{request.param}*"))).rgb
    return cv2.resize(rgb[:800, :800], (400, 400), interpolation=cv2.INTER_AREA)


def outlined(rgb, mpp=0.5):
    return segment_nuclei(Frame(np.ascontiguousarray(rgb), mpp))


def count(labels):
    return len(np.unique(labels[labels > 0]))


@pytest.mark.parametrize("mpp", [0.5, None])
def test_bare_glass_has_next_to_no_nuclei(reported, mpp):
    assert outlined(reported("nuclei-on-glass.png"), mpp).labels.max() <= 5


@pytest.mark.parametrize("grain", [2, 5])
def test_pink_material_without_cells_has_next_to_no_nuclei(grain):
    lumps = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(400, 400)), (0, 0), grain)
    eosin = np.clip(0.5 + 0.25 * lumps / lumps.std(), 0, None)[..., None]
    assert outlined((240 * np.exp(-eosin * (0.2, 1.0, 0.45))).astype(np.uint8)).labels.max() <= 5


def test_lettering_and_a_scale_bar_are_not_nuclei(reported, section):
    labels = outlined(reported("burnt-in-text.jpg"), 0.25).labels
    assert not labels[403:].any() and count(labels) > 60
    captioned = np.pad(section, ((0, 60), (0, 0), (0, 0)), constant_values=255)
    cv2.putText(captioned, "Case 0869 x20", (10, 440), cv2.FONT_HERSHEY_SIMPLEX, 0.8, (0, 0, 0), 2)
    assert not outlined(captioned).labels[403:].any()


def test_the_reported_bubble_is_left_out(reported):
    objects = outlined(reported("bubble.jpg"), 0.25)
    y, x = np.nonzero(objects.labels)
    assert "a bubble" in objects.notes[0] and np.hypot(x - 320, y - 320).min() > 225
    assert count(objects.labels) > 20 and not outlined(reported("bubble.clean.jpg"), 0.25).notes


def bubble_at_the_edge(rgb, x, y):
    radius = np.hypot(x - 380, y - 150)
    return rgb * (1 - 0.95 * np.exp(-(((radius - 110) / 5) ** 2)))[..., None], radius < 100


def fold(rgb, x, y):
    band = np.abs(x - 0.3 * y - 130) < 25
    thrice = rgb * (np.roll(rgb, 40, 0) / 255) * (np.roll(rgb, 90, 0) / 255)  # a pleat is three layers
    return np.where(band[..., None], thrice, rgb), np.abs(x - 0.3 * y - 130) < 12


def ink(rgb, x, y):
    blot = np.hypot(x - 100, y - 300) < 60
    return np.where(blot[..., None], rgb * (0.1, 0.7, 0.5), rgb), np.hypot(x - 100, y - 300) < 50


@pytest.mark.parametrize(("spoil", "word"), [(bubble_at_the_edge, "bubble"), (fold, "fold"), (ink, "ink")])
def test_an_artefact_is_named_and_left_out_and_the_rest_is_kept(section, spoil, word):
    spoilt, hidden = spoil(section, *np.meshgrid(np.arange(400), np.arange(400)))
    clean, objects = outlined(section), outlined(spoilt.astype(np.uint8))
    assert not clean.notes and word in objects.notes[0] and objects.problem is None
    assert count(objects.labels[hidden]) <= 0.2 * count(clean.labels[hidden])
    assert objects.labels.max() > 0.6 * clean.labels.max()


def test_a_large_nucleus_is_one(reported):
    labels = outlined(reported("large-nucleus.png"), 0.25).labels
    assert np.count_nonzero(labels == labels[170, 160]) / 16 == pytest.approx(177, rel=0.12)


@pytest.mark.parametrize("mpp", [0.25, None])
def test_other_stains_and_swapped_colours_are_named(reported, mpp):
    assert outlined(reported("immunostain.jpg"), mpp).problem.startswith("Not H&E")
    assert "Red and blue" in outlined(reported("red-blue-swapped.jpg"), mpp).problem
    assert outlined(reported("red-blue-swapped.clean.jpg"), mpp).problem is None


def test_a_colour_cast_or_an_eyepiece_is_not_another_stain(section):
    assert "Red and blue" in outlined(section[..., ::-1]).problem
    for cast in ((1, 0.9, 0.65), (0.75, 0.9, 1), (0.85, 1, 0.85)):
        assert outlined((section * cast).astype(np.uint8)).problem is None
    lit = cv2.circle(np.zeros_like(section), (200, 200), 210, (1, 1, 1), cv2.FILLED)
    objects = outlined(section * lit)
    assert (objects.problem, objects.notes) == (None, ())
