"""What any client shows of a case. Plain data, so it also travels as JSON."""

from typing import Literal

import msgspec

from station.casework.report_template import Item
from station.record.maps import LayerRecord, MapRecord
from station.store.cases import Case, Signing, Tally
from station.store.fields import StoredField
from station.workflows.assessment import Assessment, Evidence, Flag, Neighbour, Quantity, Query
from station.workflows.declaration import Input

RECORD_VERSION = 1
Status = Literal["counted", "excluded", "counted before", "left out"]


class ObjectRecord(msgspec.Struct, omit_defaults=True):
    """One nucleus or cell."""

    field: int
    id: int
    status: Status
    type: str | None = None
    decided_by: Literal["station", "person"] = "station"  # of its type
    changed_from: str | None = None  # the station's type, where a person gave another
    review: str | None = None  # why a person must still look at it
    marks: dict[str, bool] = {}  # a person's yes or no, by the mark's name
    decision: str = ""  # all that a person said of it, such as "changed from blast by a person"
    grounds: bool = False  # the suggestion is known to rest on it


class FieldRecord(StoredField, kw_only=True):
    tally: Tally
    left_out: str | None  # why it does not count
    label: str | None  # what it looks like by itself
    flag: str | None
    summary: str  # "412 nuclei", "left out" or "being measured"
    remarks: list[str]  # all else that there is to say of it
    position_um: tuple[float, float] | None  # of its centre, if it is on the case's largest map


class Score(msgspec.Struct):
    label: str
    value: float
    text: str


class Suggestion(msgspec.Struct, kw_only=True):
    headline: str  # "Suggests high grade", "No decision", or the workflow's own
    label: str | None = None
    reason: str | None = None  # for no decision, as a sentence without its full stop
    warnings: list[str] = []
    score_title: str = ""  # what the scores are
    scores: list[Score] = []  # empty where none may be shown

    @property
    def text(self) -> str:
        return self.headline + (f": {self.reason[:1].lower()}{self.reason[1:]}" if self.reason else "")


class QuantityLine(Quantity, kw_only=True):
    key: str
    text: str  # the value with its unit
    limits: str  # "40 to 60", or empty
    interval: str  # the reference interval likewise
    outside: Literal["low", "high", ""]  # of the reference interval


class EvidenceLine(Evidence, kw_only=True):
    text: str  # the case's value with its unit
    range_texts: dict[str, str]  # each class's 10th to 90th percentile


class Group(msgspec.Struct):
    """The objects of one class, those that need a look first."""

    label: str
    objects: list[ObjectRecord]


class ExhibitLine(ObjectRecord, kw_only=True, omit_defaults=True):
    caption: str


class GalleryRecord(msgspec.Struct):
    title: str
    mark: str | None
    exhibits: list[ExhibitLine]


class Similar(msgspec.Struct):
    """The likes of the chosen object, or of the whole case where `queried` is None."""

    neighbours: list[Neighbour] = []
    queried: Query | None = None
    reason: str | None = None  # why there are none


class SigningLine(Signing, kw_only=True):
    title: str  # "Signed as high grade"
    byline: str  # "by NAME, 2027-01-02 15:04"
    text: str  # all of it, with any reason and override


class Offer(msgspec.Struct):
    """What undo or redo would do."""

    step: int  # for `Request.step`
    text: str  # "Undo the capture of field 3"


class BeforeSigning(msgspec.Struct):
    summary: str  # "Case B-1, patient P7: 412 nuclei in 3 fields"
    cautions: list[str]  # such as an empty or a short case
    obstacle: str | None  # why it cannot be signed now
    override: str | None  # what the signer must take upon themselves, through `Request.override`


class CaseRecord(msgspec.Struct, kw_only=True):
    record_version: int = RECORD_VERSION
    case: Case
    current: bool  # it is the one at the microscope
    updating: bool  # it has changed since it was assessed, so it has no suggestion for now
    noun: tuple[str, str]
    count_text: str  # "412 nuclei in 3 fields"
    flags: list[Flag]
    suggestion: Suggestion
    quantities: list[QuantityLine]
    evidence: list[EvidenceLine]
    similar: Similar
    groups: list[Group]  # where every object has a class to review
    galleries: list[GalleryRecord]
    changes: list[str]  # what people changed, as sentences
    fields: list[FieldRecord]
    maps: list[MapRecord]  # the largest first
    layers: list[LayerRecord]
    worst_field: int | None
    removed: list[StoredField]  # those that `restore` can bring back
    chosen: int | None  # the field that commands act on
    signings: list[SigningLine]  # the signature, then any amendments
    delivery: str | None  # to the laboratory system, where it was ever due
    before_signing: BeforeSigning | None  # None once it is signed
    undo: Offer | None
    redo: Offer | None
    diagnoses: list[str]  # to offer when signing
    library_classes: list[str]
    object_classes: list[str]  # to offer for one object
    class_keys: dict[str, str]  # the character that gives each to a selection
    colours: dict[str, str]  # of every class and type here, as "#rrggbb"
    inputs: list[Input]  # that `enter` takes; their values are in `case.inputs`
    items: list[Item]  # that `item` takes; their values are in `case.answers`
    assessment: Assessment  # as the workflow gave it, for programs. Screens show the members above
    method: str | None
    version: str | None
    model: int | None

    @property
    def chosen_field(self) -> FieldRecord | None:
        return next((field for field in self.fields if field.id == self.chosen), None)
