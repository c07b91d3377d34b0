import os
import subprocess
import sys

SCRIPT = """
import numpy as np
from station.support.kernels import float_kernel

@float_kernel
def inverse_sum(values):
    return 1.0 / values.sum()

print(inverse_sum(np.ones(4)), sum(inverse_sum.stats.cache_hits.values()))
"""


def test_a_kernel_is_compiled_once_and_kept_out_of_the_installation(tmp_path):
    (script := tmp_path / "loop.py").write_text(SCRIPT)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    said = [subprocess.check_output([sys.executable, script], env=environment).split() for _ in range(2)]
    assert said == [[b"0.25", b"0"], [b"0.25", b"1"]]
    assert not (tmp_path / "__pycache__").exists()
