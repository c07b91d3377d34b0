"""The pictures that are read, and the ways in which a file fails."""

# In lower case. They only choose which files of a folder to look at.
SUFFIXES = frozenset({".tif", ".tiff", ".btf", ".svs", ".png", ".jpg", ".jpeg", ".bmp", ".webp"})
MAX_MEGAPIXELS = 120
MAX_SIDE = 32_000  # OpenCV's warps address pixels with 16 bits
MAX_FILE_BYTES = 2**30
COARSEST_MPP = 3.0  # at which nuclei can still be seen


class BadPicture(Exception):
    """A decoder's refusal, worded to follow the file's name."""


class CutOff(BadPicture):
    def __init__(self) -> None:
        super().__init__("is cut off: the file ends before the picture does")


def check_size(width: int, height: int) -> None:
    if width * height > MAX_MEGAPIXELS * 1e6 or max(width, height) > MAX_SIDE:
        raise BadPicture(
            f"is too large: {width}×{height} pixels, "
            f"and the limit is {MAX_MEGAPIXELS} megapixels and {MAX_SIDE} a side"
        )
    if width * height == 0:
        raise BadPicture("holds no pixels")
