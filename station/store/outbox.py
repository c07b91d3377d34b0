"""Signed cases on their way to the laboratory system."""

import time
import uuid

from station.store.database import Database


class Outbox:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, case_id: int, signing_id: int) -> None:
        """Call it in the signing's transaction."""
        self._db.insert(
            "outbox",
            case_id=case_id,
            signing_id=signing_id,
            message_id=uuid.uuid4().hex[:20],
            created=time.time(),
        )
