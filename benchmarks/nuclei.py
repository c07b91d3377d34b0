"""The nucleus segmenter beside the classical watershed: accuracy, repeatability, scale and speed."""

import cv2
import numpy as np

from benchmarks.common import median_ms, monuseg, mosaic, yardstick
from station.imaging.frame import Frame
from station.workflows.tissue.segmenter import segment_nuclei
from training.nuclei.fields import SETS, TRUE_MPP, read_set
from training.public_data import read, rows

AREA_LIMIT, COUNT_LIMIT = 3, 5  # per cent
LARGE_UM2 = 120


def _resized(frame, factor):
    interpolation = cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
    return Frame(
        cv2.resize(frame.rgb, None, fx=factor, fy=factor, interpolation=interpolation), frame.mpp / factor
    )


def _compressed(frame):
    _, encoded = cv2.imencode(".jpg", frame.rgb[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, 75))
    return Frame(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB), frame.mpp)


def _turned(frame, degrees):
    """The whole field on a larger square of its own mean colour, turned about its centre."""
    side = len(frame.rgb)
    matrix = cv2.getRotationMatrix2D(((side - 1) / 2,) * 2, degrees, 1)
    matrix[:, 2] += side // 5
    size = (side + 2 * (side // 5),) * 2
    rgb = cv2.warpAffine(frame.rgb, matrix, size, flags=cv2.INTER_CUBIC, borderValue=cv2.mean(frame.rgb))
    return Frame(rgb, frame.mpp)


CHANGES = {
    "turned_90": lambda frame: Frame(np.rot90(frame.rgb).copy(), frame.mpp),
    "turned_30": lambda frame: _turned(frame, 30),
    "jpeg_75": _compressed,
    "darker_20": lambda frame: Frame(cv2.convertScaleAbs(frame.rgb, alpha=0.8), frame.mpp),
    "brighter_20": lambda frame: Frame(cv2.convertScaleAbs(frame.rgb, alpha=1.2), frame.mpp),
    "half_size": lambda frame: _resized(frame, 0.5),
    "double_size": lambda frame: _resized(frame, 2),
}


def _bladder():
    return [Frame(read("grading/bladder", row), 0.5) for row in rows("grading/bladder")]


def _accuracy(frames, truths, peer):
    methods = {
        "network": lambda frame: segment_nuclei(frame).labels,
        "network_unknown_scale": lambda frame: segment_nuclei(Frame(frame.rgb)).labels,
        "watershed": lambda frame: peer["watershed"](frame.rgb),
    }
    figures = {}
    for name, method in methods.items():
        scores = [peer["score"](truth, method(frame)) for frame, truth in zip(frames, truths, strict=True)]
        for key in scores[0]:
            figures[f"{name}_{key}"] = round(float(np.mean([score[key] for score in scores])), 3)
    return figures


def _large(frames, truths):
    """A large nucleus is split where two outlines lie mostly in it, and each covers a tenth of it."""
    large = split = outlines = merged = 0
    for frame, truth in zip(frames, truths, strict=True):
        found = segment_nuclei(frame).labels
        shape = int(truth.max()) + 1, found.max() + 1
        table = np.bincount((truth.astype(int) * shape[1] + found).ravel(), minlength=np.prod(shape)).reshape(
            shape
        )
        true_areas, areas, shared = table.sum(1)[1:, None], table.sum(0)[1:], table[1:, 1:]
        are_large, look_large = (each.ravel() * frame.mpp**2 > LARGE_UM2 for each in (true_areas, areas))
        large, outlines = large + are_large.sum(), outlines + look_large.sum()
        split += (((shared > areas / 2) & (shared > true_areas / 10)).sum(1) > 1) @ are_large.astype(int)
        merged += ((shared > true_areas / 2).sum(0) > 1) @ look_large.astype(int)
    return {
        "large_nuclei_split": f"{split} of {large}",
        "large_outlines_that_are_several_nuclei": f"{merged} of {outlines}",
    }


def _kept_out(score):
    """PQ on the fields of the training sets that were not trained on."""
    return {
        f"{name}_kept_out_pq": round(
            np.mean(
                [
                    score(truth, segment_nuclei(Frame(rgb, TRUE_MPP[name])).labels)["pq"]
                    for _, rgb, truth in read_set(name, kept_out=True)
                ]
            ),
            3,
        )
        for name in SETS
    }


def _area_and_count(frame):
    areas = np.bincount(segment_nuclei(frame).labels.ravel())[1:] * frame.mpp**2
    return np.median(areas), len(areas)


def _repeatability(frames, changes):
    before = np.array([_area_and_count(frame) for frame in frames])
    figures = {}
    for name, change in changes.items():
        moves = 100 * abs(np.array([_area_and_count(change(frame)) for frame in frames]) / before - 1)
        for measure, move in zip(("area", "count"), moves.T, strict=True):
            figures[f"{name}_{measure}_mean_percent"] = round(float(move.mean()), 1)
            figures[f"{name}_{measure}_worst_percent"] = round(float(move.max()), 1)
        figures[f"{name}_fields_within_limits"] = int((moves < (AREA_LIMIT, COUNT_LIMIT)).all(1).sum())
    return figures


def _scale(frames):
    def stopped(pictures):
        return sum(segment_nuclei(picture).problem is not None for picture in pictures)

    errors = [abs(segment_nuclei(Frame(frame.rgb)).working_mpp / frame.mpp - 1) for frame in frames]
    return {
        "found_scale_median_error_percent": round(100 * float(np.median(errors))),
        "found_scale_worst_error_percent": round(100 * max(errors)),
        "right_scale_stopped": stopped(frames),
        "bladder_stopped": stopped(_bladder()),
        "x10_stated_as_x40_stopped": stopped(Frame(_resized(f, 0.25).rgb, f.mpp) for f in frames),
        "x40_stated_as_x10_stopped": stopped(Frame(f.rgb[:576, :768].copy(), 4 * f.mpp) for f in frames),
    }


def _speed(frames, watershed):
    fields = [Frame(frame.rgb[:576, :768].copy(), frame.mpp) for frame in frames if frame.mpp < 0.3][::4]
    ours = np.mean([median_ms(lambda field=field: segment_nuclei(field), 7) for field in fields])
    theirs = np.mean([median_ms(lambda field=field: watershed(field.rgb), 3) for field in fields])
    others = {
        "768x576_at_0.5": _resized(Frame(mosaic(1536, 1152), 0.25), 0.5),
        "768x576_unknown_scale": Frame(fields[0].rgb),
        "1920x1080": Frame(mosaic(1920, 1080), 0.25),
        "20_megapixels": Frame(mosaic(5000, 4000), 0.25),
    }
    return {
        "nuclei_in_768x576": round(np.mean([segment_nuclei(field).labels.max() for field in fields])),
        "768x576_ms": round(float(ours), 1),
        "768x576_watershed_ms": round(float(theirs), 1),
        "times_faster_than_watershed": round(float(theirs / ours), 1),
    } | {
        f"{name}_ms": median_ms(lambda frame=frame: segment_nuclei(frame), 3)
        for name, frame in others.items()
    }


def run():
    peer = yardstick()
    frames, truths = monuseg()
    return (
        {"fields": len(frames)}
        | _accuracy(frames, truths, peer)
        | _large(frames, truths)
        | _kept_out(peer["score"])
        | _repeatability(frames, CHANGES)
        | {
            "bladder": _repeatability(
                _bladder(), {name: CHANGES[name] for name in CHANGES if name != "half_size"}
            )
        }
        | _scale(frames)
        | _speed(frames, peer["watershed"])
    )
