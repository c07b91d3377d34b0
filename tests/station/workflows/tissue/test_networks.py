"""The shipped networks for types and mitoses, on a few real pictures that they never learnt from."""

import numpy as np
import pytest

from benchmarks.mitoses import middle_score
from benchmarks.tissue_types import epithelial_share, measured, recalls
from station.workflows.protocol import Field
from station.workflows.tissue.scale_check import lymphocyte_area, scale_objection
from training.nuclei import typed_fields
from training.public_data import read, rows

pytestmark = pytest.mark.usefixtures("data")


def test_urothelial_tumour_stays_epithelial_and_smooth_muscle_does_not():
    bladder = [measured(read("grading/bladder", row), 0.5) for row in rows("grading/bladder")[::20]]
    muscle = read("nuclei/consep", {"path": f"images/{typed_fields.MUSCLE_FIELD}.jpg"})
    assert epithelial_share(bladder) >= 0.7 and epithelial_share([measured(muscle, 0.275)]) < 0.15


def test_types_agree_with_the_dots_of_patients_kept_out():
    assert recalls(typed_fields.breast(kept_out=True, limit=5))["balanced"] > 0.7


def test_lymphocytes_show_a_scale_stated_half_as_large_again():
    fields = typed_fields.breast(kept_out=True, limit=3)
    right, wrong = (lymphocyte_area([Field(0, measured(f.rgb, mpp)) for f in fields]) for mpp in (0.5, 0.75))
    assert right and scale_objection(right) is None and "scale looks wrong" in scale_objection(wrong)


def test_mitoses_from_other_scanners_rank_above_nearly_all_ordinary_nuclei():
    name = "mitoses/tcga-breast"
    mitoses = np.array([middle_score(read(name, row), 0.25) for row in rows(name)[::6]])
    ordinary = [
        measured(read("nuclei/monuseg", row), 0.25).column("mitosis") for row in rows("nuclei/monuseg")[::8]
    ]
    assert np.mean(mitoses > np.quantile(np.concatenate(ordinary), 0.99)) > 0.5
