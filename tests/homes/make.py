"""`python -m tests.homes.make` packs a small simulated home of the present format. Run it once a format."""

import tarfile
import tempfile
from pathlib import Path

from station.imaging.decode import read_picture
from station.imaging.encode import encode_jpeg
from station.library.simulated import draw_table
from station.library.table_import import import_table
from station.library.training import train
from station.store.database import copy_database
from station.store.migrations import MIGRATIONS
from station.support.batch import Workers
from station.workflows.registry import build_workflow
from tests.running import Station


def without_owner(entry):
    return entry.replace(uid=0, gid=0, uname="", gname="", deep=False)


with tempfile.TemporaryDirectory() as name, Station(Path(name, "home"), LOGNAME="demo") as station:
    store, table = station.store, draw_table("tissue", Path(name))
    for row in table.rows:
        row.path.write_bytes(encode_jpeg(read_picture(row.path).rgb[:240, :320]))
    workflow = build_workflow("tissue", store.settings)
    import_table(store, workflow, table, Workers(1), lambda *_: None)
    store.references.mark_simulated()
    train(store, workflow, Workers(1), lambda *_: None)
    station.start("sim:400x300/0.5")
    for command in (
        "case new SIM-1 --patient simulated",
        "capture --wait",
        "do exclude 20",
        "do note drawn",
        "case new SIM-2",
        "capture --wait",
        "do region 0,0,300,300",
        "case sign SIM-1 low-grade",
        "case amend SIM-1 high-grade --reason review",
        "calibrate scale 20 --mpp 0.5",
    ):
        station.run(*command.split())
        # The simulated stage moves, so a view may be blurred.
        while command.startswith("capture") and station.record().fields[-1].quality.focus < 0.8:
            station.send("undo")
            station.send("capture")
        station.record()
    station.stop()
    copy_database(station.home.database, Path(name, "station.sqlite"))
    with tarfile.open(Path(__file__).with_name(f"format-{len(MIGRATIONS)}.tar.xz"), "x:xz") as archive:
        for path in (Path(name, "station.sqlite"), station.home.config, station.home.pictures):
            archive.add(path, path.name, filter=without_owner)
