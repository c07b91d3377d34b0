"""Making what was deleted unreadable in the database's own files."""

import sqlite3

from station.store.database import Database

AT_ONCE_BYTES = 100 << 20  # a larger database takes so long to rewrite that captures would notice


def ask_for_erasure(db: Database) -> None:
    """Call it in the transaction that deletes."""
    db.run("INSERT INTO cases_text (cases_text) VALUES ('optimize')")  # the index only marks terms as deleted
    db.set("erasure due", True)
    db.set("copies outdated", True)


def erase_if_due(db: Database, idle: bool) -> None:
    """Call it outside any transaction, and again later: a reader or a full disk puts it off.

    SQLite zeroes a deleted row, but not the log, nor copies left where the row lay before its page was split.
    """
    if not db.get("erasure due"):
        return
    if db.get("copies outdated"):  # those that an upgrade or a restore set aside still hold the case
        for copy in db.path.parent.glob("before-*.sqlite*"):
            copy.unlink(missing_ok=True)
        db.set("copies outdated", False)
    rewrite = idle or db.path.stat().st_size <= AT_ONCE_BYTES
    if rewrite:
        db.run("VACUUM")
    if db.value("PRAGMA wal_checkpoint(TRUNCATE)"):
        raise sqlite3.OperationalError("the database is being read")
    if rewrite:
        db.set("erasure due", False)
