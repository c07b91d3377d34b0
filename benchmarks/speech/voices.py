"""Synthetic voices, named `program:voice`, and noise to put them in."""

import functools
import hashlib
import json
import os
import subprocess
import tempfile
import wave
from pathlib import Path

import numpy as np
import soundfile
import soxr

from benchmarks.speech.noises import pink, white
from station.speech.wire import RATE_HZ
from station.support.inference import open_network

CACHE = Path(tempfile.gettempdir()) / f"station-voices-{os.getuid()}"


@functools.cache
def _piper(name):
    from huggingface_hub import hf_hub_download
    from piper import PiperConfig, PiperVoice

    path = f"en/{name.replace('-', '/')}/{name}.onnx"
    model, config = (Path(hf_hub_download("rhasspy/piper-voices", path + end)) for end in ("", ".json"))
    return PiperVoice(open_network(model), PiperConfig.from_dict(json.loads(config.read_text())))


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


def in_room(speech, snr_db=None, seed=0, margin_s=0.6, noise=None):
    """Silence either side, then noise throughout: by default white for an even seed, and else pink."""
    samples = np.pad(speech, round(margin_s * RATE_HZ))
    if snr_db is None:
        return samples
    sound = (noise or (white, pink)[seed % 2])(len(samples), np.random.default_rng(seed))
    return (samples + sound / sound.std() * speech.std() * 10 ** (-snr_db / 20)).astype(np.float32)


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
