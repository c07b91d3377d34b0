"""Going through doubtful cells or candidates, with no wake word between them."""

import msgspec

from station.speech.grammar import Intent

QUEUES = ("next_doubtful", "next_marked")  # the commands that begin a review
ENDED_BY = ("new_case", "open_case", "capture", "automatic_on", "survey_on", "diagnosis", "sign", "sleep")
IDLE_S = 60.0  # with no command for this long, it ends


class Review(msgspec.Struct):
    queue: Intent  # the command that began it
    case: str
    until: float

    def meaning(self, intent: Intent) -> Intent:
        """Of "next", "yes" and "no". A doubtful cell's class cannot be refused without giving another."""
        if self.queue.name == "next_marked":
            answers = {"yes": Intent("mark", self.queue.value), "no": Intent("unmark", self.queue.value)}
        else:
            answers = {"yes": Intent("accept")}
        return ({"next": self.queue} | answers).get(intent.name, intent)
