"""Commands that write on a case: its note, typed values, report items and the diagnosis to be signed."""

import math
from typing import Any

from station.bus.messages import Reply, Request
from station.casework.history import take_step
from station.casework.report_template import answered, items_of
from station.casework.target import case_of, number_in
from station.errors import StationError
from station.store.cases import Case
from station.store.steps import Facts
from station.store.store import Store
from station.support.text import MAX_NOTE_LENGTH, checked, spelt_as, tidy
from station.workflows.registry import declaration_of

MOST_SLIDES = 99


def write_note(store: Store, request: Request) -> Reply:
    case, note = case_of(store, request), checked(request.value, "the note", MAX_NOTE_LENGTH)
    _write(store, case, "the note", note=note, dictated=False)
    return Reply("Note written", case.name)


def dictate(store: Store, request: Request) -> Reply:
    case, words = case_of(store, request), checked(request.value, "the dictation", MAX_NOTE_LENGTH)
    note = checked(f"{case.note or ''} {words}", "the note", MAX_NOTE_LENGTH)
    _write(store, case, "the dictation", note=note, dictated=True)
    return Reply("Added to the note", case.name)


def note_seen(store: Store, request: Request) -> Reply:
    case = case_of(store, request)
    if not case.dictated:
        raise StationError("the note holds no dictation that is unread")
    _write(store, case, "marking the note as read", dictated=False)
    return Reply("The note is marked as read", case.name)


def enter_value(store: Store, request: Request) -> Reply:
    case, (name, text) = case_of(store, request), _name_and_value(request)
    inputs = {each.name: each for each in declaration_of(case.workflow).inputs}
    if not (wanted := inputs.get(spelt_as(name, inputs) or "")):
        raise StationError(f"a {case.workflow} case takes {' or '.join(inputs) or 'no typed value'}")
    values = {key: value for key, value in case.inputs.items() if key != wanted.name}
    if text:
        try:
            values[wanted.name] = float(text.replace(",", "."))
        except ValueError:
            values[wanted.name] = math.nan
        # `7,200` is a count per microlitre to some, and 7.2 to others: in these units both mean the same.
        if not wanted.least <= values[wanted.name] <= wanted.most:
            limits = f"{wanted.least:g} to {wanted.most:g} {wanted.unit}"
            raise StationError(f"{wanted.title} is a number from {limits}, not {text[:20]!r}")
    _write(store, case, f"entering the {wanted.title}", inputs=values)
    entered = f"{values[wanted.name]:g}, in {wanted.unit}" if text else "cleared"
    return Reply(f"{wanted.title} {entered}", case.name)


def fill_in_item(store: Store, request: Request) -> Reply:
    case, (name, text) = case_of(store, request), _name_and_value(request)
    answer = answered(store.home, case.workflow, name, text)
    others = [each for each in case.answers if each.name != answer.name]
    order = {item.name: place for place, item in enumerate(items_of(store.home, case.workflow))}
    answers = sorted(
        [*others, answer] if answer.value else others, key=lambda each: order.get(each.name, len(order))
    )
    _write(store, case, f"the item “{answer.title}”", answers=answers)
    return Reply(f"{answer.title}: {answer.value or 'cleared'}", case.name)


def change_slide(store: Store, request: Request) -> Reply:
    case, slide = case_of(store, request), number_in(request)
    if not 1 <= slide <= MOST_SLIDES:
        raise StationError(f"a case's slides are numbered 1 to {MOST_SLIDES}")
    _write(store, case, f"changing to slide {slide}", slide=slide)
    return Reply(f"Slide {slide}", case.name)


def state_diagnosis(store: Store, request: Request) -> Reply:
    case = case_of(store, request)
    diagnosis = diagnosis_in(store, case, request.value)
    _write(store, case, "the diagnosis", draft=diagnosis)
    return Reply(f"Diagnosis {diagnosis}, not yet signed", case.name)


def diagnosis_in(store: Store, case: Case, text: str | None) -> str:
    """A person may diagnose what the library has no class for."""
    diagnosis = checked(text, "the diagnosis")
    return spelt_as(diagnosis, store.classes(case.workflow)) or diagnosis


def _name_and_value(request: Request) -> tuple[str, str]:
    name, equals, value = (request.value or "").partition("=")
    if not equals:
        raise StationError("expected NAME=VALUE, with an empty value to clear it")
    return tidy(name), value.strip()


def _write(store: Store, case: Case, title: str, **after: Any) -> None:
    take_step(store, case, title, Facts({name: getattr(case, name) for name in after}, after))
