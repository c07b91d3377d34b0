"""What a room adds to speech. Each noise takes a count of samples and a random generator."""

import functools

import numpy as np
import soundfile

from station.speech.wire import RATE_HZ
from training.public_data import DATA, rows

TALKERS = 6
REVERBERATION_S = 0.5  # to fall by 60 dB
DIRECT_DB = 3  # above the reflections, as for a microphone on the desk


def white(count, random):
    return random.standard_normal(count)


def _shaped(count, random, gain):
    return np.fft.irfft(np.fft.rfft(white(count, random)) * gain(np.fft.rfftfreq(count, 1 / RATE_HZ)), count)


def pink(count, random):
    return _shaped(count, random, lambda hertz: np.maximum(hertz, 50) ** -0.5)


def fan(count, random):
    """A rush of air that beats with the rotor, and the hum of seven blades."""
    turns = 2 * np.pi * random.uniform(18, 30) * np.arange(count) / RATE_HZ
    rush = _shaped(count, random, lambda hertz: 1 / np.hypot(hertz, 600)) * (1 + 0.2 * np.sin(turns))
    return rush / rush.std() + sum(np.sin(7 * n * turns + n * n) / (2 * n) for n in range(1, 7))


@functools.cache
def recordings(kind, tuning):
    """Every other one is for tuning, and the rest for measuring."""
    paths = [DATA / "speech" / row["path"] for row in rows("speech") if row["kind"] == kind]
    return [soundfile.read(path, dtype="float32")[0] for path in paths[not tuning :: 2]]


def babble(count, random, tuning=False):
    talk = recordings("sentence", tuning)
    chosen = (talk[n] for n in random.choice(len(talk), TALKERS, replace=False))
    return sum(np.resize(np.roll(each, random.integers(len(each))), count) / each.std() for each in chosen)


def recorded(count, random, tuning=False):
    noises = recordings("noise", tuning)
    return np.resize(noises[random.integers(len(noises))], count)


def reverberant(speech, seed):
    seconds = np.arange(round(REVERBERATION_S * RATE_HZ)) / RATE_HZ
    echoes = white(len(seconds), np.random.default_rng(seed)) * 1e-3 ** (seconds / REVERBERATION_S)
    echoes[: RATE_HZ // 200] = 0
    echoes *= 10 ** (-DIRECT_DB / 20) / np.linalg.norm(echoes)
    echoes[0], count = 1, len(speech) + len(echoes)
    return np.fft.irfft(np.fft.rfft(speech, count) * np.fft.rfft(echoes, count), count).astype(np.float32)
