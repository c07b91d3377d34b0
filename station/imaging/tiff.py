"""TIFF as cameras and scanners write it."""

import io
import logging
import math
import struct

import cv2
import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from station.imaging.depth import over_white, to_rgb8
from station.imaging.frame import Frame
from station.imaging.limits import MAX_FILE_BYTES, BadPicture, CutOff, check_size
from station.imaging.photo import decode_photo
from station.imaging.tiff_scale import ome_attributes, stated_scale

logging.getLogger("tifffile").disabled = True  # it remarks on vendors' tags, quoting them

LARGEST_THUMBNAIL = 400
PLAIN = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.RGB, PHOTOMETRIC.PALETTE)
# The Orientation tag: whether to transpose, then the steps down and across.
UPRIGHT = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


def open_whole(data: bytes) -> tuple[tifffile.TiffFile, tifffile.TiffPageSeries]:
    """Finds the full-size series without decoding it. Refuses one that is too large or lacks its end."""
    try:
        tiff = tifffile.TiffFile(io.BytesIO(data), _multifile=False)
        first = tiff.pages.first
    except (tifffile.TiffFileError, struct.error, IndexError):
        raise CutOff from None
    check_size(first.imagewidth, first.imagelength)
    series = max(tiff.series, key=lambda each: each.keyframe.imagewidth * each.keyframe.imagelength)
    page = series.keyframe
    check_size(page.imagewidth, page.imagelength)
    if (page.is_reduced or page.imagewidth <= LARGEST_THUMBNAIL) and _points_past_end(tiff, data):
        raise CutOff
    if max(page.nbytes, math.prod(page.chunks) * page.bitspersample // 8) > 2 * MAX_FILE_BYTES:
        raise BadPicture(f"is too large: one page unpacks to over {2 * MAX_FILE_BYTES >> 30} GB")
    for plane in _planes(tiff, series):
        ends = [start + size for start, size in zip(plane.dataoffsets, plane.databytecounts, strict=False)]
        if not ends or max(ends) > len(data) or not any(plane.databytecounts):
            raise CutOff
    return tiff, series


def _points_past_end(tiff: tifffile.TiffFile, data: bytes) -> bool:
    """Whether a page is missing after a thumbnail, which would otherwise pass for the picture."""
    link = tiff.pages.next_page_offset or 0
    return link + tiff.tiff.offsetsize > len(data) or (
        struct.unpack_from(tiff.tiff.offsetformat, data, link)[0] >= len(data)
    )


def decode_tiff(data: bytes) -> Frame:
    tiff, series = open_whole(data)
    page, planes = series.keyframe, _planes(tiff, series)
    mpp, notes = stated_scale(tiff, page)
    count = sum(each.size // (each.keyframe.size // each.keyframe.imagedepth) for each in tiff.series)
    if count > len(planes):
        notes.append(f"The file holds {count} pages; the first full-size plane is used.")
    if len(planes) == 3:
        notes.append("Its three channels are taken as red, green and blue.")

    from_jpeg = page.photometric == PHOTOMETRIC.YCBCR and page.compression == COMPRESSION.JPEG
    if from_jpeg or _is_ycbcr_jpeg_2000(page) or page.photometric in PLAIN:
        samples = [_samples(plane) for plane in planes]
        stacked = samples[0] if len(samples) == 1 else np.concatenate(samples, axis=2)
        rgb = _colours(page, stacked, _stated_white(tiff, page))
        transpose, down, across = UPRIGHT.get(page.tags.valueof("Orientation"), (False, 1, 1))
        rgb = np.ascontiguousarray((rgb.swapaxes(0, 1) if transpose else rgb)[::down, ::across])
    elif page.offset == tiff.pages.first.offset and page.photometric != PHOTOMETRIC.CFA:
        rgb = decode_photo(data).rgb  # CMYK, L*a*b* and plain YCbCr
    else:
        raise BadPicture("holds raw sensor data or an unusual colour space: save it as RGB")
    return Frame(rgb, mpp, notes=tuple(notes))


def _planes(tiff: tifffile.TiffFile, series: tifffile.TiffPageSeries) -> list:
    """The first page, or the red, green and blue ones where each channel has a page of its own."""
    page = series.keyframe
    if series.sizes.get("channel") != 3 or page.samplesperpixel != 1 or len(series) < 3:
        return [page]
    stride = math.prod(series.shape[series.axes.index("C") + 1 :]) // page.size
    initials = [channel.get("Name", "")[:1].lower() for channel in ome_attributes(tiff, "Channel")[:3]]
    order = [initials.index(each) for each in "rgb"] if set(initials) == set("rgb") else [0, 1, 2]
    planes = [series[channel * stride] for channel in order]
    return [page] if None in planes else planes


def _samples(page: tifffile.TiffPage) -> np.ndarray:
    """(height, width, samples), whether they are stored pixel by pixel or plane by plane."""
    stored = page.asarray(squeeze=False, maxworkers=1)[:, 0]
    return np.moveaxis(stored[..., 0], 0, 2) if len(stored) > 1 else stored[0]


def _stated_white(tiff: tifffile.TiffFile, page: tifffile.TiffPage) -> int | None:
    """Many writers state the whole of 16 bits whatever the sensor, so only a lesser depth says anything."""
    whole = 2**page.bitspersample - 1
    if page.bitspersample % 8:
        return whole
    if page.bitspersample == 8 or page.sampleformat == tifffile.SAMPLEFORMAT.IEEEFP:
        return None
    bits = [each.get("SignificantBits", "") for each in ome_attributes(tiff, "Pixels")[:1]]
    stated = [2 ** int(each) - 1 for each in bits if each.isdecimal() and len(each) < 3]
    stated.append(int(np.max(page.tags.valueof("MaxSampleValue", 0))))
    return next((white for white in stated if 255 <= white < whole), None)


def _is_ycbcr_jpeg_2000(page: tifffile.TiffPage) -> bool:
    """Aperio's tiles of this kind are marked as RGB. The codec converts them only if they are subsampled."""
    return page.compression == COMPRESSION.APERIO_JP2000_YCBC and page.samplesperpixel == 3


def _is_subsampled(page: tifffile.TiffPage) -> bool:
    """By the first tile's SIZ segment (ISO 15444-1, A.5.1): the second component's step across."""
    start = next(start for start, size in zip(page.dataoffsets, page.databytecounts, strict=False) if size)
    page.parent.filehandle.seek(start)
    header = page.parent.filehandle.read(1024)
    return header[header.index(b"\xff\x4f\xff\x51") + 46] > 1


def _colours(page: tifffile.TiffPage, samples: np.ndarray, white: int | None) -> np.ndarray:
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        palette = to_rgb8(page.colormap.T[None], 255 if page.colormap.max() < 256 else 65_535)[0]
        return palette[samples[..., 0].astype(np.uint16)]
    rgb = to_rgb8(samples[..., :3] if samples.shape[2] >= 3 else samples[..., 0], white)
    if _is_ycbcr_jpeg_2000(page) and not _is_subsampled(page):
        rgb = cv2.cvtColor(rgb[..., [0, 2, 1]], cv2.COLOR_YCrCb2RGB)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        rgb = ~rgb
    has_alpha = any(extra != EXTRASAMPLE.UNSPECIFIED for extra in page.extrasamples)
    return over_white(rgb, samples[..., -1]) if has_alpha and samples.shape[2] in (2, 4) else rgb
