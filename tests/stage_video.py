"""A camera over a picture on a hand-moved stage, with the faults of a real one."""

import cv2
import numpy as np

from station.imaging.frame import Frame

FRAMES_PER_S = 30
EXPOSURE_S, READOUT_S = 0.002, 0.016


def hand_path(stops, speed, rest_s=0.5):
    """Times and corners. The hand eases from stop to stop, at `speed` pixels a second at its fastest."""
    times, corners = [0.0, rest_s], [complex(stops[0])] * 2
    for goal in stops[1:]:
        start, began = corners[-1], times[-1]
        ramp = np.minimum(1, np.minimum(np.linspace(0.1, 10, 100), np.linspace(10, 0.1, 100))) ** 0.5
        times += list(began + np.cumsum(abs(goal - start) / 100 / (speed * ramp)))
        corners += list(start + (goal - start) * np.linspace(0.01, 1, 100))
    return np.array([*times, times[-1] + rest_s]), np.array([*corners, corners[-1]])


def serpentine(canvas_size, size, overlap=0.25):
    """The stops of a sweep, row by row, over all of the canvas."""
    right, bottom = (whole - side for whole, side in zip(canvas_size, size, strict=True))
    rows = np.linspace(0, bottom, int(np.ceil(bottom / (size[1] * (1 - overlap)))) + 1)
    return [complex(x, y) for row, y in enumerate(rows) for x in (0, right)[:: -1 if row % 2 else 1]]


class StageCamera:
    """Motion blur, a rolling shutter, vignetting, dust, noise, drifting focus and JPEG."""

    def __init__(self, canvas, mpp, size, path, seed=0):
        self.canvas, self.mpp, self.size, (self._times, self._corners) = canvas, mpp, size, path
        self._random = np.random.default_rng(seed)
        y, x = np.mgrid[-1 : 1 : size[1] * 1j, -1 : 1 : size[0] * 1j].astype(np.float32)
        dust = np.ones(x.shape, np.float32)
        for _ in range(12):
            centre = self._random.integers(0, size).tolist()
            cv2.circle(dust, centre, int(self._random.integers(2, max(size[0] // 80, 4))), 0.75, -1)
        shade = cv2.GaussianBlur(dust, (0, 0), 2) * (1 - 0.12 * (x**2 + y**2))
        self._shade = cv2.merge([shade] * 3)
        self._noise = self._random.normal(0, 2, (size[1] + 64, size[0], 3)).astype(np.int8)

    def corner(self, seconds):
        return complex(np.interp(seconds, self._times, self._corners))

    def frames(self, step=1):
        for seconds in np.arange(0, self._times[-1], step / FRAMES_PER_S):
            yield Frame(self.view(seconds), self.mpp, taken=float(seconds))

    def view(self, seconds):
        """Its middle row is exposed at that moment."""
        top, bottom = (self.corner(seconds + half * READOUT_S) for half in (-0.5, 0.5))
        lean = (bottom - top) / self.size[1]
        matrix = np.array([[1, lean.real, top.real], [0, 1 + lean.imag, top.imag]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        rgb = cv2.warpAffine(self.canvas, matrix, self.size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        smear = (bottom - top) * EXPOSURE_S / READOUT_S
        rgb = cv2.blur(rgb, tuple(round(abs(part)) // 2 * 2 + 1 for part in (smear.real, smear.imag)))
        rgb = cv2.GaussianBlur(rgb, (5, 5), (0.2 + 0.1 * np.sin(seconds)) / self.mpp)
        rgb = cv2.multiply(rgb, self._shade, dtype=cv2.CV_8U)
        rgb = cv2.add(rgb, self._noise[self._random.integers(64) :][: self.size[1]], dtype=cv2.CV_8U)
        return cv2.imdecode(cv2.imencode(".jpg", rgb, [cv2.IMWRITE_JPEG_QUALITY, 88])[1], cv2.IMREAD_COLOR)

    def record(self, path):
        video = cv2.VideoWriter(
            str(path), cv2.CAP_OPENCV_MJPEG, cv2.VideoWriter_fourcc(*"MJPG"), FRAMES_PER_S, self.size
        )
        video.set(cv2.VIDEOWRITER_PROP_QUALITY, 95)
        for frame in self.frames():
            video.write(cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2BGR))
        video.release()
        return path


def write_slide(path, rgb, mpp, tile=256):
    """A pyramidal TIFF as scanners write it."""
    import tifffile

    with tifffile.TiffWriter(path) as tiff:
        for shrink in (1, 4, 16):
            level = cv2.resize(rgb, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
            scale = {"resolution": (1e4 / mpp / shrink,) * 2, "resolutionunit": "CENTIMETER"}
            tiff.write(
                level,
                tile=(tile, tile),
                compression="zlib",
                subfiletype=int(shrink > 1),
                metadata=None,
                **scale,
            )
    return path
