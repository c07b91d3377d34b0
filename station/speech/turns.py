"""Whose turn it is to speak, so that the station never hears itself."""

import math
from collections.abc import Callable, Sequence

from station.speech.wire import News, Order, Tone

ECHO_WITHIN_S = 0.6  # sound that begins this soon after a reply does is that reply
ECHO_LASTS_S = 0.25
LONGEST_REPLY = 3000  # characters


class Turns:
    """With a loudspeaker the station is deaf while it speaks. With a headset it can be interrupted."""

    def __init__(
        self, order: Callable[[Order], None], said: Callable[[str], None], wake_words: Sequence[str]
    ) -> None:
        self.finished_at: float | None = None  # when the last reply was heard to its end
        self._order, self._said, self._wake_words = order, said, wake_words
        self._last_id = 0
        self._whole_id = 0  # the reply that nothing has cut off
        self._risky_ids: set[int] = set()  # replies that must not be heard at all
        self._started = self._ended = -math.inf
        self._deaf = False

    def tone(self, tone: Tone) -> None:
        self._whole_id = 0
        self._order(Order(tone))

    def say(self, text: str, deaf: bool = False) -> None:
        """With `deaf`, nothing is heard until it ends, even with a headset."""
        self._last_id += 1
        self._whole_id, self.finished_at = self._last_id, None
        if deaf or any(word.lower() in text.lower() for word in self._wake_words):
            self._risky_ids.add(self._last_id)
        self._order(Order(text=text[:LONGEST_REPLY], id=self._last_id))
        self._said(text)

    def notice(self, news: News) -> None:
        """Of the speaker."""
        if news.kind == "started":
            still_deaf = self._deaf and news.at < self._ended + ECHO_LASTS_S
            self._started, self._ended = news.at, math.inf
            self._deaf = still_deaf or news.id in self._risky_ids
            self._risky_ids = {later for later in self._risky_ids if later > news.id}
        elif news.kind == "finished":
            self._ended = news.at
            if news.id == self._whole_id:
                self.finished_at = news.at

    def speaker_lost(self, now: float) -> None:
        self._ended = min(self._ended, now)

    def is_deaf(self, moment: float, speech_since: float | None) -> bool:
        """Whether to drop the sound of that moment, given when the microphone began to hear speech."""
        if not self._started <= moment <= self._ended + ECHO_LASTS_S:
            return False
        if speech_since is not None and -0.1 <= speech_since - self._started <= ECHO_WITHIN_S:
            self._deaf = True
        return self._deaf
