"""What is asked before a command is sent."""

from collections.abc import Sequence
from typing import Any

from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget

from station.bus.commands import COMMANDS
from station.bus.messages import Request
from station.errors import StationError
from station.record.case_record import CaseRecord
from station.record.waiting import waiting_pictures
from station.support.text import capitalised, counted, spelt_as
from station.workflows.registry import declaration_of
from tui.dashboard.dialogs.basic import Ask, Confirm
from tui.dashboard.dialogs.new_case import NewCase
from tui.dashboard.dialogs.waiting import Waiting
from tui.dashboard.session import Session
from tui.dashboard.theme import BAD, MUTED, joined, line
from tui.dashboard.widgets.fields import removed_text
from tui.dashboard.widgets.picture import Graphics
from tui.dashboard.widgets.result import signing_lines

LEAVE_EMPTY = "(leave it empty)"
_ALWAYS_ASKED = ("take_waiting", "restore", "note_seen", "enter", "item")
_DIAGNOSIS = "type your diagnosis"
_REASON = "the reason, which is kept in the case's history"
_EXAMPLES = {
    "scale": "µm per pixel, such as 0.25",
    "region": "X,Y,W,H in pixels; empty takes the rectangles away",
    "open_case": "the case id",
}


class Cancelled(Exception):
    pass


def needs_asking(request: Request) -> bool:
    command = COMMANDS[request.name]
    clicked = {"field": request.field, "cell": request.object, "restore": request.field}.get(request.name)
    if clicked is not None:
        return False
    wanted = command.argument and (not command.optional or command.argument == "region")
    return bool(command.question or request.name in _ALWAYS_ASKED or (wanted and request.value is None))


class Questions:
    def __init__(self, owner: Widget, session: Session, graphics: Graphics | None) -> None:
        self._owner, self._session, self._graphics = owner, session, graphics
        # By case and stated diagnosis: what was typed for a signing that was given up or refused.
        self._typed: dict[tuple[int, str | None], str] = {}

    async def complete(self, request: Request, record: CaseRecord | None) -> None:
        """Raises Cancelled if any question is left unanswered."""
        command, about = COMMANDS[request.name], _about(record) if record and request.case else []
        if request.name in ("take_waiting", "dismiss_waiting"):
            await self._which_waiting(request, about)
        elif request.name == "new_case":
            workflow = record.case.workflow if record else self._session.settings.workflow
            request.value, request.patient, request.workflow = await self._put(NewCase(workflow))
        elif request.name == "objective":
            choices = self._session.settings.objectives
            request.value = await self._put(Ask(command.title, [], "its magnification", choices))
        elif record and request.case:
            await self._of_case(request, record, about)
        else:
            await self._argument(request, about)
        if command.question and not request.confirmed:
            crux = line((command.question, BAD) if request.name == "delete" else command.question)
            request.confirmed = await self._put(Confirm(command.title, about, [crux]))

    async def _of_case(self, request: Request, record: CaseRecord, about: list[Content]) -> None:
        """Adds to `about` what a later question should show of the answers."""
        title, case = COMMANDS[request.name].title, record.case
        match request.name:
            case "sign":
                await self._sign(request, record)
            case "amend" | "diagnosis":
                request.value = await self._put(Ask(title, about, _DIAGNOSIS, record.diagnoses))
                about.append(_fact("New diagnosis", request.value))
            case "patient":
                ask = Ask(title, about, "type or scan it", text=case.patient or "", scannable=True)
                request.value = await self._put(ask)
                about.append(_fact("New patient id", request.value))
            case "note":
                request.value = await self._put(Ask(title, about, "the note", text=case.note or ""))
            case "note_seen" if case.dictated:
                await self._put(Confirm(title, [*about, line(case.note)], [line("Is this what was said?")]))
            case "promote":
                known = spelt_as(case.diagnosis or "", record.library_classes)
                await self._class(request, about, record.library_classes, True, known or "")
            case "reclassify" | "confirm":
                many = counted(len(request.objects), *record.noun)
                about.append(line(many) if request.objects else _fact(record.noun[0], str(request.object)))
                own_too = declaration_of(case.workflow).library_of_objects
                await self._class(request, about, record.object_classes, own_too)
            case "restore":
                await self._which_removed(request, record, about)
            case "enter":
                await self._enter(request, record, about)
            case "item":
                await self._item(request, record, about)
            case _:
                await self._argument(request, about)
        if case.state == "signed" and request.name in ("amend", "patient", "delete"):
            request.reason = await self._put(Ask(title, about, _REASON))

    async def _argument(self, request: Request, about: list[Content]) -> None:
        if (command := COMMANDS[request.name]).argument and request.value is None:
            example = _EXAMPLES.get(command.name, f"its {command.argument}")
            request.value = (
                await self._put(Ask(command.title, about, example, optional=command.optional)) or None
            )

    async def _sign(self, request: Request, record: CaseRecord) -> None:
        """The suggestion is shown and never preselected: the diagnosis is the person's own act."""
        command, case, before = COMMANDS["sign"], record.case, record.before_signing
        assert before
        if before.obstacle:
            raise StationError(before.obstacle)
        about, text = (
            signing_lines(record, before),
            self._typed.get((case.id, case.draft)) or case.draft or "",
        )
        ask = Ask(command.title, about, _DIAGNOSIS, record.diagnoses, text=text)
        try:
            request.value = await self._put(ask)
        finally:
            self._typed = {(case.id, case.draft): request.value or ask.box.value}
        crux = [line("Your diagnosis: ", (request.value or "", "bold")), line((command.question, MUTED))]
        answer = (f"override: sign with {before.override}", "o") if before.override else ("yes, sign", "y")
        request.confirmed = await self._put(Confirm(command.title, about, crux, *answer))
        request.revision, request.override = case.revision, bool(before.override)

    async def _class(
        self, request: Request, about: list[Content], classes: Sequence[str], new_too: bool, text: str = ""
    ) -> None:
        others = "a new class" if new_too else None
        ask = Ask(COMMANDS[request.name].title, about, "its class", classes, text=text, others=others)
        request.value = label = await self._put(ask)
        if label not in classes:
            known = line((f"The classes are: {', '.join(classes) or 'none yet'}", MUTED))
            crux = line(f"“{label}” is not a class. Is it meant to be a new one?")
            request.new_class = await self._put(
                Confirm("A new class", [known], [crux], "start the class", "+")
            )
        about.append(_fact("Class", label))

    async def _which_waiting(self, request: Request, about: list[Content]) -> None:
        if not (pictures := await self._session.read(waiting_pictures)):
            raise StationError("no picture is waiting")
        title, all_too = COMMANDS[request.name].title, request.name == "dismiss_waiting"
        chosen = await self._put(Waiting(title, about, pictures, all_too, self._session, self._graphics))
        request.value = None if chosen[1:] else str(chosen[0].number)
        about.append(line("Every waiting picture") if chosen[1:] else _fact("Picture", chosen[0].name))

    async def _which_removed(self, request: Request, record: CaseRecord, about: list[Content]) -> None:
        fields = {f"{at} {removed_text(field)}": field.id for at, field in enumerate(record.removed, 1)}
        request.field = fields[await self._one_of(request, about, list(fields), "no field was removed")]

    async def _enter(self, request: Request, record: CaseRecord, about: list[Content]) -> None:
        """`request.value` may name the input already, and likewise the item below."""
        inputs = {each.title: each for each in record.inputs if request.value in (None, each.name)}
        wanted = inputs[await self._one_of(request, about, list(inputs), "this case takes no typed value")]
        now, example = record.case.inputs.get(wanted.name), f"{wanted.least:g} to {wanted.most:g}"
        ask = Ask(
            f"{wanted.title}, in {wanted.unit}", about, example, text=f"{now:g}" if now else "", optional=True
        )
        request.value = f"{wanted.name}={await self._put(ask)}"

    async def _item(self, request: Request, record: CaseRecord, about: list[Content]) -> None:
        items = {each.title: each for each in record.items if request.value in (None, each.name)}
        item = items[await self._one_of(request, about, list(items), "this case's report has no items")]
        now = next((each.value for each in record.case.answers if each.name == item.name), "")
        if item.choices:
            about += [_fact("Now", now)] * bool(now)
            ask = Ask(
                item.title, about, "choose one", [*item.choices, *[LEAVE_EMPTY] * bool(now)], others=None
            )
        else:
            ask = Ask(item.title, about, "your own words", text=now, optional=True)
        answer = await self._put(ask)
        request.value = f"{item.name}={'' if answer == LEAVE_EMPTY else answer}"

    async def _one_of(self, request: Request, about: list[Content], choices: list[str], if_none: str) -> str:
        if not choices:
            raise StationError(if_none)
        if len(choices) == 1:
            return choices[0]
        return await self._put(Ask(COMMANDS[request.name].title, about, "choose one", choices, others=None))

    async def _put(self, question: ModalScreen[Any]) -> Any:
        if (answer := await self._owner.app.push_screen_wait(question)) is None:
            raise Cancelled
        return answer


def _about(record: CaseRecord) -> list[Content]:
    case = record.case
    signed = record.signings[-1].title if record.signings else None
    return [joined([_fact("Case", case.name), case.patient and f"patient {case.patient}", signed])]


def _fact(name: str, value: str | None) -> Content:
    return line((f"{capitalised(name)} ", MUTED), (value or "", "bold"))
