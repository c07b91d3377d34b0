"""The pictures that are read, and the ways in which a file fails."""

READ_FORMATS = "TIFF, PNG, JPEG, JPEG 2000, HEIC, AVIF, BMP, GIF or WebP"
# Suffixes, in lower case, only choose which files of a folder to look at, and word the reason for a refusal.
_READ = ".tif .tiff .btf .tf8 .svs .png .jpg .jpeg .jpe .jfif .jp2 .j2k .jpf .jpx .heic .heif .hif .avif"
_READ += " .bmp .dib .gif .webp"
RAW = "a camera's raw file"
_NOT_READ = {
    RAW: ".dng .cr2 .cr3 .crw .nef .nrw .arw .orf .rw2 .raf .pef .srw .raw",
    "in a microscope maker's own format": ".czi .zvi .lsm .lif .lof .nd2 .vsi .oib .oif .oir .ims .stk",
    "a slide scanner's file": ".ndpi .mrxs .scn .bif .vms .vmu .svslide .isyntax .qptiff .kfb .sdpc",
    "in a format that the station does not read": ".dcm .psd .xcf .jxl .jxr .wdp .tga .pcx .ppm .pgm .exr",
}
KIND_NOT_READ = {suffix: kind for kind, suffixes in _NOT_READ.items() for suffix in suffixes.split()}
SUFFIXES = frozenset({*_READ.split(), *KIND_NOT_READ})  # all that look like a picture
MAX_MEGAPIXELS = 120
MAX_SIDE = 32_000  # OpenCV's warps address pixels with 16 bits
MAX_FILE_BYTES = 2**30
COARSEST_MPP = 3.0  # at which nuclei can still be seen


class BadPicture(Exception):
    """A decoder's refusal, worded to follow the file's name."""


class CutOff(BadPicture):
    def __init__(self) -> None:
        super().__init__("is cut off: the file ends before the picture does")


class UnknownFormat(BadPicture):
    def __init__(self) -> None:
        super().__init__(f"is not a picture: expected {READ_FORMATS}")


def check_size(width: int, height: int) -> None:
    if width * height > MAX_MEGAPIXELS * 1e6 or max(width, height) > MAX_SIDE:
        raise BadPicture(
            f"is too large: {width}×{height} pixels, "
            f"and the limit is {MAX_MEGAPIXELS} megapixels and {MAX_SIDE} a side"
        )
    if width * height == 0:
        raise BadPicture("holds no pixels")
