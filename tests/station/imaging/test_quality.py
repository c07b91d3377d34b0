import cv2
import msgspec
import numpy as np
import pytest

from station.imaging.decode import read_picture
from station.imaging.frame import Frame
from station.imaging.quality import Quality, judge
from station.workflows.registry import build_slide


def blurred(rgb, sigma_px):
    return cv2.GaussianBlur(rgb, (0, 0), sigma_px)


@pytest.mark.parametrize("workflow", ["tissue", "smear"])
@pytest.mark.parametrize("scale_known", [True, False])
def test_sharp_passes_and_blur_is_caught(workflow, scale_known, photograph):
    slide = build_slide(workflow, seed=2)
    rgb, mpp = slide.view(0, 0, 768, 576, slide.mpp), slide.mpp if scale_known else None
    sharp = judge(Frame(photograph(rgb), mpp))
    assert sharp.problem is None and not sharp.warnings
    assert msgspec.json.decode(msgspec.json.encode(sharp), type=Quality) == sharp
    for blur_um in (1, 2, 4):
        assert judge(Frame(photograph(blurred(rgb, blur_um / slide.mpp)), mpp)).problem == "out of focus"


@pytest.mark.parametrize(
    ("folder", "mpp"),
    [("nuclei/nuinsseg", 0.25), ("nuclei/tnbc", 0.25), ("blood/bccd", 0.075), ("blood/lyon", 0.2)],
)
def test_real_fields(data, folder, mpp):
    paths = sorted((data / folder / "images").iterdir())
    for path in paths[:: len(paths) // 8]:
        rgb = read_picture(path).rgb
        soft = blurred(rgb, 1 / mpp)
        for scale in (mpp, None):
            assert judge(Frame(rgb, scale)).problem is None
            assert judge(Frame(soft, scale)).problem == "out of focus"


def test_a_printed_scale_bar_does_not_make_a_field_sharp(field):
    soft = cv2.putText(blurred(field, 2), "50 um", (640, 540), cv2.FONT_HERSHEY_SIMPLEX, 1, (0, 0, 0), 2)
    soft[550:556, 640:740] = 0
    assert judge(Frame(soft, 0.5)).problem == "out of focus"


def test_a_large_picture_is_judged_where_its_tissue_is(field):
    for tissue, problem in ((field, None), (blurred(field, 2), "out of focus")):
        large = np.full((2000, 3600, 3), 240, np.uint8)
        large[-576:, -768:] = tissue
        assert judge(Frame(large, 0.5)).problem == problem


def test_blank_glass_in_any_light(glass, vignette, photograph):
    dusty = cv2.circle(glass.copy(), (300, 200), 6, (90, 90, 90), cv2.FILLED)
    for rgb in (glass, dusty, glass * vignette(0.4), glass * np.array([1, 0.75, 0.9]), glass + 20):
        quality = judge(Frame(photograph(rgb, noise=4), 0.5))
        assert quality.problem.startswith("blank glass") and quality.tissue < 0.02


def test_the_share_of_tissue(field, glass):
    assert judge(Frame(np.hstack([field[:, :256], glass[:, 256:]]))).tissue == pytest.approx(1 / 3, abs=0.05)


def test_bad_light_is_said(field, vignette, photograph):
    lights = {
        "too dark": 0.12,
        "lamp is dim": 0.45,
        "clipped to white": 1.5,
        "overexposed": 4,
        "colour cast": np.array([1, 0.85, 0.55]),
        "vignetting": vignette(0.35),
    }
    for words, light in lights.items():
        quality = judge(Frame(photograph(field, light), 0.5))
        assert words in " ".join([quality.problem or "", *quality.warnings])


def test_a_grey_picture_is_said(field):
    assert "no colour" in judge(Frame(field[..., [1, 1, 1]])).warnings[0]


def test_too_coarse_is_said(field):
    assert "too coarse for nuclei: 4.05 µm" in judge(Frame(field, 4.05296)).problem


@pytest.mark.parametrize("size", [(1, 1), (31, 500), (32, 32), (33, 3200), (3000, 40), (40, 9000)])
@pytest.mark.parametrize("mpp", [None, 0.001, 0.5])
def test_any_shape_gets_an_answer(field, size, mpp):
    quality = judge(Frame(cv2.resize(field, size), mpp))
    assert 0 <= quality.focus <= 1 and 0 <= quality.tissue <= 1
