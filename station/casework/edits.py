"""Commands that change what counts in a case, and as what."""

from station.bus.messages import Reply, Request
from station.casework.history import take_step
from station.casework.target import Picked, case_of, field_of, number_in, objects_of, pick
from station.errors import StationError
from station.imaging.region import Region
from station.library.labels import known_class
from station.store.cases import Case
from station.store.steps import Edit, EditKind, Extent, Shape
from station.store.store import Store
from station.support.text import capitalised, counted, spelt_as, with_article
from station.workflows.protocol import TYPE
from station.workflows.registry import declaration_of

LEAST_SIDE = {"confines": 32, "adds": 12}  # in pixels: anything smaller is a slip of the mouse
MOST_ADDED = 200


def exclude_or_include(store: Store, request: Request) -> Reply:
    case = case_of(store, request)
    kind: EditKind = "exclude" if request.name == "exclude" else "include"
    if request.value:
        request.object = number_in(request)
    picked = objects_of(store, case, request)
    edits = [Edit(each.field.id, kind, each.place) for each in picked]
    return _decide(store, case, picked, edits, f"{kind[:-1]}ing {{}}", f"{{}} {kind}d")


def exclude_or_include_field(store: Store, request: Request) -> Reply:
    case = case_of(store, request)
    kind: EditKind = "exclude" if request.name == "exclude_field" else "include"
    field = field_of(store, case, request.field)
    take_step(store, case, f"{kind[:-1]}ing field {field.number}", edits=[Edit(field.id, kind)])
    return Reply(f"Field {field.number} {kind}d", case.name, field.id)


def draw_rectangle(store: Store, request: Request) -> Reply:
    """With no value, the field is as it was captured."""
    case = case_of(store, request)
    field, declaration = field_of(store, case, request.field), declaration_of(case.workflow)
    after: Shape = None, []
    outcome = "is whole again"
    if request.value:
        region, least = (
            Region.parse(request.value).clipped(field.width, field.height),
            LEAST_SIDE[declaration.rectangle],
        )
        if min(region.width, region.height) < least:
            raise StationError(
                f"the rectangle is {region.width}×{region.height} pixels: draw it {least} or more a side"
            )
        if declaration.rectangle == "confines":
            after, outcome = (region, []), f"confined to {region}"
        elif len(field.added) >= MOST_ADDED:
            raise StationError(f"a field takes at most {MOST_ADDED} rectangles")
        else:
            after, outcome = (
                (None, [*field.added, region]),
                f"is searched for a {declaration.noun[0]} at {region}",
            )
    change = Extent(field.id, (field.region, field.added), after)
    take_step(store, case, f"the rectangle in field {field.number}", change)
    return Reply(f"Field {field.number} {outcome}", case.name, field.id)


def reclassify(store: Store, request: Request) -> Reply:
    case = case_of(store, request)
    if not (classes := object_classes(store, case.workflow)):
        raise StationError(f"a {declaration_of(case.workflow).noun[0]} has no class of its own")
    open_ended = request.new_class and declaration_of(case.workflow).library_of_objects
    label, picked = known_class(request.value, classes, open_ended), objects_of(store, case, request)
    return give_class(store, case, picked, "reclassify", label)


def give_class(store: Store, case: Case, picked: list[Picked], kind: EditKind, label: str) -> Reply:
    edits = [
        Edit(each.field.id, kind, each.place, label, was)
        for each, was in zip(picked, _shown_classes(store, case, picked), strict=True)
    ]
    name = label.replace("{", "{{").replace("}", "}}")
    if kind == "confirm":
        return _decide(
            store, case, picked, edits, "adding {} to the library", f"{{}} added to the library as {name}"
        )
    return _decide(store, case, picked, edits, f"calling {{}} {name}", f"{{}}: {name}")


def accept(store: Store, request: Request) -> Reply:
    """With a class and no selection, all the cells that are shown as that class."""
    case = case_of(store, request)
    if request.value and not request.objects:
        if case.stale or not (verdict := store.cases.verdict(case)):
            raise StationError("the case is still being assessed: accept when its classes are shown")
        shown = verdict.assessment.objects
        label = spelt_as(request.value, {each.label for each in shown})
        picked = pick(store, case, [(each.field, each.object) for each in shown if each.label == label])
        if not picked:
            raise StationError(f"nothing is shown as {request.value[:80]!r}")
    else:
        picked = objects_of(store, case, request)
    labels = _shown_classes(store, case, picked)
    if request.value and request.objects:  # the class that was on the screen outranks a newer model's
        labels = [
            known_class(request.value, [*object_classes(store, case.workflow), *filter(None, labels)])
        ] * len(picked)
    if None in labels:
        raise StationError("there is no class to accept: give it one")
    edits = [
        Edit(each.field.id, "accept", each.place, one, one) for each, one in zip(picked, labels, strict=True)
    ]
    return _decide(store, case, picked, edits, "accepting {}", "{} accepted")


def mark_or_unmark(store: Store, request: Request) -> Reply:
    case = case_of(store, request)
    name, picked = mark_named(case, request.value), objects_of(store, case, request)
    kind: EditKind = "mark" if request.name == "mark" else "unmark"
    answer = "not " * (kind == "unmark") + with_article(name)
    edits = [Edit(each.field.id, kind, each.place, name) for each in picked]
    return _decide(store, case, picked, edits, f"calling {{}} {answer}", f"{{}}: {answer}")


def mark_named(case: Case, text: str | None) -> str:
    names = [mark.name for mark in declaration_of(case.workflow).marks]
    if name := spelt_as(text, names) if text else next(iter(names), None):
        return name
    raise StationError(
        f"expected {' or '.join(names)}" if names else f"a {case.workflow} case has no candidates"
    )


def retry(store: Store, request: Request) -> Reply:
    case = case_of(store, request)
    failed = [field for field in store.fields.of(case) if field.state == "failed"]
    if not failed:
        raise StationError("no field of this case has failed")
    for field in failed:
        store.fields.start_again(field)
    return Reply(f"Trying {counted(len(failed), 'field')} again", case.name)


def object_classes(store: Store, workflow: str) -> list[str]:
    """What a person may call one object: a type of the workflow's, or a class of a library of objects."""
    declaration = declaration_of(workflow)
    types, model = declaration.type_names, store.models.active(workflow, store.settings.of(workflow).method)
    if not declaration.library_of_objects or (model and not model.labels_objects):
        return types
    return [*types, *(name for name in store.classes(workflow) if not spelt_as(name, types))]


def _shown_classes(store: Store, case: Case, picked: list[Picked]) -> list[str | None]:
    verdict = store.cases.verdict(case)
    shown: dict[tuple[int, int], str | None] = {}
    for field_id, found in {each.field.id: each.measurements for each in picked}.items():
        shown |= {
            (field_id, id_): name
            for id_, name in zip(found.ids.tolist(), found.categories(TYPE), strict=True)
        }
        if verdict and (tally := verdict.tallies.get(field_id)):
            shown |= {(field_id, id_): decision.label for id_, decision in tally.decisions.items()}
    shown |= {
        (each.field, each.object): each.label for each in (verdict.assessment.objects if verdict else [])
    }
    return [shown[each.field.id, each.object] for each in picked]


def _decide(
    store: Store, case: Case, picked: list[Picked], edits: list[Edit], title: str, text: str
) -> Reply:
    """`title` and `text` have `{}` where the objects are named."""
    first, noun = picked[0], declaration_of(case.workflow).noun
    what = (
        counted(len(picked), *noun)
        if picked[1:]
        else f"{noun[0]} {first.object} of field {first.field.number}"
    )
    take_step(store, case, title.format(what), edits=edits)
    return Reply(capitalised(text.format(what)), case.name, first.field.id)
