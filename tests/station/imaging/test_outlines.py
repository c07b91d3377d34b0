import cv2
import numpy as np
import pytest

from station.imaging.outlines import Outlines, draw, trace
from station.packing import pack, unpack


def filled(outlines, shape):
    labels = np.zeros(shape, np.int32)
    for object_id, points in outlines.polygons():
        cv2.fillPoly(labels, [points], object_id)
    return labels


@pytest.mark.parametrize("seed", range(10))
def test_touching_objects_in_pieces_are_traced_exactly(seed):
    labels = np.random.default_rng(seed).integers(0, 12, (9, 14), np.int32) * 1000
    assert (filled(unpack(pack(trace(labels)), Outlines), labels.shape) == labels).all()


def test_nothing_to_trace(field):
    outlines = unpack(pack(trace(np.zeros((5, 5), np.int32))), Outlines)
    assert not list(outlines.polygons()) and (draw(field, outlines) == field).all()


def test_a_hundred_thousand_objects():
    labels = np.kron(np.arange(1, 100_001, dtype=np.int32).reshape(250, 400), np.ones((3, 3), np.int32))
    assert (trace(labels).ids == np.arange(1, 100_001)).all()


def test_chosen_outlines_are_drawn_to_scale_on_a_copy():
    labels = np.zeros((20, 20), np.int32)
    labels[2:6, 3:8], labels[10:15, 10:15] = 1, 2
    black = np.zeros((60, 60, 3), np.uint8)
    drawn = draw(black, trace(labels), scale=3, colour=(9, 0, 0), ids=[1])
    assert cv2.boundingRect(drawn[..., 0]) == (10, 7, 13, 10) and not black.any()
