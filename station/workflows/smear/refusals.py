"""Why a picture cannot be read as a blood smear."""

import cv2
import numpy as np

from station.imaging.resize import resized
from station.workflows.smear.finder import Survey

TISSUE_SECTION = "this looks like a tissue section, not a blood smear"
_LEAST_SIDE_PX = 24
_COARSEST_MPP = 0.8
_FINEST_MPP = 0.005
_MOST_TISSUE = -1  # the finder's logit from which no cell need be looked at
_MOST_JOINT_TISSUE = -7  # the sum of that logit and the descriptor's
_CHANCE_WITHOUT_CELLS = 0.02
_CLOSE_UP_UM, _CLOSE_UP_MPP = 24, 0.05
_MOST_FINE_CONTRAST = 0.06  # of the glass's light; blood has under 0.04, and a section from afar over 0.09


def of_picture(rgb: np.ndarray, glass: np.ndarray) -> str | None:
    height, width = rgb.shape[:2]
    if min(width, height) < _LEAST_SIDE_PX:
        return f"a picture of {width}×{height} pixels is too small to hold a leukocyte"
    light = np.ascontiguousarray(resized(rgb, 112, 112).reshape(-1, 3).T) / glass[:, None]
    contrast, tint = np.ptp(light.mean(axis=0)), np.ptp(light, axis=0).max()
    if contrast < 0.06:
        return "no leukocyte in view: the picture is blank"
    if tint < 0.04 * contrast + 0.01:
        return "the picture is grey, and a stained smear is read by its colours"
    return None


def _too_sharp_for_one_cell(rgb: np.ndarray, glass: np.ndarray, mpp: float) -> bool:
    """A gland from afar can pass for one cell, but would then show detail finer than light can."""
    height_um, width_um = (side * mpp for side in rgb.shape[:2])
    if max(height_um, width_um) > _CLOSE_UP_UM:
        return False
    size = (max(round(side / _CLOSE_UP_MPP), 1) for side in (width_um, height_um))
    green = resized(rgb, *size)[..., 1] / glass[1]
    return bool(np.std(green - cv2.GaussianBlur(green, (0, 0), 2)) > _MOST_FINE_CONTRAST)


def of_survey(rgb: np.ndarray, glass: np.ndarray, survey: Survey, stated: float | None) -> str | None:
    if survey.tissue > _MOST_TISSUE or _too_sharp_for_one_cell(rgb, glass, survey.mpp):
        return TISSUE_SECTION
    if (mpp := stated or survey.mpp) > _COARSEST_MPP:
        return f"at about {mpp:.2g} µm per pixel leukocytes are too small to judge: use a stronger objective"
    if stated and (stated < _FINEST_MPP or abs(np.log(stated / survey.mpp)) > np.log(1.7) + 2 * survey.error):
        size = "large" if stated > survey.mpp else "small"
        return (
            f"the cells are far too {size} for {stated:.3g} µm per pixel; they suggest about {survey.mpp:.2g}"
        )
    return None


def of_cells(survey: Survey, tissue_chances: list[float]) -> str | None:
    """The less the film's structure vouches for it, the less its cells may look like tissue."""
    chance = np.mean(tissue_chances or [_CHANCE_WITHOUT_CELLS])
    most = 1 / (1 + np.exp(max(survey.tissue - _MOST_JOINT_TISSUE, 0)))
    return TISSUE_SECTION if chance > most else None
