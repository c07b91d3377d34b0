"""A thousand faults against the running daemon."""

import tempfile

from tests.faults import run_harness


def run():
    with tempfile.TemporaryDirectory() as folder:
        return run_harness(1000, 2, folder)
