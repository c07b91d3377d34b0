"""The default nucleus segmenter. docs/models.md describes the method."""

import numpy as np

from station.imaging.frame import Frame
from station.imaging.limits import COARSEST_MPP
from station.workflows.tissue.objects import TissueObjects
from station.workflows.tissue.scale_search import find_mpp, scale_problem
from station.workflows.tissue.stain import stain_problem
from station.workflows.tissue.tiles import outline

LARGEST_AREA_MM2 = 125  # the work grows with the tissue's area, however few pixels show it


def segment_nuclei(frame: Frame) -> TissueObjects:
    """Every nucleus in the frame, those cut by its border included."""
    height, width = frame.rgb.shape[:2]
    mpp = frame.mpp or find_mpp(frame.rgb)
    if problem := refusal(height * width, mpp):
        return TissueObjects(np.zeros((height, width), np.int32), working_mpp=mpp, problem=problem)
    labels, looks, notes = outline(frame.rgb, mpp)
    problem = picture_problem(frame, mpp)
    return TissueObjects(labels, working_mpp=mpp, problem=problem, looks=looks, notes=notes)


def picture_problem(frame: Frame, mpp: float) -> str | None:
    """Why its outlines must not lead to a suggestion."""
    return stain_problem(frame.rgb, mpp) or (scale_problem(frame.rgb, mpp) if frame.mpp else None)


def refusal(pixels: int, mpp: float) -> str | None:
    """Why no segmenter should start on such a picture."""
    if mpp > COARSEST_MPP:
        return f"At {mpp:.3g} µm per pixel the picture is too coarse to show nuclei"
    if (area_mm2 := pixels * mpp**2 / 1e6) > LARGEST_AREA_MM2:
        return (
            f"The picture covers about {area_mm2:.0f} mm², and the limit for one field is {LARGEST_AREA_MM2}"
        )
    return None
