"""What every export of a case is made from."""

from collections.abc import Iterator

from station.errors import StationError
from station.record.case_record import CaseRecord
from station.record.objects import FieldObjects, read_objects
from station.reports.anonymous import anonymised
from station.store.fields import Drawing
from station.store.store import Store


class ExportContext:
    """A case's record, and the way to its objects and pictures. Use it inside one snapshot of the store."""

    def __init__(
        self, store: Store, record: CaseRecord, alias: str | None = None, field_number: int | None = None
    ) -> None:
        """With an `alias`, the case is anonymised and goes by that name."""
        self.store, self.anonymous = store, alias is not None
        self.record = anonymised(record, alias) if alias else record
        self.fields = [field for field in self.record.fields if field_number in (None, field.number)]
        self.remarks: list[str] = []  # for the person who asked
        if field_number is not None and not self.fields:
            raise StationError(f"the case has no field {field_number}")

    def measured(self, whole_case: bool = False) -> Iterator[FieldObjects]:
        fields = self.record.fields if whole_case else self.fields
        return filter(None, (read_objects(self.store, self.record, field) for field in fields))

    def drawing(self, measured: FieldObjects) -> Drawing:
        drawing = self.store.fields.drawing(measured.field.id)
        assert drawing is not None  # it is stored before the measurements
        return drawing

    def refuse_one_field(self, what: str) -> None:
        if len(self.fields) < len(self.record.fields):
            raise StationError(f"{what} is of all its fields: leave out --field")


def keys_of(measured: FieldObjects) -> list[str]:
    """The names of its columns, with their units."""
    return [column.key(measured.measurements.mpp) for column in measured.columns]
