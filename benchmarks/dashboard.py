"""The real dashboard: keys and processor time while live frames arrive, and search in 100,000 cases."""

import random
import shlex
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from tests.running import STATION, Station, until
from tests.tui.dashboard.terminal import Terminal

CASES = 100_000
ROUNDS = 15
WATCHED_S = 12  # the simulated stage moves and stops a few times
ESCAPE = "\x1b[27u"  # as terminals send it that need no pause to tell it from a sequence


def run():
    with tempfile.TemporaryDirectory() as folder, Station(Path(folder) / "home") as station:
        _add_cases(station.train_on_drawings().store)
        station.start("sim")
        station.send("new_case", "B-1")
        station.send("capture")
        figures = _cpu_under_tmux(station, Path(folder) / "tmux")
        with Terminal(station) as terminal:
            terminal.read(30, until="● Live")
            figures |= _keys(terminal)
            station.stop()
            return figures | _search(terminal)


def _add_cases(store):
    with store.db.transaction():
        for number in range(CASES):
            name, patient = f"S{number:06}", f"P{number * 7919 % CASES:06}"
            store.db.insert("cases", name=name, patient=patient, workflow="tissue", created=0, assessed=1)


def _cpu_under_tmux(station, socket):
    def tmux(*arguments):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", socket, *arguments]
        return subprocess.run(command, env=station.environment, capture_output=True, text=True).stdout

    command = f"exec {shlex.join([*STATION, 'dashboard'])}"
    pid = tmux("new-session", "-d", "-x", "120", "-y", "36", "-P", "-F", "#{pane_pid}", command)
    try:
        until(lambda: "● Live" in tmux("capture-pane", "-p"), every_s=0.5)
        process, figures = psutil.Process(int(pid)), {}
        for page, key in (("live", "1"), ("case", "2")):
            tmux("send-keys", key)
            time.sleep(2)
            process.cpu_percent()
            time.sleep(WATCHED_S)
            figures[f"{page}_page_percent_of_a_core"] = process.cpu_percent()
        return figures | {"memory_mb": process.memory_info().rss >> 20}
    finally:
        tmux("kill-server")


def _answer_ms(terminal, keys, answer, pause_s=0.3):
    """From writing the key to reading its answer, at a moment unrelated to the frames."""
    terminal.read(pause_s + random.random() / 5)
    start = time.perf_counter()
    terminal.type(keys)
    terminal.read(10, until=answer)
    return (time.perf_counter() - start) * 1000


def _figures(times):
    return {
        f"{name}_{title}_ms": round(float(np.percentile(each, share)), 1)
        for name, each in times.items()
        for title, share in (("median", 50), ("p95", 95))
    }


def _keys(terminal):
    times = {"command_key": [], "zoom_key": [], "page_key": [], "question_key": []}
    for _ in range(ROUNDS):
        times["command_key"].append(_answer_ms(terminal, "k", "not in sight"))
        times["zoom_key"].append(_answer_ms(terminal, "+", "zoom ×2"))
        terminal.type("-")
        _answer_ms(terminal, "M", "not signed")
        times["question_key"].append(_answer_ms(terminal, "o", "accept"))
        _answer_ms(terminal, ESCAPE, "● Live", 0)
        times["page_key"].append(_answer_ms(terminal, "5", "[5 Health]", 0.6))
        _answer_ms(terminal, "1", "● Live", 0)
    return _figures(times)


def _search(terminal):
    """From the last character of an old case's id to its row."""
    _answer_ms(terminal, "3", f"S{CASES - 1:06}")
    terminal.type("/")
    terminal.read(1)
    times = []
    for number in random.Random(0).sample(range(CASES // 2), ROUNDS):
        terminal.type(f"\x15S{number:06}"[:-1])
        times.append(_answer_ms(terminal, str(number % 10), "1 case "))
    return _figures({"search": times})
