"""Files that travel in the wheel; `config` and `systemd` link to the top-level folders."""

from pathlib import Path

CONFIG = Path(__file__).parent / "config"
SYSTEMD = Path(__file__).parent / "systemd"
