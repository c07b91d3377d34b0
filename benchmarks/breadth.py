"""Commands on usual inputs and on very large ones: many cases, and a long case."""

import statistics
import tempfile
from pathlib import Path

from benchmarks.common import median_ms, seconds
from tests.running import Station, draw_field


def copy_rows(db, table, where, times, **changes):
    """Repeats rows `times` over; `changes` are SQL in which `n` counts the copies."""
    columns = db.column("SELECT name FROM pragma_table_info(?)", table)
    values = ", ".join(changes.get(name, name) for name in columns)
    copies = f"WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < {times})"
    db.run(f"INSERT INTO {table} {copies} SELECT {values} FROM copies, {table} WHERE {where}")


def many_cases(folder, cases):
    """Copies of one signed case, each with its field's row, assessment and audit trail."""
    with Station(folder / f"{cases} cases") as station:
        station.train_on_drawings().start().send("new_case", "B-0", patient="P-0")
        station.capture(*draw_field(folder / "field.png"))
        station.settled()
        station.send("sign", "high grade")
        station.stop()
        db = station.store.db
        with db.transaction():
            copy_rows(
                db,
                "cases",
                "id = 1",
                cases,
                id="n + 1",
                name="'B-' || n",
                patient="'P-' || n",
                state="'open'",
            )
            copy_rows(db, "fields", "id = 1", cases, id="n + 1", case_id="n + 1")
            copy_rows(db, "assessments", "case_id = 1", cases, case_id="n + 1")
            copy_rows(db, "audit", "id <= 3", cases, id="NULL", case_name="'B-' || n")
            db.run("UPDATE cases SET state = 'signed'")
        figures, times = {"start s": seconds(station.start)}, []
        for number in range(15):
            station.send("new_case", f"N-{number}")
            times.append(seconds(lambda: (station.capture(folder / "field.png", 0.5), station.settled())))
        figures["capture to assessment ms"] = statistics.median(times) * 1000
        for text in ("B-77", "grade"):
            figures[f"search {text!r} in the store ms"] = median_ms(
                lambda text=text: station.store.cases.search(text, limit=50)
            )
        figures["case list B-77 s"] = min(seconds(station.run, "case", "list", "B-77") for _ in range(3))
        figures["stats s"] = seconds(station.run, "stats")
        figures["backup s"] = seconds(station.run, "backup", folder / f"{cases} backed up")
        return figures


def long_case(folder, workflow, method):
    with Station(
        folder / f"{workflow} {method}", f"workflow: {workflow}\n{workflow}: {{method: {method}}}\n"
    ) as station:
        station.train_on_drawings(workflow).start().send("new_case", "L-1")
        figures = {}
        for number in range(1, 201):
            file = draw_field(folder / "field.png", None, number, workflow, size=(768, 576))
            if number in (19, 199):
                station.capture(*file)
                station.settled()
            elif number in (20, 200):
                figures[f"field {number} to assessment s"] = seconds(
                    lambda file=file: (station.capture(*file), station.settled())
                )
                figures[f"case show with {number} s"] = seconds(station.run, "case", "show", "L-1")
            else:
                station.capture(*file)
        return figures


def run():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        figures = {f"{cases:,} cases": many_cases(folder, cases) for cases in (100, 100_000)}
        for workflow in ("tissue", "smear"):
            for method in ("default", "paper"):
                figures[f"a long case, {workflow}, {method}"] = long_case(folder, workflow, method)
        return figures
