"""The real command on a real pseudo-terminal."""

import signal

import pytest

from tests.tui.dashboard.terminal import Terminal


@pytest.mark.parametrize("controlling", [True, False], ids=["with SIGHUP", "without"])
def test_it_exits_when_the_connection_drops(station, controlling):
    with Terminal(station, controlling=controlling) as terminal:
        terminal.read(60, until="not running")
        terminal.hang_up()
        terminal.process.wait(30)


def test_the_terminal_is_restored_when_it_is_stopped(station):
    with Terminal(station) as terminal:
        terminal.read(60, until="not running")
        terminal.process.send_signal(signal.SIGTERM)
        terminal.read(30, until="\x1b[?1049l")
        assert terminal.process.wait(30) == 0


def test_a_scanner_and_a_pedal_as_a_terminal_sends_them(bench):
    bench.send("new_case", "before-the-scan")
    with Terminal(bench) as terminal:
        terminal.read(60, until="before-the-scan")
        terminal.type("\x1b[25~")  # F13, as a VT220 sends it
        terminal.read(30, until="No camera: give")
        terminal.type("\x1b[1;2Q")  # F14, as xterm sends it
        terminal.read(30, until="✘ Voice")
        terminal.type("Sqx-0042\r\n")
        terminal.read(30, until="Case Sqx-0042 started")
        terminal.type("\x19")  # ctrl+y
        terminal.read(30, until="\x1b]52;c;")
        terminal.type("q")
        terminal.read(30, until="\x1b[?1049l")
        assert terminal.process.wait(30) == 0


def test_without_a_terminal_it_says_so(station):
    done = station.run("dashboard", check=False)
    assert (done.returncode, done.stderr) == (
        1,
        "station: the dashboard needs a terminal: over SSH, use `ssh -t`\n",
    )
