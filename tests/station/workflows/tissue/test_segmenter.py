import csv
import hashlib
import runpy

import cv2
import numpy as np
import pytest

from station.imaging.decode import read_picture
from station.imaging.frame import Frame
from station.workflows.tissue import scale_search, simulated_slide, tiles
from station.workflows.tissue.network_version import EMBEDDING_SIZE, VERSION
from station.workflows.tissue.segmenter import segment_nuclei


def drawn(width, height, mpp, grade="low grade"):
    return simulated_slide.build(grade, 1).view(0, 0, width, height, mpp)


def assert_well_formed(objects, shape):
    count = objects.labels.max()
    assert (objects.labels.shape, objects.labels.dtype) == (shape, np.int32)
    assert np.bincount(objects.labels.ravel())[1:].all()
    assert (len(objects.looks), objects.looks.dtype) == (count, np.float32)
    assert np.isfinite(objects.looks).all()
    assert objects.working_mpp > 0


def rows_of(folder, step):
    with (folder / "index.csv").open() as index:
        return [(read_picture(folder / row["path"]).rgb, row) for row in list(csv.DictReader(index))[::step]]


def test_the_version_names_the_shipped_weights():
    digest = hashlib.sha256(
        b"".join(path.read_bytes() for path in sorted(tiles.WEIGHTS.parent.glob("*.onnx")))
    ).hexdigest()
    assert VERSION.endswith(f"-{digest[:8]}")


@pytest.mark.parametrize("grade", ["low grade", "high grade"])
@pytest.mark.parametrize("mpp", [0.15, 0.25, 0.5, 0.8])
def test_drawn_nuclei_are_found_at_any_scale(grade, mpp):
    side = round(140 / mpp)
    truth = simulated_slide.build(grade, 1).truth(0, 0, side, side, mpp)
    objects = segment_nuclei(Frame(drawn(side, side, mpp, grade), mpp))
    assert_well_formed(objects, truth.shape)
    assert (objects.problem, objects.working_mpp) == (None, mpp)
    assert objects.labels.max() == pytest.approx(truth.max(), rel=0.15)
    found, true = objects.labels > 0, truth > 0
    assert (found & true).sum() / (found | true).sum() > 0.75


def test_any_size_and_scale_gives_well_formed_objects():
    random, tissue = np.random.default_rng(0), drawn(300, 300, 0.5)
    sizes = [(1, 1), (1, 300), (300, 1), (2, 3), (48, 48), *random.integers(1, 200, (12, 2)).tolist()]
    for height, width in sizes:
        for mpp in (None, 1e-6, 0.5, float(np.exp(random.uniform(-3, 1)))):
            rgb = tissue[:height, :width].copy()
            assert_well_formed(segment_nuclei(Frame(rgb, mpp)), (height, width))


@pytest.mark.parametrize("mpp", [None, 0.25, 1.0])
@pytest.mark.parametrize(
    ("colour", "noise"), [((255, 255, 255), 0), ((0, 0, 0), 0), ((235, 232, 238), 3), ((150, 135, 100), 5)]
)
def test_blank_glass_has_no_nuclei_and_no_scale_to_doubt(colour, noise, mpp):
    y, x = np.mgrid[-1:1:300j, -1:1:400j]
    lamp = 1 - 0.15 * (x**2 + y**2)
    rgb = lamp[..., None] * colour + np.random.default_rng(0).normal(0, noise, (300, 400, 3))
    objects = segment_nuclei(Frame(rgb.clip(0, 255).astype(np.uint8), mpp))
    assert not objects.labels.any()
    assert objects.problem is None


@pytest.mark.parametrize("surround", [0, 240], ids=["eyepiece", "glass"])
def test_what_surrounds_the_tissue_hardly_changes_the_count(surround):
    tissue = drawn(256, 256, 0.5)
    framed = np.pad(tissue, ((64, 256), (256, 64), (0, 0)), constant_values=surround)
    alone, within = (segment_nuclei(Frame(rgb, 0.5)) for rgb in (tissue, framed))
    assert within.labels.max() == pytest.approx(alone.labels.max(), rel=0.08)
    assert within.problem is None


def test_a_quarter_turn_gives_the_same_outlines_and_embeddings():
    rgb = drawn(256, 256, 0.5, "high grade")
    upright, turned = (segment_nuclei(Frame(each, 0.5)) for each in (rgb, np.rot90(rgb).copy()))
    assert ((np.rot90(upright.labels) > 0) == (turned.labels > 0)).mean() > 0.99
    means = [each.looks[:, :EMBEDDING_SIZE].mean(0) for each in (upright, turned)]
    assert np.linalg.norm(means[0] - means[1]) < 0.02 * np.linalg.norm(means[0])


@pytest.mark.parametrize("mpp", [0.3, 0.5, 1.0])  # other enlargements round differently in each tile
def test_tiles_leave_no_seams(mpp):
    rgb = drawn(round(230 / mpp), round(170 / mpp), mpp, "high grade")
    whole, whole_looks, _ = tiles.outline(rgb, mpp)
    tiled, tiled_looks, _ = tiles.outline(rgb, mpp, 120)
    assert tiled.max() == whole.max() > 100
    same = np.zeros(whole.max() + 1, int)
    same[whole] = tiled
    assert (same[whole] != tiled).mean() < 0.001
    np.testing.assert_allclose(tiled_looks[same[1:] - 1], whole_looks, atol=0.1)


@pytest.mark.parametrize(
    ("side", "mpp", "cause"), [(500, 4.05, "too coarse"), (500, 1e200, "too coarse"), (5000, 2.5, "156 mm²")]
)
def test_a_hopeless_picture_is_refused_in_words(side, mpp, cause):
    objects = segment_nuclei(Frame(np.zeros((side, side, 3), np.uint8), mpp))
    assert cause in objects.problem
    assert_well_formed(objects, (side, side))


@pytest.mark.parametrize(("true", "stated", "word"), [(1.0, 0.25, "small"), (0.25, 1.0, "large")])
def test_the_wrong_objective_is_caught(true, stated, word):
    assert f"far too {word}" in segment_nuclei(Frame(drawn(400, 300, true), stated)).problem


def test_real_fields_are_outlined_well_and_their_scale_is_known(data):
    score = runpy.run_path(str(data.parent / "yardstick.py"))["score"]
    folder, qualities = data / "nuclei" / "monuseg", []
    for rgb, row in rows_of(folder, 3):
        mpp = float(row["mpp"])
        objects = segment_nuclei(Frame(rgb, mpp))
        qualities.append(score(cv2.imread(folder / row["mask"], cv2.IMREAD_UNCHANGED), objects.labels)["pq"])
        assert objects.problem is None
        assert 1 / 1.6 < scale_search.find_mpp(rgb) / mpp < 1.6
        assert scale_search.scale_problem(rgb, mpp * 4) and scale_search.scale_problem(rgb, mpp / 4)
    assert np.mean(qualities) > 0.54


@pytest.mark.parametrize(("name", "finest", "coarsest"), [("bladder", 0.35, 0.85), ("colon-ebhi", 0.9, 2.6)])
def test_an_unknown_scale_is_found_from_the_nuclei(data, name, finest, coarsest):
    for rgb, _ in rows_of(data / "grading" / name, 45):
        objects = segment_nuclei(Frame(rgb))
        assert finest < objects.working_mpp < coarsest
        assert objects.labels.max() > 50
