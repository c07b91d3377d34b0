import cv2
import numpy as np
import pytest

from station.errors import StationError
from station.imaging.flat_field import GLASS_LEVEL, FlatField, correct, from_blank
from station.imaging.frame import Frame
from station.imaging.quality import judge
from station.support.packing import pack, unpack


def test_a_dim_tinted_uneven_lamp_is_undone(field, glass, vignette, photograph):
    lamp = vignette(0.45) * np.array([0.7, 0.6, 0.4], np.float32)
    packed = pack(from_blank(photograph(glass, lamp)))
    seen = (field * lamp).round().astype(np.uint8)
    corrected = correct(seen, unpack(packed, FlatField))
    assert np.abs(corrected - field * (GLASS_LEVEL / 235)).mean() < 2.5
    assert judge(Frame(seen)).warnings and not judge(Frame(corrected)).warnings
    assert len(packed) < 50_000


def test_only_blank_well_lit_glass_is_accepted(field, glass):
    edge = np.hstack([field[:, :60], glass[:, 60:]])
    views = [(field, "not blank"), (cv2.blur(field, (25, 25)), "not blank"), (edge, "not blank")]
    for rgb, words in [*views, (glass // 10, "too dark"), (glass + 20, "clipped")]:
        with pytest.raises(StationError, match=words):
            from_blank(rgb)


def test_another_picture_size_is_refused(field, glass):
    with pytest.raises(StationError, match="768×576 and the picture 768×500"):
        correct(field[:500], from_blank(glass))
