"""Format 2: named columns, steps that can be undone, an outbox, and deletion that leaves nothing."""

import json
import os
import sqlite3
from pathlib import Path

from station.store.ledger_keys import file_key
from station.support.packing import pack
from station.support.text import name_key, patient_id_key

SCRIPT = """
    ALTER TABLE cases ADD COLUMN key TEXT;
    ALTER TABLE cases ADD COLUMN dictated INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE cases ADD COLUMN headline TEXT;
    ALTER TABLE cases ADD COLUMN inputs TEXT;
    ALTER TABLE cases ADD COLUMN answers TEXT;
    ALTER TABLE cases ADD COLUMN searching INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX cases_key ON cases (key);
    CREATE INDEX cases_searching ON cases (id) WHERE searching;
    CREATE INDEX cases_created ON cases (created);
    CREATE TABLE searches (
        case_id INTEGER PRIMARY KEY REFERENCES cases ON DELETE CASCADE,
        body BLOB NOT NULL
    );
    ALTER TABLE signings ADD COLUMN login TEXT;
    ALTER TABLE signings ADD COLUMN override TEXT;
    ALTER TABLE signings ADD COLUMN patient TEXT;
    UPDATE signings SET patient = (SELECT patient FROM cases WHERE id = case_id);

    CREATE TABLE column_sets (key TEXT PRIMARY KEY, body BLOB NOT NULL);
    ALTER TABLE cases ADD COLUMN slide INTEGER NOT NULL DEFAULT 1;
    ALTER TABLE fields ADD COLUMN slide INTEGER NOT NULL DEFAULT 1;
    ALTER TABLE fields ADD COLUMN leads TEXT;
    ALTER TABLE fields ADD COLUMN stored_bytes INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE fields ADD COLUMN added TEXT;
    CREATE INDEX fields_present ON fields (case_id, stored_bytes, width, height, mpp)
    WHERE state != 'removed';
    ALTER TABLE fields ADD COLUMN column_set TEXT;
    ALTER TABLE reference_measurements ADD COLUMN column_set TEXT;
    UPDATE fields SET state = 'captured', generation = generation + 1 WHERE state = 'segmented';

    CREATE TABLE steps (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
        title TEXT NOT NULL,
        change TEXT,
        undone INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX steps_case ON steps (case_id, undone);
    ALTER TABLE edits ADD COLUMN step_id INTEGER REFERENCES steps ON DELETE CASCADE;
    ALTER TABLE edits ADD COLUMN was TEXT;
    CREATE INDEX edits_step ON edits (step_id);

    ALTER TABLE commands ADD COLUMN case_id INTEGER;
    ALTER TABLE audit ADD COLUMN login TEXT;
    ALTER TABLE audit ADD COLUMN case_id INTEGER;
    ALTER TABLE audit ADD COLUMN case_key TEXT;
    DROP TRIGGER audit_has_no_updates;

    ALTER TABLE arrivals RENAME TO arrivals_of_format_1;
    DROP INDEX arrivals_state;
    CREATE TABLE arrivals (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        key BLOB NOT NULL UNIQUE,
        path BLOB,
        size INTEGER NOT NULL,
        mtime_ns INTEGER NOT NULL,
        fingerprint BLOB,
        state TEXT NOT NULL,
        reason TEXT,
        case_id INTEGER
    );
    CREATE INDEX arrivals_state ON arrivals (state, mtime_ns);
    CREATE INDEX arrivals_fingerprint ON arrivals (fingerprint);

    ALTER TABLE models ADD COLUMN held TEXT;

    CREATE TABLE outbox (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
        signing_id INTEGER NOT NULL,
        message_id TEXT NOT NULL,
        withdraws INTEGER NOT NULL DEFAULT 0,
        created REAL NOT NULL,
        state TEXT NOT NULL DEFAULT 'waiting',
        attempts INTEGER NOT NULL DEFAULT 0,
        delivered REAL,
        error TEXT
    );
    CREATE INDEX outbox_case ON outbox (case_id);
    CREATE INDEX outbox_state ON outbox (state, attempts, id);
"""
# Format 1 told a case by its id alone, so an entry from before a case began is an earlier case's.
_OF_A_LIVING_CASE = "SELECT id FROM cases WHERE name = case_name AND audit.id > coalesce((" + (
    "SELECT max(id) FROM audit AS later WHERE later.case_name = cases.name AND action = 'delete'), 0)"
)
_NO_UPDATES = """
    CREATE TRIGGER audit_has_no_updates BEFORE UPDATE ON audit {}
    BEGIN SELECT RAISE (ABORT, 'the audit trail is append-only'); END
"""
_UNLESS_ERASING = """
    WHEN new.detail != '' OR old.case_key IS NULL OR old.case_id IN (SELECT id FROM cases) OR
    (new.id, new.at, new.case_name, new.case_id, new.case_key, new.user, new.login, new.via, new.action)
    IS NOT
    (old.id, old.at, old.case_name, old.case_id, old.case_key, old.user, old.login, old.via, old.action)
"""


def erase_deleted_cases(db: sqlite3.Connection) -> None:
    """What format 1 kept of them: their audit details, replies, file names and search terms."""
    db.execute("DROP TRIGGER audit_has_no_updates")
    db.execute(f"UPDATE audit SET detail = '' WHERE case_name NOT NULL AND NOT EXISTS ({_OF_A_LIVING_CASE})")
    db.execute(_NO_UPDATES.format(""))
    db.execute("DELETE FROM commands")  # no command outlasts an upgrade
    gone = "FROM arrivals WHERE case_id NOT NULL AND case_id NOT IN (SELECT id FROM cases)"
    for path, size, mtime_ns in db.execute(f"SELECT path, size, mtime_ns {gone}").fetchall():
        db.execute(
            "UPDATE arrivals SET path = ?, state = 'erased', case_id = NULL "
            "WHERE path = ? AND size = ? AND mtime_ns = ?",
            (file_key(Path(os.fsdecode(path)), size, mtime_ns), path, size, mtime_ns),
        )
    db.execute("INSERT INTO cases_text (cases_text) VALUES ('rebuild')")


def convert(db: sqlite3.Connection) -> None:
    db.create_function("name_key", 1, lambda name: name and name_key(name))
    db.execute("UPDATE cases SET key = name_key(name)")
    db.execute(f"UPDATE audit SET case_key = name_key(case_name), case_id = ({_OF_A_LIVING_CASE})")
    db.execute(_NO_UPDATES.format(_UNLESS_ERASING))
    db.execute("DROP INDEX audit_case")
    db.execute("CREATE INDEX audit_case ON audit (case_key)")
    db.create_function("patient_id_key", 1, patient_id_key)
    db.execute(
        "UPDATE reference_cases SET patient = patient_id_key(patient) WHERE patient NOT GLOB 'no patient:*'"
    )
    _name_columns(db)
    _move_arrivals(db)
    for (case_id,) in db.execute("SELECT id FROM cases").fetchall():
        _make_steps(db, case_id)
    db.execute("DELETE FROM edits WHERE step_id IS NULL")
    db.execute("ALTER TABLE edits DROP COLUMN newest_field_id")
    db.execute("UPDATE cases SET revision = revision + 1 WHERE state = 'open'")
    db.execute("REPLACE INTO state VALUES ('erasure due', 'true')")


def _name_columns(db: sqlite3.Connection) -> None:
    """Each method had fixed columns, and a version began with the name of its method."""
    methods = json.loads(Path(__file__).with_name("format_1_columns.json").read_text("utf-8"))
    for start, columns in methods.items():
        key = f"format 1 {start}"
        db.execute("INSERT INTO column_sets VALUES (?, ?)", (key, pack(columns)))
        for table in ("fields", "reference_measurements"):
            db.execute(f"UPDATE {table} SET column_set = ? WHERE version GLOB ?", (key, f"{start}-*"))


def _move_arrivals(db: sqlite3.Connection) -> None:
    for path, size, mtime_ns, state, case_id in db.execute("SELECT * FROM arrivals_of_format_1").fetchall():
        key = path if state == "erased" else file_key(Path(os.fsdecode(path)), size, mtime_ns)
        open_yet = state in ("due", "waiting")
        db.execute(
            "INSERT OR IGNORE INTO arrivals (key, path, size, mtime_ns, state, case_id) "
            "VALUES (?, ?, ?, ?, ?, ?)",
            (key, path if open_yet else None, size, mtime_ns, state.replace("erased", "taken"), case_id),
        )
    db.execute("DROP TABLE arrivals_of_format_1")


def _make_steps(db: sqlite3.Connection, case_id: int) -> None:
    """Captures and edits become steps, in the order in which undo took them back."""
    sql = "SELECT id, number, region FROM fields WHERE case_id = ? AND state != 'removed'"
    fields = {
        id_: (number, json.loads(region or "null")) for id_, number, region in db.execute(sql, (case_id,))
    }
    events: list[tuple[int, int, str, object]] = [
        (id_, 0, f"the capture of field {number}", {"type": "Presence", "field": id_, "present": True})
        for id_, (number, _) in fields.items()
    ]
    confirmed = {
        key for (key,) in db.execute("SELECT key FROM reference_cases WHERE case_id = ?", (case_id,))
    }
    sql = "SELECT id, field_id, newest_field_id, kind, point, value FROM edits WHERE case_id = ?"
    edits = db.execute(f"{sql} ORDER BY id DESC", (case_id,)).fetchall()
    for edit_id, field_id, newest, kind, point, value in edits:
        if field_id not in fields:
            continue
        (number, after), change = fields[field_id], None
        if kind == "region":  # the edit held the region that it replaced
            sides = (
                zip(("x", "y", "width", "height"), map(int, value.split(",")), strict=True) if value else ()
            )
            before = dict(sides) or None
            change = {"type": "Extent", "field": field_id, "before": [before, []], "after": [after, []]}
            fields[field_id] = number, before
            db.execute("DELETE FROM edits WHERE id = ?", (edit_id,))
        elif (
            kind == "reclassify"
            and (key := f"confirmed {field_id} at {tuple(json.loads(point))}") in confirmed
        ):
            confirmed.remove(key)
            db.execute("UPDATE edits SET kind = 'confirm' WHERE id = ?", (edit_id,))
        events.append((newest, edit_id, f"the edit ({kind}) in field {number}", change))
    for _, edit_id, title, made in sorted(events, key=lambda event: event[:2]):
        sql = "INSERT INTO steps (case_id, title, change) VALUES (?, ?, ?)"
        step_id = db.execute(sql, (case_id, title, json.dumps(made) if made else None)).lastrowid
        db.execute("UPDATE edits SET step_id = ? WHERE id = ?", (step_id, edit_id))
