"""One handle on everything that a station keeps."""

import sqlite3
from contextlib import suppress

from station.home import Home
from station.settings import Settings
from station.store.arrivals import Arrivals
from station.store.calibrations import Calibrations
from station.store.cases import Cases
from station.store.database import Database
from station.store.erasure import erase_if_due
from station.store.fields import Fields
from station.store.journal import Journal
from station.store.models import Models
from station.store.outbox import Outbox
from station.store.pictures import Pictures
from station.store.references import References
from station.store.steps import Steps


class Store:
    """For one thread; opening another takes about a millisecond."""

    def __init__(self, home: Home, settings: Settings) -> None:
        home.create()
        home.check_local()
        self.home = home
        self.settings = settings
        self.db = Database(home.database)
        if self.db.upgraded:
            with suppress(sqlite3.OperationalError):  # the daemon tries again
                erase_if_due(self.db, idle=True)
        self.pictures = Pictures(self.db, home.pictures, settings.reserve_mb)
        self.cases = Cases(self.db)
        self.fields = Fields(self.db, self.cases)
        self.steps = Steps(self.db)
        self.outbox = Outbox(self.db)
        self.journal = Journal(self.db, self.cases)
        self.references = References(self.db)
        self.models = Models(self.db, self.cases)
        self.calibrations = Calibrations(self.db)
        self.arrivals = Arrivals(self.db)

    def classes(self, workflow: str) -> list[str]:
        """The class names of the configured scheme, then any others in the library."""
        configured = self.settings.of(workflow).known_classes
        return list(dict.fromkeys([*configured, *self.references.classes(workflow)]))

    def close(self) -> None:
        self.db.close()
