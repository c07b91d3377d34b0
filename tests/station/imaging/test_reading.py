import io
import os
import struct
import subprocess
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from station.errors import StationError
from station.imaging.decode import decode_picture, is_whole, read_file_bytes, read_picture


@pytest.fixture
def rgb(field):
    return field[:96, :128].copy()


def tiff(samples, **options):
    stream = io.BytesIO()
    tifffile.imwrite(stream, samples, **options)
    return stream.getvalue()


def pillow(samples, kind, mode=None, **options):
    stream, image = io.BytesIO(), Image.fromarray(samples)
    (image.convert(mode) if mode else image).save(stream, kind, **options)
    return stream.getvalue()


def deep(rgb, bits):
    return np.rint(rgb * ((2**bits - 1) / 255)).astype(np.uint16)


def planes(rgb):
    return np.moveaxis(rgb, 2, 0)


def with_palette(rgb, kind="PNG"):
    stream = io.BytesIO()
    Image.fromarray(rgb).quantize().save(stream, kind)
    return stream.getvalue()


def palette_tiff(rgb):
    image = Image.fromarray(rgb).quantize()
    colours = np.array(image.getpalette(), np.uint16).reshape(-1, 3).T * 257
    return tiff(np.asarray(image), colormap=colours)


def thumbnail_first(rgb):
    stream = io.BytesIO()
    with tifffile.TiffWriter(stream) as writer:
        writer.write(rgb[::4, ::4], subfiletype=1, metadata=None)
        writer.write(rgb, metadata=None)
    return stream.getvalue()


FORMS = {
    "png": lambda rgb: pillow(rgb, "PNG"),
    "png rgba": lambda rgb: pillow(rgb, "PNG", "RGBA"),
    "png unused alpha": lambda rgb: pillow(np.dstack([rgb, 0 * rgb[..., 0]]), "PNG"),
    "png palette": with_palette,
    "png 16": lambda rgb: cv2.imencode(".png", deep(rgb, 16)[..., ::-1])[1].tobytes(),
    "png 12 in 16": lambda rgb: cv2.imencode(".png", deep(rgb, 12)[..., ::-1])[1].tobytes(),
    "jpeg": lambda rgb: pillow(rgb, "JPEG", quality=97),
    "jpeg progressive": lambda rgb: pillow(rgb, "JPEG", quality=97, progressive=True),
    "jpeg cmyk": lambda rgb: pillow(rgb, "JPEG", "CMYK", quality=97),
    "bmp": lambda rgb: pillow(rgb, "BMP"),
    "webp": lambda rgb: pillow(rgb, "WEBP", lossless=True),
    "jpeg 2000": lambda rgb: pillow(rgb, "JPEG2000"),
    "avif, lossy as jpeg": lambda rgb: pillow(rgb, "AVIF", quality=98, subsampling="4:4:4", speed=10),
    "gif palette": lambda rgb: with_palette(rgb, "GIF"),
    "tiff": tiff,
    "tiff 16": lambda rgb: tiff(deep(rgb, 16)),
    "tiff 16 big-endian": lambda rgb: tiff(deep(rgb, 16), byteorder=">", bigtiff=True),
    "tiff 14 in 16": lambda rgb: tiff(deep(rgb, 14)),
    "tiff 12 in 16": lambda rgb: tiff(deep(rgb, 12)),
    "tiff 10 in 16": lambda rgb: tiff(deep(rgb, 10)),
    "tiff 8 in 16": lambda rgb: tiff(deep(rgb, 8)),
    "tiff signed": lambda rgb: tiff(deep(rgb, 12).astype(np.int16), photometric="rgb"),
    "tiff float": lambda rgb: tiff(rgb / np.float32(255), photometric="rgb"),
    "tiff rgba": lambda rgb: pillow(rgb, "TIFF", "RGBA"),
    "tiff rgba 12 in 16": lambda rgb: tiff(np.dstack([deep(rgb, 12), np.full(rgb.shape[:2], 65535, "u2")])),
    "tiff cmyk": lambda rgb: pillow(rgb, "TIFF", "CMYK"),
    "tiff palette": palette_tiff,
    "tiff planar": lambda rgb: tiff(planes(rgb), photometric="rgb", planarconfig="separate"),
    "tiff tiled": lambda rgb: tiff(rgb, tile=(64, 64)),
    "tiff lzw": lambda rgb: tiff(rgb, compression="lzw"),
    "tiff jpeg": lambda rgb: tiff(rgb, compression="jpeg", compressionargs={"level": 97}),
    "tiff thumbnail first": thumbnail_first,
    "ome": lambda rgb: tiff(rgb, ome=True),
    "ome channels": lambda rgb: tiff(
        planes(rgb[..., ::-1]),
        ome=True,
        photometric="minisblack",
        metadata={"axes": "CYX", "Channel": {"Name": ["Blue", "Green", "Red"]}},
    ),
    "imagej channels": lambda rgb: tiff(planes(deep(rgb, 12)), imagej=True, metadata={"axes": "CYX"}),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_picture(rgb, form):
    data = FORMS[form](rgb)
    frame = decode_picture(data, "misnamed.jpg")
    assert frame.rgb.dtype == np.uint8 and frame.rgb.flags.c_contiguous and frame.rgb.flags.writeable
    assert cv2.absdiff(frame.rgb, rgb).mean() < (2.5 if "jpeg" in form or "palette" in form else 0.01)
    assert frame.mpp is None and is_whole(data)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("kept", [0.3, 0.8])
def test_a_cut_off_file_is_refused_in_words(rgb, form, kept):
    data = FORMS[form](rgb)
    data = data[: int(len(data) * kept)]
    with pytest.raises(StationError, match=r"^half\.tif is cut off"):
        decode_picture(data, "half.tif")
    assert not is_whole(data)


@pytest.mark.parametrize("form", FORMS)
def test_damage_gives_a_picture_or_one_line(rgb, form):
    random, data = np.random.default_rng(1), FORMS[form](rgb)
    for reach in (64, 300, len(data)) * 4:
        damaged = np.frombuffer(data, np.uint8).copy()
        damaged[random.integers(reach, size=3)] = random.integers(256, size=3)
        try:
            assert decode_picture(damaged.tobytes(), "x").rgb.shape[2] == 3
        except StationError as error:
            assert str(error).startswith("x ") and "\n" not in str(error)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_the_orientation_tag_is_applied(rgb, kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    upright = cv2.imdecode(np.frombuffer(pillow(rgb, "JPEG", exif=exif), np.uint8), cv2.IMREAD_COLOR_RGB)
    tagged = (
        tiff(rgb, extratags=[(274, "H", 1, orientation)]) if kind == "TIFF" else pillow(rgb, kind, exif=exif)
    )
    assert cv2.absdiff(decode_picture(tagged, "phone").rgb, upright).mean() < 4


def test_transparent_parts_become_glass(rgb):
    alpha = np.full(rgb.shape[:2], 255, np.uint8)
    alpha[:10] = 0
    read = decode_picture(pillow(np.dstack([rgb, alpha]), "PNG"), "x").rgb
    assert (read[:10] == 255).all() and (read[10:] == rgb[10:]).all()


def sensor(rgb, white, seed=0):
    """With noise, so that nothing shows that it came from 8 bits."""
    noise = np.random.default_rng(seed).uniform(-0.5, 0.5, rgb.shape)
    return np.rint((rgb + noise).clip(0, 255) * (white / 255)).astype(np.uint16)


def difference(data, rgb):
    return cv2.absdiff(decode_picture(data, "x").rgb, rgb).mean()


@pytest.mark.parametrize("bits", [10, 12, 14])
def test_no_way_of_packing_a_sensor_changes_the_picture(rgb, bits):
    samples = sensor(rgb, 2**bits - 1)
    hot, lettered = samples.copy(), samples.copy()
    hot[::40, ::50] = 40_000
    lettered[-3:, :60] = 65_535
    upper = samples << (16 - bits)
    for packed in (samples, hot, lettered, upper, upper | (samples >> (2 * bits - 16))):
        for stated in ({}, {"ome": True, "metadata": {"SignificantBits": bits}}, {"ome": True}):
            assert cv2.absdiff(decode_picture(tiff(packed, **stated), "x").rgb, rgb)[:-3].mean() < 1


def test_a_brighter_picture_never_decodes_much_darker(rgb):
    levels = [
        decode_picture(tiff(sensor(rgb, white)), "x").rgb.mean() for white in np.geomspace(250, 65_535, 70)
    ]
    assert min(levels) > 0.84 * max(levels)


@pytest.mark.parametrize(
    "stated",
    [{"ome": True, "metadata": {"SignificantBits": 14}}, {"extratags": [(281, "H", 3, [16_383] * 3)]}],
)
def test_a_stated_depth_keeps_a_dim_picture_dim(rgb, stated):
    assert difference(tiff(sensor(rgb // 5, 16_383), **stated), rgb // 5) < 0.5


def test_a_dim_picture_saved_at_a_greater_depth_is_the_same(rgb):
    for stretched in (deep(rgb // 2, 16), deep(rgb // 2, 12), (rgb // 2).astype(np.uint16) << 8):
        assert difference(tiff(stretched), rgb // 2) < 0.5


@pytest.mark.parametrize("sampling", ["yuv444p", "yuv422p", "yuv420p"])
def test_aperios_jpeg_2000_has_its_colours(rgb, sampling, program):
    coding = f"-vf scale=out_range=pc,format={sampling} -c:v jpeg2000 -format j2k -pred 1 -f rawvideo -"
    command = [program("ffmpeg"), *f"-v error -i - {coding}".split()]
    tile = subprocess.check_output(command, input=pillow(rgb, "PNG"))
    shape = {"shape": rgb.shape, "dtype": "u1", "tile": rgb.shape[:2], "photometric": "rgb"}
    assert difference(tiff(iter([tile]), compression=33003, **shape), rgb) < 4


@pytest.mark.parametrize(
    ("name", "twin"),
    [("aperio-33003.svs", "aperio-33003.clean.jpg"), ("one-bright-pixel.tif", "one-bright-pixel.clean.png")],
)
def test_reported_files_match_their_twins(data, name, twin):
    assert (
        difference(read_file_bytes(data / "reported" / name), read_picture(data / "reported" / twin).rgb) < 4
    )


def test_a_phones_heic_is_upright():
    """The file holds HEVC, as an iPhone's does: a purple corner on pink, tagged as a quarter turn."""
    whole = read_file_bytes(Path(__file__).with_name("turned.heic"))
    rgb = decode_picture(whole, "x").rgb
    assert rgb.shape == (96, 64, 3) and is_whole(whole) and not is_whole(whole[:-20])
    assert [*rgb[10, 54], *rgb[10, 10]] == pytest.approx([70, 40, 130, 220, 150, 190], abs=4)


def test_a_heic_that_holds_av1(data):
    red, green, blue = read_picture(data / "reported/phone.heic").rgb.mean((0, 1))
    assert min(red, blue) > green > 60


def test_a_picture_that_cannot_be_read_says_what_it_is(rgb):
    for name, content, kind in (("a.CZI", b"ZISRAWFILE", "maker's own"), ("a.nef", tiff(rgb), "raw file")):
        with pytest.raises(StationError, match=f"{name} is .*{kind}.*: export it as TIFF"):
            decode_picture(content, name)
    assert (decode_picture(tiff(rgb), "a.lsm").rgb == rgb).all()


def test_white_is_zero(rgb):
    assert (decode_picture(tiff(~rgb[..., 1], photometric="miniswhite"), "x").rgb == rgb[..., 1:2]).all()


def ome(size, unit="µm", down=None):
    sizes = {"PhysicalSizeX": size, "PhysicalSizeY": down or size}
    return {"ome": True, "metadata": sizes | {key + "Unit": unit for key in sizes}}


@pytest.mark.parametrize(
    ("options", "mpp"),
    [
        *(({"resolution": (dpi, dpi), "resolutionunit": "inch"}, None) for dpi in (72, 96, 150, 300, 2400)),
        ({"resolution": (118.11, 118.11), "resolutionunit": "centimeter"}, None),
        ({"resolution": (40_000, 40_000), "resolutionunit": "centimeter"}, 0.25),
        ({"resolution": (101_600, 101_600), "resolutionunit": "inch"}, 0.25),
        ({"resolution": (4, 4), "resolutionunit": "none"}, None),
        ({"imagej": True, "resolution": (4, 4), "metadata": {"unit": "um"}}, 0.25),
        ({"imagej": True, "resolution": (4, 4), "metadata": {"unit": "\\u00B5m"}}, 0.25),
        ({"imagej": True, "resolution": (72, 72), "metadata": {"unit": "inch"}}, None),
        (
            {"description": "Aperio Image Library v12\n|AppMag = 20|MPP = 0.4990|Left = 1", "metadata": None},
            0.499,
        ),
        (ome(0.5) | {"resolution": (72, 72), "resolutionunit": "inch"}, 0.5),
        (ome(250, "nm"), 0.25),
        (ome(352.78), None),
        (ome(0.25, down=0.5), None),
    ],
)
def test_only_a_believable_scale_is_taken(rgb, options, mpp):
    data = tiff(rgb, **options)
    assert decode_picture(data, "x").mpp == mpp
    assert decode_picture(data, "x", mpp=0.33).mpp == 0.33


@pytest.mark.parametrize("mpp", [0, -1, float("nan"), float("inf")])
def test_a_senseless_scale_is_refused(rgb, mpp):
    with pytest.raises(StationError, match="positive number"):
        decode_picture(tiff(rgb), "x", mpp)


@pytest.mark.parametrize(
    ("name", "mpp"),
    [
        ("CometTails.tif", None),
        ("single-channel.ome.tif", None),
        ("TSeries-camp-005_Cycle00001_Ch1_000001.ome.tif", 4.05296),
        ("P1_T0.tif", 5.2304),
    ],
)
def test_instruments_files(data, name, mpp):
    frame = read_picture(data / "camera-files" / name)
    assert frame.mpp == mpp and frame.rgb.std() > 2


def test_packed_12_bits_match_planar_8(data):
    packed, planar = (
        read_picture(data / f"camera-files/shapes_lzw_{each}.tif") for each in ("12bps", "planar")
    )
    assert (packed.rgb == planar.rgb).all()


@pytest.mark.parametrize("options", [{}, {"metadata": None}, {"imagej": True}, {"ome": True}])
def test_a_stack_gives_its_first_plane_and_says_so(rgb, options):
    frame = decode_picture(tiff(np.stack([rgb, ~rgb, ~rgb, ~rgb, ~rgb]), **options), "x")
    assert (frame.rgb == rgb).all() and "5 pages" in frame.notes[0]


@pytest.mark.parametrize("name", ["two words.png", "Vessie é.TIF", "🔬.JPG", os.fsdecode(b"latin\xe9.png")])
def test_any_name_is_read(rgb, tmp_path, name):
    (tmp_path / name).write_bytes(tiff(rgb))
    assert (read_picture(tmp_path / name).rgb == rgb).all()


def test_errors_name_the_file_and_the_cause(tmp_path):
    (tmp_path / "empty").touch()
    (tmp_path / "text").write_text("path,label")
    (tmp_path / "folder").mkdir()
    os.mkfifo(tmp_path / "pipe")
    with (tmp_path / "vast").open("wb") as vast:
        vast.truncate(2**31)
    causes = {"gone": "missing", "empty": "empty", "text": "not a picture", "folder": "a folder"}
    for name, cause in (causes | {"pipe": "not an ordinary file", "vast": "too large"}).items():
        with pytest.raises(StationError, match=f"{name} is {cause}"):
            read_picture(tmp_path / name)
    with pytest.raises(StationError, match=r"two\?lines is missing"):
        read_file_bytes("two\nlines")


def test_an_oversized_picture_is_refused_from_its_header(rgb):
    png = bytearray(pillow(rgb, "PNG"))
    png[16:24] = struct.pack(">II", 12_000, 11_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    stream = io.BytesIO(tiff(rgb, metadata=None))
    with tifffile.TiffFile(stream) as opened:
        opened.pages.first.tags["ImageWidth"].overwrite(12_000)
        opened.pages.first.tags["ImageLength"].overwrite(11_000)
    for data in (bytes(png), stream.getvalue()):
        with pytest.raises(StationError, match=r"12000×11000 .* 120 megapixels"):
            decode_picture(data, "x")
