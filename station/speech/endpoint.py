"""Cuts a stream of sound into utterances, at pauses."""

import msgspec
import numpy as np

RATE_HZ = 16000
FRAME = 320  # samples: 20 ms
FRAME_S = FRAME / RATE_HZ
PAUSE_FRAMES = 15  # this much quiet ends an utterance, and is kept on either side of it
LONGEST_FRAMES = 600  # an utterance is cut here
SHORTEST_FRAMES = 4
FLOOR_FRAMES = 200  # the noise floor is taken from this much of the past
SILENT_DB = -90.0  # a muted input, which says nothing about the room
_SPEECH_BAND = slice(4, 80)  # 200 to 4000 Hz, in bins of 50 Hz
_WINDOW = np.hanning(FRAME).astype(np.float32)


class Utterance(msgspec.Struct):
    samples: np.ndarray  # float32 from -1 to 1, with a margin either side
    start_s: float  # of the speech itself, from the start of the stream
    end_s: float


def levels_db(frames: np.ndarray) -> np.ndarray:
    """The power of each row in the band of speech, where 0 is full scale."""
    spectrum = np.abs(np.fft.rfft(frames * _WINDOW)[:, _SPEECH_BAND])
    return 10 * np.log10((spectrum**2).sum(axis=1) * (16 / 3 / FRAME**2) + 1e-12)


class Endpointer:
    """Judges all that it holds afresh with each frame, so speech may begin before the room is known."""

    def __init__(self) -> None:
        self._partial = np.zeros(0, np.float32)
        self._frames: list[np.ndarray] = []
        self._levels = np.zeros(0)  # ends with those of `_frames`
        self._seen = 0
        self._settled = 0  # frames before this one are only a margin: the tail of the last utterance
        self.speech_since_s: float | None = None  # when the utterance now under way began

    def feed(self, samples: np.ndarray) -> list[Utterance]:
        samples = np.concatenate([self._partial, samples])
        whole = len(samples) // FRAME * FRAME
        frames, self._partial = samples[:whole].reshape(-1, FRAME), samples[whole:]
        utterances = []
        for frame, level in zip(frames, levels_db(frames), strict=True):
            self._frames.append(frame)
            self._levels = np.append(self._levels[-max(FLOOR_FRAMES, len(self._frames)) :], level)
            self._seen += 1
            loud = self._loud_frames()
            first = self._seen - len(self._frames)
            self.speech_since_s = int(first + loud[0]) * FRAME_S if len(loud) else None
            if not len(loud):
                del self._frames[: -3 * PAUSE_FRAMES]
            elif len(self._frames) - loud[-1] > PAUSE_FRAMES or len(self._frames) >= LONGEST_FRAMES:
                if len(loud) >= SHORTEST_FRAMES:
                    sound = np.concatenate(self._frames[max(loud[0] - PAUSE_FRAMES, 0) :])
                    start_s, end_s = ((first + loud[[0, -1]] + (0, 1)) * FRAME_S).tolist()
                    utterances.append(Utterance(sound, start_s, end_s))
                del self._frames[: loud[-1] + 1]
                self._settled = self._seen
                self.speech_since_s = None
        return utterances

    def _loud_frames(self) -> np.ndarray:
        held = self._levels[-len(self._frames) :].copy()
        held[: max(len(held) - (self._seen - self._settled), 0)] = SILENT_DB
        room = self._levels[self._levels > SILENT_DB]
        if not len(room):
            return np.zeros(0, int)
        floor = np.partition(room, len(room) // 10)[len(room) // 10]
        peak = held.max()
        if peak < max(floor + 9, self._levels[-FLOOR_FRAMES // 2 :].max() - 25):  # or a breath after speech
            return np.zeros(0, int)
        # Well below the voice, but above a murmur behind it.
        return np.flatnonzero(
            held > max(floor + 5.5, min(floor + 0.4 * (peak - floor), peak - 20), peak - 35)
        )
