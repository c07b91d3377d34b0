"""The SQLite connection: transactions, migrations, and rows as structs."""

import fcntl
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import sqlite_utils

from station.errors import StationError
from station.store.migrations import MIGRATIONS, Migration

T = TypeVar("T")
LOCK_WAIT_S = 5.0
_PRAGMAS = ("synchronous = FULL", "foreign_keys = ON", "secure_delete = ON", "journal_size_limit = 16777216")


class Database:
    def __init__(self, path: Path, migrations: Sequence[Migration] = MIGRATIONS) -> None:
        self.path = path
        self.upgraded = False  # by this connection
        connection = sqlite3.connect(path, timeout=LOCK_WAIT_S, isolation_level=None)
        self._db = sqlite_utils.Database(connection, execute_plugins=False)
        for pragma in _PRAGMAS:
            self.value(f"PRAGMA {pragma}")
        if self.value("PRAGMA user_version") != len(migrations) or self.value("PRAGMA journal_mode") != "wal":
            self._migrate(migrations)

    def _migrate(self, migrations: Sequence[Migration]) -> None:
        with self.path.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # SQLite does not wait for the lock that a change to WAL needs
            version = self.value("PRAGMA user_version")  # another process may have been first
            check_format(self.path, version, len(migrations))
            self.path.chmod(0o600)
            self.value("PRAGMA journal_mode = WAL")
            if 0 < version < len(migrations):
                if clean := migrations[version].clean:
                    with self.transaction():
                        clean(self._db.conn)
                copy_database(self.path, self.path.with_name(f"before-migration-from-{version}.sqlite"))
            with self.transaction():
                for migration in migrations[version:]:
                    self._db.executescript(migration.script)
                    if migration.convert:
                        migration.convert(self._db.conn)
                self.run(f"PRAGMA user_version = {len(migrations)}")
            self.upgraded = 0 < version < len(migrations)

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def transaction(self, kind: str = "IMMEDIATE") -> Iterator[None]:
        """Takes the write lock at once: a deferred one would fail, not wait, on meeting another writer."""
        if self._db.conn.in_transaction:
            with self._db.atomic():
                yield
            return
        self.run(f"BEGIN {kind}")
        try:
            yield
            self._db.commit()
        finally:
            self._db.rollback()

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Reads that all see one moment."""
        with self.transaction("DEFERRED"):
            yield

    def run(self, sql: str, *values: Any) -> int:
        """The number of rows changed."""
        return self._db.execute(sql, [_column(value) for value in values]).rowcount

    def insert(self, table: str, replace: bool = False, **columns: Any) -> int:
        sql = f"INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
        values = [_column(value) for value in columns.values()]
        return self._db.execute(f"{'REPLACE' if replace else 'INSERT'} {sql}", values).lastrowid or 0

    def update(self, table: str, row_id: int, **columns: Any) -> None:
        changes = ", ".join(f"{name} = ?" for name in columns)
        self.run(f"UPDATE {table} SET {changes} WHERE id = ?", *columns.values(), row_id)

    def tuples(self, sql: str, *values: Any) -> list[Any]:
        return self._db.execute(sql, values).fetchall()

    def column(self, sql: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.tuples(sql, *values)]

    def value(self, sql: str, *values: Any) -> Any:
        return next(iter(self.column(sql, *values)), None)

    def rows(self, kind: type[T], sql: str, *values: Any) -> list[T]:
        """Columns that `kind` declares as structs, lists or tuples hold JSON."""
        cursor = self._db.execute(sql, values)
        names, structured = [column[0] for column in cursor.description], _structured_fields(kind)  # type: ignore[arg-type]
        records = [
            {
                name: msgspec.json.decode(value) if name in structured else value
                for name, value in zip(names, row, strict=True)
                if value is not None
            }
            for row in cursor.fetchall()
        ]
        return [msgspec.convert(record, kind, strict=False) for record in records]

    def row(self, kind: type[T], sql: str, *values: Any) -> T | None:
        return next(iter(self.rows(kind, sql, *values)), None)

    def get(self, key: str, default: Any = None) -> Any:
        """One of the station's few single facts, such as the current case."""
        value = self.value("SELECT value FROM state WHERE key = ?", key)
        return default if value is None else msgspec.json.decode(value)

    def set(self, key: str, value: Any) -> None:
        self.insert("state", replace=True, key=key, value=msgspec.json.encode(value).decode())


def check_format(path: Path, version: int, known: int = len(MIGRATIONS)) -> None:
    if version > known:
        raise StationError(
            f"{path} was written by a newer station (format {version}; this one knows {known}): "
            "upgrade the station to open it"
        )


def copy_database(source: Path, target: Path) -> None:
    """One consistent file, whatever is being written. It takes no lock there, so a share will do."""
    target.unlink(missing_ok=True)
    target.touch(0o600)
    with closing(sqlite3.connect(source.absolute().as_uri(), uri=True)) as original:
        original.execute("VACUUM INTO ?", [f"{target.absolute().as_uri()}?nolock=1"])


def _column(value: Any) -> Any:
    if isinstance(value, msgspec.Struct | list | tuple | dict):
        return msgspec.json.encode(value).decode()
    return value


@cache
def _structured_fields(kind: type) -> frozenset[str]:
    inspect = msgspec.inspect
    containers = (inspect.StructType, inspect.CollectionType, inspect.TupleType, inspect.DictType)
    info = inspect.type_info(kind)
    assert isinstance(info, inspect.StructType)
    return frozenset(
        field.name
        for field in info.fields
        if any(isinstance(each, containers) for each in getattr(field.type, "types", [field.type]))
    )
