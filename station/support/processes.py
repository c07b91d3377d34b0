"""What every child process does first, and logging that cannot name a case."""

import ctypes
import logging
import os
import signal
import sys
import threading
import traceback

_PR_SET_PDEATHSIG = 1
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def die_with_parent(parent_pid: int) -> None:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent_pid:
        os._exit(1)


def keep_freed_memory() -> None:
    """For a process that does one picture after another: fresh pages for each cost a tenth of its time."""
    ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 32 << 20)
    ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, 128 << 20)


def log_fault(error: BaseException | None) -> None:
    """Its type and place only: an exception's text may hold a case id or a file's name."""
    frames = traceback.extract_tb(error.__traceback__ if error else None)[-6:]
    places = " < ".join(f"{frame.filename.rpartition('/')[2]}:{frame.lineno}" for frame in reversed(frames))
    logging.error("%s at %s", type(error).__name__, places)


class _JournalFormatter(logging.Formatter):
    """Begins each line with the syslog priority that journald reads."""

    def format(self, record: logging.LogRecord) -> str:
        return f"<{ {logging.INFO: 6, logging.WARNING: 4}.get(record.levelno, 3) }>{super().format(record)}"


def start_logging(name: str) -> None:
    handler = logging.StreamHandler()
    handler.addFilter(lambda record: record.name == "root")  # libraries log file names
    if "JOURNAL_STREAM" in os.environ and not sys.stderr.isatty():
        handler.setFormatter(_JournalFormatter(f"{name}: %(message)s"))
    else:
        handler.setFormatter(logging.Formatter(f"%(asctime)s {name}: %(message)s", "%H:%M:%S"))
    logging.basicConfig(level=logging.INFO, handlers=[handler], force=True)
    logging.captureWarnings(True)
    sys.excepthook = lambda _kind, error, _trace: log_fault(error)
    threading.excepthook = lambda fault: log_fault(fault.exc_value)
