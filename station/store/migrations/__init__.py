"""The migrations, in order. A database's `user_version` is how many it has had. Never edit a released one."""

import sqlite3
from collections.abc import Callable
from typing import NamedTuple

from station.store.migrations import format_1, format_2

Step = Callable[[sqlite3.Connection], None]


class Migration(NamedTuple):
    script: str
    convert: Step | None = None  # after the script, in its transaction: what SQL alone cannot do
    clean: Step | None = None  # before the old database is copied aside, leaving its format as it is


MIGRATIONS = [
    Migration(format_1.SCRIPT),
    Migration(format_2.SCRIPT, format_2.convert, format_2.erase_deleted_cases),
]
