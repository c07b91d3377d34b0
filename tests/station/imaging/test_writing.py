import io

import numpy as np
import pytest
from PIL import Image

from station.errors import StationError
from station.imaging.decode import decode_picture
from station.imaging.encode import encode_jpeg, encode_lossless, encode_png
from station.imaging.resize import shrink


def by_pillow(data):
    return np.asarray(Image.open(io.BytesIO(data)))


def test_lossless_is_exact_repeatable_and_read_by_others(field):
    data = encode_lossless(field)
    assert data == encode_lossless(field.copy())
    assert (by_pillow(data) == field).all()
    frame = decode_picture(data, "x")
    assert (frame.rgb == field).all() and frame.mpp is None and not frame.notes


def test_colours_keep_their_order(field):
    assert (by_pillow(encode_png(field)) == field).all()
    assert np.abs(by_pillow(encode_jpeg(field)).astype(int) - field).mean() < 4


def test_labels_are_never_wrapped():
    labels = np.array([[0, 300, 65_535]], np.int32)
    assert (by_pillow(encode_png(labels)) == labels).all()
    with pytest.raises(StationError, match="65,536"):
        encode_png(labels + 1)


def test_shrinking_averages_and_never_enlarges():
    stripes = np.tile(np.array([0, 200], np.uint8), (400, 400))
    assert shrink(stripes, 90).shape == (45, 90) and (shrink(stripes, 90) == 100).all()
    assert shrink(stripes, 800) is stripes
    assert shrink(stripes[:1], 10).shape == (1, 10)
