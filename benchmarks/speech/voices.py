"""Synthetic voices, named `program:voice`, and noise to put them in."""

import functools
import hashlib
import os
import subprocess
import tempfile
import wave
from pathlib import Path

import numpy as np
import soundfile
import soxr

RATE_HZ = 16000
CACHE = Path(tempfile.gettempdir()) / f"station-voices-{os.getuid()}"


@functools.cache
def _piper(name):
    from piper import PiperVoice

    return PiperVoice.load(next(Path(os.environ["PIPER_VOICES"]).rglob(f"{name}.onnx")))


def speak(voice, text):
    """Samples from -1 to 1, without the silence at either end."""
    path = CACHE / (hashlib.sha256(f"{voice} {text}".encode()).hexdigest()[:24] + ".wav")
    if not path.exists():
        CACHE.mkdir(exist_ok=True)
        program, name = voice.split(":")
        partial = path.with_suffix(f".{os.getpid()}")
        if program == "espeak":
            subprocess.run(["espeak-ng", "-v", name, "-s", "160", "-w", partial, text], check=True)
        elif program == "flite":
            subprocess.run(["flite", "-voice", name, "-t", text, "-o", partial], check=True)
        else:
            with wave.open(str(partial), "wb") as file:
                _piper(name).synthesize_wav(text, file)
        partial.rename(path)
    samples, rate_hz = soundfile.read(path, dtype="float32")
    samples = soxr.resample(samples, rate_hz, RATE_HZ)
    loud = np.flatnonzero(np.abs(samples) > 0.01 * np.abs(samples).max())
    return 0.5 * samples[loud[0] : loud[-1] + 1] / np.abs(samples).max()


def in_room(speech, snr_db=None, seed=0, margin_s=0.6):
    """Silence either side, then noise throughout: white for an even seed and pink for an odd one."""
    samples = np.pad(speech, round(margin_s * RATE_HZ))
    if snr_db is None:
        return samples
    noise = np.random.default_rng(seed).standard_normal(len(samples))
    if seed % 2:
        hertz = np.fft.rfftfreq(len(noise), 1 / RATE_HZ)
        noise = np.fft.irfft(np.fft.rfft(noise) / np.sqrt(np.maximum(hertz, 50)), len(noise))
    return (samples + noise / noise.std() * speech.std() * 10 ** (-snr_db / 20)).astype(np.float32)


def hear(listener, samples):
    """All that a fresh listener makes of the samples, fed as the microphone would."""
    listener.reset()
    samples = np.pad(samples, (0, RATE_HZ // 2)).astype(np.float32)
    heard = [
        each
        for start in range(0, len(samples), 640)
        for each in listener.feed(samples[start : start + 640], (start + 640) / RATE_HZ)
    ]
    return [each for each in heard + listener.wait(np.inf) if each.final]
