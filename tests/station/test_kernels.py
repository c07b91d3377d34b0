import json
import os
import subprocess
import sys

import pytest

SCRIPT = """
import json, sys
from station.imaging.frame import Frame
from station.settings import Settings
from station.workflows.registry import build_slide, build_workflow

workflow, slide = build_workflow(sys.argv[1], Settings(), sys.argv[2]), build_slide(sys.argv[1])
frame = Frame(slide.view(0, 0, 320, 320, slide.mpp), slide.mpp)
values = workflow.measure(frame, workflow.segment(frame)).values
print(json.dumps({"values": values.tolist(), "compiler": "numba.np.arraymath" in sys.modules}))
"""


@pytest.mark.parametrize("choice", [("tissue", "default"), ("smear", "paper")])
def test_cached_kernels_give_the_same_values_without_loading_the_compiler(choice, tmp_path):
    command, environment = (
        [sys.executable, "-c", SCRIPT, *choice],
        os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)},
    )
    first, second = (json.loads(subprocess.check_output(command, env=environment)) for _ in range(2))
    assert first["values"] and first["values"] == second["values"]
    assert (first["compiler"], second["compiler"]) == (True, False)
