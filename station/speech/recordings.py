"""Recordings through the live listener."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
import soxr

from station.errors import StationError
from station.speech.listener import MORE_WITHIN_S, Heard, Listener
from station.speech.microphone import BLOCK
from station.speech.wire import RATE_HZ

LOWEST_RATE_HZ = 4000
BLOCK_FRAMES = 16384


def hear_recording(listener: Listener, path: Path) -> list[Heard]:
    """Times are seconds into the recording. It is read a block at a time, so it may be of any length."""
    listener.reset()
    heard, fed = [], -RATE_HZ // 2
    for block in _between_silences(path):
        for start in range(0, len(block), BLOCK):  # as the microphone gives them
            fed += len(samples := block[start : start + BLOCK])
            heard += listener.feed(samples, fed / RATE_HZ)
    return [each for each in heard if each.final]


def _between_silences(path: Path) -> Iterator[np.ndarray]:
    yield np.zeros(RATE_HZ // 2, np.float32)
    try:
        with path.open("rb") as file, soundfile.SoundFile(file) as sound:
            if sound.samplerate < LOWEST_RATE_HZ:
                raise StationError(f"{path} has {sound.samplerate} samples a second, too few for speech")
            resampler = soxr.ResampleStream(sound.samplerate, RATE_HZ, 1)
            while len(block := sound.read(BLOCK_FRAMES, dtype="float32", always_2d=True)):
                yield resampler.resample_chunk(np.nan_to_num(block).clip(-1, 1).mean(axis=1))
            yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)
    except OSError as error:
        raise StationError(f"cannot read {path}: {error.strerror}") from None
    except soundfile.LibsndfileError as error:
        raise StationError(f"{path} is not a WAV or FLAC recording: {error.error_string}") from None
    yield np.zeros(round((MORE_WITHIN_S + 0.5) * RATE_HZ), np.float32)
