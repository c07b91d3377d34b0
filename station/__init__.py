"""The library: functions and types, with no process and no terminal."""

import os

import platformdirs

FOLDER_NAME = "microscope-station"  # within the XDG folders

# These must be set before the libraries they govern are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("NUMBA_CACHE_DIR", str(platformdirs.user_cache_path(FOLDER_NAME) / "numba"))
# Work is spread over processes; idle thread pools would only spin against them.
for _pool in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
    os.environ.setdefault(_pool, "1")

NOTICE = "For research and decision support. The station suggests; a person signs."
