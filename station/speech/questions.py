"""Which commands are read back before they are carried out, and in what words."""

import msgspec

from station.bus.commands import COMMANDS
from station.bus.messages import Request
from station.errors import StationError
from station.record.case_record import CaseRecord
from station.record.reader import read_record
from station.speech import case_sentences
from station.speech.phrases import Phrases
from station.store.store import Store
from station.support.text import sentence


def questions_before(request: Request, unclear: str, store: Store, phrases: Phrases) -> list[str]:
    """Each needs its own yes. `unclear` is the words heard, if they had no clear lead.

    The request is filled in with what is read back, so that a yes does exactly that or is refused.
    """
    command = COMMANDS[request.name]
    if command.argument == "case":
        return [_about_a_case(request, store, phrases)]
    request.confirmed = bool(command.question)
    if request.name == "sign":
        return _about_signing(request, read_record(store, request.case or ""), phrases)
    if command.question:
        return [f"{command.question} {command.title}?"]
    if not unclear:
        return []
    if request.case and command.of_case:
        record = read_record(store, request.case)
        if offer := {"undo": record.undo, "redo": record.redo}.get(request.name):
            request.step = offer.step
            return [f"{offer.text}?"]
        if command.target != "case":
            request.field, request.object = record.chosen, record.case.query.object
    return [phrases.reply("did_you_say", words=unclear)]


class Question(msgspec.Struct):
    request: Request  # that a yes carries out
    later: list[str]  # the questions still to be asked first


def _about_a_case(request: Request, store: Store, phrases: Phrases) -> str:
    spelt, case = phrases.spell(request.value or ""), store.cases.find(request.value or "")
    if bool(case) == (request.name == "new_case"):
        raise StationError(phrases.reply("case_exists" if case else "no_such_case", case=spelt))
    return phrases.reply("ask_to_open" if case else "ask_to_start", case=spelt)


def _about_signing(request: Request, record: CaseRecord, phrases: Phrases) -> list[str]:
    case, before = record.case, record.before_signing
    if before is None:
        raise StationError(phrases.reply("already_signed", label=case.diagnosis))
    if not (label := request.value or case.draft):
        raise StationError(phrases.reply("no_diagnosis"))
    if before.obstacle:
        raise StationError(phrases.reply("pending") if record.updating else before.obstacle)
    request.value, request.revision, request.override = label, case.revision, bool(before.override)
    ask = phrases.reply("ask_to_sign", case=phrases.spell(case.name), label=label)
    override = [f"{sentence(before.override)} {phrases.reply('ask_to_override')}"] if before.override else []
    return [*override, f"{case_sentences.before_signing(phrases, record)} {COMMANDS['sign'].question} {ask}"]
