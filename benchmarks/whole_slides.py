"""`station analyze SLIDE` on both cores, beside the watershed followed by nyxus on both cores."""

import itertools
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import imagecodecs
import numpy as np
import psutil
import tifffile

from benchmarks.analyze import PEER
from benchmarks.common import mosaic, seconds
from station.imaging.encode import encode_jpeg
from station.imaging.resize import rescale
from tests.running import STATION, Station

TILE, MPP = 256, 0.5


def write_slide(path, tissue, side, tissue_side):
    """Glass, with a square of repeating tissue in its corner."""

    def tiles(shrink):
        source, glass = (
            rescale(tissue, 1 / shrink),
            imagecodecs.jpeg8_encode(np.full((TILE, TILE, 3), 240, np.uint8)),
        )
        for y, x in itertools.product(range(0, side // shrink, TILE), repeat=2):
            if max(x, y) * shrink >= tissue_side:
                yield glass
                continue
            rows, columns = np.arange(y, y + TILE), np.arange(x, x + TILE)
            rgb = source[rows % source.shape[0]][:, columns % source.shape[1]].copy()
            rgb[rows * shrink >= tissue_side] = rgb[:, columns * shrink >= tissue_side] = 240
            yield imagecodecs.jpeg8_encode(rgb, level=90)

    with tifffile.TiffWriter(path, bigtiff=True) as tiff:
        for shrink in (1, 32):
            shape, scale = (side // shrink, side // shrink, 3), (1e4 / MPP / shrink,) * 2
            options = {
                "tile": (TILE, TILE),
                "compression": "jpeg",
                "subfiletype": int(shrink > 1),
                "metadata": None,
            }
            tiff.write(tiles(shrink), shape=shape, dtype="u1", resolution=scale, resolutionunit=3, **options)
    return path


def timed_with_peak(station, *arguments):
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [*STATION, *map(str, arguments)], env=station.environment, stdout=subprocess.DEVNULL
    )
    while process.poll() is None:
        try:
            peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children()]))
        except psutil.Error:
            continue
        time.sleep(0.25)
    assert process.returncode == 0
    return time.perf_counter() - started, peak >> 20


def run():
    tissue = rescale(mosaic(6000, 5000), 0.5)
    with tempfile.TemporaryDirectory() as name, Station(Path(name, "home")) as station:
        folder, side = Path(name), 6 * 1984
        slide, area_mm2 = write_slide(folder / "slide.tif", tissue, 71_680, side), (side * MPP / 1000) ** 2
        station.run("analyze", slide, "--roi", "0,0,500,500")  # compiles the kernels
        taken, peak_mb = timed_with_peak(station, "analyze", slide, "--json")
        files = [folder / f"{half}.jpg" for half in range(2)]
        for half, file in enumerate(files):
            file.write_bytes(encode_jpeg(tissue[:1000, 1000 * half : 1000 * half + 1000], 90))
        with ThreadPoolExecutor(2) as pool:
            commands = [[sys.executable, "-B", "-c", PEER, *[file] * 8] for file in files]
            peer_s = seconds(lambda: list(pool.map(subprocess.check_output, commands))) / (16 * 0.25)
    return {
        "gigapixels; mm² of tissue": (round(71_680**2 / 1e9, 1), round(area_mm2, 1)),
        "s per mm²": round(taken / area_mm2, 3),
        "peer s per mm²": round(peer_s, 3),
        "times as fast": round(peer_s * area_mm2 / taken, 1),
        "peak MB, all processes": peak_mb,
    }
