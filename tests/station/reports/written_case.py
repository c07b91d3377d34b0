"""Cases whose assessments are written out here, so that a test knows every figure and needs no network."""

import tarfile
import time
from pathlib import Path

from msgspec.structs import replace

from station.store.cases import Answer, Decision, Signing, Verdict
from station.workflows.assessment import Assessment, Evidence, Exhibit, Flag, Gallery, ObjectResult, Quantity
from tests.running import Station

NAME, PATIENT = 'Б|1^"<i>', "患者 ~7&</style>"
SIGNER, NOTE = "Dr O'Neil^Ünal", "a|b^c~d\\e&f \\.br\\ Ωμέγα <img src='file:///picture.png'>"
DIAGNOSIS, REMARK, OWN_CLASS = "Reactive | see Mr Oyelaran", "as Mrs Ostrowski's", "like Mr Abubakar"


def released_home(folder, config=""):
    """The home of format 1, with its signed case SIM-1."""
    with tarfile.open(Path(__file__).parents[2] / "homes" / "format-1.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    (folder / "config.yaml").write_text(f"voice: {{enabled: false}}\n{config}", "utf-8")
    return Station(folder)


def differential():
    def share(name, count, low, high, normal=None):
        return Quantity(
            title=name,
            value=count * 5,
            unit="%",
            low=low,
            high=high,
            count=count,
            normal=normal,
            of_class=name,
        )

    return {
        "leukocytes": Quantity(title="white cells counted", value=20),
        "neutrophil": share("neutrophil", 16, 56.3, 94.3, (45, 79)),
        "blast": share("blast", 3, 3.2, 37.9),
        OWN_CLASS.replace(" ", "_"): share(OWN_CLASS, 1, 0.1, 24.9),
        "nrbc_per_100_wbc": Quantity(title="NRBC", value=None, unit="/100 WBC"),
        "neutrophil_absolute": Quantity(
            title="neutrophils", value=5.76, unit="10⁹/L", group="Absolute", of_class="neutrophil"
        ),
        "opinion": Quantity(title="looks malignant", value=12, unit="%", group="By the model"),
    }


def add_signed(store, name, patient=PATIENT, diagnosis=DIAGNOSIS):
    """A smear without fields. Returns its id and its signing's."""
    case = store.cases.add(name, "smear", patient)
    assessment = Assessment(label="mantle cell", quantities=differential())
    store.cases.save_verdict(case, Verdict(assessment, "default", "written"))
    return case.id, store.cases.sign(case, Signing(time.time(), SIGNER, diagnosis, patient=patient))


def rewrite_as_smear(store):
    """SIM-2 keeps its picture and outlines, gets all else that a record can hold, and is signed."""
    case = store.cases.named("SIM-2")
    verdict, (field,) = store.cases.verdict(case), store.fields.of(case)
    ids = store.fields.measurements(field.id).ids.tolist()[:20]
    labels = [OWN_CLASS, *["blast"] * 3, *["neutrophil"] * 16]
    verdict.tallies[field.id].decisions = {ids[0]: Decision(OWN_CLASS, "monocyte")}
    verdict.tallies[field.id].marks = {"inclusion": {ids[4]: True}}
    assessment = Assessment(
        headline="20 white cells",
        count=20,
        scores={"mantle cell": 0.87},
        scores_shown=False,
        flags=[Flag("blasts", "3 blasts"), Flag("own", f"2 {OWN_CLASS.upper()}s")],
        quantities=differential(),
        differential={"neutrophil": 16, "blast": 3, OWN_CLASS: 1},
        objects=[
            ObjectResult(
                field.id,
                number,
                label,
                by_person=label == OWN_CLASS,
                review="blast" * (label == "blast") or None,
            )
            for number, label in zip(ids, labels, strict=True)
        ],
        galleries=[Gallery("Inclusions", [Exhibit(field.id, each, "0.9") for each in ids[4:6]], "inclusion")],
        evidence=[
            Evidence("cell area", "µm²", 91, 0.6, "b", {"a": (40, 50, 60), "b": (80, 90, 110)}, "Its size")
        ],
    )
    answers = [
        Answer("red_cells", "Red cells", REMARK),
        Answer("platelet_number", "Platelet number", "reduced"),
    ]
    store.cases.update(
        case.id,
        name=NAME,
        key=NAME.casefold(),
        workflow="smear",
        note=NOTE,
        answers=answers,
        inputs={"wbc": 7.2},
    )
    store.cases.update(case.id, simulated=False)
    store.fields.update(field.id, source="secret-slide.png", notes=["secret-slide.png was turned"])
    store.cases.save_verdict(case, replace(verdict, assessment=assessment))
    signing = store.cases.sign(
        case, Signing(time.time(), SIGNER, DIAGNOSIS, None, "jlogin", "3 cells not reviewed", PATIENT)
    )
    store.outbox.add(case.id, signing)
    store.outbox.rejected(store.outbox.next(), f"AE unknown patient {PATIENT}")
