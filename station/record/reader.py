"""From the store to a case's record."""

import msgspec

from station.casework.edits import object_classes
from station.casework.grader import Grader
from station.casework.lifecycle import signing_obstacle, unreviewed
from station.casework.report_template import Item, items_of
from station.casework.target import chosen_field
from station.errors import StationError
from station.record import wording
from station.record.case_record import (
    BeforeSigning,
    CaseRecord,
    ExhibitLine,
    FieldRecord,
    GalleryRecord,
    Group,
    Offer,
    Similar,
)
from station.record.colours import class_colours
from station.record.maps import layer_record, maps_of, positions_um
from station.record.objects import Describer
from station.store.cases import Case, Tally, Verdict
from station.store.fields import StoredField
from station.store.steps import Step
from station.store.store import Store
from station.support.text import capitalised, counted, spelt_as
from station.workflows.assessment import Assessment, FieldResult
from station.workflows.declaration import Declaration
from station.workflows.registry import declaration_of


def read_record(store: Store, name: str, assess: bool = False) -> CaseRecord:
    """With `assess`, an outdated assessment is made afresh here, so that no daemon is needed."""
    with store.db.snapshot():
        case = store.cases.named(name)
        fields, verdict, updating = store.fields.of(case), store.cases.verdict(case), case.stale
        if assess and updating:
            verdict, updating = Grader(store).verdict(case), any(field.pending for field in fields)
        return _record(store, case, fields, verdict, updating)


def _record(
    store: Store, case: Case, fields: list[StoredField], verdict: Verdict | None, updating: bool
) -> CaseRecord:
    declaration, is_open = declaration_of(case.workflow), case.state == "open"
    assessment, tallies = (verdict.assessment, verdict.tallies) if verdict else (Assessment(), {})
    if updating:  # what it said before must not be read as what it says now
        reason = "the case is still being assessed"
        assessment = msgspec.structs.replace(assessment, label=None, headline=None, scores={}, reason=reason)
    describe, results = Describer(assessment, tallies), {each.field: each for each in assessment.fields}
    maps = maps_of(fields)
    places = positions_um(maps)
    field_records = [
        _field(each, tallies.get(each.id), results.get(each.id), places.get(each.id), declaration)
        for each in fields
    ]
    chosen, current, signings = chosen_field(case, fields), store.cases.current(), store.cases.signings(case)
    count_text = f"{counted(assessment.count, *declaration.noun)} in {counted(len(fields), 'field')}"
    library = library_classes(store, case.workflow)
    for_objects = object_classes(store, case.workflow)
    groups = _groups(assessment, describe, for_objects)
    others = [
        *assessment.scores,
        *(each.label for each in assessment.neighbours),
        *(each.label for each in groups),
    ]
    model = store.models.active(case.workflow, store.settings.of(case.workflow).method)
    similar = _similar(store, case, assessment, chosen, declaration)
    if not assessment.scores_shown:  # a tally of votes would be a score by another name
        similar.neighbours = [msgspec.structs.replace(each, votes=False) for each in similar.neighbours]
    items, template_fault = _items(store, case)
    return CaseRecord(
        case=case,
        current=current is not None and current.id == case.id,
        updating=updating,
        noun=declaration.noun,
        count_text=count_text,
        flags=assessment.flags,
        suggestion=wording.UPDATING if updating else wording.suggestion_of(assessment, not is_open),
        quantities=[wording.quantity_line(*each) for each in assessment.quantities.items()],
        evidence=[] if updating else [wording.evidence_line(each) for each in assessment.evidence],
        similar=similar,
        groups=groups,
        galleries=_galleries(assessment, describe),
        changes=wording.changes_by_people(((each, each.tally) for each in field_records), declaration.noun),
        fields=field_records,
        maps=maps,
        layers=[layer_record(each) for each in assessment.layers],
        worst_field=assessment.worst_field,
        removed=store.fields.removed(case) if is_open else [],
        chosen=chosen.id if chosen else None,
        signings=[wording.signing_line(*pair) for pair in zip(signings, [None, *signings], strict=False)],
        delivery=wording.delivery_text(store.outbox.of(case.id)),
        before_signing=_before_signing(store, case, verdict, field_records, count_text, template_fault),
        undo=_offer("Undo", store.steps.next_to_undo(case.id)) if is_open else None,
        redo=_offer("Redo", store.steps.next_to_redo(case.id)) if is_open else None,
        diagnoses=[] if model and model.labels_objects else _without_types(library, declaration),
        library_classes=library,
        object_classes=for_objects,
        class_keys=_class_keys(declaration, for_objects),
        colours=class_colours(declaration, [*library, *others]),
        inputs=list(declaration.inputs),
        items=items,
        assessment=assessment,
        method=verdict.method if verdict else None,
        version=verdict.version if verdict else None,
        model=verdict.model if verdict else None,
    )


def library_classes(store: Store, workflow: str) -> list[str]:
    """In the order that gives them their colours."""
    configured = store.settings.of(workflow).known_classes
    return list(dict.fromkeys([*configured, *store.references.classes_by_age(workflow)]))


def _field(
    field: StoredField,
    tally: Tally | None,
    result: FieldResult | None,
    position_um: tuple[float, float] | None,
    declaration: Declaration,
) -> FieldRecord:
    summary, tally = wording.field_summary(field, tally, declaration.noun), tally or Tally()
    left_out = field.error or (None if field.pending else tally.left_out)
    return FieldRecord(
        **msgspec.structs.asdict(field),
        tally=tally,
        left_out=left_out,
        label=result.label if result else None,
        flag=result.flag if result and result.flag != left_out else None,
        summary=summary,
        remarks=wording.field_remarks(field, tally),
        position_um=position_um,
    )


def _similar(
    store: Store, case: Case, assessment: Assessment, chosen: StoredField | None, declaration: Declaration
) -> Similar:
    if not declaration.attributes:
        return Similar(assessment.neighbours, None, None if assessment.neighbours else "none were found")
    if case.searching:
        return Similar(reason="searching…")
    found = store.cases.last_search(case) or assessment
    queried, field, cell = found.queried, chosen and chosen.id, case.query.object
    if queried and found.neighbours and queried.field == field and cell in (None, queried.object):
        return Similar(found.neighbours, queried)
    if cell is None or any((each.field, each.object) == (field, cell) for each in assessment.objects):
        return Similar(reason="none were found")
    return Similar(reason=f"only a {declaration.noun[0]} that counts is searched for")


def _groups(assessment: Assessment, describe: Describer, order: list[str]) -> list[Group]:
    groups: dict[str, Group] = {name: Group(name, []) for name in order}
    for each in assessment.objects:
        groups.setdefault(each.label, Group(each.label, [])).objects.append(describe(each.field, each.object))
    for group in groups.values():
        group.objects.sort(key=lambda each: not each.review)
    return [group for group in groups.values() if group.objects]


def _galleries(assessment: Assessment, describe: Describer) -> list[GalleryRecord]:
    return [
        GalleryRecord(
            gallery.title,
            gallery.mark,
            [
                ExhibitLine(
                    **msgspec.structs.asdict(describe(each.field, each.object, each.type)),
                    caption=each.caption,
                )
                for each in gallery.exhibits
            ],
        )
        for gallery in assessment.galleries
    ]


def _before_signing(
    store: Store,
    case: Case,
    verdict: Verdict | None,
    fields: list[FieldRecord],
    count: str,
    fault: str | None,
) -> BeforeSigning | None:
    if case.state != "open":
        return None
    assessment, noun = verdict.assessment if verdict else Assessment(), declaration_of(case.workflow).noun
    left_out, waiting = sum(bool(field.left_out) for field in fields), store.arrivals.count_waiting()
    short = f"the case is short: {assessment.count:,} of the {assessment.enough:,} {noun[1]} wanted"
    cautions = [
        "the case is empty: nothing in it counts"
        if not assessment.count
        else short * (assessment.count < assessment.enough),
        left_out and f"{counted(left_out, 'field is', 'fields are')} left out",
        waiting and f"{counted(waiting, 'picture is', 'pictures are')} waiting in the watched folder",
        case.dictated and "the note holds dictation that nobody has read",
        not case.patient and not case.simulated and "the case has no patient id",
        fault,
    ]
    about = [f"Case {case.name}", case.patient and f"patient {case.patient}", case.simulated and "SIMULATED"]
    return BeforeSigning(
        f"{', '.join(each for each in about if isinstance(each, str))}: {count}",
        [capitalised(each) for each in cautions if each and isinstance(each, str)],
        signing_obstacle(store, case),
        unreviewed(case, verdict),
    )


def _items(store: Store, case: Case) -> tuple[list[Item], str | None]:
    """A template that cannot be read does not hide the case."""
    try:
        return items_of(store.home, case.workflow), None
    except StationError as error:
        return [], f"the report's template cannot be used: {error}"


def _offer(verb: str, step: Step | None) -> Offer | None:
    return Offer(step.id, f"{verb} {step.title}") if step else None


def _without_types(classes: list[str], declaration: Declaration) -> list[str]:
    return [name for name in classes if not spelt_as(name, declaration.type_names)]


def _class_keys(declaration: Declaration, classes: list[str]) -> dict[str, str]:
    """A laboratory's own classes take the digits."""
    keys = {each.name: each.key for each in declaration.object_types}
    return keys | dict(zip((name for name in classes if name not in keys), "1234567890", strict=False))
