"""Commands that open, sign, amend and delete a case, and say whose it is."""

import time

from station.bus.messages import Reply, Request
from station.casework.facts import diagnosis_in
from station.casework.promotion import promoted_key
from station.casework.target import case_of
from station.errors import StationError
from station.library.corrections import remove_reference
from station.library.labels import class_for, patient_key
from station.store.cases import Case, Signing, Verdict
from station.store.erasure import ask_for_erasure
from station.store.store import Store
from station.support.text import MAX_NOTE_LENGTH, checked, counted, spelt_as
from station.workflows.registry import check_name, declaration_of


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


def name_patient(store: Store, request: Request) -> Reply:
    """For a signed case this is an amendment."""
    case, patient = case_of(store, request), checked(request.value, "the patient id")
    if patient == case.patient:
        raise StationError(f"the patient id is {patient} already")
    text = f"Patient id {f'changed from {case.patient} to' if case.patient else 'set to'} {patient}"
    if case.diagnosis:
        reason = checked(request.reason, "the reason for changing a signed case", MAX_NOTE_LENGTH)
        _add_signing(store, case, request, case.diagnosis, patient, reason)
        text += f": {reason}"
    else:
        store.cases.update(case.id, patient=patient)
        store.cases.revise(case.id)
    for reference in store.references.from_case(case.id):
        store.references.change_patient(case.workflow, reference.id, patient_key(patient, ""))
        store.models.ask_for_training(case.workflow)
    return Reply(text, case.name)


def unreviewed(case: Case, verdict: Verdict | None) -> str | None:
    """What a signature needs an override for."""
    objects = verdict.assessment.objects if verdict else []
    count = sum(bool(each.review) and not each.by_person for each in objects)
    noun = declaration_of(case.workflow).noun
    return (
        f"{counted(count, *(f'doubtful or flagged {each}' for each in noun))} not reviewed" if count else None
    )


def signing_obstacle(store: Store, case: Case) -> str | None:
    if store.arrivals.count_due(case.id):
        return "a picture is still arriving: sign when it is shown"
    return "the case is still being assessed: sign when its suggestion is shown" if case.stale else None


def sign(store: Store, request: Request) -> Reply:
    case = case_of(store, request)
    diagnosis = diagnosis_in(store, case, request.value or case.draft)
    if obstacle := signing_obstacle(store, case):
        raise StationError(obstacle)
    if request.revision not in (None, case.revision):
        raise StationError("the case has changed since it was shown: look again, then sign")
    if (override := unreviewed(case, store.cases.verdict(case))) and not request.override:
        raise StationError(f"{override}: review them, or sign with an override (--override)")
    store.pictures.release(field.picture for field in store.fields.removed(case))
    store.fields.drop_removed(case)
    _add_signing(store, case, request, diagnosis, case.patient, override=override)
    return Reply(
        f"Case {case.name} signed as {diagnosis}" + (f", with {override}" if override else ""), case.name
    )


def amend(store: Store, request: Request) -> Reply:
    case = case_of(store, request)
    diagnosis = diagnosis_in(store, case, request.value)
    reason = checked(request.reason, "the reason for the amendment", MAX_NOTE_LENGTH)
    _add_signing(store, case, request, diagnosis, case.patient, reason)
    text = f"Case {case.name} amended from {case.diagnosis} to {diagnosis}"
    if promoted := store.references.with_key(case.workflow, promoted_key(case)):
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
    case, text = case_of(store, request), "deleted"
    if case.state == "signed" or request.reason:
        text += f": {checked(request.reason, 'the reason for deleting a signed case', MAX_NOTE_LENGTH)}"
    store.pictures.release(store.fields.pictures(case))
    for reference in store.references.from_case(case.id):
        remove_reference(store, case.workflow, reference.id)
    if given := [
        each.at for each in store.journal.history(case.name) if each.action in ("promote", "confirm")
    ]:
        store.models.forget_since(case.workflow, given[0])  # they hold its measurements and its patient's id
    store.cases.delete(case)
    store.journal.forget_case(case)
    store.arrivals.forget_case(case.id)
    ask_for_erasure(store.db)
    return Reply(f"Case {case.name} {text}", case.name)


def _add_signing(
    store: Store,
    case: Case,
    request: Request,
    diagnosis: str,
    patient: str | None,
    reason: str | None = None,
    override: str | None = None,
) -> None:
    signer = checked(request.user, "the signer's name")
    signing_id = store.cases.sign(
        case, Signing(time.time(), signer, diagnosis, reason, request.login, override, patient)
    )
    if store.settings.handoff.to and patient and not case.simulated:
        store.outbox.add(case.id, signing_id)
