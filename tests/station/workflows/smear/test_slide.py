import numpy as np
import pytest

from station.errors import StationError
from station.workflows.smear import simulated_slide


def test_overlapping_views_agree_on_either_side_of_zero():
    smear = simulated_slide.build("FCC", 3)
    wide = smear.view(-40, -20, 500, 400, 0.2)
    assert np.array_equal(wide[50:250, 150:450], smear.view(-10, -10, 300, 200, 0.2))
    assert np.array_equal(wide, simulated_slide.build("FCC", 3).view(-40, -20, 500, 400, 0.2))
    assert not np.array_equal(wide, simulated_slide.build("FCC", 4).view(-40, -20, 500, 400, 0.2))


@pytest.mark.parametrize("mpp", [0.1, 0.5])
def test_the_truth_marks_the_stained_cells(mpp):
    smear, view = simulated_slide.build(None, 0), (0, 0, round(100 / mpp), round(80 / mpp), mpp)
    truth, green = smear.truth(*view), smear.view(*view)[..., 1]
    assert truth.dtype == np.int32
    assert truth.max() >= 2
    assert np.median(green[truth > 0]) < 150 < np.percentile(green[truth == 0], 1)


def test_an_unknown_class_is_refused():
    with pytest.raises(StationError, match="no class 'AML'"):
        simulated_slide.build("AML", 0)
