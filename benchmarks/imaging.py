"""Focus and overlap on real fields, and the imaging steps' speed beside scikit-image's and Pillow's."""

import io
from collections import defaultdict

import cv2
import numpy as np
from PIL import Image
from skimage import measure, registration

from benchmarks.common import median_ms
from station.cameras.simulated import SimulatedCamera
from station.imaging import flat_field, outlines, overlap
from station.imaging.decode import decode_picture, read_picture
from station.imaging.encode import encode_jpeg, encode_lossless
from station.imaging.frame import Frame
from station.imaging.quality import judge
from station.imaging.stillness import Stillness
from station.workflows.tissue.simulated_slide import build
from training.public_data import DATA, read, read_mask, rows

# Only the nuclei sets state a scale. The others' are estimated from the size of nuclei or red cells.
SCALES = {
    "nuclei/nuinsseg": 0.25,
    "nuclei/tnbc": 0.25,
    "nuclei/consep": 0.275,
    "nuclei/monuseg": 0.25,
    "grading/bladder": 0.5,
    "grading/colon-ebhi": 1.6,
    "blood/pbc": 0.1,
    "blood/bccd": 0.075,
    "blood/zheng": 0.2,
    "blood/lyon": 0.2,
}
MOST_SHARP, MOST_ALTERED = 700, 40


def run():
    cv2.setRNGSeed(0)
    return _speed() | _focus() | _overlaps() | _false_matches() | _edges()


def _pictures(folder, most):
    table = rows(folder)
    for index in np.random.default_rng(0).permutation(len(table))[:most]:
        yield read_picture(DATA / folder / table[index]["path"]).rgb


def _photographed(rgb, light=1.0):
    """With noise of 3 grey levels, saved as JPEG."""
    noise = np.empty(rgb.shape, np.int16)
    cv2.randn(noise.reshape(len(rgb), -1), 0, 3)
    return decode_picture(encode_jpeg(cv2.addWeighted(rgb, light, noise, 1, 0, dtype=cv2.CV_8U)), "").rgb


def _focus():
    def refused(pictures, mpp):
        verdicts = [[bool(judge(Frame(rgb, scale)).problem) for scale in (mpp, None)] for rgb in pictures]
        known, unknown = np.sum(verdicts, axis=0)
        return f"{known} with the scale, {unknown} without, of {len(verdicts)}"

    figures = {}
    for folder, mpp in SCALES.items():
        blurred = [cv2.GaussianBlur(rgb, (0, 0), 1 / mpp) for rgb in _pictures(folder, MOST_ALTERED)]
        figures[f"{folder}: refused as they are"] = refused(_pictures(folder, MOST_SHARP), mpp)
        figures[f"{folder}: refused with 1 µm of blur"] = refused(blurred, mpp)
        figures[f"{folder}: refused with blur, noise and JPEG"] = refused(map(_photographed, blurred), mpp)
    return figures


def _pairs(rgb):
    """Kind, new frame, earlier frame, and where the earlier one's corner lies in the new one."""
    full_height, full_width = rgb.shape[:2]
    height, width = int(full_height * 0.6), int(full_width * 0.54)
    yield "repeat", Frame(rgb), Frame(rgb), (0, 0)
    corners = {
        "15% at a side": (int(width * 0.85), 0),
        "15% at a corner": (int(width * 0.61), int(height * 0.61)),
    }
    for kind, (x, y) in corners.items():
        yield kind, Frame(rgb[:height, :width]), Frame(rgb[y : y + height, x : x + width]), (x, y)
    x, y = full_width // 5, full_height // 3
    wide = Frame(cv2.resize(rgb, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA), 1.0)
    yield (
        "×40 inside ×10",
        wide,
        Frame(rgb[y : y + full_height // 4, x : x + full_width // 4], 0.25),
        (x / 4, y / 4),
    )


def _turned_pairs(rgb):
    """Kind, new picture, earlier picture, and where the earlier one's centre lies in the new one."""
    height, width = rgb.shape[:2]
    yield "repeat turned 180°", rgb[::-1, ::-1], rgb, (width / 2, height / 2)
    side, shift = int(min(height, width) * 0.55), int(min(height, width) * 0.27)
    top = (height - side) // 2
    earlier = rgb[top : top + side, :side]  # its centre is `shift` to the left of the new one's
    for angle in (180, 90, 37, 4):
        warp = cv2.getRotationMatrix2D(((side - 1) / 2 + shift, top + (side - 1) / 2), angle, 1)
        warp[:, 2] -= shift, top
        new = cv2.warpAffine(rgb, warp, (side, side), flags=cv2.INTER_CUBIC)
        yield (
            f"half shared and turned {angle}°",
            new,
            earlier,
            warp @ ((side - 1) / 2, top + (side - 1) / 2, 1) + 0.5,
        )


def _overlaps():
    errors_px = defaultdict(list)
    for folder in ("nuclei/nuinsseg", "nuclei/consep", "nuclei/monuseg", "grading/bladder", "blood/bccd"):
        for rgb in _pictures(folder, MOST_ALTERED):
            for kind, new, earlier, (x, y) in _pairs(rgb):
                lit = ((new, 0.8), (earlier, 1.0))
                new, *earlier = (overlap.signature_of(Frame(_photographed(f.rgb, k), f.mpp)) for f, k in lit)
                [found] = overlap.locate_all(new, earlier)
                errors_px[kind].append(np.hypot(found.left - x, found.top - y) if found else np.nan)
            for kind, new, earlier, centre in _turned_pairs(rgb):
                lit = ((np.ascontiguousarray(new), 0.8), (earlier, 1.0))
                new, *others = (overlap.signature_of(Frame(_photographed(f, k))) for f, k in lit)
                [found] = overlap.locate_all(new, others)
                middle = np.array([earlier.shape[1::-1]]) / 2
                errors_px[kind].append(np.linalg.norm(found.carried(middle) - centre) if found else np.nan)
    return {
        f"overlap found, {kind}": f"{np.isfinite(px).sum()} of {len(px)}, within {np.nanmax(px):.1f} px"
        for kind, px in errors_px.items()
    }


def _false_matches():
    """Fields of one patient may truly overlap, so only those of different patients count."""
    figures = {}
    for folder in ("blood/lyon", "grading/colon-ebhi", "grading/bladder"):
        table = rows(folder)
        table = table[:: -(-len(table) // 300)]
        signed = [
            (row["patient"], overlap.signature_of(read_picture(DATA / folder / row["path"]))) for row in table
        ]
        found = [
            placement is not None
            for patient, new in signed
            for placement in overlap.locate_all(new, [each for other, each in signed if other < patient])
        ]
        figures[f"{folder}: false matches"] = f"{sum(found)} of {len(found)}"
    return figures


def _edges():
    """Fields that do not overlap, of a real section's edge and of single cells, on burnt-out glass."""
    skin = cv2.convertScaleAbs(read_picture(DATA / "slides/cmu-1-small-region.svs").rgb, alpha=1.1)
    tiles = [skin[y : y + 192, x : x + 256] for y in range(0, 2700, 192) for x in range(0, 1900, 256)]
    kinds = {"edges": [each for each in tiles if 0.02 < (each[..., 1] < 240).mean() < 0.6], "lone cells": []}
    for row in rows("blood/zheng")[::3]:
        cell = np.where(read_mask("blood/zheng", row)[..., None], read("blood/zheng", row), np.uint8(255))
        cell = np.pad(cv2.resize(cell, (96, 96)), ((150, 138), (200, 216), (0, 0)), constant_values=255)
        kinds["lone cells"].append(cell)
    figures = {}
    for kind, pictures in kinds.items():
        signed = [overlap.signature_of(Frame(np.ascontiguousarray(each))) for each in pictures]
        found = [bool(each) for at, new in enumerate(signed) for each in overlap.locate_all(new, signed[:at])]
        figures[f"{kind}: false matches"] = f"{sum(found)} of {len(found)}"
    return figures


def _speed():
    slide = build(None, 1)
    camera = SimulatedCamera(slide, 768, 576, 0.5)
    frame, labels = camera.frame_at(0), slide.truth(0, 0, 768, 576, 0.5)
    grey = cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2GRAY)
    blank = np.full_like(frame.rgb, 200)
    flat, gains = flat_field.from_blank(blank), np.float32(240) / blank
    new, quality, stillness = overlap.signature_of(frame), judge(frame), Stillness()
    earlier = [overlap.signature_of(camera.frame_at(4 * stop + 2)) for stop in range(1, 11)] * 20

    def anew(signatures):
        """Without what earlier comparisons left in them."""
        return [overlap.Signature(each.thumbnail, each.width, each.height, each.mpp) for each in signatures]

    def skimage_outlines():
        return [measure.find_contours(np.pad(each.image, 1), 0.5) for each in measure.regionprops(labels)]

    def skimage_shifts():
        return [registration.phase_cross_correlation(new.thumbnail, each.thumbnail) for each in earlier]

    jobs = {
        "quality": lambda: judge(frame),
        "quality, skimage blur_effect": lambda: measure.blur_effect(grey),
        f"outlines of {labels.max()} nuclei": lambda: outlines.trace(labels),
        "outlines, skimage find_contours": skimage_outlines,
        "lossless file": lambda: encode_lossless(frame.rgb),
        "lossless file, Pillow PNG level 1": lambda: Image.fromarray(frame.rgb).save(
            io.BytesIO(), "PNG", compress_level=1
        ),
        "flat field": lambda: flat_field.correct(frame.rgb, flat),
        "flat field, NumPy": lambda: (frame.rgb * gains).clip(0, 255).astype(np.uint8),
        "overlap with 200 fields": lambda: overlap.locate_all(overlap.signature_of(frame), earlier),
        "overlap with 200 fields, first after a restart": lambda: overlap.locate_all(new, anew(earlier)),
        "overlap, skimage phase_cross_correlation": skimage_shifts,
        "stillness": lambda: stillness.update(frame, quality),
        "simulated frame": lambda: camera.frame_at(0),
        "simulated view, nothing cached": lambda: build(None, 1).view(0, 0, 768, 576, 0.5),
    }
    return {f"{name} (ms)": median_ms(job, repeats=5) for name, job in jobs.items()}
