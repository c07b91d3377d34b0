"""Fitting and assessing, on rows made up so that the right answer is known."""

import subprocess
import sys

import numpy as np
import pytest

from station.errors import StationError
from station.support.packing import pack, unpack
from station.workflows.assessment import UNIDENTIFIED, ObjectResult, Query
from station.workflows.protocol import Reference, Specimen
from station.workflows.smear import columns
from station.workflows.smear.weights import best_weights
from tests.station.workflows.smear.made_up import DEFAULT, PAPER, field, library


@pytest.fixture(scope="module")
def of_cells():
    return unpack(pack(DEFAULT.fit(library(1))), DEFAULT.model_type)


@pytest.fixture(scope="module")
def of_patients():
    return unpack(pack(DEFAULT.fit(library(20))), DEFAULT.model_type)


def test_labelled_cells_give_each_cell_a_class_and_the_case_a_differential(of_cells):
    result = DEFAULT.assess(Specimen([field(["a", "b", "b", "odd", "b"])]), of_cells)
    assert of_cells.labels_objects
    assert [cell.label for cell in result.objects] == ["a", "b", "b", UNIDENTIFIED, "b"]
    assert result.differential == {"b": 3, "a": 1, UNIDENTIFIED: 1}
    assert (result.label, result.headline, result.scores_shown) == (
        None,
        "Differential of 5 leukocytes",
        False,
    )
    assert len(result.neighbours) == 8


def test_one_cell_or_a_tables_case_takes_a_label(of_cells):
    assert DEFAULT.assess(Specimen([field("b")]), of_cells).label == "b"
    assert DEFAULT.assess(Specimen([field("abb")], of_one_label=True), of_cells).label == "b"


def test_no_decision_still_allows_a_forced_choice(of_cells):
    for kinds, reason in (
        (["odd"], "damaged"),
        ("abc", "more than half"),
        (["blast"], "does not have: blast"),
    ):
        result = DEFAULT.assess(Specimen([field(kinds)], detail=False), of_cells)
        assert result.label is None
        assert reason in result.reason
        assert list(result.scores) == ["a", "b", "c"]


@pytest.mark.parametrize("workflow", [DEFAULT, PAPER], ids=["default", "paper"])
def test_a_cell_between_classes_is_no_decision(workflow):
    references = library(1)
    for number, reference in enumerate(references):  # the same cell under three names in turn
        reference.fields = [field("a", id=number, workflow=workflow)]
    result = workflow.assess(Specimen([field("a", workflow=workflow)]), workflow.fit(references))
    assert result.label is None
    assert result.reason.startswith("the cell is between")


def test_a_persons_class_is_theirs_with_any_library_or_none(of_cells, of_patients):
    corrected = field("a")
    corrected.corrections = {1: "basophil"}
    for model in (of_cells, of_patients, None):
        result = DEFAULT.assess(Specimen([corrected]), model)
        assert result.objects == [ObjectResult(1, 1, "basophil", {}, by_person=True, review=None)]
        assert (result.label, result.quantities["basophil"].value) == (None, 100)
        assert "basophil" not in result.scores


def test_confirmed_cells_mend_the_networks_mistake_and_hide_no_other_type():
    references = library(1, 5, ["neutrophil", "immature granulocyte"])
    for reference in references:
        reference.label = {"neutrophil": "Neutrophil"}.get(reference.label, "monocyte")
    result = DEFAULT.assess(
        Specimen([field(["immature granulocyte", "neutrophil", "blast", "eosinophil"])]),
        DEFAULT.fit(references),
    )
    assert [cell.label for cell in result.objects] == ["monocyte", "neutrophil", "blast", "eosinophil"]


def test_a_patients_own_cells_do_not_adapt_their_classes():
    references = library(1)
    for reference in references[::3]:
        reference.patient = "the only one with a"
    model, cells = DEFAULT.fit(references), [field("a")]
    assert DEFAULT.assess(Specimen(cells), model).objects[0].label == "a"
    assert DEFAULT.assess(Specimen(cells, "the only one with a"), model).objects[0].label == "lymphocyte"


def test_the_query_chooses_the_cell_and_the_attributes(of_cells):
    fields = [field("abc"), field("ba", id=2)]
    chosen = DEFAULT.assess(Specimen(fields, query=Query(1, 1, ("area",))), of_cells)
    assert chosen.queried == Query(1, 1, ("area",))
    assert {neighbour.label for neighbour in chosen.neighbours} == {"a"}
    by_noise = DEFAULT.assess(Specimen(fields, query=Query(1, 1, ("colour", "shape"))), of_cells)
    assert len({neighbour.label for neighbour in by_noise.neighbours}) > 1
    assert by_noise.objects == chosen.objects
    assert DEFAULT.assess(Specimen(fields), of_cells).queried == Query(2, 1, ("learned",))


def test_no_other_cell_stands_in_for_a_chosen_one_that_does_not_count(of_cells):
    for query in (Query(9, 2), Query(9), Query(1, 7)):
        result = DEFAULT.assess(Specimen([field("abc")], query=query), of_cells)
        assert (result.queried, result.neighbours) == (None, [])


def test_by_shape_means_shape_alone(of_cells):
    cells = field("a"), field("c", seed=1)
    cells[1].measurements.values[:, columns.SHAPE] = cells[0].measurements.values[:, columns.SHAPE]
    one, other = (DEFAULT.assess(Specimen([cell], query=Query(1, 1, ("shape",))), of_cells) for cell in cells)
    assert one.neighbours == other.neighbours != []


def test_no_patient_fills_the_vote_and_none_sees_their_own(of_patients):
    references = library(20)
    result = DEFAULT.assess(Specimen(references[0].fields, "P0"), of_patients)
    suppliers = [neighbour.reference for neighbour in result.neighbours]
    assert 0 not in suppliers
    assert max(map(suppliers.count, suppliers)) <= 3
    assert DEFAULT.assess(Specimen(references[0].fields), of_patients).neighbours[0].reference == 0


def test_labelled_patients_give_one_suggestion_from_enough_cells(of_patients):
    assert not of_patients.labels_objects
    result = DEFAULT.assess(Specimen([field("c" * 8), field("c" * 8, 1, id=2)]), of_patients)
    assert (result.label, result.score_kind) == ("c", "probability")
    assert result.quantities["lymphocyte"].count == 16
    few = DEFAULT.assess(Specimen([field("ccc")]), of_patients)
    assert (few.label, few.reason) == (None, "too few leukocytes: 3 of at least 10")
    assert few.reason in few.warnings[0]
    assert "unlike any reference" in DEFAULT.assess(Specimen([field(["odd"] * 20)]), of_patients).reason


def test_a_patients_own_case_does_not_teach_their_suggestion(of_patients):
    case = library(20)[0].fields
    seen, unseen = (
        DEFAULT.assess(Specimen(case, patient), of_patients).scores["a"] for patient in (None, "P0")
    )
    assert unseen < seen


def test_the_mix_of_cells_tells_patients_apart():
    random = np.random.default_rng(0)

    def case(label, seed):
        return [field(random.choice(["a", "b"], 40, p=[0.9, 0.1] if label == "few" else [0.55, 0.45]), seed)]

    labels = ["few", "many"] * 12
    model = DEFAULT.fit(
        [Reference(seed, label, str(seed), case(label, seed)) for seed, label in enumerate(labels)]
    )
    assert [DEFAULT.assess(Specimen(case(label, 99)), model).label for label in labels[:4]] == labels[:4]


def test_pixels_are_never_compared_with_micrometres(of_cells, of_patients):
    in_pixels = [field("b" * 20, mpp=None)]
    result = DEFAULT.assess(Specimen(in_pixels, query=Query(attributes=("area",))), of_cells)
    assert result.differential == {"b": 20}
    assert not result.neighbours
    assert "scales do not match" in result.warnings[0]
    assert "nucleus_area_px2" in result.features
    assert not any("area" in key for key in result.ranges)
    pooled = DEFAULT.assess(Specimen(in_pixels), of_patients)
    assert pooled.label is None
    assert "scale does not match" in pooled.reason
    assert max(pooled.scores, key=pooled.scores.get) == "b"


def test_a_library_of_mixed_scales_leaves_areas_out():
    references = library(1, workflow=PAPER)
    references[0].fields = [field("a", mpp=None, workflow=PAPER)]
    assert "area" not in PAPER.fit(references).weights


def test_the_paper_weighs_the_attribute_that_tells():
    model = PAPER.fit(library(1, workflow=PAPER))
    assert max(model.weights, key=model.weights.get) == "area"
    assert sum(model.weights.values()) == pytest.approx(1)
    assert PAPER.assess(Specimen([field("c", workflow=PAPER)]), model).label == "c"


def test_the_simplex_finds_a_mix_that_no_attribute_alone_can_match():
    random = np.random.default_rng(0)
    labels = np.arange(80) % 4
    values = np.stack([labels % 2, labels // 2, 9 * random.random(80)]) + random.normal(0, 0.1, (3, 80))
    barred = np.where(np.eye(80), np.inf, 0)
    weights, recall = best_weights(np.abs(values[:, None] - values[..., None]), barred, labels, labels, 7)
    assert recall == 1
    assert weights[2] < weights[:2].min()


def test_a_cell_cut_by_the_edge_is_listed_but_not_judged(of_cells):
    fields = [field("abb")]
    fields[0].measurements.values[1:, columns.CUT] = 1
    result = DEFAULT.assess(Specimen(fields), of_cells)
    assert (result.count, result.differential) == (1, {"a": 1, UNIDENTIFIED: 2})
    assert "cut off" in result.objects[1].review


def test_a_field_with_a_problem_suggests_nothing(of_cells):
    bad = field("a", problem="the picture is grey")
    result = DEFAULT.assess(Specimen([bad]), of_cells)
    assert (result.label, result.reason, result.scores, result.count) == (None, "the picture is grey", {}, 0)
    mixed = DEFAULT.assess(Specimen([bad, field("b", id=2)]), of_cells)
    assert (mixed.label, mixed.warnings[0]) == ("b", "Left out 1 of 2 fields: the picture is grey.")


def test_a_library_needs_cells_of_two_classes():
    with pytest.raises(StationError, match="no leukocyte"):
        DEFAULT.fit([])
    with pytest.raises(StationError, match="two classes"):
        DEFAULT.fit(library(1)[::3])


def test_one_patient_of_a_class_cannot_decide():
    result = DEFAULT.assess(Specimen([field("a" * 12)]), DEFAULT.fit(library(20, patients=1)))
    assert result.label is None
    assert max(result.scores, key=result.scores.get) == "a"


def test_two_patients_who_agree_decide():
    references = [
        Reference(number, label, f"P{number % 2}", [field(label * 9, number)])
        for number, label in enumerate("aabb")
    ]
    model = DEFAULT.fit(references)
    assert model.labels_objects
    assert DEFAULT.assess(Specimen([field("b", 9)]), model).label == "b"


def test_a_library_imported_twice_still_reaches_new_cells():
    again = [Reference(99 + one.id, one.label, f"again {one.id}", one.fields) for one in library(1)]
    assert DEFAULT.assess(Specimen([field("a")]), DEFAULT.fit(library(1) + again)).label == "a"


def test_assessing_loads_no_network_or_kernel(of_patients):
    script = """
import sys
from station.support.packing import unpack
from station.workflows.smear.workflow import SmearSettings, Specimen, build, Retrieval
model, specimen = unpack(sys.stdin.buffer.read(), tuple[Retrieval, Specimen])
label = build(SmearSettings()).assess(specimen, model).label
print(label, *{'cv2', 'numba', 'onnxruntime'} & {*sys.modules})
"""
    given = pack((of_patients, Specimen([field("b" * 20)], "P1")))
    assert subprocess.run([sys.executable, "-c", script], input=given, capture_output=True).stdout == b"b\n"
