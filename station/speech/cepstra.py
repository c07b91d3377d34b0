"""The features that pocketsphinx's model expects, with the room's noise and the microphone taken out.

pocketsphinx subtracts an utterance's mean, which in one short word is mostly the word. Here the channel and
the noise are instead fitted to the model's own picture of clean speech, by the vector Taylor series method.
"""

from pathlib import Path

import numpy as np

from station.speech.endpoint import FRAME, levels_db
from station.speech.wire import RATE_HZ

# The model's front end, as its feat.params states it.
_WINDOW, _STEP, _FFT, _BANDS, _CEPSTRA = 410, 160, 512, 25, 13
_LIFTER = 1 + 11 * np.sin(np.pi * np.arange(_CEPSTRA) / 22)
_DCT = np.sqrt(2 / _BANDS) * np.cos(np.pi * np.outer(np.arange(_CEPSTRA), np.arange(_BANDS) + 0.5) / _BANDS)
_DCT[0] /= np.sqrt(2)
_PHONES, _FIRST_PHONE, _SILENCE = 42, 2, 32  # codebooks; two kinds of noise come first
PER_DB = np.sqrt(_BANDS) * np.log(10) / 10  # the first cepstrum's step for one decibel

_COMPONENTS_PER_PHONE = 12
_SILENCE_SHARE = 0.25
_USUAL_CHANNEL = np.array([0, 3.8, -2.9, 3.0, -2.1, 0.3, -1.4, 0, 0, 0, 0, 0, 0])
_USUAL_CHANNEL_FRAMES = 10  # how much evidence the usual channel counts as


def _mel_filters() -> np.ndarray:
    mels = np.linspace(np.log1p(130 / 700), np.log1p(6800 / 700), _BANDS + 2)
    bin_hz = RATE_HZ / _FFT
    edges = np.round(700 * np.expm1(mels) / bin_hz)[:, None] * bin_hz
    low, centre, high, hertz = edges[:-2], edges[1:-1], edges[2:], np.arange(_FFT // 2 + 1) * bin_hz
    triangles = np.minimum((hertz - low) / (centre - low), (high - hertz) / (high - centre))
    return np.maximum(triangles, 0) * 2 / (high - low)


_FILTERS = _mel_filters()


class FrontEnd:
    def __init__(self, model: Path) -> None:
        means, variances = _read_gaussians(model / "means"), _read_gaussians(model / "variances")
        components = [
            (mean, variance, share * (_SILENCE_SHARE if phone == _SILENCE else (1 - _SILENCE_SHARE) / 39))
            for phone in range(_FIRST_PHONE, _PHONES)
            for mean, variance, share in _merge(means[phone] / _LIFTER, variances[phone] / _LIFTER**2)
        ]
        self._means, self._variances, self._shares = map(np.array, zip(*components, strict=True))
        self._loud_level = np.sort(self._means[:, 0])[-len(components) // 4 :].mean()
        self._prior_precision = _USUAL_CHANNEL_FRAMES * _LIFTER**2 / variances.mean(axis=(0, 1))
        self._prior_precision[0] = 1e-3  # any gain is as likely as any other

    def cepstra(self, samples: np.ndarray, hiss_db: float) -> np.ndarray:
        """(frames, 13) float32, a frame every 10 ms.

        Hiss is first added at `hiss_db` from the loudest frame: the model has never heard perfect silence.
        """
        bands = _band_powers(_with_hiss(_with_margins(samples), hiss_db))
        heard = np.log(bands) @ _DCT.T
        loudness = np.convolve(np.pad(np.log(bands.sum(axis=1)), 2, "edge"), np.ones(5), "valid")
        ranked, sixth = heard[np.argsort(loudness)], max(10, len(heard) // 6)
        noise, noise_variance = ranked[:sixth].mean(axis=0), ranked[:sixth].var(axis=0) + 0.02
        channel = _USUAL_CHANNEL.copy()
        channel[0] = ranked[-sixth:, 0].mean() - self._loud_level
        for _ in range(4):
            # In each band, heard = clean + channel + lift; the square root allows for the two waves' phases.
            ratio = np.exp(np.clip((noise - self._means - channel) @ _DCT, -30, 30))
            total = 1 + ratio + np.sqrt(ratio)
            lift = np.log(total) @ _DCT.T
            slope = (_DCT * ((1 + np.sqrt(ratio) / 2) / total)[:, None]) @ _DCT.T
            means = self._means + channel + lift
            variances = (slope**2 @ self._variances[..., None])[..., 0]
            variances += (np.eye(_CEPSTRA) - slope) ** 2 @ noise_variance
            posterior = self._posterior(heard, means, variances)
            clean = heard - channel - posterior @ lift

            counts, rows = posterior.sum(axis=0)[:, None], slope.reshape(-1, _CEPSTRA)
            gradient = rows.T @ ((posterior.T @ heard - counts * means) / variances).ravel()
            curvature = (rows * (counts / variances).reshape(-1, 1)).T @ rows
            pull = self._prior_precision * (channel - _USUAL_CHANNEL)
            channel += np.linalg.solve(curvature + np.diag(self._prior_precision), gradient - pull)
        return (clean * _LIFTER).astype(np.float32)

    def _posterior(self, heard: np.ndarray, means: np.ndarray, variances: np.ndarray) -> np.ndarray:
        constant = np.log(self._shares) - (means**2 / variances + np.log(variances)).sum(axis=1) / 2
        scores = heard @ (means / variances).T - heard**2 @ (0.5 / variances).T + constant
        odds = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -50))
        return odds / odds.sum(axis=1, keepdims=True)


def _read_gaussians(path: Path) -> np.ndarray:
    """The static stream of a Sphinx parameter file: (phones, 128, 13)."""
    content = path.read_bytes()
    start = content.index(b"endhdr\n") + 7 + 32  # past the byte-order mark and seven sizes
    shape = (_PHONES, 3, 128, _CEPSTRA)
    return np.frombuffer(content, "<f4", int(np.prod(shape)), start).reshape(shape)[:, 0].astype(float)


def _merge(means: np.ndarray, variances: np.ndarray) -> list[tuple[np.ndarray, np.ndarray, float]]:
    """One phone's Gaussians as a few, by k-means: the mean, variance and share of each."""
    trained = (variances * _LIFTER**2).min(axis=1) > 1
    means, variances = means[trained], variances[trained]
    seeds = np.linspace(0, len(means) - 1, _COMPONENTS_PER_PHONE + 2)[1:-1].astype(int)
    centres = means[np.argsort(means[:, 0])[seeds]]
    for _ in range(6):
        nearest = ((means[:, None] - centres) ** 2 / variances.mean(axis=0)).sum(axis=2).argmin(axis=1)
        groups = nearest == np.unique(nearest)[:, None]
        centres = groups @ means / groups.sum(axis=1, keepdims=True)
    return [
        (centre, variances[group].mean(axis=0) + means[group].var(axis=0), group.mean())
        for centre, group in zip(centres, groups, strict=True)
    ]


def _frames(samples: np.ndarray) -> np.ndarray:
    return samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME)


def _with_margins(samples: np.ndarray) -> np.ndarray:
    """Drops perfect silence from the ends where it would hide the room's real noise."""
    sounding = np.flatnonzero(np.abs(samples) > 1e-5)
    inner = samples[sounding[0] : sounding[-1] + 1] if len(sounding) else samples[:0]
    if len(samples) - len(inner) < FRAME:
        return samples
    levels = np.sort(levels_db(_frames(inner)))
    has_room = len(levels) > 20 and levels[8] - levels[1] < 3 and levels[-1] - levels[8] > 9
    return inner if has_room else np.pad(inner, 15 * _STEP)


def _with_hiss(samples: np.ndarray, hiss_db: float) -> np.ndarray:
    white = np.random.default_rng(0).standard_normal(len(samples) + 1)
    hiss = white[1:] + 0.8 * white[:-1]
    loudest = _frames(samples).std(axis=1).max() + 1e-5
    return samples + hiss / hiss.std() * loudest * 10 ** (hiss_db / 20)


def _band_powers(samples: np.ndarray) -> np.ndarray:
    emphasised = samples[1:] - 0.97 * samples[:-1]
    windows = np.lib.stride_tricks.sliding_window_view(emphasised, _WINDOW)[::_STEP] * np.hamming(_WINDOW)
    return np.abs(np.fft.rfft(windows, _FFT)) ** 2 @ _FILTERS.T
