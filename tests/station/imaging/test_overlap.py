import csv

import cv2
import msgspec
import numpy as np
import pytest

from station.imaging.decode import read_picture
from station.imaging.frame import Frame
from station.imaging.overlap import Placement, Signature, locate_all, signature_of
from station.imaging.region import Region
from station.support.packing import pack, unpack
from station.workflows.registry import build_slide


def locate(new, earlier):
    return locate_all(new, [earlier])[0]


@pytest.fixture
def seen(slide, photograph):
    def see(x_um, y_um, mpp=0.5, light=1.0):
        return signature_of(Frame(photograph(slide.view(x_um, y_um, 768, 576, mpp), light), mpp))

    return see


@pytest.mark.parametrize(("x", "y"), [(0, 0), (1, -2), (650, 5), (-11, -485), (-467, 349), (384, 288)])
def test_a_repeat_or_an_overlap_is_placed(seen, x, y):
    placement = locate(seen(0, 0, light=0.7), unpack(pack(seen(x / 2, y / 2)), Signature))
    assert (placement.left, placement.top) == pytest.approx((x, y), abs=1)
    assert placement.share == pytest.approx((1 - abs(x) / 768) * (1 - abs(y) / 576), abs=0.005)
    assert msgspec.json.decode(msgspec.json.encode(placement), type=Placement) == placement


@pytest.mark.parametrize("coarse_mpp", [0.5, 1.0])
def test_across_a_change_of_objective(seen, coarse_mpp):
    wide, close = seen(0, 0, coarse_mpp), seen(130, 71, 0.25)
    inside = locate(wide, close)
    assert (inside.left, inside.top) == pytest.approx((130 / coarse_mpp, 71 / coarse_mpp), abs=1)
    around = locate(close, wide)
    assert (around.left, around.top) == pytest.approx((-520, -284), abs=2) and around.share == 1


def turned(picture, degrees, interpolation=cv2.INTER_CUBIC):
    """The middle 512×384 of a 768×768 picture, as seen after turning it clockwise."""
    warp = cv2.getRotationMatrix2D((383.5, 383.5), -degrees, 1) - [[0, 0, 128], [0, 0, 192]]
    return cv2.warpAffine(picture, warp, (512, 384), flags=interpolation)


def whole_boxes(labels):
    """By id, of the objects that the border does not cut."""
    cut = np.concatenate([[0], labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    return {each: cv2.boundingRect(np.uint8(labels == each)) for each in np.setdiff1d(labels, cut)}


@pytest.mark.parametrize("degrees", [180, 90, -90, 135, -20, 1])
def test_each_nucleus_counts_once_after_the_slide_is_turned(slide, photograph, degrees):
    rgb, truth = slide.view(0, 0, 768, 768, 0.5), slide.truth(0, 0, 768, 768, 0.5).astype(np.float32)
    new, earlier = (
        signature_of(Frame(photograph(each), 0.5)) for each in (turned(rgb, degrees), rgb[:384, :512])
    )
    placement = msgspec.json.decode(msgspec.json.encode(locate(new, earlier)), type=Placement)
    assert (placement.turn - degrees + 180) % 360 == pytest.approx(180, abs=0.1)
    assert placement.carried(np.array([[384, 384]]))[0] == pytest.approx((256, 192), abs=0.5)
    shown = np.pad(np.ones((384, 512), np.uint8), ((0, 384), (0, 256)))
    assert placement.share == pytest.approx(turned(shown, degrees).mean(), abs=0.01)
    boxes, counted = whole_boxes(turned(truth, degrees, cv2.INTER_NEAREST)), whole_boxes(truth[:384, :512])
    twice = np.isin(list(boxes), list(counted))
    assert twice.sum() > 20 and (placement.covers(np.array(list(boxes.values()))) != twice).sum() <= 1


def test_a_field_upside_down_adds_nothing(slide, field):
    placement = locate(signature_of(Frame(field[::-1, ::-1].copy())), signature_of(Frame(field)))
    boxes = whole_boxes(slide.truth(0, 0, 768, 576, 0.5)[::-1, ::-1])
    assert placement.share > 0.999 and placement.covers(np.array(list(boxes.values()))).all()


def test_the_rim_of_an_eyepiece_joins_nothing(slide, photograph):
    rim = cv2.circle(np.zeros((576, 768, 1), np.uint8), (384, 288), 280, 1, cv2.FILLED)
    views = [photograph(slide.view(400 * step, 0, 768, 576, 0.5) * rim) for step in range(6)]
    signatures = [signature_of(Frame(rgb)) for rgb in views]
    assert not any(any(locate_all(new, signatures[:at])) for at, new in enumerate(signatures))


def test_a_placement_of_the_first_release_is_read():
    stored = '{"left":-9.0,"top":2.0,"right":91.0,"bottom":82.0,"zoom":2.0,"width":100,"height":80}'
    placement = msgspec.json.decode(stored, type=Placement)
    assert placement.carried(np.array([[10, 10]])).tolist() == [[11, 22]]


def test_the_same_view_saved_smaller(field):
    assert locate(signature_of(Frame(cv2.resize(field, (512, 384)))), signature_of(Frame(field))).share > 0.99


def test_a_change_of_focus(field):
    assert (
        locate(signature_of(Frame(cv2.GaussianBlur(field, (0, 0), 2))), signature_of(Frame(field))).share
        > 0.99
    )


def test_dust_and_a_scale_bar_neither_make_nor_hide_a_match(slide, photograph):
    def dirty(x_um):
        rgb = slide.view(x_um, 0, 768, 576, 0.5)
        for centre in np.random.default_rng(0).integers(576, size=(60, 2)).tolist():
            cv2.circle(rgb, centre, 4, (40, 40, 40), cv2.FILLED)
        rgb[540:550, 600:740] = 0
        return signature_of(Frame(photograph(rgb), 0.5))

    assert locate(dirty(0), dirty(400)) is None
    assert locate(dirty(0), dirty(320)).left == pytest.approx(640, abs=1)


@pytest.mark.parametrize("workflow", ["tissue", "smear"])
def test_different_fields_never_match(workflow, glass):
    slide = build_slide(workflow)
    views = [slide.view(step * 768 * slide.mpp, 0, 768, 576, slide.mpp) for step in range(10)]
    signatures = [signature_of(Frame(rgb)) for rgb in (*views, glass, glass, glass[:1, :1], glass[:3])]
    assert not any(any(locate_all(new, signatures[:at])) for at, new in enumerate(signatures))


def test_the_edge_of_a_section_joins_its_own_neighbours_and_no_other_edge():
    slide = build_slide("tissue", "high grade", 100)
    places = [(3, 8), (5, 7), (6, 7), (7, 7), (7, 10), (8, 10), (8, 6), (15, 4), (15, 9)]  # round a hole
    views = [signature_of(Frame(slide.view(288 * x, 216 * y, 768, 576, 0.5), 0.5)) for y, x in places]
    joined = {
        (places[row], places[other])
        for row, view in enumerate(views)
        for other, placement in enumerate(locate_all(view, views[:row]))
        if placement
    }
    beside = {((6, 7), (5, 7)), ((8, 10), (7, 10))}
    assert beside <= joined <= beside | {((7, 7), (6, 7)), ((8, 6), (7, 7))}


def test_look_alike_lymphocytes_of_different_patients_never_match(data):
    with (data / "blood/lyon/index.csv").open() as table:
        one_each = {row["patient"]: row["path"] for row in csv.DictReader(table)}
    signatures = [signature_of(read_picture(data / "blood/lyon" / path)) for path in one_each.values()]
    assert not any(any(locate_all(new, signatures[:at])) for at, new in enumerate(signatures))


def test_each_nucleus_of_two_overlapping_fields_counts_once(slide, seen):
    both = slide.truth(0, 0, 768 + 400, 576, 0.5)
    earlier, new = whole_boxes(both[:, :768]), whole_boxes(both[:, 400:])
    covered = locate(seen(200, 0), seen(0, 0)).covers(np.array(list(new.values())))
    assert covered.sum() > 50 and len(earlier) + (~covered).sum() == len(whole_boxes(both))


def test_real_fields_photographed_twice_are_matched(data):
    """BCCD holds some cells twice, at other stage positions, with real noise, dust and vignetting."""
    with (data / "blood/bccd/index.csv").open() as table:
        paths = [row["path"] for row in csv.DictReader(table) if row["label"] != "neutrophil"]
    signatures = [signature_of(read_picture(data / "blood/bccd" / path)) for path in paths]
    matched = [at for at, new in enumerate(signatures) if any(locate_all(new, signatures[:at]))]
    assert 2 <= len(matched) < len(paths) / 4


def test_points_and_regions():
    placement = Placement(-100, 20, 100, 220, zoom=2, width=300, height=300)
    points = np.array([[50, 50], [150, 50], [50, 10], [90, 200]])
    assert placement.covers(points).tolist() == [True, False, False, True]
    assert placement.covers(points, Region(70, 10, 10, 10)).tolist() == [True, False, False, False]
    assert placement.covers(np.empty((0, 4))).shape == (0,)
