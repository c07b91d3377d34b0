"""Joins the devices, the listener and the conversation, and goes on when any part is missing."""

import time
from collections import deque
from collections.abc import Callable
from typing import Any

from station.bus.client import Client
from station.bus.messages import Event
from station.errors import StationError
from station.speech.conversation import Conversation
from station.speech.devices import Device, samples_of
from station.speech.engines import open_recogniser
from station.speech.grammar import Grammar
from station.speech.listener import Heard, Listener
from station.speech.phrases import load_phrases
from station.speech.terms import terms_of
from station.speech.turns import Turns
from station.speech.wire import News
from station.store.store import Store

REFRESH_S = 5.0  # between looks at the class names, and between tries of a recogniser that failed
OLDEST_SOUND_S = 5.0  # a command that has waited longer is dropped


class Agent:
    def __init__(self, store: Store, publish: Callable[[Event], None]) -> None:
        self._store, self._publish, self._settings = store, publish, store.settings.voice
        self._phrases_problem: str | None = None
        try:
            self._phrases = load_phrases(self._settings.language, store.home.config_folder)
        except StationError as error:
            self._phrases, self._phrases_problem = load_phrases("en"), f"not listening: {error}"
        self._microphone = Device("microphone", self._settings, self._phrases)
        self._speaker = Device("speaker", self._settings, self._phrases)
        self._turns = Turns(self._speaker.order, self._tell_said, self._phrases.wake_words)
        self._conversation = Conversation(store, Client(store.home, "voice").send, self._phrases, self._turns)
        self._listener: Listener | None = None
        self._listener_problem: str | None = None
        self._sound: deque[News] = deque()
        self._refresh()

    @property
    def descriptors(self) -> list[int]:
        return [each.descriptor for each in (self._microphone, self._speaker) if each.descriptor is not None]

    @property
    def dictating(self) -> bool:
        return bool(self._listener and self._listener.dictating)

    def obey(self, name: str) -> str:
        if name == "listen" and (problem := self._deafness):
            raise StationError(problem)
        return self._conversation.obey(name)

    def notice(self, event: Event) -> None:
        self._conversation.notice(event)
        if event.values.get("command") in ("new_case", "open_case"):  # it may be of another workflow
            self._refresh_at = 0.0

    def work(self) -> bool:
        """True while there is sound left to hear."""
        self._sound += (news for news in self._microphone.news() if news.kind == "sound")
        for news in self._speaker.news():
            self._turns.notice(news)
        now = time.monotonic()
        if self._speaker.descriptor is None:
            self._turns.speaker_lost(now)
        if now >= self._refresh_at:
            self._refresh()
        while self._sound:
            block = self._sound.popleft()
            if self._listener and now - block.at < OLDEST_SOUND_S and self._listen(self._listener, block):
                return True
        if not self.dictating:  # a reply would cut into the note
            self._conversation.tick(min(now, (self._listener and self._listener.speech_since) or now))
        return False

    def health(self) -> dict[str, Any]:
        engine = self._listener.recogniser.name if self._listener else None
        problems = [problem for problem in (self._deafness, self._speaker.problem) if problem]
        listening = bool(self._listener and self._microphone.working)
        state = "asleep" if self._conversation.asleep else "listening" if listening else "starting"
        return {
            "detail": "; ".join(filter(None, [engine, *(problems or [state])])),
            "trouble": bool(problems),
            "engine": engine,
            "listening": listening,
            "can_speak": self._speaker.working,
            "asleep": self._conversation.asleep,
        }

    def close(self) -> None:
        self._microphone.close()
        self._speaker.close()

    @property
    def _deafness(self) -> str | None:
        return self._phrases_problem or self._listener_problem or self._microphone.problem

    def _listen(self, listener: Listener, block: News) -> bool:
        if self._turns.is_deaf(block.at, listener.speech_since):
            listener.skip()
            all_heard = listener.wait(block.at)
        else:
            all_heard = listener.feed(samples_of(block), block.at)
        for heard in all_heard:
            self._tell_heard(heard)
            self._conversation.hear(heard)
        return bool(all_heard)

    def _refresh(self) -> None:
        self._refresh_at = time.monotonic() + REFRESH_S
        case = self._store.cases.current()
        settings = self._store.settings
        terms = terms_of(settings, self._store, [case.workflow if case else settings.workflow])
        if self._phrases_problem or (self._listener and terms == self._listener.grammar.terms):
            return
        grammar = Grammar(self._phrases, terms)
        try:
            if self._listener:
                self._listener.expect(grammar)
            else:
                recogniser = open_recogniser(self._settings, self._phrases, self._store.home)
                self._listener = Listener(recogniser, grammar, self._conversation.mode_at)
            self._listener_problem = None
        except StationError as error:
            self._listener, self._listener_problem = None, str(error)

    def _tell_heard(self, heard: Heard) -> None:
        """Talk that was not meant for the station goes no further."""
        if heard.final and (heard.intent or heard.addressed):
            values = {"command": heard.intent.name} if heard.intent else {"refused": heard.refusal}
            self._publish(Event("voice.heard", text=heard.text, values=values))

    def _tell_said(self, text: str) -> None:
        self._publish(Event("voice.said", text=text))
