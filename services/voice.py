"""Listens for commands and speaks the replies."""

from contextlib import nullcontext
from typing import Any

from services.base import Service
from services.pulse import Handover
from station.bus.messages import Event, Reply, Request
from station.errors import StationError

DICTATION_BUDGET_S = 60.0  # to write down a stretch of a note


class Voice(Service):
    topics = ("case.", "field.captured", "capture.changed")

    def __init__(self, handover: Handover) -> None:
        super().__init__(handover)
        self._bus_sources = self.sources
        self._agent = None
        if self.settings.voice.enabled:
            from station.speech.agent import Agent

            self._agent, self.tick_s = Agent(self.store, self.publish), 0.25

    def handle(self, request: Request) -> Reply:
        if self._agent is None:
            raise StationError("voice is switched off")
        return Reply(self._agent.obey(request.name))

    def notice(self, event: Event) -> None:
        if self._agent:
            self._agent.notice(event)

    def work(self) -> bool:
        if self._agent is None:
            return False
        with self.pulse.job("dictation", DICTATION_BUDGET_S) if self._agent.dictating else nullcontext():
            busy = self._agent.work()
        self.sources = [*self._bus_sources, *self._agent.descriptors]
        return busy

    def health(self) -> dict[str, Any]:
        return self._agent.health() if self._agent else {"detail": "switched off"}

    def close(self) -> None:
        if self._agent:
            self._agent.close()


if __name__ == "__main__":
    Voice.main()
