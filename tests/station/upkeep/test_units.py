import json
import os
import pwd
import shlex
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

from station.errors import StationError
from station.home import Home
from station.upkeep.units import Units
from tests.running import STATION, until

CHECKOUT = Path(__file__).parents[3]


@pytest.mark.parametrize("system", [False, True])
def test_systemd_accepts_the_units(system, tmp_path, monkeypatch, program):
    monkeypatch.setenv("STATION_HOME", str(tmp_path / '100% "odd" home'))
    Home.find().create()
    Home.find().config.write_text("handoff: {to: /mnt/laboratory inbox}")
    units = Units(system).render(tmp_path / "back $ups")
    for name, text in units.items():
        (tmp_path / name).write_text(text)
    analyze = program("systemd-analyze")
    verdict = subprocess.run(
        [analyze, "verify", "--recursive-errors=no", *units], cwd=tmp_path, capture_output=True
    )
    assert (verdict.returncode, verdict.stderr) == (0, b"")
    assert ("--no-voice" in units["station.service"]) == system
    assert ("Wants=modprobe@videodev.service" in units["station.service"]) == system
    if system:
        assert '"-/mnt/laboratory inbox"' in units["station.service"]
        subprocess.run(
            [analyze, "security", "--offline=true", "--threshold=30", tmp_path / "station.service"],
            check=True,
        )


def test_no_timer_is_installed_for_a_share_that_is_not_there(tmp_path, monkeypatch):
    monkeypatch.setenv("STATION_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    with pytest.raises(StationError, match="mount its disk"):
        Units(system=False).install(tmp_path / "share/station")
    assert not list(tmp_path.iterdir())


def reveal(folders):
    """Shell lines that let any user reach `folders`, inside a private mount namespace."""
    hidden = {}
    for folder in folders:
        if closed := [each for each in folder.parents if not each.stat().st_mode & 0o001]:
            hidden[shlex.quote(str(folder))] = shlex.quote(str(closed[-1]))
    return [
        *(f"mkdir /run/{number}; mount --bind {path} /run/{number}" for number, path in enumerate(hidden)),
        *(f"mount -t tmpfs -o mode=755 tmpfs {cover}" for cover in set(hidden.values())),
        *(f"mkdir -p {path}; mount --bind /run/{number} {path}" for number, path in enumerate(hidden)),
    ]


@pytest.fixture
def user_manager(program):
    """Runs commands beside a real `systemd --user`, as nobody, in namespaces and a cgroup of its own."""
    program("systemctl")
    if os.geteuid():
        pytest.skip("a private systemd needs root")
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    leaf = Path(next(mount[1] for mount in mounts if mount[2] == "cgroup2")) / f"station-test-{os.getpid()}"
    nobody = pwd.getpwnam("nobody")
    become = ["setpriv", f"--reuid={nobody.pw_uid}", f"--regid={nobody.pw_gid}", "--clear-groups"]
    with tempfile.TemporaryDirectory(dir="/tmp") as home:
        leaf.mkdir()
        for path in (home, leaf, *leaf.glob("cgroup.*")):
            os.chown(path, nobody.pw_uid, nobody.pw_gid)
        environment = {
            "HOME": home,
            "XDG_RUNTIME_DIR": f"{home}/run",
            "PATH": "/usr/bin:/bin:/usr/sbin:/sbin",
            "USER": "nobody",
        }
        inside = [
            "set -e; umask 022; mount -t tmpfs -o mode=755 tmpfs /run; mkdir -p /run/systemd/system",
            "mount -t cgroup2 none /sys/fs/cgroup",
            *reveal([Path(sys.base_prefix), CHECKOUT]),
            shlex.join([*become, "mkdir", "-m", "700", f"{home}/run"]),
            "exec " + shlex.join([*become, "/lib/systemd/systemd", "--user", "--unit=basic.target"]),
        ]
        unshare = shlex.join(["unshare", "--mount", "--cgroup", "sh", "-c", "\n".join(inside)])
        manager = subprocess.Popen(
            ["sh", "-c", f"echo $$ > {leaf}/cgroup.procs && exec {unshare}"], env=environment
        )

        def run(*command):
            enter = ["nsenter", f"--target={manager.pid}", "--mount", "--cgroup", *become]
            return subprocess.run([*enter, *command], env=environment, capture_output=True, text=True)

        try:
            until(lambda: Path(home, "run/systemd/private").exists(), 30)
            if run(sys.executable, "-P", "-c", "import tui").returncode:
                pytest.skip("the checkout is not readable by other users")
            yield run
        finally:
            manager.terminate()
            manager.wait(60)
            for folder, _, _ in os.walk(leaf, topdown=False):
                for pid in Path(folder, "cgroup.procs").read_text().split():
                    with suppress(ProcessLookupError):
                        os.kill(int(pid), signal.SIGKILL)
                until(lambda folder=folder: not Path(folder, "cgroup.procs").read_text())
                Path(folder).rmdir()


def test_the_service_under_a_real_user_manager(user_manager):
    def station(*arguments):
        done = user_manager(*STATION, *arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def unit(fact, name="station"):
        return user_manager("systemctl", "--user", "show", "--value", "--property", fact, name).stdout.strip()

    backups = user_manager("sh", "-c", "echo $HOME/backups").stdout.strip()
    said = station("service", "install", "--backup-to", backups)
    assert "The station is running" in said and "enable-linger" in said
    services = json.loads(station("status", "--json"))["services"]  # ready means that all of them are
    assert {service["state"] for service in services} == {"ready"}
    assert (unit("UnitFileState"), unit("ActiveState", "station-backup.timer")) == ("enabled", "active")
    station("case", "new", "S-1")
    assert user_manager("systemctl", "--user", "start", "station-backup.service").returncode == 0
    assert list(Path(backups).glob("snapshots/*/manifest.json"))

    petted = unit("WatchdogTimestampMonotonic")
    until(lambda: unit("WatchdogTimestampMonotonic") != petted, every_s=0.5)
    os.kill(int(unit("MainPID")), signal.SIGKILL)
    until(lambda: (unit("NRestarts"), unit("SubState")) == ("1", "running"), 120, every_s=0.5)
    station("case", "open", "S-1")

    user_manager("systemctl", "--user", "stop", "station")
    assert (unit("Result"), unit("ExecMainStatus")) == ("success", "0")
    station("service", "uninstall")
    assert unit("LoadState") == "not-found"
    assert "S-1" in station("case", "list")
