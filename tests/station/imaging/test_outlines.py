import cv2
import numpy as np
import pytest

from station.imaging.outlines import Outlines, trace
from station.support.packing import pack, unpack


def filled(outlines, shape):
    labels = np.zeros(shape, np.int32)
    for object_id, points in outlines.polygons():
        cv2.fillPoly(labels, [points], object_id)
    return labels


@pytest.mark.parametrize("seed", range(10))
def test_touching_objects_in_pieces_are_traced_exactly(seed):
    labels = np.random.default_rng(seed).integers(0, 12, (9, 14), np.int32) * 1000
    assert (filled(unpack(pack(trace(labels)), Outlines), labels.shape) == labels).all()


def test_nothing_to_trace():
    outlines = unpack(pack(trace(np.zeros((5, 5), np.int32))), Outlines)
    assert not list(outlines.polygons())


def test_a_hundred_thousand_objects():
    labels = np.kron(np.arange(1, 100_001, dtype=np.int32).reshape(250, 400), np.ones((3, 3), np.int32))
    assert (trace(labels).ids == np.arange(1, 100_001)).all()
