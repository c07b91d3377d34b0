import cv2
import numpy as np
import pytest

from station.errors import StationError
from station.imaging.decode import read_picture
from station.imaging.micrometer import measure_mpp


def ruler(mpp, degrees, tick_um=2.0, blur_px=1.0, spine=True):
    """1 mm in 100 divisions, with longer fifth and tenth ticks, and some dust."""
    y, x = np.mgrid[-288:288, -384:384].astype(np.float32) * mpp
    turn = np.radians(degrees)
    along, across = x * np.cos(turn) + y * np.sin(turn) + 3.3, y * np.cos(turn) - x * np.sin(turn) + 10
    number = np.rint(along / 10)
    length = np.select([number % 10 == 0, number % 5 == 0], [80, 55], 35)
    ink = ((tick_um / 2 - np.abs(along - 10 * number)) / mpp + 0.5).clip(0, min(tick_um / mpp, 1))
    ink *= (across > 0) & (across < length)
    if spine:
        ink = np.maximum(ink, np.abs(across) < max(tick_um, mpp) / 2)
    grey = (230 - 190 * ink * (np.abs(number) <= 50)).astype(np.uint8)
    for centre in np.random.default_rng(0).integers(576, size=(8, 2)).tolist():
        cv2.circle(grey, centre, 4, 60, cv2.FILLED)
    return cv2.cvtColor(cv2.GaussianBlur(grey, (0, 0), blur_px), cv2.COLOR_GRAY2RGB)


@pytest.mark.parametrize("mpp", [0.1, 0.243, 0.5, 1.07, 1.9])
@pytest.mark.parametrize("degrees", [0, 7, 45, 90, 152])
def test_within_one_per_cent_at_any_angle(mpp, degrees, photograph, vignette):
    picture = photograph(ruler(mpp, degrees, spine=degrees != 7), vignette(0.6), noise=4)
    assert measure_mpp(picture, 10) == pytest.approx(mpp, rel=0.01)


@pytest.mark.parametrize(("tick_um", "blur_px"), [(0.5, 1), (5, 1), (2, 4)])
def test_thin_bold_and_soft_ticks(tick_um, blur_px, photograph):
    assert measure_mpp(photograph(ruler(0.5, 20, tick_um, blur_px)), 10) == pytest.approx(0.5, rel=0.01)


def test_a_large_picture():
    assert measure_mpp(cv2.resize(ruler(0.5, 3), None, fx=5, fy=5), 10) == pytest.approx(0.1, rel=0.01)


@pytest.mark.parametrize(("mpp", "blur_px"), [(3, 1.5), (4, 1.2), (2, 3), (1, 5)])
def test_long_ticks_are_not_mistaken_for_unresolved_short_ones(mpp, blur_px, photograph):
    with pytest.raises(StationError):
        measure_mpp(photograph(ruler(mpp, 5, blur_px=blur_px)), 10)


def test_no_ruler_is_refused(field, glass, photograph):
    for rgb in (field, glass, photograph(glass, noise=20), 0 * glass, glass[:1, :1]):
        with pytest.raises(StationError, match="no ruler"):
            measure_mpp(rgb, 10)


def test_real_tissue_is_no_ruler(data):
    for path in sorted(data.glob("grading/*/images/*"))[::30]:
        with pytest.raises(StationError, match="no ruler"):
            measure_mpp(read_picture(path).rgb, 10)
