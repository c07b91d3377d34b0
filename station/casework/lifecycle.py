"""Commands that open, sign, amend and delete a case."""

from station.bus.messages import Reply, Request
from station.casework.target import case_of, open_case_of
from station.errors import StationError
from station.library.corrections import remove_reference
from station.library.labels import class_for
from station.store.cases import Case
from station.store.store import Store
from station.support.text import MAX_NOTE_LENGTH, checked, spelt_as
from station.workflows.registry import check_name


def new_case(store: Store, request: Request) -> Reply:
    name = checked(request.value, "the case id")
    if store.cases.find(name):
        raise StationError(f"case {name} exists already: open it instead")
    patient = checked(request.patient, "the patient id") if request.patient else None
    case = store.cases.add(name, check_name(request.workflow or store.settings.workflow), patient)
    store.cases.make_current(case)
    return Reply(f"Case {name} started", name)


def open_case(store: Store, request: Request) -> Reply:
    case = store.cases.named(checked(request.value, "the case id"))
    store.cases.make_current(case)
    return Reply(f"Case {case.name} opened", case.name)


def write_note(store: Store, request: Request) -> Reply:
    case = open_case_of(store, request)
    store.cases.update(case.id, note=checked(request.value, "the note", MAX_NOTE_LENGTH))
    return Reply("Note written", case.name)


def state_diagnosis(store: Store, request: Request) -> Reply:
    case = open_case_of(store, request)
    diagnosis = _diagnosis(store, case, request.value)
    store.cases.update(case.id, draft=diagnosis)
    return Reply(f"Diagnosis {diagnosis}, not yet signed", case.name)


def sign(store: Store, request: Request) -> Reply:
    case = open_case_of(store, request)
    diagnosis = _diagnosis(store, case, request.value or case.draft)
    if case.stale or store.arrivals.count_due(case):
        raise StationError("the case is still being assessed: sign when its suggestion is shown")
    if request.revision not in (None, case.revision):
        raise StationError("the case has changed since it was shown: look again, then sign")
    store.cases.sign(case, diagnosis, checked(request.user, "the signer's name"))
    return Reply(f"Case {case.name} signed as {diagnosis}", case.name)


def amend(store: Store, request: Request) -> Reply:
    case = case_of(store, request)
    if case.state != "signed":
        raise StationError(f"case {case.name} is not signed, so there is nothing to amend")
    diagnosis = _diagnosis(store, case, request.value)
    reason = checked(request.reason, "the reason for the amendment", MAX_NOTE_LENGTH)
    store.cases.sign(case, diagnosis, checked(request.user, "the signer's name"), reason)
    text = f"Case {case.name} amended from {case.diagnosis} to {diagnosis}"
    if promoted := store.references.with_key(case.workflow, f"promoted {case.id}"):
        # The library must not go on teaching the old diagnosis.
        if spelt_as(diagnosis, store.classes(case.workflow)):
            store.references.relabel(case.workflow, promoted.id, class_for(store, case.workflow, diagnosis))
            store.models.ask_for_training(case.workflow)
            text += ", in the library too"
        else:
            remove_reference(store, case.workflow, promoted.id)
            text += ", and taken out of the library"
    return Reply(f"{text}: {reason}", case.name)


def delete(store: Store, request: Request) -> Reply:
    case = case_of(store, request)
    store.pictures.release(store.fields.pictures(case))
    for reference in store.references.from_case(case.id):
        remove_reference(store, case.workflow, reference.id)
    history = store.journal.history(case.name)
    if given := [
        each.at for each in history if each.action in ("promote", "confirm") and each.at > case.created
    ]:
        store.models.forget_since(case.workflow, given[0])  # they hold its measurements and its patient's id
    store.cases.delete(case)
    return Reply(f"Case {case.name} deleted", case.name)


def _diagnosis(store: Store, case: Case, text: str | None) -> str:
    """A person may diagnose what the library has no class for."""
    diagnosis = checked(text, "the diagnosis")
    return spelt_as(diagnosis, store.classes(case.workflow)) or diagnosis
