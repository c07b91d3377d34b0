"""The terminal dashboard."""

import sys

from station.errors import StationError
from tui.cli.shared import read_settings


def dashboard() -> None:
    """Open the terminal dashboard."""
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise StationError("the dashboard needs a terminal: over SSH, use `ssh -t`")
    from station.home import Home
    from tui.dashboard.terminal import run_in_terminal

    run_in_terminal(Home.find(), read_settings())
