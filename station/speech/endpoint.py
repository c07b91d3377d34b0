"""Cuts a stream of sound into utterances, at pauses."""

import msgspec
import numpy as np

from station.speech.wire import RATE_HZ, TONE_HZ

FRAME = 320  # samples: 20 ms
FRAME_S = FRAME / RATE_HZ
PAUSE_FRAMES = 15  # this much quiet ends an utterance, and is kept before it
TAIL_FRAMES = 10  # this much is kept after it
MASKED_FRAMES = 8  # added to both where the room may hide the softer sounds of speech
LONGEST_FRAMES = 600  # an utterance is cut here
SHORTEST_FRAMES = 4
FLOOR_FRAMES = 200  # the noise floor is taken from this much of the past
SILENT_DB = -90.0  # a muted input, which says nothing about the room
_TONE_BINS = [hertz // 50 + offset for hertz in TONE_HZ.values() for offset in (-1, 0, 1)]
_SPEECH_BAND = slice(4, 80)  # 200 to 4000 Hz, in bins of 50 Hz
_WINDOW = np.hanning(FRAME).astype(np.float32)


class Utterance(msgspec.Struct):
    samples: np.ndarray  # float32 from -1 to 1, with a margin either side
    start_s: float  # of the speech itself, from the start of the stream
    end_s: float


def levels_db(frames: np.ndarray) -> np.ndarray:
    """The power of each row in the band of speech, where 0 is full scale."""
    return _level_db(_spectra(frames))


def _spectra(frames: np.ndarray) -> np.ndarray:
    return np.abs(np.fft.rfft(frames * _WINDOW)) ** 2 * (16 / 3 / FRAME**2)


def _level_db(spectra: np.ndarray) -> np.ndarray:
    return 10 * np.log10(spectra[..., _SPEECH_BAND].sum(axis=-1) + 1e-12)


class Endpointer:
    """Judges all that it holds afresh with each frame, so speech may begin before the room is known."""

    def __init__(self) -> None:
        self._partial = np.zeros(0, np.float32)
        self._frames: list[np.ndarray] = []
        self._levels = np.zeros(0)  # ends with those of `_frames`
        self._seen = 0
        self._settled = 0  # frames before this one are only a margin: the tail of the last utterance
        self.speech_since_s: float | None = None  # when the utterance now under way began
        self.likely: Utterance | None = None  # what it will be, if the pause that has begun goes on

    def feed(self, samples: np.ndarray) -> list[Utterance]:
        samples = np.concatenate([self._partial, samples])
        whole = len(samples) // FRAME * FRAME
        frames, self._partial = samples[:whole].reshape(-1, FRAME), samples[whole:]
        utterances = []
        for frame, spectrum in zip(frames, _spectra(frames), strict=True):
            level = _level_db(spectrum)
            if self._frames and spectrum[_TONE_BINS].sum() > 0.8 * spectrum[_SPEECH_BAND].sum():
                frame, level = self._frames[-1], self._levels[-1]  # the station's own tone
            self._frames.append(frame)
            self._levels = np.append(self._levels[-max(FLOOR_FRAMES, len(self._frames)) :], level)
            self._seen += 1
            if utterance := self._advance():
                utterances.append(utterance)
        return utterances

    def _advance(self) -> Utterance | None:
        (loud, masked), first = self._loud_frames(), self._seen - len(self._frames)
        pause, tail = (frames + MASKED_FRAMES * masked for frames in (PAUSE_FRAMES, TAIL_FRAMES))
        self.speech_since_s = self.likely = None
        if not len(loud):
            del self._frames[: -3 * PAUSE_FRAMES]
            return None
        start, end = int(loud[0]), int(loud[-1]) + 1
        quiet, full = len(self._frames) - end, len(self._frames) >= LONGEST_FRAMES
        utterance = None
        if len(loud) >= SHORTEST_FRAMES and (quiet >= tail or full):
            sound = np.concatenate(self._frames[max(start - PAUSE_FRAMES, 0) : end + tail])
            utterance = Utterance(sound, (first + start) * FRAME_S, (first + end) * FRAME_S)
        if quiet < pause and not full:
            self.speech_since_s, self.likely = (first + start) * FRAME_S, utterance
            return None
        del self._frames[:end]
        self._settled = self._seen
        return utterance

    def _loud_frames(self) -> tuple[np.ndarray, bool]:
        """Their indices, and whether the room comes near their level."""
        held = self._levels[-len(self._frames) :].copy()
        held[: max(len(held) - (self._seen - self._settled), 0)] = SILENT_DB
        room = self._levels[self._levels > SILENT_DB]
        if not len(room):
            return np.zeros(0, int), False
        floor = np.partition(room, len(room) // 10)[len(room) // 10]
        peak = held.max()
        if peak < max(floor + 9, self._levels[-FLOOR_FRAMES // 2 :].max() - 25):  # or a breath after speech
            return np.zeros(0, int), False
        # Well below the voice, but above a murmur behind it.
        least = max(floor + 5.5, min(floor + 0.4 * (peak - floor), peak - 20), peak - 35)
        onset = len(self._levels) - len(held) + int(np.argmax(held > peak - 5))
        murmur = _loudest_murmur(self._levels[: max(onset - SHORTEST_FRAMES, 0)])
        if peak < murmur + 3:
            return np.zeros(0, int), False
        loud = held > max(least, min(murmur, peak - 9))
        if murmur > least:  # a lone frame is then as likely to be the murmur's
            loud &= np.convolve(loud, np.ones(5), "full")[2:-2] >= 3
        return np.flatnonzero(loud), peak < max(least, murmur) + 18


def _loudest_murmur(levels: np.ndarray) -> float:
    """How loud the room gets, as with distant voices. It is judged by its lulls, which near speech lacks."""
    silent = np.flatnonzero(levels <= SILENT_DB)
    levels = np.sort(levels[silent[-1] + 1 :] if len(silent) else levels)
    if len(levels) < PAUSE_FRAMES:
        return SILENT_DB
    low, middle = levels[len(levels) // 10], levels[len(levels) * 2 // 5]
    return float(middle + min(1.8 * (middle - low), 8)) if middle - low < 8 else SILENT_DB
