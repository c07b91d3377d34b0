"""Running Whisper: the spectrogram, the encoder, and a decoder that grows a tree of tokens."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from station.speech.wire import RATE_HZ
from station.support.inference import open_network

Line = tuple[int, ...]  # of tokens
_WINDOW, _STEP, _BANDS = 400, 160, 80
_HANN = np.hanning(_WINDOW + 1)[:-1].astype(np.float32)
PEAK = 0.5  # every utterance is brought to this level


def _mel_filters() -> np.ndarray:
    """Slaney's: even steps up to 1 kHz, and even ratios above."""
    mels = np.linspace(0, 15 + 27 * np.log(RATE_HZ / 2000) / np.log(6.4), _BANDS + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * 6.4 ** ((mels - 15) / 27))[:, None]
    low, centre, high, hertz = edges[:-2], edges[1:-1], edges[2:], np.fft.rfftfreq(_WINDOW, 1 / RATE_HZ)
    triangles = np.minimum((hertz - low) / (centre - low), (high - hertz) / (high - centre))
    return (np.maximum(triangles, 0) * 2 / (high - low)).astype(np.float32)


_FILTERS = _mel_filters()


def spectrogram(samples: np.ndarray, window_s: float) -> np.ndarray:
    """(80, frames of 10 ms), with silence after the samples to fill the window."""
    level = np.pad(samples * (PEAK / (np.abs(samples).max() + 1e-6)), (_WINDOW // 2, _WINDOW))
    frames = np.lib.stride_tricks.sliding_window_view(level.astype(np.float32), _WINDOW)[::_STEP]
    power = np.zeros((_BANDS, 2 * round(window_s * 50)), np.float32)
    power[:, : len(frames)] = _FILTERS @ np.abs(np.fft.rfft(frames[: power.shape[1]] * _HANN)).T ** 2
    logarithm = np.log10(np.maximum(power, 1e-10))
    return (np.maximum(logarithm, logarithm.max() - 8) + 4) / 4


class Network:
    def __init__(self, folder: Path) -> None:
        self.encoder, self.decoder = (
            open_network(folder / f"{half}.onnx") for half in ("encoder", "decoder")
        )

    def encode(self, samples: np.ndarray, window_s: float) -> dict[str, np.ndarray]:
        sound = self.encoder.run(None, {"spectrogram": spectrogram(samples, window_s)[None]})
        return {output.name: array for output, array in zip(self.encoder.get_outputs(), sound, strict=True)}


class TokenTree:
    """What Whisper expects after each line of tokens, for one sound and one prompt. Nothing is run twice."""

    def __init__(
        self, network: Network, sound: dict[str, np.ndarray], prompt: Line, expected: Line = ()
    ) -> None:
        """The line `expected` is run together with the prompt, which saves a step for each of its tokens."""
        self._decoder = network.decoder
        self._names = [f"past_{output.name}" for output in self._decoder.get_outputs()[:-1]]
        self._inputs = sound | {
            name.replace("sound", "past"): array[..., :0] if "keys" in name else array[:, :0]
            for name, array in sound.items()
        }
        self._prompt = prompt
        self._seen: dict[Line, list[int]] = {(): []}  # the rows of the past that a line may attend to
        self._scores: dict[Line, np.ndarray] = {}
        self._run([prompt + expected], unasked=len(prompt) - 2)
        # The prompt's last token but one begins the transcript. There Whisper says if there is speech at all.
        self.opening_scores = self._scores[prompt[:-1]]

    def scores(self, lines: Iterable[Line]) -> list[np.ndarray]:
        """For each, the log probability of every token that may follow it."""
        whole = [self._prompt + line for line in lines]
        self._run(line for line in whole if line not in self._seen)
        return [self._scores[line] for line in whole]

    def knows(self, line: Line) -> bool:
        return self._prompt + line in self._seen

    def _run(self, lines: Iterable[Line], unasked: int = 0) -> None:
        new = []
        for line in lines:
            known = next(length for length in range(len(line), -1, -1) if line[:length] in self._seen)
            for length in range(known, len(line)):
                self._seen[line[: length + 1]] = [*self._seen[line[:length]], len(self._seen) - 1]
                new.append(line[: length + 1])
        if not new:
            return
        mask = np.full((len(new), len(self._seen) - 1), -np.inf, np.float32)
        for row, line in zip(mask, new, strict=True):
            row[self._seen[line]] = 0
        step = {
            "tokens": np.array([line[-1] for line in new]),
            "places": np.array([len(line) - 1 for line in new]),
            "asked": np.arange(unasked, len(new)),
            "mask": mask,
        }
        *past, scores = self._decoder.run(None, self._inputs | step)
        self._inputs.update(zip(self._names, past, strict=True))
        self._scores.update(zip(new[unasked:], scores, strict=True))
